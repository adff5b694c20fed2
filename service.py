"""The service put together: the database made ready, the socket bound, the actors supervised."""

import os
import socket
from collections.abc import Iterator, Sequence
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
from .storage.backups import prepare
from .storage.dead_letters import DeadLetters
from .storage.exclusions_file import saved_in
from .supervisor import Child, Supervisor
from .topology import TOPOLOGY

_SOCKET_CHECK_SECONDS = 15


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
    ) -> None:
        self._home, self._settings, self._log = home, settings, log
        self._worker = Worker()
        self._shared: dict[str, object] = {
            "home": home,
            "settings": settings,
            "allows_faults": allow_faults,
            "restart_on": self._restart_on,
        }
        self.supervisor = Supervisor(children, self._shared, log, self._keep_dead_letter)
        self.successor: str | None = None
        """The interpreter of a newer client, on which the service is to start again."""

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Serve until the supervisor is stopped. Raises `RiffleError` if it gave up."""
        if damage := await self._worker.run(prepare, self._home, now()):
            self._log.error(damage.type, message=damage.message, action=damage.action)
        self._shared["exclusions_at_start"] = await self._worker.run(self._saved_exclusions)
        with listening(self._home) as listener:
            self._shared["listener"] = listener
            async with background() as guard, trio.open_nursery() as nursery:
                guard.start_soon(self._stop_when_unreachable)
                await nursery.start(self.supervisor.run)
                self._log.info(
                    "service_ready", pid=os.getpid(), version=__version__, home=self._home.root
                )
                task_status.started()
        if failure := self.supervisor.failure:
            self._log.error("service_stopped", error=failure)
            raise RiffleError(failure)
        self._log.info("service_stopped")

    def _saved_exclusions(self) -> Exclusions:
        return ScopeBuilder(self._home, self._settings).at_start(saved_in(self._home.exclusions))

    async def _stop_when_unreachable(self) -> None:
        """Without its socket, or its whole home, it would only keep the next one from starting."""
        while await self._worker.run(os.path.exists, self._home.socket):  # noqa: ASYNC110
            await trio.sleep(_SOCKET_CHECK_SECONDS)
        self._log.warning("socket_lost")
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
    plain = socket.socket(socket.AF_UNIX)
    try:
        home.at_socket(plain.bind, name)
        os.chmod(home.path(name), 0o600)
        plain.listen(1024)
        with trio.socket.from_stdlib_socket(plain) as bound:
            yield trio.SocketListener(bound)
    finally:
        plain.close()
        with suppress(FileNotFoundError):
            os.unlink(home.path(name))
