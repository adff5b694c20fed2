"""The records of an export. This file is the format: the tables can change without changing it.

To export another table, add a `TableRecord` below those that it refers to. To export another
column, add a field with a default, which is what records in older exports get. Where the right
value is no constant, or a table no longer matches its record, override `row` and `query`.

Left out, and made again after an import: indexes, vectors, and what the watcher has read.
"""

from datetime import datetime
from pathlib import PurePosixPath
from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec import Meta, Struct

from ...base.errors import BadInput
from ...messages.events import PromptOccasion
from ...messages.learning import Cause, FixKind
from ...messages.memories import Kind, RelationType, Role, Source, Verdict
from ...messages.rules import RuleOrigin, RuleState
from ...messages.watching import ExcludedFolder
from ..sqlite.database import as_json

VERSION = 2

Integer = Annotated[int, Meta(ge=-(2**53), le=2**53)]
Flag = Literal[0, 1]


class ExportRecord(Struct, frozen=True, kw_only=True, tag_field="record"):
    """One line of an export. Its tag is the line's `record`."""

    @property
    def tag(self) -> str:
        return str(self.__struct_config__.tag)


class ExportHeader(ExportRecord, frozen=True, kw_only=True, tag="riffle_export"):
    version: int
    riffle: str | None = None
    home: str
    exported_at: datetime | None = None


class ExportEnd(ExportRecord, frozen=True, tag="end"):
    """The last line, without which an export counts as cut short."""


class BrainFileRecord(ExportRecord, frozen=True, omit_defaults=True, tag="brain_file"):
    """A file that is not UTF-8 travels as `base64`, so that every byte is kept."""

    path: str
    text: str | None = None
    base64: bytes | None = None

    def __post_init__(self) -> None:
        parts = PurePosixPath(self.path).parts
        if not parts or "\0" in self.path or any(part[0] in "./" for part in parts):
            raise ValueError("the path must lie within the brain folder, and not be hidden")

    @property
    def data(self) -> bytes:
        return self.base64 or (self.text or "").encode()


class ExclusionsRecord(ExportRecord, frozen=True, tag="exclusions"):
    learned: tuple[ExcludedFolder, ...] = ()
    detected: tuple[ExcludedFolder, ...] | None = None
    user: tuple[str, ...] = ()
    never: tuple[str, ...] = ()


class TableRecord(ExportRecord, frozen=True):
    """A record that is stored as one row of `table`, each field in the column of its name.

    In the table, a `datetime` is seconds since the epoch, and a `dict` or `list` is JSON.
    """

    table: ClassVar[str]
    order: ClassVar[str] = ""

    @classmethod
    def query(cls) -> str:
        """The SQL that selects every such record, with its fields in order."""
        order = cls.order and f"ORDER BY {cls.order}"
        return f"SELECT {', '.join(cls.__struct_fields__)} FROM {cls.table} {order}"

    def row(self) -> dict[str, Any]:
        """The values to insert, by column."""
        return {name: _as_column(getattr(self, name)) for name in self.__struct_fields__}


class TombstoneRecord(TableRecord, frozen=True, tag="tombstone"):
    table = "tombstones"
    id: str
    digest: str | None = None


class ProjectRecord(TableRecord, frozen=True, tag="project"):
    """An import does not store it as it is: it looks for the same project by these aliases."""

    table = "projects"
    order = "rowid"
    id: str
    name: str
    is_git: Flag = 0
    roots: list[str] = []
    remotes: list[str] = []
    clues: list[str] = []
    paths: list[dict[str, str | None]] = []
    foreign_paths: list[str] = []
    displaced: list[dict[str, str | None]] = []


class ProjectMergeRecord(TableRecord, frozen=True, tag="project_merge"):
    table = "project_merges"
    source: str
    target: str


class MemoryRecord(TableRecord, frozen=True, kw_only=True, tag="memory"):
    table = "memories"
    order = "seq"
    id: str
    kind: Kind
    text: str
    title: str | None = None
    speaker: str | None = None
    project: str | None = None
    session: str | None = None
    source: Source
    path: str | None = None
    position: Integer | None = None
    created_at: datetime
    event: str | None = None
    importance: Integer
    importance_parts: dict[str, float] | None = None
    confidence: float
    recurrence_count: Integer
    occurrences: Integer
    fix: str | None = None
    lesson: Flag | None = None
    superseded: Flag
    approved: Flag
    quote: str | None = None
    withheld: Flag = 0
    copy_of: str | None = None
    project_only: Flag = 0
    author: str | None = None


class RelationRecord(TableRecord, frozen=True, tag="relation"):
    table = "relations"
    source: str
    type: RelationType
    target: str


class EventRecord(TableRecord, frozen=True, kw_only=True, tag="event"):
    table = "events"
    order = "seq"
    id: str
    receipt: str | None = None
    type: str
    at: datetime
    received_at: datetime
    session: str | None = None
    project: str | None = None
    verdict: Verdict
    reason: str | None = None
    memory: str | None = None
    importance: Integer | None = None
    payload: dict[str, Any] | None = None


