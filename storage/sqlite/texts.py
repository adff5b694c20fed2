"""All the text in a database, found by reading its schema, so that no new table is missed."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from ...messages.forgetting import RowKey
from .database import Database, as_json

# Names of columns and of JSON fields that hold ids, digests or Riffle's own fixed words.
_NOT_TEXT = frozenset(
    {
        *("id", "memory", "event", "receipt", "session", "agent", "project", "decision"),
        *("source", "target", "proposal", "canonical", "cluster", "restates", "copy_of"),
        *("correction_of", "first_memory", "second_memory", "key", "digest", "fingerprint"),
        *("kind", "type", "role", "verdict", "state", "state_after", "origin", "occasion", "at"),
        *("host", "tool", "model", "version", "importance_parts", "volume", "last_commit"),
        *("base", "sent", "audience"),
        *("author", "audience"),
    }
)
# Their rows are derived from a memory's text, and change or go with it.
_DERIVED_TABLES = ("vectors", "rules", "failures", "synced", "waiting_relations")
# Text as someone wrote it, even where it would parse as JSON.
_PROSE = ("text", "title", "fix", "quote", "context", "first", "second")


class TextRow(NamedTuple):
    table: str
    key: dict[str, Any]
    columns: dict[str, Any]

    @property
    def address(self) -> RowKey:
        return self.table, self.key

    def texts(self) -> Iterator[str]:
        for value in self.fields().values():
            yield from strings_in(value)

    def fields(self) -> dict[str, Any]:
        """The columns that hold text, with JSON decoded."""
        named = ((name, value) for name, value in self.columns.items() if name not in _NOT_TEXT)
        return {name: _decoded(name, value) for name, value in named if value}

    def rewritten(self, change: Callable[[str, Any], Any]) -> dict[str, str]:
        """New values for the columns that `change` alters. It is given each field, by name."""
        changes = {}
        for name, old in self.fields().items():
            if isinstance(old, dict):
                new = {k: v if k in _NOT_TEXT else change(k, v) for k, v in old.items()}
            else:
                new = change(name, old)
            if new != old:
                changes[name] = new if isinstance(new, str) else as_json(new)
        return changes


class Table(NamedTuple):
    name: str
    key: list[str]
    columns: list[str]  # of text or bytes

    def select(self, database: Database, test: str, *values: object) -> Iterator[TextRow]:
        names = ", ".join(f'"{name}"' for name in (*self.key, *self.columns))
        count = len(self.key)
        for row in database.execute(f"SELECT {names} FROM {self.name} WHERE {test}", values):
            key = dict(zip(self.key, row[:count], strict=True))
            yield TextRow(self.name, key, dict(zip(self.columns, row[count:], strict=True)))


def tables_of(database: Database) -> dict[str, Table]:
    """The tables with columns of text. Full-text indexes are left out: they follow their source."""
    found = database.execute(
        """SELECT name FROM sqlite_master AS own WHERE type = 'table' AND name NOT GLOB 'sqlite_*'
           AND NOT EXISTS (SELECT 1 FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%'
                           AND (name = own.name OR own.name GLOB name || '_*'))"""
    ).fetchall()
    tables = {}
    for (name,) in found:
        about = database.execute("SELECT name, type, pk FROM pragma_table_info(?)", (name,))
        columns = about.fetchall()
        texts = [column for column, type, _ in columns if type not in ("INTEGER", "REAL")]
        if texts and name not in _DERIVED_TABLES:
            key = [column for column, _, position in columns if position] or ["rowid"]
            tables[name] = Table(name, key, texts)
    return tables


def text_rows(database: Database, hints: Sequence[str] | None = None) -> Iterator[TextRow]:
    """Every row that has text. With `hints`, only those that hold one of these ASCII words."""
    for table in tables_of(database).values():
        tests = [
            f'CAST("{column}" AS TEXT) LIKE ?{number}'
            for column in table.columns
            if column not in _NOT_TEXT
            for number in range(1, len(hints or [""]) + 1)
        ]
        if tests:
            patterns = (f"%{hint[:100]}%" for hint in hints or [""])
            yield from table.select(database, " OR ".join(tests), *patterns)


def key_test(key: dict[str, Any]) -> str:
    """The SQL that picks one row, given its key's values as parameters."""
    return " AND ".join(f'"{name}" = ?' for name in key)


def _decoded(column: str, value: str | bytes) -> Any:
    text = os.fsdecode(value).encode(errors="replace").decode() if type(value) is bytes else value
    if isinstance(text, str) and column not in _PROSE and text.startswith(("{", "[")):
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(text)
    return text


def strings_in(value: Any, *, is_top: bool = True) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for name, inner in value.items():
            if not (is_top and name in _NOT_TEXT):
                yield from strings_in(inner, is_top=False)
    elif isinstance(value, list):
        for inner in value:
            yield from strings_in(inner, is_top=False)
