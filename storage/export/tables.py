"""Which rows an export carries, and how each is written as a record.

What is left out is made again after an import: the indexes, the vectors, what the watcher has
read, and what was told to sessions.
"""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from functools import cache
from typing import Annotated, Any

import msgspec

from ...base.errors import BadInput
from ...messages.events import moment
from ...messages.memories import Kind, RelationType, Role, Source, Verdict
from ..sqlite.database import Database, open_in_memory
from ..sqlite.memories import as_json
from ..sqlite.migrations import migrate
from .records import Record

# Each kind of record and its table, in an order in which rows follow those that they refer to.
TABLES = {
    "tombstone": "tombstones",
    "memory": "memories",
    "relation": "relations",
    "event": "events",
    "chain": "chains",
    "failure": "failures",
    "failure_key": "failure_keys",
    "recurrence": "recurrences",
    "canonical_verdict": "canonical_verdicts",
    "proposal": "proposals",
    "proposal_memory": "proposal_memories",
    "raised": "raised",
    "approved_memory": "approved_memories",
    "approved_relation": "approved_relations",
    "approved_exclusion": "approved_exclusions",
    "accepted_prefix": "accepted_prefixes",
}

_TIMES = ("at", "created_at", "received_at", "offered_at", "last_seen", "fixed_at")
_JSON = {
    "payload": dict[str, Any],
    "importance_parts": dict[str, float],
    "parts": Any,
    "restates": list[str],
}
_CHOICES = {
    "memories": {"kind": Kind, "source": Source},
    "relations": {"type": RelationType},
    "events": {"verdict": Verdict},
    "chains": {"role": Role},
}
_DECLARED = {
    "TEXT": str,
    "INTEGER": Annotated[int, msgspec.Meta(ge=-(2**53), le=2**53)],
    "REAL": float,
}


def records_in(database: Database) -> Iterator[Record]:
    """Call it inside a transaction, and the records are those of one moment."""
    for kind, table in TABLES.items():
        columns = _shapes()[table].__struct_fields__
        order = "ORDER BY seq" if table in ("memories", "events") else ""
        for row in database.execute(f"SELECT {', '.join(columns)} FROM {table} {order}"):
            yield {"record": kind, **dict(map(_written, columns, row))}


def row_of(record: Record) -> dict[str, Any]:
    """A record's columns, checked against its table's. Raises `BadInput`."""
    kind = record.get("record")
    if not isinstance(kind, str) or kind not in TABLES:
        raise BadInput(f"no record is named {str(kind)[:40]!r}")
    try:
        row = msgspec.convert(record, _shapes()[TABLES[kind]])
    except msgspec.ValidationError as error:
        raise BadInput(str(error).replace("$.", "")) from None
    return dict(map(_stored, row.__struct_fields__, msgspec.structs.astuple(row)))


def _written(column: str, value: Any) -> tuple[str, Any]:
    if value is not None and column in _TIMES:
        return column, moment(value)
    if value is not None and column in _JSON:
        return column, msgspec.Raw(value)
    return column, value


def _stored(column: str, value: Any) -> tuple[str, Any]:
    if value is not None and column in _TIMES:
        return column, value.timestamp()
    if value is not None and column in _JSON:
        return column, as_json(value)
    return column, value


@cache
def _shapes() -> dict[str, type[msgspec.Struct]]:
    """Each table's row as a type, read from the schema, so that the two cannot drift apart."""
    with closing(open_in_memory()) as empty:
        migrate(empty)
        return {table: _shape_of(empty, table) for table in TABLES.values()}


def _shape_of(database: Database, table: str) -> type[msgspec.Struct]:
    fields: list[Any] = []
    for _, name, declared, is_required, *_ in database.execute(f"PRAGMA table_info({table})"):
        special = {**dict.fromkeys(_TIMES, datetime), **_JSON, **_CHOICES.get(table, {})}
        kind: Any = special.get(name, _DECLARED[declared])
        if name != "seq":  # which means something in one database only
            fields.append((name, kind) if is_required else (name, kind | None, None))
    return msgspec.defstruct(table, fields, kw_only=True)
