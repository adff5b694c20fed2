"""An export's rows into the store. What is there already stays, so twice is the same as once."""

import sqlite3
from collections import Counter
from typing import Any

import msgspec

from ...base.decoding import escaped
from ...base.errors import BadInput
from ...config.home import Home
from ...domain.text.redaction import redact, redact_data
from ..sqlite.memories import as_json, digest_of
from ..sqlite.store import Store
from .files import FILE_RECORDS
from .records import read_records, refusal
from .tables import TABLES, row_of


def take_in(store: Store, home: Home, path: str) -> dict[str, int]:
    """How many records of each kind were new. Call it inside a transaction."""
    added: Counter[str] = Counter()
    try:
        records = read_records(path)
        _, header = next(records)
        intake = _Intake(store, header["home"], escaped(home.root))
        for number, record in records:
            if record.get("record") not in FILE_RECORDS:
                try:
                    row = row_of(record)
                except BadInput as cause:
                    raise refusal(number, str(cause)) from None
                added[record["record"]] += intake.add(record["record"], row)
    except OSError as error:
        raise BadInput(f"the service cannot read {path}: {error.strerror}") from None
    store.database.advance()
    return dict(+added)


class _Intake:
    def __init__(self, store: Store, old_home: str, new_home: str) -> None:
        self._store, self._db = store, store.database
        self._old_wiki, self._new_wiki = f"{old_home}/brain/", f"{new_home}/brain/"
        # Rows of this import are no reason to leave out later ones, which may rightly be alike.
        self._last_own = self._db.value("SELECT max(seq) FROM memories") or 0
        self._own_events = set(self._db.column("SELECT event FROM memories"))
        self._buried_events: set[str] = set()

    def add(self, kind: str, row: dict[str, Any]) -> bool:
        if kind == "memory" and not self._admit_memory(row):
            return False
        if kind == "event":
            self._clean_event(row)
        if kind == "proposal":
            row["title"] = redact(row["title"])
        if kind == "relation" and self._holds(row["source"]) and self._holds(row["target"]):
            return self._relate(row)
        try:
            inserted = self._db.execute(
                f"INSERT OR IGNORE INTO {TABLES[kind]} ({', '.join(row)}) "
                f"VALUES ({', '.join('?' * len(row))})",
                tuple(row.values()),
            )
        except sqlite3.IntegrityError:  # it is about a memory that was left out
            if kind == "proposal_memory":
                self._store.proposals.withdraw(row["proposal"])
            return False
        if kind == "memory" and inserted.rowcount and inserted.lastrowid:
            self._db.defer(self._store.memories.index, inserted.lastrowid)
        return bool(inserted.rowcount)

    def _admit_memory(self, row: dict[str, Any]) -> bool:
        for column in ("text", "title", "fix"):
            row[column] = row[column] and redact(row[column])
        if self._db.value(
            "SELECT 1 FROM tombstones WHERE id = ? OR digest = ?",
            *(row["id"], digest_of(row["kind"], row["text"])),
        ):
            self._buried_events.add(row["event"])
            return False
        if self._holds(row["id"]):
            return False
        if row["kind"] == "note" and row["path"]:
            row["path"] = row["path"].replace(self._old_wiki, self._new_wiki, 1)
        if row["kind"] not in ("note", "document"):
            return not (row["event"] and row["event"] in self._own_events)
        twin = self._db.value(
            "SELECT id FROM memories WHERE path = ? AND text = ? AND seq <= ?",
            *(row["path"], row["text"], self._last_own),
        )
        if twin and row["kind"] == "note" and not self._is_related(twin):
            # Triage has just indexed the imported page. The export's id has the relations.
            self._store.memories.remove([twin])
            return True
        return twin is None

    def _clean_event(self, row: dict[str, Any]) -> None:
        if row["id"] in self._buried_events or self._store.forgetting.is_buried(row["memory"]):
            row["payload"] = None
        elif row["payload"]:
            row["payload"] = as_json(redact_data(msgspec.json.decode(row["payload"])))

    def _relate(self, row: dict[str, Any]) -> bool:
        edge = row["source"], row["type"], row["target"]
        if self._db.value(
            "SELECT 1 FROM relations WHERE (source, type, target) = (?, ?, ?)", *edge
        ):
            return False
        self._store.memories.relate(*edge)
        return True

    def _holds(self, memory: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM memories WHERE id = ?", memory))

    def _is_related(self, memory: str) -> bool:
        return bool(
            self._db.value("SELECT 1 FROM relations WHERE source = ?1 OR target = ?1", memory)
        )
