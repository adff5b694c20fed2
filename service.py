"""The service put together: the database made ready, the socket bound, the actors supervised."""

import os
import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import trio
from structlog.typing import FilteringBoundLogger

from . import __version__
from .adapters.runtime import Worker, background, now
from .adapters.scope_builder import ScopeBuilder
from .base.errors import RiffleError
from .config.home import SOCKET, Home
from .config.settings import Settings
from .messages.supervision import Poisoned
from .messages.watching import Exclusions
from .storage.dead_letters import DeadLetters
from .storage.exclusions_file import saved_in
from .storage.identity import identity_of
from .storage.recovery import prepare
from .storage.sqlite import wiping
from .storage.sqlite.database import is_writable
from .supervisor import Child, Supervisor
from .topology import TOPOLOGY

_GUARD_SECONDS = 3


class Service:
    """Whoever runs it holds the home's lock."""

    def __init__(
        self,
        home: Home,
        settings: Settings,
        log: FilteringBoundLogger,
        *,
        allow_faults: bool = False,
        children: Sequence[Child] = TOPOLOGY,
        restart_process: Callable[[], None] = lambda: None,
    ) -> None:
        self._home, self._settings, self._log = home, settings, log
        self._worker, self._must_stop = Worker(), False
        self._lock = identity_of(home.lock)
        self._shared: dict[str, object] = {
            "home": home,
            "settings": settings,
            "allows_faults": allow_faults,
            "restart_on": self._restart_on,
            "restart": self._restart,
            "holds_home": self._holds_home,
        }
        self.supervisor = Supervisor(
            children, self._shared, log, self._keep_dead_letter, restart_process
        )
        self.successor: str | None = None
        """The interpreter on which the service is to start again, such as a newer client's."""

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Serve until the supervisor is stopped. Raises `RiffleError` if it gave up."""
        for news in await self._worker.run(prepare, self._home, now()):
            self._log.error(news.type, message=news.message, action=news.action)
        self._shared["exclusions_at_start"] = await self._worker.run(self._saved_exclusions)
        with listening(self._home) as listener:
            self._shared["listener"] = listener
            async with background() as guard, trio.open_nursery() as nursery:
                guard.start_soon(self._guard_files)
                await nursery.start(self.supervisor.run)
                self._log.info(
                    "service_ready", pid=os.getpid(), version=__version__, home=self._home.root
                )
                task_status.started()
        wiping.release(self._home.database)
        if failure := self.supervisor.failure:
            self._log.error("service_stopped", error=failure)
            raise RiffleError(failure)
        self._log.info("service_stopped")

    def stop(self) -> None:
        """Stop for good, even if a restart is under way."""
        self.successor, self._must_stop = None, True
        self.supervisor.stop()

    def _saved_exclusions(self) -> Exclusions:
        return ScopeBuilder(self._home, self._settings).at_start(saved_in(self._home.exclusions))

    async def _guard_files(self) -> None:
        """Notice what is done to the home from outside. Memory guards the database itself."""
        home = self._home
        bound, was_writable = identity_of(home.socket), is_writable(home.database)
        while self._holds_home() and identity_of(home.socket) == bound:
            await trio.sleep(_GUARD_SECONDS)
            if is_writable(home.database) and not was_writable:
                return self._restart()  # a connection that was opened read-only stays so
        if not self.supervisor.failure:
            self._log.warning("socket_lost")
            self._restart()

    def _holds_home(self) -> bool:
        """If the lock is gone, stop at once: another service may have this path by now."""
        if identity_of(self._home.lock) != self._lock:
            self.supervisor.abort(f"{self._home.root} was deleted or replaced, so Riffle stopped")
        return not self.supervisor.failure

    def _restart(self) -> None:
        self.successor = None if self._must_stop else sys.executable
        self.supervisor.stop()

    def _restart_on(self, python: str) -> None:
        if not os.access(python, os.X_OK):
            raise RiffleError(f"the service cannot restart on {python}; run `riffle stop` first")
        self._log.info("service_upgrading", python=python)
        self.successor = python
        self.supervisor.stop()

    async def _keep_dead_letter(self, report: Poisoned) -> None:
        try:
            await self._worker.run(DeadLetters(self._home).keep, report, now())
        except Exception as error:  # the message has broken one thing, and may break this too
            self._log.error("dead_letter_lost", actor=report.actor, error=type(error).__name__)


@contextmanager
def listening(home: Home, name: str = SOCKET) -> Iterator[trio.SocketListener]:
    """The service holds the socket, as the supervisor does a mailbox, so it outlives a gateway."""
    with suppress(FileNotFoundError):
        os.unlink(home.path(name))  # we hold the lock, so it is a dead service's
    plain, ours = socket.socket(socket.AF_UNIX), None
    try:
        home.at_socket(plain.bind, name)
        ours = identity_of(home.path(name))
        os.chmod(home.path(name), 0o600)
        plain.listen(1024)
        with trio.socket.from_stdlib_socket(plain) as bound:
            yield trio.SocketListener(bound)
    finally:
        if ours and identity_of(home.path(name)) == ours:  # not a later service's
            os.unlink(home.path(name))
        plain.close()
