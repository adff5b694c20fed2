"""Three machines with wrong clocks, under random edits, partitions and kills, of the server too.

The seed fixes what is done, and the processes' own timing varies. SYNC_SEEDS=20 searches further.
"""

import os
import random
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from riffle.base.errors import BadInput, RiffleError
from riffle.base.times import DAY
from riffle.client import Client

SEEDS = range(int(os.environ.get("SYNC_SEEDS", "1")))
STEPS = 150
SERVICE = """
import sys, time
true_time, error = time.time, float(sys.argv.pop())
time.time = lambda: true_time() + error
from riffle.interfaces.entry import main
sys.exit(main())
"""


class Process:
    def __init__(self, team, name, clock_error):
        self.client, self.cable = Client(team.home / name), team.cable()
        self.wiki, self._clock_error = Path(self.client.home.brain, "wiki"), clock_error
        self.start()
        self.client.request("sync_join", url=team.url("ana", self.cable.port))

    def start(self):
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", SERVICE, "run", str(self._clock_error)],
            env=os.environ | {"RIFFLE_HOME": self.client.home.root},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        while not os.path.exists(self.client.home.socket) or not self._listens():
            assert self.process.poll() is None
            time.sleep(0.05)
        self.client.status(wait=True)

    def _listens(self):
        connection = self.client._connect()
        return connection is not None and not connection.close()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def unplug(self):
        """Return once nothing more can arrive, so that what an edit replaces is known."""
        self.cable.state = "cut"
        with pytest.raises(RiffleError):
            self.client.request("sync_now")

    def memories(self):
        found = self.client.list(limit=0)["memories"]
        return {one["id"]: one["text"] for one in found if one["kind"] != "note"}

    def state(self):
        rules = self.client.request("rules", all=True)["rules"]
        return (
            self.memories(),
            {rule["id"]: (rule["state"], rule["pinned"]) for rule in rules},
            {page.name: page.read_text() for page in self.wiki.glob("*.md")},
        )


class Simulation:
    """`owed` has the acknowledged words that nobody chose to replace, each with its id."""

    def __init__(self, team, machines, seed):
        self.team, self.machines, self.dice = team, machines, random.Random(seed)
        self.owed, self.forgotten = {}, set()
        self.words = (f"Item w{number}x is kept" for number in count())

    def step(self):
        weights = {
            self.remember: 10,
            self.edit: 20,
            self.write_page: 10,
            self.curate: 10,
            self.forget: 2,
            self.move_cable: 15,
            self.sync: 15,
            self.kill_machine: 2,
            self.kill_server: 1,
        }
        [action] = self.dice.choices(list(weights), weights.values())
        action(self.dice.choice(self.machines))

    def remember(self, machine):
        words = next(self.words)
        stored = machine.client.remember(words, global_=True, rule=self.dice.random() < 0.5)
        self.owed[words] = stored["memory"]

    def edit(self, machine):
        before = machine.cable.state
        machine.unplug()
        if chosen := self.choose(machine):
            (id, old), words = chosen, next(self.words)
            machine.client.request("edit", id=id, text=words)
            self.owed.pop(old, None)
            self.owed[words] = id
        machine.cable.state = before

    def write_page(self, machine):
        before, page = machine.cable.state, machine.wiki / f"{self.dice.randrange(3)}.md"
        machine.unplug()
        if page.exists():
            self.owed.pop(page.read_text(), None)
        if self.dice.random() < 0.2:
            page.unlink(missing_ok=True)
        else:
            (draft := page.with_name(".draft")).write_text(words := next(self.words))
            draft.rename(page)
            self.owed[words] = None
        machine.cable.state = before

    def curate(self, machine):
        op = self.dice.choice(["pin", "unpin", "retire", "share", "unshare"])
        if chosen := self.choose(machine):
            fields = {"ids": chosen[:1], "to": "team"} if "share" in op else {"id": chosen[0]}
            with suppress(BadInput):  # it may be no rule, or have been forgotten just now
                machine.client.request(op, **fields)

    def forget(self, machine):
        if chosen := self.choose(machine):
            machine.client.request("forget", ids=chosen[:1])
            self.forgotten.add(chosen[0])
            self.owed.pop(chosen[1], None)  # a version that was kept beside has a new id

    def move_cable(self, machine):
        states = ["up", "up", "up", "cut", "lose the answer", "lose the commit"]
        machine.cable.state = self.dice.choice(states)

    def sync(self, machine):
        with suppress(RiffleError):
            machine.client.request("sync_now")

    def kill_machine(self, machine):
        self.remember(machine)
        time.sleep(0.1 + self.dice.random() / 20)  # about when it pushes
        machine.kill()
        machine.start()

    def kill_server(self, machine):
        self.remember(machine)
        time.sleep(0.1 + self.dice.random() / 20)
        self.team.postgres.kill()
        self.edit(machine)
        self.team.postgres.start()

    def choose(self, machine):
        """One of the few oldest, so that machines often choose the same."""
        place = self.dice.randrange(4)
        held = sorted(machine.memories().items())
        return held[place % len(held)] if held else None


@pytest.mark.parametrize("seed", SEEDS)
def test_three_machines_converge_and_lose_no_words(team, seed, monkeypatch, request):
    monkeypatch.setenv("RIFFLE_SERVICE__AUTOSTART", "false")
    machines = []
    for name, clock_error in {"right": 0, "late": -400 * DAY, "early": 40 * DAY}.items():
        machines.append(Process(team, name, clock_error))
        request.addfinalizer(machines[-1].kill)
    simulation = Simulation(team, machines, seed)
    for _ in range(STEPS):
        simulation.step()
    for machine in machines * 3:
        machine.cable.state = "up"
        machine.client.request("sync_now")

    memories, _, pages = state = machines[0].state()
    assert [machine.state() for machine in machines] == [state] * 3
    owed = {words for words, id in simulation.owed.items() if id not in simulation.forgotten}
    assert len(owed) > 10
    assert owed - {*memories.values(), *pages.values()} == set()
    assert simulation.forgotten & memories.keys() == set()
    for id, body in team.sql("ben", "SELECT id, body FROM riffle.shared WHERE kind IS NOT NULL"):
        assert memories[id] in body
    for machine in machines:
        assert [one["name"] for one in machine.client.status()["actors"] if one["restarts"]] == []
