"""What a file in the queue says: its type, title, age and evidence, whoever wrote it."""

import re
from collections.abc import Mapping
from typing import get_args

import msgspec
from msgspec.structs import replace

from ...base.times import DAY, parse_time
from ...messages.events import moment
from ...messages.memories import Draft
from ...messages.rules import RuleScope
from ...messages.triage import Item, ItemSubject, ItemType, PendingItem
from ..text import frontmatter
from ..text.length import one_line
from ..text.redaction import redact
from ..text.sections import markup_of, sections_of

NOTE_IMPORTANCE = 80
FORMAT = 1  # the value of `riffle:` in the frontmatter of a file that the service wrote
MAX_TITLE = 100
SCOPE_FIELD = "promoted_scope"
EVIDENCE_HEADING = "## Evidence"
REASON_LABEL = "**Why:** "
EFFECT_LABEL = "**Promoting** "

EFFECTS: Mapping[ItemType, str] = {
    "note": "moves this note to the wiki, where recall finds it from every project.",
    "link": "marks these memories as related.",
    "conflict": "keeps the newer memory, or the one you name, and retires the other from recall.",
    "merge": "keeps the first memory and retires the rest from recall.",
    "exclusion": "stops watching this folder.",
    "project": "merges the first project into the second, so that they share their memories.",
}

_TYPES: Mapping[str, ItemType] = {name: name for name in get_args(ItemType)}
_SCOPES: Mapping[str, RuleScope] = {name: name for name in get_args(RuleScope)}
_DATE_FIELDS = ("created_at", "created", "date")
QUOTATION = re.compile(r"^- `([^`\s]+)` (.*)\n?((?:  >.*\n?)*)", re.MULTILINE)
_GENERATED_LINE = re.compile(
    rf"^(?:{EVIDENCE_HEADING}|(?:{re.escape(REASON_LABEL)}|{re.escape(EFFECT_LABEL)}).*)$\n?",
    re.MULTILINE,
)


class Quotation(msgspec.Struct, frozen=True):
    """One memory, as an item's evidence shows it."""

    id: str
    caption: str
    text: str


class ItemEvidence(msgspec.Struct, frozen=True):
    """The body of an item: what it says, and apart from that, why it was raised."""

    text: str
    reason: str | None = None
    evidence: tuple[Quotation, ...] = ()


def item_of(filename: str, page: frontmatter.Page, modified: float) -> Item:
    problem = page.problem
    if page.text("riffle") not in (None, str(FORMAT)):
        problem = "it was written by another version of Riffle"
    # People use `type` for their own ends too; whatever else it says, the file is a note.
    type = _TYPES.get((page.text("type") or "").lower(), "note")
    dates = (time.timestamp() for key in _DATE_FIELDS if (time := parse_time(page.text(key))))
    return Item(
        filename=filename,
        type=type,
        title=one_line(redact(_title(page)[:2000]), MAX_TITLE) or filename,
        since=_clamp_time(min([modified, *dates])),
        problem=problem and redact(problem),
        fingerprint=page.text("fingerprint"),
        memories=page.texts("memories"),
        keep=(page.text("kept") or page.text("keep")) if type in ("conflict", "merge") else None,
        pattern=page.text("pattern"),
        scope=_SCOPES.get(page.text(SCOPE_FIELD) or ""),
        wording=_wording(page) if type == "note" and page.text("riffle") else None,
    )


def as_it_stands(item: Item, subject: ItemSubject | None) -> Item:
    """The item, given what has happened since it was raised, to its subject or to its text.

    A retracted claim cannot be promoted. A title that was the old wording follows an edit.
    """
    if subject is None or item.type not in ("note", "merge"):
        return item
    if subject.retraction and not item.problem:
        item = replace(item, problem=f"what it says {subject.retraction}")
    is_generated = item.title in {one_line(subject.memory.text, width) for width in (80, MAX_TITLE)}
    if is_generated and item.wording and item.wording != subject.memory.text.strip():
        item = replace(item, title=one_line(item.wording, MAX_TITLE))
    return item


def _wording(page: frontmatter.Page) -> str:
    """What a generated note says above its evidence, without the line that names its project."""
    text = split_evidence(page.body.replace("\r\n", "\n"))[0]
    return redact(re.sub(r"(?m)^Project: .*", "", text)).strip()


def pending_item_of(item: Item, now: float, stale_days: float) -> PendingItem:
    days = max(0.0, now - item.since) / DAY
    return PendingItem(
        filename=item.filename,
        type=item.type,
        title=item.title,
        age_days=int(days),
        stale=days > stale_days,
        created_at=moment(item.since),
        problem=item.problem,
    )


def notes_of(
    path: str, page: frontmatter.Page, project: str | None, modified: float
) -> list[Draft]:
    """A wiki page as memories. Its evidence is for the person, and would only blur recall."""
    title = one_line(redact(page.text("title") or ""), MAX_TITLE)
    original = next(iter(page.texts("memories")), None) if page.text("riffle") else None
    sections = sections_of(redact(evidence_of(page).text) or title, markup_of(path) or "text")
    return [
        Draft(
            kind="note",
            text=section.text,
            source="user",
            created_at=_clamp_time(modified),
            importance=NOTE_IMPORTANCE,
            title=" › ".join(dict.fromkeys(filter(None, (title, *section.trail)))) or None,
            project=project,
            path=path,
            position=position,
            copy_of=original if position == 0 else None,
            project_only=bool(project) and page.text(SCOPE_FIELD) == "project",
        )
        for position, section in enumerate(sections)
    ]


def evidence_of(page: frontmatter.Page) -> ItemEvidence:
    if page.text("riffle") is None:
        return ItemEvidence(page.body.strip("\n"))
    text, evidence = split_evidence(page.body)
    reason = re.search(rf"^{re.escape(REASON_LABEL)}(.*)", evidence, re.MULTILINE)
    quotations = tuple(
        Quotation(id_, caption, re.sub(r"^  > ?", "", quoted, flags=re.MULTILINE).strip())
        for id_, caption, quoted in QUOTATION.findall(evidence)
    )
    added_by_hand = _GENERATED_LINE.sub("", QUOTATION.sub("", evidence))
    text = f"{text.strip()}\n\n{added_by_hand.strip()}".strip()
    return ItemEvidence(text, reason[1] if reason else None, quotations)


def split_evidence(body: str) -> tuple[str, str]:
    """Cut at the last evidence heading, since the text above it may hold anything."""
    headings = list(re.finditer(rf"^{EVIDENCE_HEADING}$", body, re.MULTILINE))
    start = headings[-1].start() if headings else len(body)
    return body[:start], body[start:]


def _title(page: frontmatter.Page) -> str:
    if title := page.text("title"):
        return title
    if page.problem:
        return ""
    first = re.search(r"^.*?\w.*", page.body[:4000], re.MULTILINE)
    return re.sub(r"^\s*#+\s+", "", first[0]) if first else ""


def _clamp_time(time: float) -> float:
    """Clamp a time from a file to the range that `datetime` can format."""
    return min(max(time, 0.0), 2.0**32)
