import os
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
import trio
import trio.testing

from riffle.adapters import notification
from riffle.testing import open_service

ON_VIRTUAL_TIME = ["inotify", "poll"] if sys.platform == "linux" else ["poll"]


class Watched:
    """The service on a real folder, and a test's ways to change the one and look at the other."""

    def __init__(self, root, riffle_home, backend):
        self.root, self.riffle_home, self.backend = root, riffle_home, backend
        root.mkdir()

    @asynccontextmanager
    async def __call__(self, *roots, tracker=None, **watch):
        """Run the service, from the end of its first scan."""
        paths = [str(root) for root in roots or [self.root]]
        debounce = 30 if self.backend == "watchfiles" else 200
        watch = {"paths": paths, "backend": self.backend, "debounce_ms": debounce} | watch
        async with open_service(self.riffle_home, {"watch": watch, "tracker": tracker or {}}) as s:
            self.service = s
            await s.status(wait=True)
            yield s
            for crash in s.logged("actor_crashed"):
                assert "InjectedFault" in crash["error"], crash["traceback"]

    def write(self, name, text="Some text."):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def git(self, *arguments, folder=None):
        command = ["git", "-C", folder or self.root, *arguments]
        subprocess.run(command, check=True, capture_output=True)

    def commit(self, message):
        if not (self.root / ".git").exists():
            self.git("init", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", message)

    async def memories(self, kind="document", *, wait=True):
        await self.service.status(wait=wait)
        return (await self.service.list(kind=kind, limit=0))["memories"]

    async def texts(self, kind="document", *, wait=True):
        return sorted(memory["text"] for memory in await self.memories(kind, wait=wait))

    async def paths(self, kind="document", *, wait=True):
        found = await self.memories(kind, wait=wait)
        return sorted({memory["path"].removeprefix(f"{self.root}/") for memory in found})

    async def until(self, expected, look=None, kind="document"):
        """Unprompted: `status --wait` would have the watcher go and look."""
        seen = None
        with trio.move_on_after(30):
            while seen != sorted(expected):
                await trio.sleep(0.05)
                seen = await (look or self.paths)(kind, wait=False)
        assert seen == sorted(expected)

    async def insights(self):
        await self.service.status(wait=True)
        observations = (await self.service.request("insights"))["observations"]
        return {one["type"]: f"{one['message']} {one['action']}" for one in observations}

    async def why(self, name):
        return await self.service.request("why_path", path=str(self.root / name))

    async def holds_watch_on(self, folder):
        """Asks the kernel, which lists the inode of every watch."""
        await self.service.status(wait=True)
        mark = f" ino:{os.stat(self.root / folder).st_ino:x} "
        for _ in range(2):  # the back end's own thread may be letting go just now
            if not any(mark in _text_of(info) for info in Path("/proc/self/fdinfo").glob("*")):
                return False
            await trio.sleep(0.1)
        return True


def _text_of(path):
    try:
        return path.read_text()
    except OSError:
        return ""


def _on_virtual_time(test, clock, instruments):
    return trio.run(test, clock=trio.testing.MockClock(autojump_threshold=0))


def pytest_generate_tests(metafunc):
    """watchfiles waits in a thread, which only a real clock can wait for."""
    if "watched" in metafunc.fixturenames:
        virtual = pytest.mark.trio(run=_on_virtual_time)
        backends = [pytest.param(name, marks=virtual) for name in ON_VIRTUAL_TIME]
        everywhere = "every_backend" in metafunc.fixturenames
        on_real_time = ["watchfiles", "recursive"]
        metafunc.parametrize("backend", [*backends, *on_real_time] if everywhere else backends[:1])


@pytest.fixture
def every_backend():
    """Use it to have a test run on each back end, and not only on the first."""


@pytest.fixture
def watched(home, riffle_home, backend, monkeypatch):
    if backend == "recursive":  # the way that macOS is watched
        monkeypatch.setattr(notification, "HAS_FSEVENTS", True)
        backend = "watchfiles"
    return Watched(home / "shop", riffle_home, backend)
