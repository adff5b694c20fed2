"""Keeps the person's own Codex hooks trusted when Riffle's are taken out from before them.

Codex records trust by position, in config.toml: `[hooks.state."FILE:session_start:GROUP:HANDLER"]`.
"""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from .registration import Document, HookEntries

Position = tuple[str, int, int]  # the event, the group and the handler

_KEY = re.compile(r"(.+):(\w+):(\d+):(\d+)")


class TrustRecords:
    """Moves each record with its hook, and drops those of hooks that are removed.

    It reads `file` when it is made, so it must be made before `hooks` is applied to that file.
    """

    def __init__(self, file: Path, hooks: HookEntries) -> None:
        self._file, self._hooks = os.path.realpath(file), hooks
        self._text = b"{}"
        with suppress(OSError):
            self._text = file.read_bytes()

    def install(self, document: Document) -> None:
        self._follow(document, remove=False)

    def remove(self, document: Document) -> None:
        self._follow(document, remove=True)

    def _follow(self, document: Document, *, remove: bool) -> None:
        state = document.get("hooks", {}).get("state") if "hooks" in document else None
        if not state or not (moves := self._moves(remove)):
            return
        moved = {}
        for key in list(state):
            if (parts := _KEY.fullmatch(key)) and os.path.realpath(parts[1]) == self._file:
                old = parts[2], int(parts[3]), int(parts[4])
                if old in moves:
                    record = state.pop(key)
                    if new := moves[old]:
                        moved[":".join([parts[1], *map(str, new)])] = record
        state.update(moved)

    def _moves(self, remove: bool) -> dict[Position, Position | None]:
        """The new position of each handler that moves. The edit keeps handlers' identity."""
        try:
            settings = json.loads(self._text)
            before = _handlers(settings)
            (self._hooks.remove if remove else self._hooks.install)(settings)
            after = {id(handler): place for place, handler in _handlers(settings).items()}
        except (ValueError, AttributeError, TypeError):
            return {}  # the edit of that file reports it
        moves = {place: after.get(id(handler)) for place, handler in before.items()}
        return {old: new for old, new in moves.items() if old != new}


def _handlers(settings: Any) -> dict[Position, object]:
    return {
        (re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower(), number, place): handler
        for event, groups in settings.get("hooks", {}).items()
        for number, group in enumerate(groups)
        for place, handler in enumerate(group.get("hooks", []))
    }
