"""The person's own words, by project and session. They outlast the events that brought them."""

from collections.abc import Iterable

from ...domain.rules.own_words import comparable
from ...messages.events import Prompt
from ...messages.rules import Passage
from .database import Database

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

    def after(self, seq: int, project: str | None = None, limit: int = -1) -> list[Passage]:
        """In stored order. Without `project`, those of every project."""
        rows = self._db.execute(
            f"{_SELECT} WHERE seq > ?1 AND (?2 IS NULL OR project = ?2) ORDER BY seq LIMIT ?3",
            (seq, project, limit),
        )
        return [Passage(*row) for row in rows]

    def quoting(self, project: str | None, words: str) -> list[Passage]:
        """The project's passages that hold `words`, oldest first."""
        wanted = comparable(words)
        rows = self._db.execute(f"{_SELECT} WHERE project IS ? ORDER BY at", (project,))
        return [Passage(*row) for row in rows if wanted and wanted in comparable(row[-1])]

    def forget(self, texts: Iterable[str], project: str | None = None) -> None:
        """Remove those that hold one of `texts`, those of forgotten events, and the project's."""
        self._db.executemany(
            "DELETE FROM passages WHERE instr(text, ?1) OR instr(context, ?1)", zip(texts)
        )
        self._db.execute(
            """DELETE FROM passages WHERE project = ?
                  OR (SELECT reason FROM events WHERE id = passages.id) = 'it was forgotten'""",
            (project,),
        )
