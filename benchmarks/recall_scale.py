"""Recall's time and memory at a million memories."""

import json
import os
import random
import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np

from . import large_store
from .harness import (
    RIFFLE,
    Figure,
    Report,
    Table,
    family,
    main,
    median_seconds,
    peak_mb,
    percentile,
    resident_mb,
)
from .recall_inputs import PlainBM25, conversations
from .search_bench import CachedModel

QUESTIONS, PLAIN_QUESTIONS = 200, 20
PROJECT = "project-7"
IDLE_SECONDS = 2


def timed(search, questions, pids=(), before=lambda: None):
    """For each question the milliseconds that it took, and those of CPU in `pids` and here."""
    clocks = [time.CLOCK_PROCESS_CPUTIME_ID, *((~pid << 3) | 2 for pid in pids)]
    taken = []
    for question in questions:
        before()
        began, used = time.perf_counter(), sum(map(time.clock_gettime, clocks))
        search(question)
        taken.append((time.perf_counter() - began, sum(map(time.clock_gettime, clocks)) - used))
    wall, cpu = np.array(taken).T * 1000
    return [percentile(wall, 0.5), percentile(wall, 0.95), percentile(cpu, 0.95)]


def first_briefing(place):
    """The seconds from `riffle start` to a session's briefing, and the service's CPU by then."""
    start = {"hook_event_name": "SessionStart", "session_id": os.urandom(8).hex()}
    payload = json.dumps(start | {"cwd": str(place.user_home), "source": "startup"}).encode()
    began = time.perf_counter()
    place.riffle("start")
    while b"tabs" not in place.riffle("hook", "claude-code", input=payload).stdout:
        assert time.perf_counter() < began + 60
    seconds = time.perf_counter() - began
    return seconds, time.clock_gettime((~place.client.status()["pid"] << 3) | 2)


def queries(place, pid, questions):
    client, pids = place.client, family(pid)

    def write():
        client.inject([{"type": "turn", "text": f"Note {os.urandom(4).hex()}", "project": PROJECT}])

    def in_project(question):
        assert not client.recall(question, project=PROJECT)["keywords_only"]

    return {
        "One project of 20": timed(in_project, questions, pids),
        "The same, just after a write": timed(in_project, questions, pids, write),
        "Everything": timed(client.recall, questions, pids),
    }


def baselines(talks, model, size, questions):
    """Neither embeds the query, nor reads its hits."""
    found, chance = {}, np.random.default_rng(0)
    originals = large_store.original_vectors(talks, model)
    for name, count in (("one project", size // large_store.PROJECTS), ("everything", size)):
        plain = PlainBM25(turn["text"] for _, turn in islice(large_store.copies(talks), count))
        found[f"Plain FTS5, {name}"] = timed(plain.search, questions)
        vectors = np.resize(large_store.noisy(originals, chance), (count, originals.shape[1]))
        found[f"Exact numpy, {name}"] = timed(
            lambda vector, vectors=vectors: np.argpartition(vectors @ vector, -10),
            model.embed(questions),
        )
    return found


def idle_mb(place, question):
    place.env["RIFFLE_MODEL__IDLE_SECONDS"] = str(IDLE_SECONDS)
    pid = place.start()
    place.client.status(wait=True)
    place.client.recall(question)
    time.sleep(IDLE_SECONDS * 2 + 2)
    megabytes = resident_mb(pid)
    place.stop()
    del place.env["RIFFLE_MODEL__IDLE_SECONDS"]
    return megabytes


def whole_command(place, question):
    """`riffle recall` as a process, and an interpreter that does nothing."""
    place.start()
    place.client.status(wait=True)
    commands = [([RIFFLE, "recall", question], b""), ([sys.executable, "-c", "pass"], b"")]
    return median_seconds(commands, place.env, runs=60)


def measure(options):
    talks, model = conversations(options), CachedModel(options.cache)
    questions = [question for talk in talks for question, _ in talk.questions]
    questions = random.Random(0).sample(questions, QUESTIONS)
    size = 20_000 if options.quick else 1_000_000
    with large_store.store_of(10_000, talks, model, options.cache) as place:
        command, python = whole_command(place, questions[0])
    with large_store.store_of(size, talks, model, options.cache) as place:
        place.start()
        place.client.remember("Always indent with tabs", global_=True, rule=True)
        place.stop()
        briefing, briefing_cpu = first_briefing(place)
        pid = place.client.status(wait=True)["pid"]
        times = queries(place, pid, questions)
        searching = sum(map(peak_mb, family(pid)))
        place.stop()
        idle = idle_mb(place, questions[0])
        home = Path(place.client.home.root)
        index = sum(file.stat().st_size for file in home.glob("index/*")) / 1e6
    times |= baselines(talks, model, size, questions[:PLAIN_QUESTIONS])

    def query(title, name, at_most, scope):
        plain = (
            f"{how} {times[f'{how}, {scope}'][1]:.0f} ms" for how in ("Plain FTS5", "Exact numpy")
        )
        return Figure(title, times[name][1], "ms", at_most=at_most, baseline=", ".join(plain))

    return Report(
        "Recall at scale",
        f"""LoCoMo's turns are stored over and over in 20 projects, {size:,} in all, each copy with
        one word changed. A copy's vector is synthetic: its original's, with noise. {QUESTIONS} of
        LoCoMo's questions are timed at the client, the query's embedding included. The baselines
        get {PLAIN_QUESTIONS} of them, in the benchmark's RAM: the words joined by OR and ranked
        by BM25, and float32 cosines with the query already embedded. Memory is the peak resident
        size of the service and the model's process together, mapped files included.
        The index's files take {index:.0f} MB. The machine's load average
        was {os.getloadavg()[2]:.0f}.""",
        [
            Figure(
                "From `start` to the first briefing",
                briefing,
                "s",
                at_most=1,
                baseline=f"{briefing_cpu:.2f} s of the service's CPU",
            ),
            query("A query in one project, p95", "One project of 20", 30, "one project"),
            query(
                "The same, just after a write", "The same, just after a write", 30, "one project"
            ),
            query("A query over everything, p95", "Everything", 100, "everything"),
            Figure("Peak memory while searching", searching, "MB", at_most=500),
            Figure("Memory after a quiet spell", idle, "MB"),
            Figure(
                "`riffle recall` as a whole process, at 10,000 memories",
                command / python,
                "× `python -c pass`",
                at_most=3,
                baseline=f"{command * 1000:.0f} ms against {python * 1000:.1f} ms",
            ),
        ],
        [
            Table(
                "Queries, in milliseconds",
                ["Search", "p50", "p95", "p95 of CPU time"],
                [[name, *map(float, figures)] for name, figures in times.items()],
            )
        ],
    )


if __name__ == "__main__":
    main(measure)
