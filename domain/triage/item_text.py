"""The files that the service writes for proposals, and taking a forgotten memory out of one."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from posixpath import basename

from msgspec.structs import replace

from ...messages.memories import Memory
from ...messages.projects import ProjectMap
from ...messages.triage import Proposal, ProposalCandidate
from ..text import frontmatter
from ..text.length import one_line, truncate
from ..text.redaction import redact
from .items import (
    EFFECT_LABEL,
    EFFECTS,
    EVIDENCE_HEADING,
    FORMAT,
    MAX_TITLE,
    QUOTATION,
    REASON_LABEL,
    evidence_of,
    item_of,
    split_evidence,
)
from .proposals import has_enough

MAX_QUOTED = 1500
MAX_QUOTATIONS = 12
FORGOTTEN = "[forgotten]"

_NO_PROJECTS = ProjectMap()
_GENERATED_FIELDS = (
    "riffle",
    "type",
    "title",
    "fingerprint",
    "memories",
    "pattern",
    "project",
    "project_id",
    "kept",
)
_GENERATED_TEXT = re.compile(r"\A(`{3,})text\n.*?\n\1$|^(?:Fix|Project): [^\n]*", re.M | re.S)
_SHORTEST_PHRASE = 8  # anything shorter turns up in the person's own sentences by chance


def filename_of(proposal: Proposal) -> str:
    letters = unicodedata.normalize("NFKD", redact(proposal.title).lower().replace("'", ""))
    words = re.findall(r"[a-z0-9]+", letters.encode("ascii", "ignore").decode())
    slug = "-".join([proposal.type, *words])
    return f"{slug if len(slug) <= 48 else slug[:49].rpartition('-')[0]}.md"


def text_of(candidate: ProposalCandidate, at: str, known: ProjectMap = _NO_PROJECTS) -> str:
    """The Markdown file for a proposal, with all the evidence needed to decide it."""
    proposal, memories = candidate.proposal, _with_project_names(candidate.memories, known)
    fields: dict[str, frontmatter.Value] = {
        "riffle": FORMAT,
        "type": proposal.type,
        "title": one_line(redact(proposal.title), MAX_TITLE),
        "created_at": at,
        "fingerprint": candidate.fingerprint,
    }
    if memories:
        fields["memories"] = [memory.id for memory in memories]
    if proposal.pattern:
        fields["pattern"] = proposal.pattern
    is_note = proposal.type == "note"
    if is_note and memories[0].project:
        fields["project"] = memories[0].project
        if project := known.get(candidate.memories[0].project or ""):
            fields["project"] = project.paths[-1].main if project.paths else project.name
            fields["project_id"] = project.id
    paragraphs = [
        *(_note(memories[0]) if is_note else []),
        *([redact(proposal.pattern)] if proposal.pattern and proposal.type != "project" else []),
        EVIDENCE_HEADING,
        REASON_LABEL + one_line(redact(proposal.reason), MAX_QUOTED),
        *(
            _quotation(memory, is_shown_above=is_note and memory is memories[0])
            for memory in memories[:MAX_QUOTATIONS]
        ),
        EFFECT_LABEL + EFFECTS[proposal.type],
    ]
    return frontmatter.write(fields, "\n" + "\n\n".join(paragraphs) + "\n")


def with_quotations(text: str, memories: Sequence[Memory], known: ProjectMap) -> str:
    """An item's file with those of `memories` that it does not quote yet. Edits to it are kept."""
    named = frontmatter.read(text).texts("memories")
    new = [memory for memory in _with_project_names(memories, known) if memory.id not in named]
    if not (new := new[: max(0, MAX_QUOTATIONS - len(named))]):
        return text
    above, evidence = split_evidence(text.replace("\r\n", "\n"))
    quoted, label, effect = (evidence or f"\n{EVIDENCE_HEADING}\n\n").partition(EFFECT_LABEL)
    added = "".join(f"{_quotation(memory, is_shown_above=False)}\n\n" for memory in new)
    joined = f"{above}{quoted.rstrip()}\n\n{added}{label}{effect}"
    return frontmatter.stamp(joined.encode(), {"memories": [*named, *(m.id for m in new)]}).decode()


