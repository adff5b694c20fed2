"""How fast events are acknowledged, and how quickly the commands answer."""

import json
import random
import sqlite3
import sys
import time
from contextlib import closing

from riffle.domain.rules.parsing import parse_rule

from .harness import MODEL, RIFFLE, Figure, Report, main, median_seconds, scratch

VOCABULARY = (
    "deploy staging replica queue cache index migration token release branch worker timeout "
    "schema backup cluster gateway invoice payment session rollback monitor alert bucket shard "
    "the a of to in on with for before after never always should must is are runs needs uses"
)


def sentences(count, seed=0):
    dice, words = random.Random(seed), VOCABULARY.split()
    return [f"{' '.join(dice.choices(words, k=12))} item{number}" for number in range(count)]


def bare_sqlite(path, texts):
    """Rows a second into a table and its FTS5 index, 256 to a durable commit."""
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
               CREATE TABLE rows (text); CREATE VIRTUAL TABLE words USING fts5 (text);"""
        )
        start = time.perf_counter()
        for first in range(0, len(texts), 256):
            batch = list(zip(texts[first : first + 256]))
            with database:
                database.executemany("INSERT INTO rows VALUES (?)", batch)
                database.executemany("INSERT INTO words VALUES (?)", batch)
        return len(texts) / (time.perf_counter() - start)


def through_inject(riffle, texts):
    file = riffle.folder / "events.jsonl"
    file.write_text("".join(json.dumps({"type": "statement", "text": t}) + "\n" for t in texts))
    riffle.start()
    riffle.client.status(wait=True)
    start = time.perf_counter()
    outcomes = riffle.riffle("inject", file).stdout
    seconds = time.perf_counter() - start
    return outcomes.count(b'"verdict":"stored"') / seconds


def measure(options):
    texts = sentences(5_000 if options.quick else 50_000)
    with scratch(model__name="none") as riffle:
        bare = f"bare SQLite: {bare_sqlite(riffle.folder / 'bare.db', texts):,.0f}/s"
        without_model = through_inject(riffle, texts)
    plain = [text for text in texts if not parse_rule(text)]
    with scratch(model__name="none") as riffle:
        without_rules = through_inject(riffle, plain)
    with scratch(model__name=MODEL) as riffle:
        with_model = through_inject(riffle, texts)
    with scratch(model__name=MODEL) as riffle:
        riffle.start()
        riffle.client.inject({"type": "statement", "text": text} for text in texts[:1000])
        riffle.client.status(wait=True)
        commands = [
            ([sys.executable, "-c", "pass"], b""),
            ([RIFFLE, "recall", "when does the staging replica rollback?"], b""),
        ]
        python, recall = median_seconds(commands, riffle.env, 5 if options.quick else 40)
    return Report(
        "Injecting and asking",
        f"""{len(texts):,} statements of 13 words go through one `riffle inject` process, timed
        from its start to its exit, by which time each is committed. {len(texts) - len(plain):,} of
        them read as rules, and are weighed against each other. The baseline inserts the same
        texts into a table and an FTS5 index, 256 to a commit, with the same durability. Then
        `riffle recall` is timed as a whole process over 1,000 memories, in turns with
        `python -c pass`, and the medians are compared.""",
        [
            Figure(
                "Statements acknowledged, while the model embeds them",
                with_model,
                "/s",
                at_least=5000,
                baseline=bare,
            ),
            Figure(
                "Statements acknowledged, keywords only",
                without_model,
                "/s",
                at_least=5000,
                baseline=bare,
            ),
            Figure("The same, without the rules", without_rules, "/s", at_least=5000),
            Figure(
                "`riffle recall`, whole process",
                recall / python,
                "× `python -c pass`",
                at_most=3,
                baseline=f"{recall * 1000:.0f} ms against {python * 1000:.0f} ms",
            ),
        ],
    )


if __name__ == "__main__":
    main(measure)
