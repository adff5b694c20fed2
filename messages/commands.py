"""What a client may ask for, and which actor answers."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from ..config import limits
from . import learning as agents
from . import recurrence, triage
from . import search as recall
from . import watching as files
from .health import ListInsights
from .maintenance import Import, Reindex
from .memories import ListEvents, ListMemories, ShowMemory
from .requests import Request


class RequestHeader(Struct, frozen=True):
    """What every request's line says, whatever else it holds."""

    op: str
    client: str = "0"
    python: str | None = None
    """Given by a client that would have an older service start again on its own interpreter."""


class Inject(Request[bytes], frozen=True, tag="inject"):
    """`size` bytes of lines follow. A line's `stream` and number make its receipt."""

    stream: Annotated[str, Meta(max_length=64)]
    first_line: int
    size: Annotated[int, Meta(ge=0, le=2 * limits.LINE_BYTES)]


class Status(Request[dict[str, Any]], frozen=True, tag="status"):
    wait: bool = False


class Forget(Request[dict[str, Any]], frozen=True, tag="forget"):
    ids: tuple[str, ...] = ()
    project: str | None = None


OWNERS: dict[type, str] = {
    **dict.fromkeys((Inject, Status, Forget), "gateway"),
    **dict.fromkeys((ListMemories, ShowMemory, ListEvents, ListInsights), "memory"),
    **dict.fromkeys((Import, Reindex), "memory"),
    **agents.COMMANDS,
    **files.COMMANDS,
    **recall.COMMANDS,
    **recurrence.COMMANDS,
    **triage.COMMANDS,
}
