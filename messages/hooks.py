"""What a hook sends, and what `status` tells of each host's hooks."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct


class HookRequest(Struct, frozen=True):
    """The line before a payload, on the socket and in a spool file alike."""

    host: Annotated[str, Meta(max_length=64)]
    id: Annotated[str, Meta(min_length=1, max_length=64)]
    at: Annotated[float, Meta(ge=0, lt=1e11)]
    size: Annotated[int, Meta(ge=0)]
    """A payload that is over the limit does not follow."""
    patience: Annotated[float, Meta(ge=0, le=60)] = 0.25
    """How many seconds after `at` the hook stops listening."""
    plugin: bool = False
    """Whether a plug-in package ran the hook, and not a line that `setup` wrote."""
    workspace: Annotated[str, Meta(pattern="^(?:[0-9a-f]{2})*$")] = ""
    """The folder in which the host was started, in hexadecimal: the hook has no JSON encoder."""
    spooled: bool = False
    """No payload follows: the hook has just left one in the spool."""


class HookCount(Struct, frozen=True):
    fired: int = 0
    bad: int = 0
    last_fired: str | None = None


class HookCounts(Struct, frozen=True):
    hosts: Mapping[str, HookCount]
