"""What a person or a cleaning tool can do to a running service, as real processes."""

import json
import os
import shutil
import signal
import sqlite3
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import trio

from riffle.adapters import watchdog
from riffle.adapters.processes import ProcessActivity
from riffle.client import Client, RiffleError
from riffle.testing import open_service


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_alive(pid):
    try:
        return " Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def texts(client):
    return sorted(memory["text"] for memory in client.list()["memories"])


on_linux = pytest.mark.skipif(not os.path.isdir("/proc"), reason="it reads /proc")


@on_linux
def test_a_service_whose_home_is_deleted_exits_and_leaves_the_new_home_alone(riffle_home):
    client = Client()
    client.remember("The quokka service is retired")
    old = client.status()["pid"]
    shutil.rmtree(riffle_home)
    client.remember("A fresh start")
    eventually(lambda: not is_alive(old))
    assert texts(client) == ["A fresh start"]
    assert client.status()["pid"] != old
    assert list(riffle_home.glob("backups/*")) == []


@on_linux
def test_a_stopped_model_process_is_replaced(monkeypatch, model_name):
    monkeypatch.setenv("RIFFLE_MODEL__NAME", model_name)
    client = Client()
    client.remember("Deploys go out on Tuesdays")
    pid = client.status(wait=True)["pid"]
    (model,) = (
        int(stat.parent.name)
        for stat in Path("/proc").glob("[0-9]*/stat")
        if is_alive(stat.parent.name) and stat.read_text().rpartition(")")[2].split()[1] == str(pid)
    )
    os.kill(model, signal.SIGSTOP)
    eventually(lambda: not ProcessActivity(model).is_working())
    eventually(lambda: client.recall("when do we ship to production")["hits"])
    assert not is_alive(model)


def test_a_database_that_was_read_only_for_a_run_works_again(riffle, riffle_home):
    Client().remember("Before")
    riffle("stop")
    for companion in ("-wal", "-shm"):
        (riffle_home / f"riffle.db{companion}").touch(0o400)
    Client().remember("After")
    assert {file.stat().st_mode & 0o777 for file in riffle_home.glob("riffle.db*")} == {0o600}


def delete(folder, *names):
    for name in names:
        for file in folder.glob(name):
            file.unlink()


async def insights(service):
    return [one["type"] for one in (await service.request("insights"))["observations"]]


async def recalled(service):
    return sorted(hit["text"] for hit in (await service.recall("statement"))["hits"])


@pytest.mark.parametrize("is_idle", [False, True])
@pytest.mark.parametrize("names", ["riffle.db", "riffle.db-wal", "riffle.db-shm", "riffle.db*"])
async def test_a_database_deleted_under_the_service_is_written_again(
    riffle_home, tmp_path, autojump_clock, names, is_idle
):
    async with open_service(riffle_home) as service:
        await service.remember("The first statement")
        await service.recall("statement")
        delete(riffle_home, names, "spare-link")
        if is_idle:
            await trio.sleep(4)
        else:
            await service.remember("A second statement, on tabs")
        killed = shutil.copytree(
            riffle_home, tmp_path / "k", ignore=shutil.ignore_patterns("*.sock")
        )
        expected = await recalled(service)
        assert len(expected) == 2 - is_idle
    async with open_service(killed) as service:
        assert await recalled(service) == expected
        assert await insights(service) == ["database_deleted"]


async def test_a_database_that_is_moved_in_under_the_service_is_set_aside(service, riffle_home):
    await service.remember("The first statement")
    (riffle_home / "other").write_text("another file")
    (riffle_home / "other").replace(service.home.database)
    await service.remember("A second statement, on tabs")
    assert len(await recalled(service)) == 2
    assert [file.read_text() for file in riffle_home.glob("set-aside/*/*.db")] == ["another file"]


