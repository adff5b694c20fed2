"""The service as real processes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import riffle as package
from riffle import client
from riffle.client import Client


@pytest.fixture
def foreground(riffle):
    """Starts `riffle run`, and returns once it has logged that it is ready."""
    started = []

    def start(*arguments):
        process = subprocess.Popen(
            [*riffle.argv, "run", *map(str, arguments)], stderr=subprocess.PIPE
        )
        started.append(process)
        assert any(json.loads(line)["event"] == "service_ready" for line in process.stderr)
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()


def is_one_line(done):
    return done.stderr.startswith("riffle: ") and done.stderr.count("\n") == 1


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_in_order(foreground, sign):
    process = foreground()
    process.send_signal(sign)
    records = [json.loads(line) for line in process.stderr]
    assert (process.wait(), records[-1]["event"]) == (0, "service_stopped")
    assert all({"timestamp", "level", "event"} <= record.keys() for record in records)


def test_a_second_instance_is_refused_in_one_line(foreground, riffle):
    first, second = foreground(), riffle("run")
    assert second.returncode == 1
    assert is_one_line(second)
    assert f"already running in {os.environ['RIFFLE_HOME']} (pid {first.pid})" in second.stderr


def test_an_exhausted_budget_ends_the_process_with_a_failure(foreground, riffle):
    process = foreground("--allow-faults")
    riffle("inject", input='{"type": "fault", "actor": "recall"}\n' * 6)
    assert b"the recall actor is out of restarts" in process.stderr.read()
    assert process.wait() == 1


def test_inject_rides_out_a_gateway_crash(foreground, riffle):
    foreground("--allow-faults")
    said = [{"type": "statement", "text": f"Statement {n}"} for n in range(6)]
    outcomes = Client().inject([*said[:3], {"type": "fault", "actor": "gateway"}, *said[3:]])
    assert [o["verdict"] for o in outcomes] == ["stored"] * 3 + ["observed"] + ["stored"] * 3
    status = Client().status(wait=True)
    assert (status["memories"], status["actors"][0]["restarts"]) == (6, 1)


def test_a_killed_service_leaves_nothing_in_the_way_and_loses_nothing(foreground, riffle):
    process = foreground()
    memory = Client().remember("Acknowledged means committed")["memory"]
    process.kill()
    process.wait()
    assert riffle("status").returncode == 1
    assert riffle.json("show", memory)["text"] == "Acknowledged means committed"


def test_status_and_stop_never_start_it(riffle, riffle_home):
    done = riffle("status", "--json")
    assert (done.returncode, json.loads(done.stdout)["running"]) == (1, False)
    assert riffle("stop").returncode == 0
    assert not riffle_home.exists()


@pytest.mark.parametrize("way", ["environment", "file"])
def test_without_autostart_a_command_says_how_to_start_it(riffle, riffle_home, way):
    if way == "file":
        riffle_home.mkdir(parents=True)
        (riffle_home / "config.toml").write_text("[service]\nautostart = false\n", "utf-16")
    done = riffle("list", env={"RIFFLE_SERVICE__AUTOSTART": "false"} if way != "file" else {})
    assert (done.returncode, is_one_line(done)) == (1, True)
    assert "riffle start" in done.stderr


@pytest.mark.parametrize("command", ["run", "start", "list"])
def test_a_bad_setting_is_one_line(riffle, command):
    done = riffle(command, env={"RIFFLE_WATCH__DEBOUNCE": "5"})
    assert (done.returncode, is_one_line(done)) == (2, True)
    assert "did you mean watch.debounce_ms?" in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ("run", "nowhere"),
        ("start", "nowhere"),
        ("recal",),
        ("list", "--limit", "x"),
        ("inject", "nowhere"),
        ("forget",),
        ("why", "no-such-id"),
    ],
)
def test_bad_usage_is_one_line(riffle, arguments):
    done = riffle(*arguments)
    assert (done.returncode, is_one_line(done), done.stdout) == (2, True, "")


def test_a_long_home_with_spaces_works_and_is_private(riffle, tmp_path):
    home = tmp_path / ("a long name " * 12) / "riffle"
    env = {"RIFFLE_HOME": str(home)}
    try:
        assert riffle.json("remember", "A long home works", env=env)["verdict"] == "stored"
        assert riffle.json("status", "--wait", env=env)["memories"] == 1
        modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in (home, *home.rglob("*"))}
        assert modes == {(True, 0o700), (False, 0o600)}
    finally:
        assert riffle("stop", env=env).stdout == "Riffle has stopped.\n"


def test_a_crowd_of_commands_starts_one_service(riffle):
    crowd = [
        subprocess.Popen([*riffle.argv, "remember", f"Voice {n}"], stdout=subprocess.DEVNULL)
        for n in range(6)
    ]
    assert [process.wait() for process in crowd] == [0] * 6
    riffle("stop")
    events = [json.loads(line)["event"] for line in riffle("logs").stdout.splitlines()]
    assert (events.count("service_ready"), events.count("memory_stored")) == (1, 6)


def test_a_newer_client_restarts_an_older_service_with_its_arguments(riffle, home, monkeypatch):
    (home / "notes").mkdir()
    riffle.json("start", home / "notes")
    monkeypatch.setattr(client, "__version__", "999.0.0")
    assert Client().status()["running"]
    assert Client().remember("Said by a newer client")["verdict"] == "stored"
    assert Client().status(wait=True)["watched_directories"] == 1
    riffle("stop")
    events = [json.loads(line)["event"] for line in riffle("logs").stdout.splitlines()]
    assert [event for event in events if event.startswith("service_")] == [
        *("service_ready", "service_upgrading", "service_stopped"),
        *("service_ready", "service_stopped"),
    ]


def test_the_client_imports_only_the_standard_library():
    program = (
        "import sys; old = set(sys.modules); import riffle.client; print(*set(sys.modules) - old)"
    )
    done = subprocess.run(
        [sys.executable, "-P", "-c", program], capture_output=True, text=True, check=True
    )
    assert {name.partition(".")[0] for name in done.stdout.split()} - sys.stdlib_module_names == {
        "riffle"
    }


def test_no_top_level_name_shadows_the_standard_library():
    names = {path.stem for path in Path(package.__file__).parent.iterdir()}
    assert names & (sys.stdlib_module_names | {"mcp"}) == set()
