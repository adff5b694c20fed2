"""Part of the chaos benchmark: SIGKILL in the middle of each kind of work, and an audit after."""

import itertools
import json
import multiprocessing
import os
import random
import re
import shutil
import sqlite3
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from riffle.client import BadInput, RiffleError
from riffle.interfaces.cli import main as riffle_main

from .harness import scratch

VERSION_1 = Path(__file__).parents[1] / "tests/storage/version-1/home"
KILLS_A_MIGRATION = 4

# Each life of the service is forked from one process that has imported it, which saves a second.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["benchmarks.kills", "riffle.interfaces.process"])


class Audit(NamedTuple):
    acknowledged: int
    lost: int
    doubled: int
    unsound: int = 0  # the times that `doctor` found a problem


def serve(env):
    os.environ.clear()
    os.environ.update(env)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    sys.argv = ["riffle", "run"]  # with which the service starts itself again
    sys.exit(riffle_main(["run"]))


@contextmanager
def one_life(riffle):
    """Runs `riffle run`, and kills it at the end of the block."""
    process = FORKS.Process(target=serve, args=(riffle.env,))
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


def word(number):
    """A word of letters alone, since a signature would ignore digits."""
    return "zq" + "".join("bcdfghklmn"[int(digit)] for digit in f"{number:06}") + "x"


def statement(number, padding=""):
    return {"type": "statement", "id": f"e{number}", "text": f"Statement {number}{padding}"}


def count(wanted, found):
    """How many of `wanted` are not `found`, and how many of those are there twice."""
    times = Counter(found)
    return len(set(wanted) - set(times)), sum(times.values()) - len(times)


def audit_events(riffle, acknowledged):
    return count(acknowledged, (one["event"] for one in riffle.client.list(limit=0)["memories"]))


def is_unsound(riffle):
    return not json.loads(riffle.riffle("doctor", "--json", check=False).stdout)["ok"]


class Ingest:
    def __init__(self, riffle):
        self.riffle, self.client = riffle, riffle.client

    def step(self, number):
        self.client.inject(map(statement, range(50 * number, 50 * number + 50)))

    def audit(self, steps):
        return 50 * steps, *audit_events(self.riffle, (f"e{n}" for n in range(50 * steps)))


class Learning(Ingest):
    """Sessions of a failure, its fix and a pass. Each must end as one failure with that fix."""

    def step(self, number):
        name, events = word(number), []
        error = {"ok": False, "output": f"ModuleNotFoundError: No module named '{name}'"}
        calls = [("python app.py", error), (f"pip install {name}", {}), ("python app.py", {})]
        for turn, (command, result) in enumerate(calls):
            call = {"tool": "Bash", "input": {"command": command}, "invocation": f"c{turn}"}
            call |= {"session": name, "project": name}
            events += [
                {"type": "tool_started", "id": f"{name}{turn}a", **call},
                {"type": "tool_finished", "id": f"{name}{turn}b", "ok": True, **call, **result},
            ]
        self.client.inject(events)

    def audit(self, steps):
        failures = self.client.list(kind="failure", limit=0)["memories"]
        fixes = (one["fix"] or one["id"] for one in failures for _ in range(one["occurrences"]))
        return steps, *count((f"pip install {word(n)}" for n in range(steps)), fixes)


class Triage(Ingest):
    """Notes are promoted and rejected in turn. Each must end in its one place."""

    def __init__(self, riffle):
        super().__init__(riffle)
        self.brain, self.written = Path(riffle.client.home.brain), set()
        (self.brain / "raw").mkdir(parents=True)

    def step(self, number):
        name = f"{word(number)}.md"
        if name not in self.written:
            (self.brain / "raw" / name).write_text(f"A note on {word(number)}.\n")
            self.written.add(name)
        with suppress(BadInput):  # decided just before a kill: the audit shows whether it was
            self.client.request("reject" if number % 2 else "promote", filenames=[name])

    def audit(self, steps):
        pages = self.brain.rglob("*.md")
        places = [(re.search(r"zq\w+", p.read_text())[0], p.parent.name) for p in pages]
        wanted = [(word(n), "rejected" if n % 2 else "wiki") for n in range(steps)]
        notes = [one["text"] for one in self.client.list(kind="note", limit=0)["memories"]]
        unindexed, twice = count((f"A note on {word(n)}." for n in range(0, steps, 2)), notes)
        doubled = count((), (name for name, _ in places))[1]
        return steps, count(wanted, places)[0] + unindexed, doubled + twice


