"""The real process under kills, deletions, freezes, a full disk, a lock and unruly clients."""

import itertools
import os
import resource
import shutil
import socket
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from riffle.client import RiffleError

from . import kills, tampering
from .harness import Figure, Report, Table, main, scratch
from .kills import audit_events, statement

KEYWORDS_ONLY = {"model__name": "none"}


@contextmanager
def small_disk(folder):
    """Yields whether `folder` is now a file system of 40 MB, which only root can mount."""
    mount = ["mount", "-t", "tmpfs", "-o", "size=40m,mode=700", "tmpfs", folder]
    is_mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield is_mounted
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


def outage(riffle, begin, end):
    """Send until refused. Returns whether the cause was named, what was lost, and time to heal."""
    acknowledged, events = [], (statement(number, " padding" * 200) for number in itertools.count())
    acknowledged += [
        outcome["event"] for outcome in riffle.client.inject(itertools.islice(events, 50))
    ]
    begin()
    try:
        for _ in range(1000):
            batch = list(itertools.islice(events, 50))
            acknowledged += [outcome["event"] for outcome in riffle.client.inject(batch)]
        refusal = ""
    except RiffleError as error:
        refusal = str(error)
    problem = riffle.client.status()["actors"][-1]["problem"] or ""
    still_recalls = bool(riffle.client.recall("statement padding", min_score=0)["hits"])
    end()
    start = time.perf_counter()
    acknowledged += [outcome["event"] for outcome in riffle.client.inject(batch)]
    healed = time.perf_counter() - start
    restarts = sum(actor["restarts"] for actor in riffle.client.status()["actors"])
    is_reported = bool(problem) and problem in refusal and still_recalls and not restarts
    return is_reported, sum(audit_events(riffle, acknowledged)), healed, problem


def full_disk():
    with scratch(**KEYWORDS_ONLY) as riffle:
        config = Path(riffle.client.home.config).read_text()
        with small_disk(riffle.client.home.root) as is_mounted:
            Path(riffle.client.home.config).write_text(config)
            pid, ballast = riffle.start(), Path(riffle.client.home.root, "ballast")

            def fill():
                ballast.write_bytes(bytes(shutil.disk_usage(ballast.parent).free - 500_000))

            def cap(size):
                return lambda: resource.prlimit(
                    pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY)
                )

            steps = (
                (fill, ballast.unlink)
                if is_mounted
                else (cap(2_000_000), cap(resource.RLIM_INFINITY))
            )
            result = outage(riffle, *steps)
            riffle.stop()
        return "a full 40 MB tmpfs" if is_mounted else "a cap on file size", *result


def locked_database():
    with scratch(**KEYWORDS_ONLY) as riffle:
        riffle.start()
        with closing(sqlite3.connect(riffle.client.home.database, isolation_level=None)) as other:
            return outage(riffle, lambda: other.execute("BEGIN IMMEDIATE"), other.rollback)


def unruly_clients():
    """50 clients at once, beside 20 that hang in mid-request and 20 that vanish there."""
    half = b'{"op":"inject","stream":"x","first_line":1,"size":9999}\n{"type":"statement"'

    def client(number):
        events = [statement(number * 1000 + n) for n in range(100)]
        return [
            o["event"]
            for pair in zip(events[::2], events[1::2], strict=True)
            for o in riffle.client.inject(pair)
        ]

    with scratch(**KEYWORDS_ONLY) as riffle, ExitStack() as hung, ThreadPoolExecutor(50) as pool:
        pid = riffle.start()
        riffle.client.status(wait=True)
        descriptors = len(os.listdir(f"/proc/{pid}/fd"))
        for number in range(40):
            connection = hung.enter_context(socket.socket(socket.AF_UNIX))
            riffle.client.home.at_socket(connection.connect)
            connection.sendall(half)
            if number % 2:
                connection.close()
        acknowledged = [event for answered in pool.map(client, range(50)) for event in answered]
        hung.close()
        riffle.client.status(wait=True)
        faults = sum(audit_events(riffle, acknowledged)) + 5000 - len(acknowledged)
        time.sleep(0.2)
        return faults, len(os.listdir(f"/proc/{pid}/fd")) - descriptors


