"""A review in a terminal or a browser."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from posixpath import basename
from typing import Literal, NamedTuple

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


class Decision(NamedTuple):
    """`at` is stamped on the files, and tells this decision from any made elsewhere."""

    verb: Verb
    at: str
    paths: list[str]

    @property
    def summary(self) -> str:
        what = basename(self.paths[0]) if len(self.paths) == 1 else f"{len(self.paths)} items"
        return f"{PAST[self.verb]} {what}"


class ReviewSession:
    """Carries out a person's decisions, and keeps a stack of them for undo."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._decisions: list[Decision] = []

    @property
    def latest(self) -> Decision | None:
        return self._decisions[-1] if self._decisions else None

    @property
    def tally(self) -> Counter[Verb]:
        return Counter(decision.verb for decision in self._decisions for _ in decision.paths)

    def decide(self, verb: Verb, filenames: Sequence[str], **detail: str | None) -> list[str]:
        """Carry out a decision, with its `reason`, `keep` or `scope`, and give its warnings."""
        at = datetime.now(UTC).isoformat()
        decided = self._client.request(verb, filenames=filenames, at=at, **detail)
        self._decisions.append(Decision(verb, at, decided["paths"]))
        return list(decided.get("warnings", [])[:3])

    def undo(self) -> list[str]:
        """Take back what is left of the last decision, and give the names now pending."""
        if not (decision := self.latest):
            raise BadInput("Nothing to undo yet")
        try:
            names = [basename(path) for path in decision.paths]
            paths = self._client.request("undo", filenames=names, decided_at=decision.at)["paths"]
        except BadInput:
            self._decisions.pop()  # older ones can still be undone
            raise
        self._decisions.pop()
        return [basename(path) for path in paths]