class Forgetting(Ingest):
    """Of two statements, one is forgotten. A forgetting is lost if any file still has its word."""

    def __init__(self, riffle):
        super().__init__(riffle)
        riffle.start()
        self.client.inject(self.pair(number)[0] for number in range(2000))
        riffle.stop()  # which makes a backup, with all that is to be forgotten in it

    def pair(self, number):
        gone = {"type": "statement", "id": f"g{number}", "text": f"The phrase is {word(number)}"}
        return gone, statement(number)

    def step(self, number):
        gone, _ = self.client.inject(self.pair(number))
        way = {"matching": word(number)} if number % 2 else {"ids": [gone["memory"]]}
        self.client.request("forget", **way)

    def audit(self, steps):
        files = (path for path in Path(self.client.home.root).rglob("*") if path.is_file())
        left = {w.decode() for f in files for w in re.findall(rb"zq[a-z]{6}x", f.read_bytes())}
        lost, doubled = audit_events(self.riffle, (f"e{n}" for n in range(steps)))
        return 2 * steps, lost + len(left & set(map(word, range(steps)))), doubled


def under_kills(kind, kills):
    """A client repeats each step until it is acknowledged, while the service is killed under it."""
    dice, is_over, flowing, durations = random.Random(0), threading.Event(), threading.Event(), []

    def work():
        for number in itertools.count():
            while not is_over.is_set():
                began = time.perf_counter()
                try:
                    load.step(number)
                except RiffleError:
                    time.sleep(0.02)
                else:
                    durations.append(time.perf_counter() - began)
                    flowing.set()
                    break
            if is_over.is_set():
                return

    with scratch(model__name="none") as riffle, ThreadPoolExecutor() as pool:
        load = kind(riffle)
        worker = pool.submit(work)
        try:
            for _ in range(kills):
                flowing.clear()
                with one_life(riffle):
                    assert flowing.wait(120), worker.done() and worker.exception()
                    time.sleep(dice.uniform(0, 2 * min(durations[-5:])))
        finally:
            is_over.set()
        worker.result()
        riffle.start()
        riffle.client.status(wait=True)
        return Audit(*load.audit(len(durations)), is_unsound(riffle))


def migration(kills):
    """A home of version 1 is killed as it starts, several times, and must then open whole."""
    dice, total, versions = random.Random(0), Audit(0, 0, 0), Counter()

    def read(home, query):
        with closing(sqlite3.connect(f"file:{home}/riffle.db?mode=ro", uri=True)) as database:
            return database.execute(query).fetchall()

    def start(riffle):
        began = time.perf_counter()
        while not riffle.client.status()["running"]:
            time.sleep(0.005)
        riffle.client.list(limit=1)
        return time.perf_counter() - began

    seconds = None
    for number in range(kills // KILLS_A_MIGRATION + 1):
        with scratch(model__name="none") as riffle:
            home = shutil.copytree(VERSION_1, riffle.client.home.root, dirs_exist_ok=True)
            for path in (Path(home), *Path(home).rglob("*")):
                path.chmod(0o700 if path.is_dir() else 0o600)
            # A wiki note is indexed again at its new path, and a document may have no file here.
            query = "SELECT id FROM memories WHERE kind NOT IN ('note', 'document')"
            before = [id for (id,) in read(home, query)]
            for _ in range(KILLS_A_MIGRATION if number else 0):  # the first is timed instead
                with one_life(riffle):
                    time.sleep(dice.uniform(0, seconds))
                with suppress(sqlite3.Error):
                    versions[read(home, "PRAGMA user_version")[0][0]] += 1
            with one_life(riffle):
                taken = start(riffle)
                seconds = seconds or taken
                after = [one["id"] for one in riffle.client.list(limit=0)["memories"]]
                unsound = is_unsound(riffle) if number % 10 == 1 else 0
            if number:
                found = Audit(len(before), *count(before, after), unsound)
                total = Audit(*map(sum, zip(total, found, strict=True)))
    return total, versions
