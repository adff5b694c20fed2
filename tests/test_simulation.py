"""Random events, queries, crashes, stalls, outages and clock leaps, against the invariants.

Each test is named by its seed. SIMULATION_SEEDS=500 searches further.
"""

import os
import random
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
import trio

from riffle.base.errors import RiffleError
from riffle.storage.sqlite import database
from riffle.testing import open_service
from riffle.topology import TOPOLOGY

NAMES = [child.name for child in TOPOLOGY]
SEEDS = range(int(os.environ.get("SIMULATION_SEEDS", "8")))
CAP = 2
RULE = "Use uv instead of pip"


@pytest.fixture
def dice(seed, monkeypatch):
    """Trio's scheduler is seeded too, in the way that Trio itself does it for Hypothesis."""
    print(f"seed {seed}")
    monkeypatch.setattr(trio._core._run, "_ALLOW_DETERMINISTIC_SCHEDULING", True)
    monkeypatch.setattr(trio._core._run, "_r", random.Random(seed))
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0)  # SQLite would wait in real time
    random.seed(seed)
    return random.Random(seed)


class World:
    def __init__(self, dice, home, hook):
        self.dice, self.home, self.hook = dice, home, hook
        self.project = home / "shop"
        subprocess.run(["git", "init", "-q", self.project], check=True)
        self.kept_note = home / ".config/mixed/notes.md"
        self.kept_note.parent.mkdir(parents=True)
        self.kept_note.write_text(
            "# Notes\n\nThis application's folder holds something of worth.\n"
        )
        self.sent, self.outcomes, self.resent = [], [], set()
        self.numbers = count()
        self.sending = trio.Event()

    def event(self):
        number, dice = len(self.sent), self.dice
        if self.sent and dice.random() < 0.1:
            return dice.choice(self.sent)
        session, tool = f"s{dice.randrange(4)}", dice.choice(["make", "pytest", "cargo"])
        noisy = dice.choice(
            [
                self.project / "out",
                *(self.home / f".config/{app}" for app in ("mixed", "a", "b", "c")),
            ]
        )
        call = {
            "tool": "Bash",
            "invocation": f"t{number // 3}",
            "input": {"command": f"{tool} test"},
            "cwd": str(self.project),
            "session": session,
        }
        event = dice.choice(
            [
                {
                    "type": "statement",
                    "text": f"Shard {number} lives on rack {number}",
                    "session": session,
                },
                {"type": "turn", "text": f"We spoke of topic {number}", "speaker": "A"},
                {"type": "prompt", "text": f"use {tool} instead of ant", "session": session},
                {"type": "tool_started", **call},
                {
                    "type": "tool_finished",
                    **call,
                    "ok": False,
                    "exit_code": 2,
                    "output": f"error: {tool} cannot find module cart",
                },
                {"type": "tool_finished", **call, "ok": True},
                *[{"type": "file_changed", "path": str(noisy / f"{number}.tmp")}] * 3,
                {"type": "nonsense"},
            ]
        ) | {"id": f"e{number}"}
        self.sent.append(event)
        return event

    async def send(self, service):
        for _ in range(6):
            events = [self.event() for _ in range(self.dice.choice([1, 5, 40, 300]))]
            self.sending.set()
            self.sending = trio.Event()
            outcomes = await self.inject(service, events)
            assert [o["event"] for o in outcomes] == [e["id"] for e in events]
            self.outcomes += outcomes
            await trio.sleep(self.dice.expovariate(1 / 20))

    async def inject(self, service, events):
        while True:
            try:
                return await service.inject(*events)
            except RiffleError as refusal:
                if "locked" not in str(refusal):
                    raise
                self.resent.update(event["id"] for event in events)

    async def ask(self, service):
        """A query is answered, and meanwhile a new session is briefed in the time of a hook."""

        async def recall():
            with trio.fail_after(30):
                hits = (await service.recall("uv instead of pip"))["hits"]
            assert hits[0]["text"] == RULE

        async with trio.open_nursery() as nursery:
            nursery.start_soon(recall)
            for _ in range(2):  # the second comes after the first has been recorded, or not
                await trio.sleep(1.1)
                session = {"session_id": f"asking{next(self.numbers)}", "cwd": str(self.project)}
                assert RULE in await self.hook(service, "SessionStart", **session)

    async def lock_database(self, service):
        """Until memory's mailbox is full."""
        noise = [{"type": "file_changed", "path": f"/{n}.tmp", "id": f"n{n}"} for n in range(2200)]
        with closing(sqlite3.connect(service.home.database, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self.inject, service, noise)
                await trio.sleep(3)
                await self.ask(service)
                other.execute("ROLLBACK")

    async def fix_and_look(self, service):
        """A read sees the fix once its events are acknowledged, though the learner crashes."""
        name = f"lib{next(self.numbers)}"
        call = {"type": "tool_finished", "tool": "Bash", "session": name, "project": name}
        run, install = ({"command": c} for c in ("python app.py", f"pip install {name}"))
        error = f"ModuleNotFoundError: No module named '{name}'"
        service.crash("learner")
        failed, *_ = await service.inject(
            {**call, "input": run, "ok": False, "exit_code": 1, "output": error},
            {**call, "input": install, "ok": True},
            {**call, "input": run, "ok": True},
        )
        assert (await service.show(failed["memory"]))["fix"] == install["command"]

    async def disturb(self, service, clock):
        while True:
            name = self.dice.choice(NAMES)
            match self.dice.choice(["crash", "crash", "stall", "leap", "lock", "fix"]):
                case "lock":
                    await self.lock_database(service)
                case "fix":
                    await self.fix_and_look(service)
                    await trio.sleep(12.5)
                case "crash":
                    # A few turns of the scheduler after a send is the thick of it.
                    with trio.move_on_after(60):
                        await self.sending.wait()
                    for _ in range(self.dice.randrange(60)):
                        await trio.lowlevel.checkpoint()
                    service.crash(name)
                    await trio.sleep(12.5)  # which keeps every actor within its budget
                case "stall":
                    with service.stalled(name):
                        if name not in ("gateway", "recall"):
                            await self.ask(service)
                        await trio.sleep(self.dice.uniform(0, 25))
                        service.crash(self.dice.choice(NAMES))
                        await trio.sleep(12.5)
                case "leap":
                    clock.jump(self.dice.choice([1, 90, 3600, 3 * 86400]))
                    await trio.sleep(1)


async def hold_bounds(service):
    while True:
        for actor in (await service.status())["actors"]:
            assert actor["mailbox"] <= actor["capacity"]
        await trio.sleep(3)


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_invariants_hold(dice, home, riffle_home, hook, autojump_clock):
    world = World(dice, home, hook)
    settings = {"tracker": {"threshold": 10, "max_per_run": CAP}}
    async with open_service(riffle_home, settings) as service:
        await service.inject({"type": "file_changed", "path": str(world.kept_note)})
        await service.remember(RULE, project=str(world.project))
        with service.stalled("embedder"):
            await world.ask(service)
        await world.lock_database(service)
        async with trio.open_nursery() as trouble:
            trouble.start_soon(world.disturb, service, autojump_clock)
            trouble.start_soon(hold_bounds, service)
            with trio.fail_after(20 * 86400):  # a deadlock
                async with trio.open_nursery() as senders:
                    for _ in range(3):
                        senders.start_soon(world.send, service)
            trouble.cancel_scope.cancel()
        status = await service.status(wait=True)
        memories = (await service.list(limit=0))["memories"]
        with closing(sqlite3.connect(service.home.database)) as store:
            counted = "SELECT memory FROM events WHERE verdict IN ('stored', 'counted')"
            sightings = Counter(memory for (memory,) in store.execute(counted))

    assert service.failure is None
    assert {r["error"].partition(":")[0] for r in service.logged("actor_crashed")} <= {
        "InjectedFault"
    }
    assert not service.logged("request_failed") + service.logged("learning_failed")

    settled = Counter(
        o["event"] for o in world.outcomes if o["verdict"] not in ("duplicate", "invalid")
    )
    sent = Counter(e["id"] for e in world.sent if e["type"] != "nonsense")
    assert settled <= sent
    assert set(sent - settled) <= world.resent  # committed at the first sending, which was refused

    firsts = [o for o in world.outcomes if o["verdict"] == "stored"]
    assert {o["memory"] for o in firsts} <= {memory["id"] for memory in memories}
    said = [e["text"] for e in world.sent if e["type"] in ("statement", "turn")]
    assert sorted(
        m["text"] for m in memories if m["kind"] in ("statement", "turn") and m["source"] != "hook"
    ) == sorted([RULE, *said])
    assert status["memories"] == len(memories)
    for failure in (memory for memory in memories if memory["kind"] == "failure"):
        assert failure["occurrences"] == sightings[failure["id"]]

    learned = [Path(record["prefix"]).name for record in service.logged("exclusion_learned")]
    assert 0 < len(learned) == len(set(learned)) <= CAP
    assert set(learned) <= {"a", "b", "c"}
