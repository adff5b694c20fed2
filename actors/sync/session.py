"""The connections of a machine that has joined a server. Importing this loads the driver."""

from collections.abc import Callable, Mapping

from ...messages.sync import RecallWithTeam, SyncLink, TeamSearchResult
from ...storage.postgres.server import Server, address_of
from .calls import BRIEF_SECONDS, ServerCalls
from .exchange import Exchange
from .ports import SyncPorts
from .team_search import recall_with_team


async def check_server(url: str, environment: Mapping[str, str]) -> SyncLink:
    """Raises `RiffleError` unless this machine could sync there."""
    calls = ServerCalls(Server(address := address_of(url, environment)))
    calls.server.use_password_in(environment)
    try:
        role, place = await calls.call(2 * BRIEF_SECONDS, Server.identify)
    finally:
        await calls.close()
    return SyncLink(address, place, role)


class ServerSession:
    """Questions have a connection of their own, so that a long exchange delays none."""

    def __init__(
        self, link: SyncLink, version: int, ports: SyncPorts, on_progress: Callable[[int], None]
    ) -> None:
        self._ports = ports
        self._exchanges = ServerCalls(Server(link.address, link.role))
        self._questions = ServerCalls(Server(link.address, link.role))
        self.exchange = Exchange(link, version, self._exchanges, ports, on_progress)

    def use_password_in(self, environment: Mapping[str, str]) -> None:
        for calls in (self._exchanges, self._questions):
            calls.server.use_password_in(environment)

    async def check(self) -> None:
        try:
            await self._questions.close()  # a new one also shows whether logging in still works
            await self._questions.call(BRIEF_SECONDS, Server.identify)
        finally:
            await self._questions.close()

    async def recall(self, request: RecallWithTeam) -> TeamSearchResult:
        return await recall_with_team(request, self._questions, self._ports)

    async def close(self) -> None:
        await self._exchanges.close()
        await self._questions.close()
