"""How often each host's hooks have fired, kept from one run of the service to the next."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from ..base.atomic import write_durably
from ..config.home import Home
from ..messages.hooks import HookCount

_NAME = "hook-counts.json"


class _File(msgspec.Struct):
    version: Literal[1]
    hosts: dict[str, HookCount]


def load(home: Home) -> dict[str, HookCount]:
    """The counts are only statistics, so a damaged file starts them afresh."""
    try:
        return msgspec.json.decode(Path(home.path(_NAME)).read_bytes(), type=_File).hosts
    except (OSError, ValueError, msgspec.DecodeError):
        return {}


def save(home: Home, counts: Mapping[str, HookCount]) -> None:
    with suppress(OSError):  # the memory actor reports a full disk
        write_durably(Path(home.path(_NAME)), msgspec.json.encode(_File(1, dict(counts))))