class ChainRecord(TableRecord, frozen=True, tag="chain"):
    table = "chains"
    memory: str
    event: str
    role: Role


class FailureRecord(TableRecord, frozen=True, kw_only=True, tag="failure"):
    table = "failures"
    memory: str
    command_length: Integer
    parts: dict[str, Any]
    last_seen: datetime
    fixed_at: datetime | None = None
    fixed_in: str | None = None
    is_foldable: Flag
    cause: Cause = "other"
    traits: str = ""
    chance: float = 0.0
    sessions: Integer = 1
    first_seen: datetime | None = None
    fix_kind: FixKind | None = None
    topic: str = ""
    everywhere: Flag = 0
    derived: Integer = 0


class FailureKeyRecord(TableRecord, frozen=True, tag="failure_key"):
    table = "failure_keys"
    key: str
    memory: str


class RecurrenceRecord(TableRecord, frozen=True, tag="recurrence"):
    table = "recurrences"
    memory: str
    canonical: str
    session: str
    at: datetime
    restates: list[str]
    boosts: Integer
    applied: Flag


class CanonicalVerdictRecord(TableRecord, frozen=True, tag="canonical_verdict"):
    table = "canonical_verdicts"
    canonical: str
    is_right: Flag
    at: datetime


class TaggedPairRecord(TableRecord, frozen=True, tag="tagged_pair"):
    table = "tagged_pairs"
    first: str
    second: str
    same: Flag
    at: datetime
    first_memory: str | None = None
    second_memory: str | None = None


class CalibrationScoreRecord(TableRecord, frozen=True, tag="calibration_score"):
    table = "calibration_scores"
    version: str
    model: str
    threshold: float
    pairs: Integer
    precision: float
    recall: float
    at: datetime


class ProposalRecord(TableRecord, frozen=True, kw_only=True, tag="proposal"):
    table = "proposals"
    key: str
    type: str
    title: str
    reason: str
    pattern: str | None = None
    score: float
    offered_at: datetime


class ProposalMemoryRecord(TableRecord, frozen=True, tag="proposal_memory"):
    table = "proposal_memories"
    proposal: str
    position: Integer
    memory: str


class RaisedRecord(TableRecord, frozen=True, tag="raised"):
    table = "raised"
    key: str
    fingerprint: str
    at: datetime


class ApprovedMemoryRecord(TableRecord, frozen=True, tag="approved_memory"):
    table = "approved_memories"
    decision: str
    memory: str


class ApprovedRelationRecord(TableRecord, frozen=True, tag="approved_relation"):
    table = "approved_relations"
    decision: str
    source: str
    type: RelationType
    target: str


class RuleRecord(TableRecord, frozen=True, kw_only=True, tag="rule"):
    table = "rules"
    memory: str
    state: RuleState
    origin: RuleOrigin
    is_global: Flag
    pinned: Flag
    until: datetime | None = None
    said_at: datetime
    changed_at: datetime


class RuleBeforeRecord(TableRecord, frozen=True, kw_only=True, tag="rule_before"):
    table = "rules_before"
    decision: str
    memory: str
    state: RuleState
    is_global: Flag
    said_at: datetime
    text: str | None = None
    state_after: RuleState


class PassageRecord(TableRecord, frozen=True, kw_only=True, tag="passage"):
    table = "passages"
    order = "seq"
    id: str
    project: str | None = None
    session: str | None = None
    at: datetime
    occasion: PromptOccasion
    context: str | None = None
    text: str
    is_read: Flag = 0


class ApprovedExclusionRecord(TableRecord, frozen=True, tag="approved_exclusion"):
    table = "approved_exclusions"
    decision: str
    pattern: str


class AcceptedPrefixRecord(TableRecord, frozen=True, tag="accepted_prefix"):
    table = "accepted_prefixes"
    prefix: str


TABLE_RECORDS = TableRecord.__subclasses__()  # in the order of this file
_OTHERS: list[type[ExportRecord]] = [BrainFileRecord, ExclusionsRecord, ExportHeader, ExportEnd]
_BY_TAG = {kind.__struct_config__.tag: kind for kind in (*TABLE_RECORDS, *_OTHERS)}


def parse_record(fields: dict[str, Any]) -> ExportRecord:
    """The record that a line of any version holds. Raises `BadInput`."""
    tag = str(fields.get("record"))
    if tag not in _BY_TAG:
        raise BadInput(f"no record is named {tag[:40]!r}")
    try:
        return msgspec.convert(fields, _BY_TAG[tag])
    except msgspec.ValidationError as error:
        raise BadInput(str(error).replace("$.", "")) from None


def _as_column(value: object) -> object:
    if isinstance(value, datetime):
        return value.timestamp()
    return as_json(value) if isinstance(value, dict | list) else value
