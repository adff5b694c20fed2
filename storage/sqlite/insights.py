"""What Riffle has noticed about itself."""

from ...messages.events import moment
from ...messages.health import StoredInsight
from ...messages.supervision import Insight, InsightCleared
from .database import Database


class Insights:
    def __init__(self, database: Database) -> None:
        self._db = database

    def note(self, condition: Insight, now: float) -> None:
        """A condition that is noted again is brought up to date, and stays one observation."""
        self._db.execute(
            """INSERT INTO observations VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6)
               ON CONFLICT DO UPDATE SET message = ?3, action = ?4, at = ?5, lasting = ?6""",
            (
                *(condition.type, condition.key, condition.message, condition.action),
                *(now, condition.lasting),
            ),
        )

    def clear(self, cleared: InsightCleared) -> None:
        self._db.execute(
            "DELETE FROM observations WHERE type = ? AND key = ?", (cleared.type, cleared.key)
        )

    def clear_passing(self) -> None:
        self._db.execute("DELETE FROM observations WHERE NOT lasting")

    def expire(self, before: float) -> None:
        self._db.execute("DELETE FROM observations WHERE lasting AND at < ?", (before,))

    def listing(self) -> list[StoredInsight]:
        rows = self._db.execute(
            "SELECT type, message, action, at, first_at FROM observations ORDER BY at DESC"
        )
        return [
            StoredInsight(type, message, action, moment(at), moment(first_at))
            for type, message, action, at, first_at in rows
        ]
