"""The hook as a real process, against no service, a mock one and the real one."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from riffle.config import limits
from riffle.config.home import Home
from riffle.storage.spool import Spool


@pytest.fixture(autouse=True)
def paths(riffle_home, monkeypatch):
    monkeypatch.setenv("RIFFLE_SERVICE__AUTOSTART", "false")
    Home(riffle_home).create()
    return Home(riffle_home)


@pytest.fixture
def listener(paths):
    with socket.socket(socket.AF_UNIX) as mock:
        mock.settimeout(60)
        paths.at_socket(mock.bind)
        mock.listen()
        yield mock
    os.unlink(paths.socket)


def prompt(cwd, text="fix the cart total"):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": text}
    return json.dumps({**event, "cwd": str(cwd)})


def spooled(paths):
    spool = Spool(paths.spool)
    return [spool.read(name).partition(b"\n")[2].decode() for name in spool.waiting()]


def test_with_the_service_down_the_payload_is_spooled(riffle, paths, home):
    done = riffle("hook", "claude-code", input=prompt(home))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert spooled(paths) == [prompt(home)]


def test_a_host_that_leaves_the_input_open_does_not_hold_the_hook(riffle, paths, home):
    with subprocess.Popen([*riffle.argv, "hook", "codex"], stdin=subprocess.PIPE) as hook:
        os.write(hook.stdin.fileno(), prompt(home).encode())
        assert hook.wait(60) == 0
    assert spooled(paths) == [prompt(home)]


def test_a_service_that_never_answers_does_not_hold_the_hook(riffle, paths, home, listener):
    assert riffle("hook", "claude-code", input=prompt(home)).returncode == 0
    assert spooled(paths) == [prompt(home)]


@pytest.mark.parametrize(
    ("reply", "printed", "is_spooled"),
    [
        (b"+\n", "", False),
        (b'+\n>{"a":1}\n', '{"a":1}\n', False),
        (b'>{"a":1}\n', '{"a":1}\n', True),
        (b'+\n>{"a"', "", False),
        (b'{"status":2,"error":"no"}\n', "", True),
    ],
)
def test_only_a_whole_hand_back_is_printed_and_only_a_commit_spares_the_spool(
    paths, home, listener, reply, printed, is_spooled
):
    # A longer deadline, since the mock may be slow on a busy machine.
    script = "from riffle.interfaces import hook; hook._DEADLINE_SECONDS = 60; hook.main(['codex'])"
    command = [sys.executable, "-P", "-c", script]
    with ThreadPoolExecutor() as pool:
        hook = pool.submit(subprocess.check_output, command, input=prompt(home), text=True)
        connection, _ = listener.accept()
        with connection, connection.makefile("rb") as request:
            assert request.read(json.loads(request.readline())["size"]).decode() == prompt(home)
            connection.sendall(reply)
    assert hook.result() == printed
    assert bool(spooled(paths)) == is_spooled


def test_nothing_is_spooled_while_paused(riffle, paths, home):
    open(paths.pause_flag, "w").close()
    riffle("hook", "claude-code", input=prompt(home))
    assert spooled(paths) == []


def test_nothing_is_spooled_for_a_project_that_is_turned_off(riffle, paths, home):
    project = home / "client"
    (project / "src").mkdir(parents=True)
    (project / ".riffleignore").write_text("*\n")
    riffle("hook", "claude-code", input=prompt(project / "src"))
    riffle("hook", "cursor", input=json.dumps({"workspace_roots": [str(project)]}))
    riffle("hook", "claude-code", input=prompt(project)[:-9], cwd=project)
    assert spooled(paths) == []


def test_a_full_spool_is_named(riffle, paths, home):
    with open(f"{paths.spool}/ballast", "wb") as ballast:
        ballast.truncate(limits.SPOOL_BYTES)
    done = riffle("hook", "claude-code", input=prompt(home))
    assert (done.returncode, spooled(paths)) == (0, [])
    assert "256 MB" in json.loads(done.stdout)["systemMessage"]


def test_a_home_that_cannot_be_made_still_exits_0(riffle, home):
    (home / "file").touch()
    done = riffle("hook", "codex", input=prompt(home), env={"RIFFLE_HOME": f"{home}/file/riffle"})
    assert (done.returncode, done.stdout) == (0, "")
    assert "Not a directory" in done.stderr


def test_the_hook_loads_nothing_that_is_slow_to_import():
    script = (
        "import sys; before = set(sys.modules); import riffle.interfaces.hook;"
        "print(*{name for name in set(sys.modules) - before if not name.startswith('riffle')})"
    )
    loaded = subprocess.check_output([sys.executable, "-P", "-c", script], text=True)
    assert set(loaded.split()) <= {"_socket", "_signal", "time"}


def test_a_hook_starts_the_service_which_counts_every_bad_payload(riffle, paths, home):
    bad = ["", prompt(home)[:-9], prompt(home, "x" * limits.LINE_BYTES), '{"hook_event_name":"N"}']
    runs = [riffle("hook", "claude-code", input=payload) for payload in bad]
    runs += [riffle("hook", input=prompt(home)), riffle("hook", "--vim", input=prompt(home))]
    autostart = {"RIFFLE_SERVICE__AUTOSTART": "true"}
    runs.append(riffle("hook", "claude-code", input=prompt(home), env=autostart))
    assert {(run.returncode, run.stdout) for run in runs} == {(0, "")}
    status = riffle.json("status", "--wait")
    counts = {host: (count["fired"], count["bad"]) for host, count in status["hooks"].items()}
    assert counts == {"claude-code": (5, 4), "unknown": (2, 2)}
    assert os.listdir(paths.spool) == []


def patiently(host, payload, *flags):
    """The hook's output with autostart on, and time enough for a busy machine."""
    script = (
        "import sys; from riffle.interfaces import hook, hook_offline;"
        "hook_offline.START_SECONDS = 60; hook.main(sys.argv[1:])"
    )
    patient = {"RIFFLE_SERVICE__AUTOSTART": "true", "RIFFLE_HOOK_WAIT": "60"}
    command = [sys.executable, "-P", "-c", script, host, *flags]
    return subprocess.check_output(command, input=payload, text=True, env=os.environ | patient)


