import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import trio
from hypothesis import HealthCheck, settings
from trio.testing import MockClock

from riffle.adapters.runtime import now
from riffle.config.home import Home
from riffle.interfaces.cli.lifecycle import stop_service
from riffle.testing import open_service

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The model is downloaded once into the checkout, unless a cache is named.
os.environ.setdefault("HF_HOME", str(Path(__file__).parents[1] / ".model_cache"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The user's home folder, as every test and its child processes see it."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        is_ours = name.startswith("RIFFLE_") and name != "RIFFLE_REQUIRE_BROWSER"
        if is_ours or name.startswith(("XDG_", "CLAUDE_", "CODEX_", "CURSOR_", "GEMINI_", "GIT_")):
            monkeypatch.delenv(name)
    monkeypatch.delenv("ZDOTDIR", raising=False)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("RIFFLE_HOME", str(folder / ".local/share/riffle"))
    monkeypatch.setenv("RIFFLE_MODEL__NAME", "none")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    yield folder
    stop_service(Home(folder / ".local/share/riffle"))


@pytest.fixture
def riffle_home(home):
    return home / ".local/share/riffle"


@pytest.fixture
def model_name():
    return "Xenova/all-MiniLM-L6-v2"


def on_virtual_time(test, clock, instruments):
    return trio.run(test, clock=clock or MockClock(autojump_threshold=0), instruments=instruments)


def pytest_collection_modifyitems(items):
    # pytest-trio takes a clock only from a test's own arguments, not from its fixtures'.
    for item in items:
        if {"service", "autojump_clock"} & set(item.fixturenames):
            item.add_marker(pytest.mark.trio(run=on_virtual_time))


@pytest.fixture
async def service(riffle_home):
    """Every actor, on virtual time and keywords only."""
    async with open_service(riffle_home) as running:
        yield running


class Hook:
    """Speaks to a service in this Trio run as `riffle hook` does."""

    @staticmethod
    def request(payload, host="claude-code", **fields):
        body = json.dumps(payload).encode()
        line = {"op": "hook", "host": host, "id": os.urandom(8).hex(), "at": now()}
        return json.dumps(line | {"size": len(body)} | fields).encode() + b"\n" + body

    @staticmethod
    async def send(service, data):
        """The lines that the service answers with, as long as a hook would listen."""
        answer = b""
        with socket.socket(socket.AF_UNIX) as plain:
            service.home.at_socket(plain.connect)
            async with trio.SocketStream(trio.socket.from_stdlib_socket(plain)) as stream:
                await stream.send_all(data)
                with trio.move_on_after(0.25):
                    async for chunk in stream:
                        answer += chunk
        return answer.splitlines()

    async def __call__(self, service, event, **payload):
        """The context that Claude Code would be given at this event, or an empty string."""
        for line in await self.send(service, self.request({"hook_event_name": event, **payload})):
            if line.startswith(b">"):
                return json.loads(line[1:])["hookSpecificOutput"]["additionalContext"]
        return ""


@pytest.fixture
def hook():
    return Hook()


class Command:
    """Runs `riffle` as a process of its own."""

    argv = (sys.executable, "-P", "-m", "riffle")

    def __init__(self, cwd):
        self._cwd = cwd

    def __call__(self, *arguments, input="", cwd=None, env=None):
        return subprocess.run(
            [*self.argv, *map(str, arguments)],
            input=input,
            text=isinstance(input, str),
            capture_output=True,
            cwd=cwd or self._cwd,
            env=os.environ | (env or {}),
            timeout=120,
        )

    def json(self, *arguments, **options):
        done = self(*arguments, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@pytest.fixture
def riffle(home):
    return Command(home)
