"""Having an agent read the person's words, and the rules that it proposes from them."""

from msgspec import Struct

from .requests import StoreRequest
from .rules import Passage
from .triage import ProposalCandidate


class Unread(Struct, frozen=True):
    """One project's unread passages, oldest first, and the rules that need not be found again."""

    project: str | None
    passages: list[Passage]
    known: list[str]


class ListUnread(StoreRequest[dict[str, list[Unread]]], frozen=True, tag="unread"):
    """Without `project`, those of every project."""

    project: str | None = None


class MarkRead(StoreRequest[dict[str, int]], frozen=True, tag="mark_read"):
    passages: tuple[int, ...]


class ProposedRule(Struct, frozen=True):
    """A proposal with all its quotations so far. `candidate` is None if the rule is in force."""

    candidate: ProposalCandidate | None
    was_raised: bool = False


class StoreProposedRule(StoreRequest[ProposedRule], frozen=True):
    text: str
    quote: str
    project: str | None


class RecordPhrase(Struct, frozen=True):
    """A phrase that recurs, with a passage's seq and its sentence for each session."""

    wording: str
    uses: tuple[tuple[int, str], ...]