def start(cwd, session="s", source="startup"):
    event = {"hook_event_name": "SessionStart", "session_id": session, "source": source}
    return json.dumps({**event, "cwd": str(cwd)})


def test_a_session_that_finds_the_service_down_is_briefed(riffle, home):
    riffle.json("start")
    riffle.json("remember", "Use uv instead of pip", "--global")
    riffle.json("stop")
    assert "Use uv instead of pip" in patiently("claude-code", start(home))


def test_a_payload_that_comes_from_a_plugin_and_from_setup_is_answered_once(riffle, home):
    riffle.json("start")
    riffle.json("remember", "Use uv instead of pip", "--global")
    for first, second in ((), ("--plugin",)), (("--plugin",), ()):
        payload = start(home, f"s{len(first)}", "compact")
        assert "Use uv" in patiently("codex", payload, *first)
        assert patiently("codex", payload, *second) == ""
    assert len(riffle.json("events", "--event-type", "session_started")["events"]) == 2


def test_each_session_is_told_once_that_the_settings_are_broken(paths, home):
    with open(paths.config, "w") as config:
        config.write("[hooks]\naks = true\n")
    assert "hooks.ask" in json.loads(patiently("claude-code", start(home, "a")))["systemMessage"]
    assert patiently("claude-code", start(home, "a", "compact")) == ""
    assert "config.toml" in json.loads(patiently("codex", prompt(home)))["systemMessage"]
    os.unlink(paths.config)
    assert patiently("claude-code", start(home, "b")) == ""
    assert patiently("codex", prompt(home)) == ""


def test_a_host_that_has_closed_the_output_hears_of_no_loss(riffle, home):
    riffle.json("start")
    riffle.json("remember", "Use uv instead of pip", "--global")
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [*riffle.argv, "hook", "codex"],
        input=start(home).encode(),
        stdout=writing,
        stderr=subprocess.PIPE,
        env=os.environ | {"RIFFLE_HOOK_WAIT": "60"},
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("host", "event"), [("cursor", "preToolUse"), ("claude-code", "PreToolUse")]
)
def test_cursors_permission_gate_always_gets_json_that_decides_nothing(riffle, paths, host, event):
    payload = json.dumps({"hook_event_name": event, "cursor_version": "3.1", "tool_name": "Shell"})
    assert riffle("hook", host, input=payload).stdout == "{}\n"
    open(paths.pause_flag, "w").close()
    assert riffle("hook", host, input=payload).stdout == "{}\n"


def test_an_agent_that_reflect_started_is_not_captured(riffle, paths, home):
    done = riffle("hook", "claude-code", input=prompt(home), env={"RIFFLE_READER": "1"})
    assert (done.returncode, done.stdout, spooled(paths)) == (0, "", [])


@pytest.mark.parametrize("setting", ["true", "false"])
def test_a_shell_is_given_a_known_fix_unless_that_is_turned_off(riffle, home, setting):
    def ran(command, status):
        fields = {"session": "s", "cwd": str(home), "command": command, "status": status}
        payload = json.dumps({"version": 1, **fields})
        return riffle("hook", "bash", input=payload, env={"RIFFLE_HOOK_WAIT": "60"}).stdout

    riffle.json("start", env={"RIFFLE_HOOKS__SHELL_HINT": setting})
    assert (ran("make check", 2), ran("make test", 0)) == ("", "")
    riffle.json("status", "--wait")
    hint = "riffle: `make check` was fixed before by: make test\n"
    assert ran("make check", 2) == (hint if setting == "true" else "")
    assert (ran("make check", 130), ran("make lint", 2), ran("make check", 0)) == ("", "", "")