def is_about(text: str, forgotten: Collection[str]) -> bool:
    """Whether a generated page is about these memories, rather than only quoting them."""
    page = frontmatter.read(text)
    named = page.texts("memories")
    rest = [id_ for id_ in named if id_ not in forgotten]
    return not rest or rest[0] != named[0] or not has_enough(item_of("", page, 0).type, len(rest))


def scrubbed(text: str, forgotten: Mapping[str, Memory]) -> str | None:
    """`text` without the `forgotten`, or None if nothing is left. A person's own page is kept.

    A page loses one quotation where the memory was only evidence. Where the page is about it,
    all that the service wrote goes, and only what a person added stays.
    """
    if not re.search(r"^riffle: ", text, re.MULTILINE):
        return text
    page = frontmatter.read(text)
    named = re.findall(r"\w+", text) if page.problem else page.texts("memories")
    gone = [forgotten[id_] for id_ in named if id_ in forgotten]
    if not gone:
        return text
    if not is_about(text, forgotten):
        above, evidence = split_evidence(text)
        evidence = QUOTATION.sub(lambda q: "" if q[1] in forgotten else q[0], evidence)
        kept = above + re.sub(r"\n{3,}", "\n\n", evidence)
        rest = [id_ for id_ in named if id_ not in forgotten]
        return frontmatter.stamp(kept.encode(), {"memories": rest}).decode()

    body = (
        frontmatter.unstamp(text.encode(), _GENERATED_FIELDS).decode()
        if page.problem
        else page.body
    )
    added_by_hand = _GENERATED_TEXT.sub(
        "", evidence_of(frontmatter.Page({"riffle": "1"}, body)).text
    )
    added_by_hand = _without_phrases(added_by_hand, gone, page.text("title"))
    if not added_by_hand:
        return None
    head = text[: len(text) - len(page.body)]
    return frontmatter.unstamp(f"{head}{added_by_hand}\n".encode(), _GENERATED_FIELDS).decode()


def _without_phrases(text: str, memories: Sequence[Memory], title: str | None) -> str:
    texts = [
        title or "",
        *(f"{m.text}\n{m.fix or m.quote or ''}\n{one_line(m.text, MAX_TITLE)}" for m in memories),
    ]
    phrases = {line.strip() for each in texts for line in re.split("[\r\n]", each)} - {""}
    text = "\n".join(line for line in text.split("\n") if line.strip() not in phrases)
    for phrase in sorted(phrases, key=len, reverse=True):
        if len(phrase) >= _SHORTEST_PHRASE:
            text = text.replace(phrase, FORGOTTEN)
    return text.strip()


def _with_project_names(memories: Sequence[Memory], known: ProjectMap) -> list[Memory]:
    return [
        replace(memory, project=project.name)
        if (project := known.get(memory.project or ""))
        else memory
        for memory in memories
    ]


def _note(memory: Memory) -> list[str]:
    text = memory.text.strip()
    if memory.kind == "failure":
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
        text = f"{fence}text\n{text}\n{fence}"
    fix = [f"Fix: {memory.fix}"] if memory.fix else []
    return [text, *fix, *([f"Project: {_project_name(memory)}"] if memory.project else [])]


def _quotation(memory: Memory, *, is_shown_above: bool) -> str:
    who = memory.author or memory.source
    facts = [
        "you said"
        if memory.quote
        else f"{memory.kind} from {basename(memory.path) if memory.path else who}",
        f"{memory.created_at:%Y-%m-%d}",
        _project_name(memory) if memory.project else "global",
        *([f"seen {memory.occurrences} times"] if memory.occurrences > 1 else []),
    ]
    text = truncate((memory.quote or ("" if is_shown_above else memory.text)).strip(), MAX_QUOTED)
    lines = [f"  > {line}".rstrip() for line in text.splitlines()]
    return "\n".join([f"- `{memory.id}` {one_line(' · '.join(facts), 200)}", *lines])


def _project_name(memory: Memory) -> str:
    return one_line(basename((memory.project or "").rstrip("/")), MAX_TITLE)
