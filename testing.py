"""The whole service inside a caller's Trio test. See docs/testing.md."""

import builtins
import io
import json
import os
import socket
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypeVar

import msgspec
import trio
import trio.testing

from .adapters import launch, logs, runtime, wire
from .base.errors import RiffleError
from .client import project_argument
from .config.home import Home
from .config.layers import Sections, load_settings
from .messages.channels import Mailbox, Outbox
from .messages.requests import Request
from .service import Service
from .topology import TOPOLOGY

__all__ = ["RunningService", "open_service"]

T = TypeVar("T")
Json = dict[str, Any]


class _RiggedMailbox(Mailbox[Any]):
    """A mailbox through which a test can stall its actor, or make a message poison to it."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.stall: trio.Event | None = None
        self.is_poison: Callable[[Any], bool] | None = None

    async def take(self, most: int) -> list[Any]:
        batch = await super().take(most)
        if self.stall is not None:
            await self.stall.wait()
        if self.is_poison and any(map(self.is_poison, batch)):
            raise RuntimeError("poisoned by a test")
        return batch


@asynccontextmanager
async def open_service(
    home: str | os.PathLike[str], settings: Sections | None = None
) -> AsyncIterator["RunningService"]:
    """Run every actor on `home` until the block ends, then stop them in order.

    `settings` lie over the home's `config.toml`. The environment is not read, and the model is
    "none" unless one is named here. Under a `MockClock`, all of Riffle's time is virtual.
    """
    if isinstance(trio.lowlevel.current_clock(), trio.testing.MockClock):
        runtime.use_virtual_time()
    paths = Home(home)
    paths.create()
    if (lock := launch.take_lock(paths)) is None:
        raise RiffleError(f"a service is already running in {paths.root}; use another home")
    try:
        running = RunningService(paths, settings or {})
        async with runtime.background() as tasks:
            await tasks.start(running._run)
            yield running
            await running.stop()
    finally:
        os.close(lock)


class RunningService:
    """The client's methods, made async, and ways to make actors crash and stall."""

    def __init__(self, home: Home, settings: Sections) -> None:
        self.home = home
        self.log: list[Json] = []
        """Every log record so far, DEBUG included."""
        self.failure: str | None = None
        """Why the service gave up, if it did."""
        self._mailboxes = {child.name: _RiggedMailbox(child.name) for child in TOPOLOGY}
        self._stopped = trio.Event()
        defaults: Sections = {"model": {"name": "none"}, "log": {"level": "debug"}}
        flags = {**settings, **{s: {**keys, **settings.get(s, {})} for s, keys in defaults.items()}}
        loaded = load_settings(home.config, flags=flags)
        self._service = Service(
            home,
            loaded,
            logs.logger(loaded.log.level, self.log.append),
            allow_faults=True,
            children=[
                msgspec.structs.replace(child, mailbox=self._mailboxes.__getitem__)
                for child in TOPOLOGY
            ],
        )

    async def inject(self, *events: Mapping[str, Any] | str) -> list[Json]:
        """The outcome of each event, or of each line as it would stand in a file."""
        lines = (e.encode() if isinstance(e, str) else wire.json_line(e) for e in events)
        answer = await self._call(*wire.inject_request(lines, os.urandom(8).hex(), 1))
        return [json.loads(line) for line in answer.splitlines()]

    async def remember(self, text: str, **fields: Any) -> Json:
        """The outcome of a statement, which is global unless it is given a `project`."""
        return (await self.inject({"type": "statement", "text": text, **fields}))[0]

    async def recall(self, query: str, **flags: Any) -> Json:
        return await self.request("recall", query=query, **_with_project(flags))

    async def list(self, **flags: Any) -> Json:
        return await self.request("list", **_with_project(flags))

    async def show(self, id: str) -> Json:
        return await self.request("show", id=id)

    async def status(self, wait: bool = False) -> Json:
        return await self.request("status", wait=wait)

    async def request(self, op: str, **fields: Any) -> Json:
        answer: Json = json.loads(await self._call(fields | {"op": op}))
        return answer

    async def ask(self, actor: str, request: Request[T]) -> T:
        """Put one of Riffle's internal requests straight into an actor's mailbox."""
        return await Outbox(self._mailboxes[actor]).ask(request)

    async def send(self, actor: str, message: object) -> None:
        """Put one of Riffle's internal messages straight into an actor's mailbox."""
        await self._mailboxes[actor].put(message)

    def logged(self, event: str) -> builtins.list[Json]:
        return [record for record in self.log if record["event"] == event]

    def crash(self, actor: str) -> None:
        """Crash an actor once, at its next checkpoint."""
        self._service.supervisor.crash(actor)

    @contextmanager
    def stalled(self, actor: str) -> Iterator[None]:
        """Within the block, the actor gets no further than its next message."""
        mailbox, release = self._mailboxes[actor], trio.Event()
        mailbox.stall = release
        try:
            yield
        finally:
            release.set()

    def poison(self, actor: str, event_id: str) -> None:
        """From now on, the event with this id crashes the actor each time that it arrives."""
        self._mailboxes[actor].is_poison = lambda message: (
            getattr(getattr(message, "event", None), "id", None) == event_id
        )

    async def stop(self) -> None:
        self._service.supervisor.stop()
        await self.wait_stopped()

    async def wait_stopped(self) -> None:
        await self._stopped.wait()

    async def _run(self, task_status: trio.TaskStatus[None]) -> None:
        try:
            await self._service.run(task_status)
        except RiffleError:
            self.failure = self._service.supervisor.failure
            if self.failure is None:
                raise
        finally:
            self._stopped.set()

    async def _call(self, request: Json, body: bytes = b"") -> bytes:
        """Through the real socket. Like the client, it asks again if a gateway crash hangs up."""
        while not self._stopped.is_set():
            try:
                answer = await self._exchange(wire.encode_request(request, body))
                return wire.read_answer(io.BytesIO(answer))
            except (OSError, trio.BrokenResourceError, wire.HungUp):
                await trio.sleep(0.01)
        raise RiffleError("the service has stopped")

    async def _exchange(self, request: bytes) -> bytes:
        with socket.socket(socket.AF_UNIX) as plain:
            plain.setblocking(False)  # a Unix socket connects at once, or not at all
            self.home.at_socket(plain.connect)
            async with trio.SocketStream(trio.socket.from_stdlib_socket(plain)) as stream:
                await stream.send_all(request)
                return b"".join([chunk async for chunk in stream])


def _with_project(flags: Json) -> Json:
    return flags | {"project": project_argument(flags.get("project"))}
