"""Single named values: cursors, flags, and when a chore was last done."""

from typing import TypeVar

import msgspec

from .database import Database, as_json

T = TypeVar("T")


class Marks:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get(self, name: str, default: T) -> T:
        stored = self._db.value("SELECT value FROM marks WHERE name = ?", name)
        return default if stored is None else msgspec.json.decode(stored, type=type(default))

    def set(self, name: str, value: object) -> None:
        self._db.execute("REPLACE INTO marks VALUES (?, ?)", (name, as_json(value)))