@pytest.mark.parametrize(
    ("deleted", "left", "noticed"),
    [
        (["riffle.db*"], 2, ["database_deleted"]),
        (["riffle.db*", "spare-link"], 1, ["database_deleted", "memories_lost"]),
        (["riffle.db*", "spare-link", "last-stored"], 1, ["database_deleted"]),
        (["riffle.db*", "spare-link", "backups/*"], 0, ["database_deleted", "memories_lost"]),
    ],
)
async def test_a_database_deleted_between_runs_is_no_first_run(
    riffle, riffle_home, autojump_clock, deleted, left, noticed
):
    for text in ("The first statement", "A second statement, on tabs"):
        async with open_service(riffle_home) as service:  # the first stop makes the day's backup
            await service.remember(text)
    delete(riffle_home, *deleted)
    assert "✗ database     it was deleted" in riffle("doctor").stdout
    async with open_service(riffle_home) as service:
        assert (len(await recalled(service)), sorted(await insights(service))) == (left, noticed)


async def test_an_older_database_put_in_place_is_noticed_and_the_newer_kept(
    riffle_home, autojump_clock
):
    for text in ("The first statement", "A second statement, on tabs"):
        async with open_service(riffle_home) as service:
            await service.remember(text)
    next(riffle_home.glob("backups/*.db")).replace(service.home.database)
    async with open_service(riffle_home) as service:
        assert await insights(service) == ["memories_lost"]
    assert b"on tabs" in next(riffle_home.glob("set-aside/*/riffle.db")).read_bytes()


def test_a_database_overwritten_under_the_service_is_noticed_before_the_next_write(
    riffle, riffle_home
):
    client = Client()
    client.remember("The first statement")
    riffle("stop")
    client.remember("A second statement, on tabs")
    riffle("stop")
    client.list()
    shutil.copyfile(next(riffle_home.glob("backups/*.db")), client.home.database)
    is_acknowledged = riffle("remember", "A third statement, on spaces").returncode == 0
    assert "memories_lost" in riffle("insights", "--json").stdout
    assert len(texts(client)) == 1 + is_acknowledged


def test_a_deleted_socket_is_made_again():
    client = Client()
    client.remember("Before")
    pid = client.status()["pid"]
    os.unlink(client.home.socket)
    assert (texts(client), client.status()["pid"]) == (["Before"], pid)


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def test_each_command_names_a_frozen_service(riffle):
    Client().remember("Before")
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "brain_recall"}}
    with frozen(pid := Client().status()["pid"]):
        for command in (["status", "--wait"], ["forget", "abcd"], ["remember", "x" * 100_000]):
            done = riffle(*command)
            assert (done.returncode, f"(pid {pid}) is not answering" in done.stderr) == (1, True)
        assert "is not answering" in riffle("mcp", input=json.dumps(call) + "\n").stdout
        findings = json.loads(riffle("doctor", "--json").stdout)["findings"]
    levels = {finding["check"]: finding["level"] for finding in findings}
    assert (levels["service"], levels["database"]) == ("problem", "ok")


async def test_a_request_that_outlasts_its_deadline_names_the_actor(riffle_home, monkeypatch):
    monkeypatch.setattr(watchdog, "ANSWER_SECONDS", 0.5)
    async with open_service(riffle_home) as service:
        await service.status(wait=True)
        with (
            service.stalled("heuristic"),
            pytest.raises(RiffleError, match="actor has not answered"),
        ):
            await trio.to_thread.run_sync(Client().remember, "Held up")


async def test_recall_answers_while_a_locked_database_fills_memorys_mailbox(service):
    await service.remember("The first statement")
    flood = [{"type": "statement", "text": f"Line {n}"} for n in range(3000)]

    async def send():
        with pytest.raises(RiffleError, match="locked"):
            await service.inject(*flood)

    with closing(sqlite3.connect(service.home.database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        async with trio.open_nursery() as tasks:
            tasks.start_soon(send)
            await trio.sleep(0.5)
            memory = (await service.status())["actors"][-1]
            assert memory["mailbox"] == memory["capacity"]
            assert await recalled(service) == ["The first statement"]
