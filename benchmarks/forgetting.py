"""How long a `remember` waits while a large store is backed up, or something in it is forgotten."""

import mmap
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np

from riffle.storage.backups import backups_of
from riffle.storage.sqlite.database import open_for_writing

from .harness import Figure, Report, main, scratch
from .kills import word

AT_ONCE = 10_000
PHRASES = ("quixoticzebra", "marigoldquokka")
COLUMNS = "id, event, session, text, kind, source, created_at, importance, confidence"
TURN = ("turn", "import", 0, 20, 0.6)
# The words need no stemming, so SQL alone makes the rest, several times faster than Riffle would.
DERIVED = (
    "INSERT INTO keywords (rowid, terms, length, traits) SELECT seq, text, 20, 0 FROM memories",
    "INSERT INTO journal (memory) SELECT seq FROM memories",
    "UPDATE totals SET memories = (SELECT count(*) FROM memories)",
    """INSERT INTO events (id, session, type, verdict, at, received_at, memory, payload)
       SELECT event, session, kind, 'stored', 0, strftime('%s'), id, json_object('text', text)
       FROM memories""",
)


def fill(path, size):
    """Turns of 20 words, each with its event. Returns the id of one that has the first phrase."""
    dice, words = np.random.default_rng(0), np.array([word(n)[2:] for n in range(50_000)], object)
    weights = 1 / np.arange(1, len(words) + 1)
    with closing(open_for_writing(path)) as database:
        database.execute("PRAGMA cache_size = -300000")
        with database.transaction(durable=False):
            for first in range(0, size, AT_ONCE):
                chosen = dice.choice(words, (AT_ONCE, 20), p=weights / weights.sum())
                if first == size // 2:
                    chosen[: len(PHRASES), 0] = PHRASES
                rows = [
                    (dice.bytes(6).hex(), f"e{n}", f"s{n // 50}", " ".join(said), *TURN)
                    for n, said in enumerate(chosen.tolist(), first)
                ]
                database.insert(f"INSERT INTO memories ({COLUMNS})", rows)
            for statement in DERIVED:
                database.execute(statement)
        return database.value("SELECT memory FROM events WHERE id = ?", f"e{size // 2}")


def during(client, work):
    """The seconds that `work` takes, and the longest that a `remember` takes meanwhile."""
    with ThreadPoolExecutor() as pool:
        began, job, waits = time.perf_counter(), pool.submit(work), []
        while not (waits and job.done()):
            sent = time.perf_counter()
            client.remember(f"A statement made at {sent}", global_=True)
            waits.append(time.perf_counter() - sent)
            time.sleep(0.05)
        job.result()
        return time.perf_counter() - began, max(waits)


def files_holding(folder, text):
    def holds(path):
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            return data.find(text.encode()) >= 0

    return sum(holds(p) for p in Path(folder).rglob("*") if p.is_file() and p.stat().st_size)


def measure(options):
    size = 20_000 if options.quick else 1_000_000
    with scratch(model__name="none") as riffle:
        client, home = riffle.client, riffle.client.home
        riffle.start()
        riffle.stop()
        memory = fill(home.database, size)
        megabytes = Path(home.database).stat().st_size / 1e6
        riffle.start()
        client.remember("The service has opened its store", global_=True)

        def wait_for_backup():  # the first is made two minutes after the start
            while not backups_of(home):
                time.sleep(0.2)

        timed = {"a backup": during(client, wait_for_backup)}
        client.status(wait=True)
        for name, way in (("ID", {"ids": [memory]}), ("--matching", {"matching": PHRASES[1]})):
            timed[f"`forget {name}`"] = during(client, lambda w=way: client.request("forget", **w))
        _, at_rest = during(client, lambda: time.sleep(5 if options.quick else 30))
        left = sum(files_holding(home.root, phrase[2:-2]) for phrase in PHRASES)
    baseline = f"with nothing else to do: {at_rest:.2f} s"
    return Report(
        "Forgetting in a large store",
        f"""The store has {size:,} turns of 20 words, each with its event, in {megabytes:,.0f} MB.
        A client stores a statement every 50 ms, from the service's start until its first backup is
        made, and then while one memory is forgotten by id and one by text, from the database and
        that backup. The model is off.""",
        [
            *(
                Figure(
                    f"Longest `remember` during {name}", wait, "s", at_most=0.5, baseline=baseline
                )
                for name, (_, wait) in timed.items()
            ),
            *(Figure(f"{name} takes", taken, "s") for name, (taken, _) in list(timed.items())[1:]),
            Figure("Files that still hold either text", left, at_most=0),
        ],
    )


if __name__ == "__main__":
    main(measure)
