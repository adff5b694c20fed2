"""Whether a proposal is still worth a person's time, and which memory a decision keeps."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import product

from msgspec.structs import replace

from ...base.errors import BadInput
from ...messages.memories import Memory
from ...messages.projects import ProjectMap
from ...messages.triage import Item, ItemType, Proposal, ProposalCandidate

_MIN_MEMORIES: dict[ItemType, int] = {
    "note": 1,
    "link": 2,
    "conflict": 2,
    "merge": 2,
    "exclusion": 0,
    "project": 0,
}


def candidate_of(proposal: Proposal, memories: Sequence[Memory]) -> ProposalCandidate | None:
    """The proposal with its evidence, or None if its memories have since been superseded."""
    current = [memory for memory in memories if not memory.superseded]
    if not has_enough(proposal.type, len(current)) or current[:1] != list(memories[:1]):
        return None
    if proposal.type == "conflict":
        current.sort(key=lambda memory: memory.created_at, reverse=True)
    return ProposalCandidate(proposal, tuple(current), _fingerprint(proposal, current))


def former_fingerprints(candidate: ProposalCandidate, known: ProjectMap) -> Iterator[str]:
    """The fingerprints that the proposal had while its projects went by a path or another id."""
    aliases = {}
    for project in filter(None, (known.get(m.project or "") for m in candidate.memories)):
        merged = (old for old, new in known.merged.items() if new == project.id)
        aliases[project.id] = {project.id, *merged, *(one.main for one in project.paths[:8])}
    for names in product(*aliases.values()):
        renamed: dict[str | None, str] = dict(zip(aliases, names, strict=True))
        memories = [
            replace(m, project=renamed.get(m.project, m.project)) for m in candidate.memories
        ]
        yield _fingerprint(candidate.proposal, memories)


def has_enough(type: ItemType, memories: int) -> bool:
    return memories >= _MIN_MEMORIES[type]


def keeper_of(item: Item, memories: Sequence[Memory]) -> Memory | None:
    """The memory that is named, or else a conflict's newest, or else the first."""
    if item.type == "conflict" and not item.keep:
        return max(memories, key=lambda memory: memory.created_at, default=None)
    wanted = item.keep or next(iter(item.memories), None)
    return next((memory for memory in memories if memory.id == wanted), None)


def named_to_keep(item: Item, given: str) -> str:
    """The one of the item's memories whose id is, or begins with, `given`."""
    if item.type not in ("conflict", "merge"):
        raise BadInput(f"{item.filename!r} is no conflict or merge; promote it without `keep`")
    matches = [memory for memory in item.memories if memory.startswith(given)]
    if len(matches) != 1:
        choices = " or ".join(item.memories)
        raise BadInput(f"{given[:80]!r} is not one memory of {item.filename!r}; keep {choices}")
    return matches[0]


def _fingerprint(proposal: Proposal, memories: Sequence[Memory]) -> str:
    """A hash of what is proposed, by text, so that a rejected proposal is not raised again."""
    about = memories if proposal.type in ("link", "conflict") else memories[:1]
    texts = sorted(
        (m.project or "", " ".join(m.text.casefold().split()).rstrip(".!")) for m in about
    )
    # A cluster that has grown again since it was merged counts as a new proposal.
    merged = sum(r.type == "supersedes" for m in about for r in m.relations)
    subject = proposal.type, proposal.pattern, texts, merged if proposal.type == "merge" else 0
    return hashlib.sha256(repr(subject).encode()).hexdigest()[:16]
