"""Syncing through a PostgreSQL server on this machine: delay, intake, and a team at once."""

import os
import random
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from riffle.storage.postgres.setup import initialise
from tests.actors.sharing.postgres import Postgres, find_postgres, write_passwords

from .harness import Figure, Report, cpu_seconds, main, percentile, scratch
from .team_inputs import sentences

MEMBERS = [f"member{number}" for number in range(20)]
RULE_EVERY = 50


@contextmanager
def team_server(**settings):
    """A server with its defaults, but for `settings`, and a database that admits `MEMBERS`."""
    if not (programs := find_postgres()):
        raise SystemExit("put a PostgreSQL that has pgvector on the PATH")
    server, folder = Postgres(programs, **settings), tempfile.mkdtemp()
    os.environ["PGPASSFILE"] = write_passwords(folder)
    try:
        database = server.new_database(*MEMBERS)
        initialise(server.url("owner", database), MEMBERS)
        yield server, database
    finally:
        server.remove()
        shutil.rmtree(folder)


def statements(texts, **fields):
    return [
        {"type": "statement", "text": text, "project": f"project-{number % 20}", **fields}
        | {"rule": number % RULE_EVERY == 0}
        for number, text in enumerate(texts)
    ]


def wait_for(place, memories):
    while place.client.status()["memories"] < memories:
        time.sleep(0.02)


def delays(url, texts):
    """Seconds from one machine's acknowledgement to the other's having it, with nobody asking."""
    dice, taken = random.Random(0), []
    with scratch(model__name="none") as first, scratch(model__name="none") as second:
        for place in (first, second):
            place.start()
            place.client.request("sync_join", url=url)
        for number, text in enumerate(texts, 1):
            time.sleep(dice.random())
            first.client.remember(text, global_=True)
            start = time.perf_counter()
            wait_for(second, number)
            taken.append(time.perf_counter() - start)
    return taken


def intake(url, texts):
    """Memories a second of wall time and of the service's CPU time, by inject, push and pull."""

    def rates(pid, work):
        start, used = time.perf_counter(), cpu_seconds(pid)
        work()
        return len(texts) / (time.perf_counter() - start), len(texts) / (cpu_seconds(pid) - used)

    def sync(place):
        place.client.request("sync_join", url=url)
        place.client.request("sync_now", wait=True)

    with scratch(model__name="none") as old:
        pid = old.start()
        injected = rates(pid, lambda: old.client.inject(statements(texts)))
        pushed = rates(pid, lambda: sync(old))
        held = old.client.status()["memories"]
    with scratch(model__name="none") as new:
        pulled = rates(new.start(), lambda: sync(new))
        missing = held - new.client.status()["memories"]
    return injected, pushed, pulled, missing


def at_once(server, database, members, texts, each):
    """Every member stores and shares `each` at the same moment, and must get all of the others'."""

    def work(number):
        client, own = places[number].client, texts[number * each : (number + 1) * each]
        stored = client.inject({"type": "statement", "text": text} for text in own)
        client.request("share", ids=[one["memory"] for one in stored], to="team")
        wait_for(places[number], each * len(members))

    with ExitStack() as stack, ThreadPoolExecutor(len(members)) as threads:
        places = [stack.enter_context(scratch(model__name="none")) for _ in members]
        for place, member in zip(places, members, strict=True):
            place.start()
            place.client.request("sync_join", url=server.url(member, database))
        start = time.perf_counter()
        list(threads.map(work, range(len(members))))
        taken = time.perf_counter() - start
        problems = sum(bool(place.client.status()["sync"]["problem"]) for place in places)
        time.sleep(3)
        used = cpu_seconds(server.process.pid)
        time.sleep(10)
        idle_ms = (cpu_seconds(server.process.pid) - used) * 100 / len(members)
    return taken, problems, idle_ms


def measure(options):
    count, members = (2000, MEMBERS[:3]) if options.quick else (100_000, MEMBERS)
    texts = sentences(options.repositories, count)
    plain = [text for text in texts[:4000] if text.replace(" ", "").rstrip(".").isalpha()]
    with team_server() as (server, database):
        taken = delays(server.url(members[0], database), texts[: 5 if options.quick else 40])
        injected, pushed, pulled, missing = intake(server.url(members[1], database), texts)
        with server.connect("admin", database) as admin:
            [(size,)] = admin.execute("SELECT pg_total_relation_size('riffle.records')")
    with team_server() as (server, database):
        seconds, problems, idle_ms = at_once(server, database, members, plain, 25)
    method = f"""
        Real services, without the model, and one PostgreSQL with its default settings share this
        machine, so no network delay is included. Memories are sentences from public repositories,
        in 20 projects, and at least one in {RULE_EVERY} is a rule. The delay is that of
        {len(taken)} statements at random moments. Intake runs from `join` until `now` returns,
        when all are found by keyword; vectors follow at the model's pace. In the last test each
        member shares 25 memories at the same moment, and waits for everyone's.
        """
    return Report(
        "Sync",
        method,
        [
            Figure("A change reaches another machine, median", percentile(taken, 0.5), "s"),
            Figure("The slowest", max(taken), "s", at_most=2),
            Figure(
                f"A new machine takes in {count:,} memories",
                pulled[0],
                "a second",
                at_least=5000,
                baseline=f"`inject`: {injected[0]:,.0f}",
            ),
            Figure(
                "In a CPU second of its service",
                pulled[1],
                baseline=f"`inject`: {injected[1]:,.0f}",
            ),
            Figure("Missing afterwards", missing, at_most=0),
            Figure("The first machine sends them", pushed[0], "a second"),
            Figure("On the server, each takes", round(size / count), "bytes"),
            Figure(f"{len(members)} members sync at once, until all have all", seconds, "s"),
            Figure("Members with a problem", problems, at_most=0),
            Figure("The server's CPU for an idle machine", idle_ms, "ms a second"),
        ],
    )


if __name__ == "__main__":
    main(measure)
