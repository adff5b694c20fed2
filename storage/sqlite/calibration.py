"""Keeps the pairs that a person has tagged, and each release's score on them."""

from ... import __version__
from ...domain.text.redaction import redact
from ...messages.calibration import (
    ClearTags,
    KeepTags,
    KeptPair,
    KeptTags,
    ListTags,
    RecordScore,
    ReleaseScore,
)
from ...messages.events import moment
from .database import as_json
from .handlers import Transaction, handles


@handles(KeepTags)
def _keep(tx: Transaction, request: KeepTags) -> None:
    db = tx.store.database
    tags = [(*sorted(map(redact, (pair.first, pair.second))), pair.same) for pair in request.pairs]
    memories = dict(
        db.execute(
            """SELECT text, id FROM memories WHERE kind IN ('statement', 'correction', 'note')
               AND text IN (SELECT value FROM json_each(?))""",
            (as_json([text for tag in tags for text in tag[:2]]),),
        )
    )
    db.insert(
        "REPLACE INTO tagged_pairs (first, second, same, at, first_memory, second_memory)",
        [(*tag, tx.now, memories.get(tag[0]), memories.get(tag[1])) for tag in tags],
    )


@handles(ListTags)
def _list(tx: Transaction, _: ListTags) -> KeptTags:
    rows = tx.store.database.execute("SELECT first, second, same FROM tagged_pairs ORDER BY rowid")
    pairs = [KeptPair(first, second, bool(same)) for first, second, same in rows]
    return KeptTags(pairs, tx.settings.recurrence.threshold, tx.settings.model.name)


@handles(ClearTags)
def _clear(tx: Transaction, _: ClearTags) -> dict[str, int]:
    tx.store.database.execute("DELETE FROM calibration_scores")
    return {"cleared": tx.store.database.execute("DELETE FROM tagged_pairs").rowcount}


@handles(RecordScore)
def _record(tx: Transaction, score: RecordScore) -> dict[str, list[ReleaseScore]]:
    db, model, threshold = (
        tx.store.database,
        tx.settings.model.name,
        tx.settings.recurrence.threshold,
    )
    db.execute(
        "REPLACE INTO calibration_scores VALUES (?, ?, ?, ?, ?, ?, ?)",
        (__version__, model, threshold, score.pairs, score.precision, score.recall, tx.now),
    )
    rows = db.execute("SELECT * FROM calibration_scores ORDER BY at")
    return {
        "scores": [
            ReleaseScore(version, model, threshold, pairs, precision, recall, moment(at))
            for version, model, threshold, pairs, precision, recall, at in rows
        ]
    }
