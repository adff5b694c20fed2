"""The whole service under crashes and stalls, on virtual time."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import trio

from riffle.base.errors import RiffleError
from riffle.storage.dead_letters import DeadLetters
from riffle.testing import open_service
from riffle.topology import TOPOLOGY

NAMES = [child.name for child in TOPOLOGY]


def statements(count, start=0):
    return [
        {"type": "statement", "id": f"e{n}", "text": f"Queue {n} drains into pool {n}"}
        for n in range(start, start + count)
    ]


async def texts(service):
    return sorted(memory["text"] for memory in (await service.list(limit=0))["memories"])


async def actors(service):
    return {actor["name"]: actor for actor in (await service.status())["actors"]}


@pytest.mark.parametrize("name", NAMES)
async def test_an_actor_crashed_in_mid_stream_restarts_alone_and_loses_nothing(service, name):
    events = statements(2500)
    outcomes = await service.inject(
        *events[:2000], {"type": "fault", "actor": name}, *events[2000:]
    )
    await service.status(wait=True)

    assert [o["verdict"] for o in outcomes] == ["stored"] * 2000 + ["observed"] + ["stored"] * 500
    assert await texts(service) == sorted(event["text"] for event in events)
    restarts = {actor: shown["restarts"] for actor, shown in (await actors(service)).items()}
    assert restarts == {other: int(other == name) for other in NAMES}
    assert [record["actor"] for record in service.logged("actor_crashed")] == [name]
    assert (await service.recall("queue 1234"))["hits"][0]["text"] == events[1234]["text"]


async def test_a_stalled_memory_slows_the_sender_and_no_mailbox_passes_its_bound(service):
    async with trio.open_nursery() as nursery:
        with service.stalled("memory"):
            nursery.start_soon(service.inject, *statements(6000))
            await trio.sleep(5)
            shown = await actors(service)
            assert len(service.logged("event_accepted")) < 2000
    for name in ("perception", "heuristic", "memory"):
        assert shown[name]["mailbox"] == shown[name]["capacity"]
    assert (await service.status())["memories"] == 6000


@pytest.mark.parametrize("name", ["perception", "heuristic", "memory"])
async def test_a_poison_event_is_dead_lettered_while_the_rest_go_on(service, name):
    events = statements(100)
    events[40]["text"] = "Log in with password=hunter2"
    service.poison(name, "e40")
    outcomes = await service.inject(*events)
    await service.status(wait=True)

    assert [o["verdict"] for o in outcomes] == ["stored"] * 40 + ["dead_letter"] + ["stored"] * 59
    [letter] = DeadLetters(service.home).listing()
    assert (letter.actor, letter.event["text"]) == (name, "Log in with password=[redacted]")
    assert [record["actor"] for record in service.logged("dead_letter")] == [name]
    noticed = [o["type"] for o in (await service.request("insights"))["observations"]]
    assert noticed.count("dead_letter") == noticed.count("actor_restarted") == 1


async def test_an_exhausted_budget_stops_the_service_from_the_sources_down(service):
    await service.inject(*statements(3))
    for _ in range(6):
        service.crash("heuristic")
    await service.wait_stopped()

    assert "the heuristic actor is out of restarts" in service.failure
    assert [record["actor"] for record in service.logged("actor_stopped")] == NAMES
    assert service.log[-1]["event"] == "service_stopped"
    assert not Path(service.home.socket).exists()


@pytest.mark.parametrize("name", ["tracker", "metacognition", "triage", "embedder"])
async def test_an_optional_actor_is_parked_and_the_rest_carry_on(service, name):
    for _ in range(6):
        service.crash(name)
    await trio.sleep(30)
    outcomes = await service.inject(*statements(1500))
    await service.status(wait=True)

    assert {outcome["verdict"] for outcome in outcomes} == {"stored"}
    assert (await service.recall("queue 7"))["hits"]
    states = {actor: shown["state"] for actor, shown in (await actors(service)).items()}
    assert states == {other: "parked" if other == name else "running" for other in NAMES}


async def test_what_is_under_way_at_a_stop_is_still_committed(riffle_home, autojump_clock):
    async with open_service(riffle_home) as service, trio.open_nursery() as nursery:
        with service.stalled("memory"):
            nursery.start_soon(service.inject, *statements(500))
            await trio.sleep(1)
            nursery.start_soon(service.stop)
            await trio.sleep(1)
    async with open_service(riffle_home) as service:
        assert len(await texts(service)) == 500


async def test_a_locked_database_is_reported_and_heals_with_nothing_lost(service):
    await service.status(wait=True)
    with closing(sqlite3.connect(service.home.database, isolation_level=None)) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        with pytest.raises(RiffleError, match="the database is locked"):
            await service.inject(*statements(1))
        assert (await actors(service))["memory"]["state"] == "degraded"
    await service.inject(*statements(2))

    assert len(await texts(service)) == 2
    memory = (await actors(service))["memory"]
    assert (memory["state"], memory["restarts"]) == ("running", 0)


async def test_a_home_takes_one_service(service):
    with pytest.raises(RiffleError, match="already running"):
        async with open_service(service.home.root):
            pass


async def test_the_service_starts_and_recalls_while_the_database_is_locked(
    riffle_home, autojump_clock
):
    async with open_service(riffle_home) as service:
        await service.inject(*statements(1))
    with closing(sqlite3.connect(service.home.database, isolation_level=None)) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        async with open_service(riffle_home) as service:
            assert (await service.recall("queue"))["hits"]
            intruder.rollback()
            assert (await service.remember("Stored once the lock is gone"))["verdict"] == "stored"


async def test_a_service_whose_socket_is_deleted_makes_way_for_the_next(service):
    Path(service.home.socket).unlink()
    with trio.fail_after(60):
        await service.wait_stopped()
    assert service.logged("socket_lost")
