"""Counts, by session, of what a project's agents do."""

from collections.abc import Iterable
from typing import NamedTuple

from ....messages.events import BaseEvent
from ....messages.learning import Tally
from ..database import Database


class Tallied(NamedTuple):
    name: str
    sessions: int
    event: str  # the latest
    session: str
    at: float


class Tallies:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, event: BaseEvent, session: str, tallies: Iterable[Tally]) -> None:
        for kind, name, has_stopped_working in tallies if event.project else ():
            if has_stopped_working:
                self._db.execute(
                    "DELETE FROM tallies WHERE (project, kind, name) = (?, ?, ?) AND at < ?",
                    (event.project, kind, name, event.time),
                )
            else:
                self._db.execute(
                    """INSERT INTO tallies VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                       ON CONFLICT DO UPDATE SET at = ?5, event = ?6 WHERE at <= ?5""",
                    (session, kind, name, event.project, event.time, event.key),
                )

    def commonest(self, project: str | None, kind: str, least: int, limit: int) -> list[Tallied]:
        """The names that the most sessions have, and at `least` so many."""
        rows = self._db.execute(
            """SELECT name, count(*), event, session, max(at) FROM tallies
               WHERE project = ? AND kind = ? GROUP BY name HAVING count(*) >= ?
               ORDER BY count(*) DESC, max(at) DESC LIMIT ?""",
            (project, kind, least, limit),
        )
        return [Tallied(*row) for row in rows]

    def on_branch(self, project: str | None, branch: str, limit: int) -> list[Tallied]:
        """The sessions that were last on a branch, the latest first."""
        rows = self._db.execute(
            """SELECT name, 1, event, session, at FROM tallies
               WHERE project = ? AND kind = 'branch' AND name = ? ORDER BY at DESC LIMIT ?""",
            (project, branch, limit),
        )
        return [Tallied(*row) for row in rows]

    def edited(self, session: str, limit: int, until: float = float("inf")) -> list[str]:
        """The files that a session edited, the latest first."""
        return self._db.column(
            """SELECT name FROM tallies WHERE session = ? AND kind = 'edit' AND at <= ?
               ORDER BY at DESC LIMIT ?""",
            session,
            until,
            limit,
        )

    def session_times(self, project: str | None) -> list[float]:
        """When each of the project's sessions was last at work, in order."""
        return self._db.column(
            """SELECT max(at) FROM tallies WHERE project = ? AND kind = 'branch'
               GROUP BY session ORDER BY 1""",
            project,
        )

    def expire(self, before: float) -> None:
        """Drop the old ones, once their events have gone."""
        self._db.execute(
            """DELETE FROM tallies WHERE at < ? AND NOT EXISTS (
                   SELECT 1 FROM events WHERE id = tallies.event AND payload IS NOT NULL)""",
            (before,),
        )
