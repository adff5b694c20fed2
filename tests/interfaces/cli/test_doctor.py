import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import trio

from riffle.client import Client
from riffle.testing import open_service


def troubles(riffle, *flags):
    done = riffle("doctor", "--json", *flags)
    report = json.loads(done.stdout)
    found = [finding for finding in report["findings"] if finding["level"] != "ok"]
    assert all(finding["remedy"] for finding in found)
    assert done.returncode == any(finding["level"] == "problem" for finding in found)
    return {finding["check"]: finding["detail"] for finding in found}


@pytest.fixture
def client():
    client = Client()
    client.remember("Tabs are for makefiles")
    client.status(wait=True)
    return client


def test_a_sound_installation_has_no_findings(riffle, client):
    assert troubles(riffle) == {}
    assert "✓ indexes      they match 1 memory" in riffle("doctor").stdout


def test_it_does_not_start_the_service(riffle, riffle_home):
    assert troubles(riffle) == {"service": "it is not running"}
    assert not riffle_home.exists()


def test_open_permissions_and_a_faulty_index_are_found_and_mended(riffle, client):
    Path(client.home.database).chmod(0o644)
    with closing(sqlite3.connect(client.home.database)) as database, database:
        database.execute("DELETE FROM keywords")
    assert troubles(riffle).keys() == {"permissions", "indexes"}
    assert troubles(riffle, "--mend") == {}
    assert client.recall("makefiles")["hits"]


def test_damage_is_found_then_set_aside_at_the_next_start(riffle, client):
    riffle("stop")
    Path(client.home.database).write_bytes(b"not a database" * 999)
    assert "damaged" in troubles(riffle)["database"]
    assert [o["type"] for o in riffle.json("insights")["observations"]] == ["database_damaged"]
    assert "was set aside" in troubles(riffle)["backups"]
    assert client.recall("makefiles")["hits"]


def test_hooks_that_never_fired_and_a_waiting_spool_are_found(riffle, home):
    off = {"RIFFLE_SERVICE__AUTOSTART": "false"}
    assert riffle("setup", "claude-code").returncode == 0
    payload = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(home)}
    riffle("hook", "claude-code", input=json.dumps(payload), env=off)
    found = troubles(riffle)
    assert (found["hooks"], found["spool"]) == ("claude-code has never fired", "1 hook waiting")
    riffle("start")
    riffle("status", "--wait")
    assert troubles(riffle) == {}


async def test_hooks_that_stay_silent_become_an_insight(riffle, service, autojump_clock):
    async def noticed():
        return [o["message"] for o in (await service.request("insights"))["observations"]]

    assert riffle("setup", "codex").returncode == 0
    assert await noticed() == []
    autojump_clock.jump(2 * 86400)
    assert await noticed() == ["The hooks for codex are installed, but have never fired."]
    assert riffle("setup", "codex", "--remove").returncode == 0
    assert await noticed() == []


async def test_hooks_of_an_earlier_setup_are_named_until_it_is_run_again(riffle, service, home):
    async def advice():
        return [o["action"] for o in (await service.request("insights"))["observations"]]

    assert riffle("setup", "claude-code").returncode == 0
    path = home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["SubagentStart"] = [{"hooks": [{"type": "command", "command": "true"}]}]
    path.write_text(json.dumps(settings))
    assert await advice() == ["Run `riffle setup claude-code` again."]
    assert (
        "out of date: SubagentStart"
        in riffle("doctor", env={"RIFFLE_HOME": str(home / "other")}).stdout
    )
    assert riffle("setup", "claude-code").returncode == 0
    assert await advice() == []


def test_dead_letters_are_listed_retried_and_dropped(riffle, riffle_home):
    async def poison_two():
        async with open_service(riffle_home) as service:
            for id in ("first", "second"):
                service.poison("heuristic", id)
                await service.remember(f"The {id} letter", id=id)

    trio.run(poison_two)
    assert troubles(riffle)["dead letters"] == "2 waiting"
    first, second = riffle.json("dead-letters")["dead_letters"]
    assert riffle.json("dead-letters", "retry", first["id"])["outcomes"][0]["verdict"] == "stored"
    assert riffle.json("dead-letters", "drop", "--all") == {"dropped": [second["id"]]}
    assert [memory["text"] for memory in Client().list()["memories"]] == ["The first letter"]
    assert riffle("dead-letters", "drop", first["id"]).returncode == 2
