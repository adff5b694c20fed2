"""A review in a terminal or a browser."""

from collections import Counter
from collections.abc import Sequence
from posixpath import basename
from typing import Literal

from ..base.errors import BadInput
from ..client import Client

Verb = Literal["promote", "reject"]
PAST = {"promote": "Promoted", "reject": "Rejected"}
TYPE_COLOURS = {
    "note": "cyan",
    "link": "blue",
    "conflict": "red",
    "merge": "magenta",
    "exclusion": "yellow",
    "project": "yellow",
}


class ReviewSession:
    """Carries out a person's decisions, and keeps a stack of them for undo."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._decisions: list[tuple[Verb, list[str]]] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._decisions)

    @property
    def tally(self) -> Counter[Verb]:
        return Counter(verb for verb, paths in self._decisions for _ in paths)

    def decide(self, verb: Verb, filenames: Sequence[str], **detail: str | None) -> str:
        """Carry out a decision, with its `reason` or `keep`, and say what was done."""
        decided = self._client.request(verb, filenames=filenames, **detail)
        self._decisions.append((verb, decided["paths"]))
        what = filenames[0] if len(filenames) == 1 else f"{len(filenames)} items"
        return ". ".join([f"{PAST[verb]} {what}", *decided.get("warnings", [])[:3]])

    def undo(self) -> list[str]:
        """Take back the last decision, and give the names that are pending again."""
        if not self._decisions:
            raise BadInput("Nothing to undo yet")
        try:
            names = [basename(path) for path in self._decisions[-1][1]]
            paths = self._client.request("undo", filenames=names)["paths"]
        except BadInput:
            self._decisions.pop()  # undone or moved elsewhere; older ones can still be undone
            raise
        self._decisions.pop()
        return [basename(path) for path in paths]
