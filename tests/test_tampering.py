"""What a person or a cleaning tool can do to a running service, as real processes."""

import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from riffle.adapters.processes import ProcessActivity
from riffle.client import Client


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
