"""What a first import of real sessions costs, until it can be searched and until it has ended."""

import os
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from .harness import RIFFLE, Figure, Report, cpu_seconds, main, scratch
from .search_collections import session_blobs

REPOSITORY = "entireio/cli"


def plain_seconds(files, texts):
    """The CPU that it takes to decode every line, and to put the same text into FTS5."""
    began = time.process_time()
    for file in files:
        with file.open("rb", buffering=1 << 20) as lines:
            for line in lines:
                with suppress(ValueError):
                    msgspec.json.decode(line)
    with closing(sqlite3.connect(":memory:")) as db, db:
        db.execute("CREATE VIRTUAL TABLE plain USING fts5 (text)")
        db.executemany("INSERT INTO plain VALUES (?)", zip(texts))
    return time.process_time() - began


def follow_import(place, pid, folder):
    """The CPU of the command and the service together, at each count of turns and at the end."""
    before, marks = cpu_seconds(pid), {}
    command = [RIFFLE, "import-transcripts", folder]
    job = subprocess.Popen(command, env=place.env, stdout=subprocess.DEVNULL)
    with closing(sqlite3.connect(f"file:{place.client.home.database}?mode=ro", uri=True)) as db:
        while not (ended := os.wait4(job.pid, os.WNOHANG))[0]:
            [(turns,)] = db.execute("SELECT max(seq) FROM memories WHERE kind = 'turn'")
            if turns not in marks:
                marks[turns] = cpu_seconds(pid) + cpu_seconds(job.pid) - before
            time.sleep(0.1)
        job.returncode = ended[1]
        assert job.returncode == 0
        place.client.status(wait=True)
        whole = cpu_seconds(pid) - before + ended[2].ru_utime + ended[2].ru_stime
        texts = [text for (text,) in db.execute("SELECT text FROM memories WHERE kind = 'turn'")]
    return max(marks.values()), whole, texts


def measure(options):
    blobs = session_blobs()[REPOSITORY][:: 7 if options.quick else 1]
    clone = options.repositories / REPOSITORY.replace("/", "+") / "repo"
    with scratch(model__name="none") as place:
        (folder := place.folder / "sessions").mkdir()
        files = [folder / f"{blob}.jsonl" for blob in blobs]
        for file in files:
            file.write_bytes(subprocess.check_output(["git", "-C", clone, "show", file.stem]))
        searchable, whole, texts = follow_import(place, place.start(), folder)
        place.stop()
        plain = plain_seconds(files, texts)
        read = sum(file.stat().st_size for file in files) / 1e6
        home = Path(place.client.home.root)
        kept = sum(f.stat().st_size for f in (home / "riffle.db", *home.glob("index/*"))) / 1e6
    baseline = f"{{:.1f}} s against {plain:.2f} s"
    return Report(
        "A first import",
        f"""`import-transcripts` reads {len(files)} public Claude Code sessions of {REPOSITORY},
        {read:.0f} MB in all, into an empty store, with no model. CPU time is that of the command
        and the service. The baseline decodes the same lines with msgspec and inserts the same turns
        into FTS5.""",
        [
            Figure(
                "CPU until every turn can be found by keyword",
                searchable / plain,
                "× the baseline",
                at_most=3,
                baseline=baseline.format(searchable),
            ),
            Figure(
                "CPU until all is learned from, too",
                whole / plain,
                "× the baseline",
                baseline=baseline.format(whole),
            ),
            Figure("Turns kept for a session", len(texts) / len(files)),
            Figure("Their text", sum(map(len, texts)) / len(files) / 1000, "KB a session"),
            Figure("Database and index, events included", kept / len(files) * 1000, "KB a session"),
        ],
    )


if __name__ == "__main__":
    main(measure)
