"""The person's own words, by project and session. They outlast the events that brought them."""

from collections.abc import Sequence
from operator import attrgetter

from ...messages.events import Prompt
from ...messages.rules import Passage
from .database import Database, as_json

_SELECT = f"SELECT {', '.join(Passage.__struct_fields__)} FROM passages"


class Passages:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, prompt: Prompt, typed: str) -> bool:
        """Keep what was typed. False if its session has it: hook and transcript may both tell."""
        same = "SELECT 1 FROM passages WHERE session = ? AND text = ?"
        if not typed or self._db.value(same, prompt.session, typed):
            return False
        self._db.execute(
            """INSERT OR IGNORE INTO passages (id, project, session, at, occasion, context, text)
               VALUES (?, ?, ?, ?, ?, ?, ?)""",
            (
                prompt.key,
                prompt.project,
                prompt.session,
                prompt.time,
                prompt.occasion,
                prompt.context,
                typed,
            ),
        )
        return True

    def get(self, seq: int) -> Passage | None:
        return next(iter(self._read("seq = ?", seq)), None)

    def after(self, seq: int, limit: int = -1) -> list[Passage]:
        return self._read("seq > ? ORDER BY seq LIMIT ?", seq, limit)

    def of_project(
        self, project: str | None, through: int | None = None, limit: int = -1
    ) -> list[Passage]:
        """The latest `limit` up to the seq `through`, oldest first."""
        clause = "project IS ?1 AND seq <= coalesce(?2, seq) ORDER BY seq DESC LIMIT ?3"
        return sorted(self._read(clause, project, through, limit), key=attrgetter("at", "seq"))

    def unread(self, project: str | None) -> list[Passage]:
        """Oldest first. Without `project`, those of every project."""
        return self._read("NOT is_read AND (?1 IS NULL OR project = ?1) ORDER BY at, seq", project)

    def mark_read(self, seqs: Sequence[int]) -> int:
        return self._db.execute(
            """UPDATE passages SET is_read = 1
               WHERE NOT is_read AND seq IN (SELECT value FROM json_each(?))""",
            (as_json(seqs),),
        ).rowcount

    def _read(self, clause: str, *parameters: object) -> list[Passage]:
        return [Passage(*row) for row in self._db.execute(f"{_SELECT} WHERE {clause}", parameters)]
