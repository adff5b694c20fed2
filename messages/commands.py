"""What a client may ask for, and which actor answers."""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated, Any

from msgspec import Meta, Struct

from ..config import limits
from .requests import Request


class RequestHeader(Struct, frozen=True):
    """What every request's line says, whatever else it holds."""

    op: str
    client: str = "0"
    folder: str | None = None
    """The client's working folder: paths in the reply are shown in its checkout."""
    python: str | None = None
    """Given by a client that would have an older service start again on its own interpreter."""


class Inject(Request[bytes], frozen=True, tag="inject"):
    """`size` bytes of lines follow. A line's `stream` and number make its receipt."""

    stream: Annotated[str, Meta(max_length=64)]
    first_line: int
    size: Annotated[int, Meta(ge=0, le=2 * limits.LINE_BYTES)]


class Status(Request[dict[str, Any]], frozen=True, tag="status"):
    wait: bool = False


def _tagged(kind: type[Request[Any]]) -> Iterator[tuple[str, type[Request[Any]]]]:
    for subclass in kind.__subclasses__():
        # Without a tag of its own, msgspec gives a struct its class's name.
        if (tag := str(subclass.__struct_config__.tag)).islower():
            yield tag, subclass
        yield from _tagged(subclass)


def client_requests() -> dict[str, type[Request[Any]]]:
    """Every request of this package that has a tag, by that tag."""
    for module in iter_modules(import_module(__package__).__path__):
        import_module(f".{module.name}", __package__)
    return dict(_tagged(Request))
