"""What Riffle has noticed about itself."""

from ...messages.events import moment
from ...messages.health import ListInsights, ReadInsights, StoredInsight
from ...messages.supervision import Insight, InsightCleared
from .database import Database
from .handlers import Transaction, handles


class Insights:
    def __init__(self, database: Database) -> None:
        self._db = database

    def note(self, insight: Insight, now: float) -> None:
        """An insight that is noted again is updated in place."""
        self._db.execute(
            """INSERT INTO observations VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6)
               ON CONFLICT DO UPDATE SET message = ?3, action = ?4, at = ?5, lasting = ?6""",
            (
                insight.type,
                insight.key,
                insight.message,
                insight.action,
                now,
                insight.lasting,
            ),
        )

    def clear(self, cleared: InsightCleared) -> None:
        self._db.execute(
            "DELETE FROM observations WHERE type = ? AND key = ?", (cleared.type, cleared.key)
        )

    def clear_transient(self) -> None:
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


@handles(Insight)
def _note(tx: Transaction, insight: Insight) -> None:
    tx.store.insights.note(insight, tx.now)


@handles(InsightCleared)
def _clear(tx: Transaction, cleared: InsightCleared) -> None:
    tx.store.insights.clear(cleared)


@handles(ListInsights)
def _list(tx: Transaction, _: ListInsights) -> dict[str, list[StoredInsight]]:
    return {"observations": tx.store.insights.listing()}


@handles(ReadInsights)
def _read(tx: Transaction, _: ReadInsights) -> list[StoredInsight]:
    return tx.store.insights.listing()
