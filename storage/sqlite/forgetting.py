"""Erasing rows. `traces` finds them, and `wiping` removes their bytes afterwards."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...messages.forgetting import Erase, MergeKeywords, RowKey, Tombstone
from .database import AMONG, Database, as_json
from .handlers import Transaction, handles
from .stored_secrets import redacted
from .texts import key_test, tables_of
from .traces import with_digests
from .wiping import merge_keywords

if TYPE_CHECKING:
    from .store import Store


class Forgetting:
    """What this database knows to have been forgotten."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def is_forgotten(self, memory: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM tombstones WHERE id = ?", memory))

    def tombstones(self, memories: Sequence[str]) -> list[Tombstone]:
        query = f"SELECT id, digest FROM tombstones WHERE id {AMONG}"
        return self._db.execute(query, (as_json(memories),)).fetchall()

    def add_tombstones(self, tombstones: Sequence[Tombstone]) -> list[str]:
        """Take in another database's tombstones. Returns the memories here that they stand for."""
        self._db.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, ?)", tombstones)
        ids = as_json([id for id, _ in tombstones])
        named = self._db.column(f"SELECT id FROM memories WHERE id {AMONG}", ids)
        return list({*named, *with_digests(self._db, {digest for _, digest in tombstones})})

    def completed(self) -> set[str]:
        """The ids of the erasures whose rows are gone from this database."""
        return set(self._db.column("SELECT id FROM erasures"))


def erase(store: "Store", step: Erase) -> None:
    """Call it in a transaction. The ids of memories and events stay, so that none comes back."""
    database = store.database
    database.executemany(
        """INSERT INTO events (id, type, at, received_at, verdict, reason)
           VALUES (?, 'forgotten', 0, 0, 'stored', 'it was forgotten') ON CONFLICT (id) DO UPDATE
           SET payload = NULL, project = NULL, reason = excluded.reason""",
        zip(step.events),
    )
    database.execute(f"DELETE FROM passages WHERE id {AMONG}", (as_json(step.events),))
    for table, key in step.rows:
        database.execute(f"DELETE FROM {table} WHERE {key_test(key)}", tuple(key.values()))
    if step.rows_to_redact:
        _redact(store, step.rows_to_redact, step.secrets)
    if step.tombstones:
        database.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, ?)", step.tombstones)
        store.memories.remove([id for id, _ in step.tombstones])
    for name in step.projects:
        store.files.drop_below(name)
        store.projects.remove(name)
    if step.completes:
        database.execute("INSERT OR IGNORE INTO erasures VALUES (?)", (step.completes,))
    database.advance()


def _redact(store: "Store", addresses: tuple[RowKey, ...], secrets: tuple[str, ...]) -> None:
    database, tables = store.database, tables_of(store.database)
    for table, key in addresses:
        for row in list(tables[table].select(database, key_test(key), *key.values())):
            changes: dict[str, Any] = redacted(row, secrets)
            if changes and table == "memories":
                _redact_memory(store, row.columns["id"], row.columns["text"], changes)
            elif changes:
                # Two rows that differed only in their secrets may now have one key.
                assignments = ", ".join(f'"{name}" = ?' for name in changes)
                database.execute(
                    f"UPDATE OR REPLACE {table} SET {assignments} WHERE {key_test(key)}",
                    (*changes.values(), *key.values()),
                )


def _redact_memory(store: "Store", memory: str, old_text: str, changes: dict[str, Any]) -> None:
    store.memories.update(memory, **changes)
    store.rules.parse_again(memory=memory)
    # A failure's text is its command and then its error, and the command may now be shorter.
    length = store.database.value("SELECT command_length FROM failures WHERE memory = ?", memory)
    if length and (text := changes.get("text")):
        lines = text.split("\n")[: old_text[:length].count("\n") + 1]
        store.database.execute(
            "UPDATE failures SET command_length = ? WHERE memory = ?",
            (len("\n".join(lines)), memory),
        )


@handles(Erase)
def _erase(tx: Transaction, step: Erase) -> None:
    erase(tx.store, step)


@handles(MergeKeywords)
def _merge_keywords(tx: Transaction, request: MergeKeywords) -> bool:
    return merge_keywords(tx.store.database, is_first=request.is_first)