def under_kills(each):
    kinds = (kills.Ingest, kills.Learning, kills.Triage, kills.Forgetting)
    audits = {kind.__name__: kills.under_kills(kind, each) for kind in kinds}
    audits["Migration"], versions = kills.migration(each)
    total = kills.Audit(*map(sum, zip(*audits.values(), strict=True)))
    figures = [
        Figure(
            f"Acknowledged work lost over {5 * each:,} SIGKILLs",
            total.lost,
            at_most=0,
            baseline=f"of {total.acknowledged:,}",
        ),
        Figure("Work done twice", total.doubled, at_most=0),
        Figure("Times that `doctor` finds a problem afterwards", total.unsound, at_most=0),
    ]
    table = Table(
        f"The kills by kind of work ({versions[1]} of those in migration came before its commit)",
        ["Work", "Kills", "Acknowledged", "Lost", "Doubled"],
        [[name, each, *audit[:3]] for name, audit in audits.items()],
    )
    return figures, table


def under_tampering(is_quick):
    rounds, files = (1, 250) if is_quick else (4, 2500)
    acknowledged, faults, is_told = tampering.tampered_under_load(rounds)
    lost, is_found = tampering.deleted_between_runs()
    carried_over, seconds = tampering.deleted_home()
    by_git, by_hand = tampering.work_of_git(files)
    return [
        Figure(
            f"Database, log or socket deleted or replaced {5 * rounds} times: lost or doubled",
            faults,
            at_most=0,
            baseline=f"of {acknowledged:,}",
        ),
        Figure("Database deleted between runs: lost", lost, at_most=0, baseline="of 200"),
        Figure("Both are reported", is_told + is_found, "of 2", at_least=2),
        Figure("Home deleted: files of the new one with old memories", carried_over, at_most=0),
        Figure("Home deleted: the old service is gone after", seconds, "s", at_most=10),
        Figure(
            "Read-only for a run: storing works again",
            int(tampering.read_only_for_a_run()),
            "of 1",
            at_least=1,
        ),
        *(
            Figure(f"Service frozen: `{command}` says so after", taken, "s", at_most=5)
            for command, taken in tampering.frozen_service().items()
        ),
        Figure("Model frozen: recall by meaning is back after", tampering.frozen_model(), "s"),
        Figure(
            f"`change` memories from git's stash, checkout, rebase and pull of {files:,} files",
            by_git,
            at_most=0,
            baseline=f"an edit by hand: {by_hand}",
        ),
    ]


def measure(options):
    figures, table = under_kills(8 if options.quick else 200)
    figures += under_tampering(options.quick)
    disk, *full = full_disk()
    for name, (is_reported, faults, healed, problem) in (
        ("Full disk", full),
        ("Locked database", locked_database()),
    ):
        figures += [
            Figure(
                f"{name}: reported, with recall answering and no crash",
                int(is_reported),
                "of 1",
                at_least=1,
                baseline=f"“{problem}”",
            ),
            Figure(f"{name}: events lost or doubled", faults, at_most=0),
            Figure(f"{name}: storing again after", healed, "s"),
        ]
    faults, leaked = unruly_clients()
    figures += [
        Figure(
            "50 clients at once: events unanswered, lost or doubled",
            faults,
            at_most=0,
            baseline="of 5,000",
        ),
        Figure("Descriptors left by 40 clients that hung or vanished", leaked, at_most=0),
    ]
    return Report(
        "Chaos",
        f"""A client works without pause, and repeats whatever was not acknowledged: batches of 50
        statements; sessions with a failure and its fix; promotions and rejections; and forgetting,
        by id and by text, with a backup in place. The service is killed at a random moment once
        work flows, and started again. For migration, a home of version 1 is killed four times as
        it starts. The store and its files are then compared with the acknowledgements. Each
        deletion under load is followed by a kill. The full disk is {disk}. The lock is another
        connection's open write transaction. The model is off, except where it is frozen.""",
        figures,
        [table],
    )


if __name__ == "__main__":
    main(measure)
