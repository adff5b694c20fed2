"""The history of signal and noise, minute by minute."""

from collections.abc import Sequence

from ...base.times import DAY, MINUTE
from ...messages.events import moment
from ...messages.health import GetActivity, MinuteCounts
from .database import Database
from .handlers import Transaction, handles

_KEPT_MINUTES = 31 * DAY // MINUTE


def add_activity(db: Database, minutes: Sequence[MinuteCounts]) -> None:
    for counts in minutes:
        minute = int(counts.at.timestamp() // MINUTE)
        db.execute(
            """INSERT INTO activity VALUES (?1, ?2, ?3)
               ON CONFLICT DO UPDATE SET accepted = accepted + ?2, rejected = rejected + ?3""",
            (minute, counts.accepted, counts.rejected),
        )
        db.execute("DELETE FROM activity WHERE minute < ?", (minute - _KEPT_MINUTES,))


@handles(GetActivity)
def _activity(tx: Transaction, wanted: GetActivity) -> list[MinuteCounts]:
    rows = tx.store.database.execute(
        """SELECT ?1 + (minute - ?1) / ?2 * ?2 AS start, sum(accepted), sum(rejected)
           FROM activity WHERE minute >= ?1 GROUP BY start ORDER BY start""",
        (int(wanted.since.timestamp() // MINUTE), wanted.minutes),
    )
    return [MinuteCounts(moment(start * MINUTE), *counts) for start, *counts in rows]
