"""Reading records out of the database, and adding an export's records to it."""

import sqlite3
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, get_args, get_origin

import msgspec

from ...base.errors import BadInput
from ...domain.text.redaction import redact, redact_data
from ...messages.events import moment
from ...messages.projects import Project
from ..sqlite.database import Database, as_json
from ..sqlite.memories import digest_of
from ..sqlite.store import Store
from .records import TABLE_RECORDS, ProjectRecord, TableRecord

_FROM_COLUMN: dict[object, Callable[[Any], object]] = {
    datetime: moment,
    dict: msgspec.Raw,
    list: msgspec.Raw,
}


def table_records(database: Database) -> Iterator[TableRecord]:
    """Every record, ready to be encoded. Call it in a transaction, for a consistent snapshot."""
    for kind in TABLE_RECORDS:
        names = kind.__struct_fields__
        converters = {
            field.name: _FROM_COLUMN[origin]
            for field in msgspec.structs.fields(kind)
            for option in (field.type, *get_args(field.type))
            if (origin := get_origin(option) or option) in (datetime, dict, list)
        }
        for row in database.execute(kind.query()):
            fields = dict(zip(names, row, strict=True))
            for name, convert in converters.items():
                if fields[name] is not None:
                    fields[name] = convert(fields[name])
            yield kind(**fields)


class RowImporter:
    """Adds rows unless they are here already or were forgotten here, and redacts them first."""

    def __init__(self, store: Store, old_home: str, new_home: str) -> None:
        self._store, self._db = store, store.database
        self._old_wiki, self._new_wiki = f"{old_home}/brain/", f"{new_home}/brain/"
        # Look for duplicates only among earlier rows: an export may hold two that are alike.
        self._last_own = self._db.value("SELECT max(seq) FROM memories") or 0
        self.joined: list[str] = []  # the projects that were here before
        self._forgotten_events: set[str] = set()

    def add_project(self, record: ProjectRecord, now: float) -> bool:
        """Attach the project to its clone here, if there is one. True if it is new here."""
        projects = self._store.projects
        try:
            fields = msgspec.to_builtins(record) | {"is_git": bool(record.is_git)}
            foreign = msgspec.convert(redact_data(fields), Project)
        except msgspec.ValidationError as error:
            raise BadInput(f"a project cannot be read: {error}") from None
        before = projects.load()
        if (id := projects.adopt(foreign, now)) in before.projects:
            self.joined.append(id)
        for seen in foreign.paths:
            projects.attach(seen.path, now)
        return id not in before.projects

    def add(self, record: TableRecord) -> bool:
        kind, row = record.tag, record.row()
        if kind == "project_merge":
            return self._store.projects.add_alias(row["source"], row["target"])
        if known := row.get("project") and self._store.projects.load().get(row["project"]):
            row["project"] = known.id
        if kind == "memory" and not self._admit_memory(row):
            return False
        if kind == "event":
            self._clean_event(row)
        if kind == "proposal":
            row["title"] = redact(row["title"])
        if kind in ("passage", "rule_before"):
            row |= {name: redact(row[name]) for name in ("text", "context") if row.get(name)}
        if kind == "passage" and self._was_forgotten(row["id"]):
            return False
        if kind == "relation" and self._holds(row["source"]) and self._holds(row["target"]):
            return self._relate(row)
        try:
            inserted = self._db.execute(
                f"INSERT INTO {record.table} ({', '.join(row)}) "
                f"VALUES ({', '.join('?' * len(row))}) ON CONFLICT DO NOTHING",
                tuple(row.values()),
            )
        except sqlite3.IntegrityError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY:
                raise BadInput(
                    f"a {kind} cannot be stored: {error}; what came before it is imported"
                ) from None
            # The row refers to a memory that was left out.
            if kind == "proposal_memory":
                self._store.proposals.withdraw(row["proposal"])
            return False
        if kind == "memory" and inserted.rowcount and inserted.lastrowid:
            self._db.defer(self._store.memories.index, inserted.lastrowid)
        return bool(inserted.rowcount)

    def _admit_memory(self, row: dict[str, Any]) -> bool:
        for column in ("text", "title", "fix", "quote"):
            row[column] = row[column] and redact(row[column])
        if self._db.value(
            "SELECT 1 FROM tombstones WHERE id = ? OR digest = ?",
            row["id"],
            digest_of(row["kind"], row["text"]),
        ):
            self._forgotten_events.add(row["event"])
            return False
        if self._holds(row["id"]):
            return False
        if row["kind"] == "note" and row["path"]:
            row["path"] = row["path"].replace(self._old_wiki, self._new_wiki, 1)
        if row["kind"] not in ("note", "document"):
            return not self._db.value(
                """SELECT 1 FROM events CROSS JOIN memories ON memories.id = memory
                   WHERE events.id = ?1 AND event = ?1 AND memories.seq <= ?2""",
                row["event"],
                self._last_own,
            )
        duplicate = self._db.value(
            "SELECT id FROM memories WHERE path = ? AND text = ? AND seq <= ? "
            "AND (kind = 'note' OR +project IS ?)",
            row["path"],
            row["text"],
            self._last_own,
            row["project"],
        )
        if duplicate and row["kind"] == "note" and not self._is_related(duplicate):
            # Triage has just indexed the imported page. Keep the export's copy, with its relations.
            self._store.memories.remove([duplicate])
            return True
        return duplicate is None

    def _clean_event(self, row: dict[str, Any]) -> None:
        if row["id"] in self._forgotten_events or self._store.forgetting.is_forgotten(
            row["memory"]
        ):
            row["payload"] = None
        elif row["payload"]:
            payload = redact_data(msgspec.json.decode(row["payload"]))
            row["payload"] = as_json(
                payload | {"project": row["project"]} if row["project"] else payload
            )

    def _relate(self, row: dict[str, Any]) -> bool:
        edge = row["source"], row["type"], row["target"]
        if self._db.value(
            "SELECT 1 FROM relations WHERE (source, type, target) = (?, ?, ?)", *edge
        ):
            return False
        self._store.memories.relate(*edge)
        return True

    def _was_forgotten(self, event: str) -> bool:
        blanked = "SELECT 1 FROM events WHERE id = ? AND reason = 'it was forgotten'"
        return event in self._forgotten_events or bool(self._db.value(blanked, event))

    def _holds(self, memory: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM memories WHERE id = ?", memory))

    def _is_related(self, memory: str) -> bool:
        return bool(
            self._db.value("SELECT 1 FROM relations WHERE source = ?1 OR target = ?1", memory)
        )
