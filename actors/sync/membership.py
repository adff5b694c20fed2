"""Joining and leaving a server, and keeping the exchange going in between."""

import math
from typing import TYPE_CHECKING, Any

import trio
from msgspec.structs import asdict, replace

from ...adapters.projects import is_turned_off, work_tree_of
from ...adapters.resolver import ProjectResolver
from ...adapters.runtime import Worker, now
from ...base.errors import BadInput, RiffleError, cause_and_remedy
from ...messages.channels import Inbox
from ...messages.events import moment
from ...messages.memories import StoreAdvanced
from ...messages.projects import ProjectMap, ResolveProject
from ...messages.supervision import Insight
from ...messages.sync import (
    BrainRevised,
    CountUnsent,
    JoinServer,
    LeaveOutProject,
    OpenSync,
    RecallWithTeam,
    SyncLink,
    SyncReport,
    SyncRequest,
    SyncStatus,
    TeamSearchResult,
)
from ...storage.postgres import require_driver
from ...storage.sync_link import load_link, save_link
from .ports import Change, SyncMail, SyncPorts

if TYPE_CHECKING:  # it needs the driver
    from .session import ServerSession

_POLL_SECONDS = 1.0
_GATHER_SECONDS = 0.1
_RETRY_SECONDS = (0.5, 1, 2, 4, 8, 15)
_RETRY_PATIENCE = 3
_STALE = {StoreAdvanced: "store", ProjectMap: "projects", BrainRevised: "brain"}


class Membership:
    def __init__(self, inbox: Inbox[SyncMail], ports: SyncPorts) -> None:
        self._inbox, self._ports, self._run = inbox, ports, Worker().run
        self._resolver = ProjectResolver(ports.projects, ports.memory)
        self._link: SyncLink | None = None
        self._session: ServerSession | None = None
        self._turn, self._exchanging = trio.StrictFIFOLock(), trio.CancelScope()
        self._resting = trio.CancelScope()
        self._changed, self._reported = trio.Event(), trio.Event()
        self.is_open = trio.Event()

    async def run(self) -> None:
        try:
            try:
                await self._use(await self._run(load_link, self._ports.home))
            except RiffleError as error:
                self._report(str(error))
            self.is_open.set()
            failures = 0
            while True:
                self._changed = trio.Event()
                try:
                    await self._exchange()
                    failures = 0
                except RiffleError:
                    seconds = _RETRY_SECONDS[min(failures, len(_RETRY_SECONDS) - 1)]
                    with trio.move_on_after(seconds) as self._resting:
                        await trio.sleep_forever()
                    failures += 1
                    continue
                with trio.move_on_after(_POLL_SECONDS if self._session else math.inf):
                    await self._changed.wait()
                    await trio.sleep(_GATHER_SECONDS)
        finally:
            if self._session:
                await self._session.close()

    def notice(self, change: Change) -> None:
        if self._session:
            self._session.exchange.stale.add(_STALE[type(change)])
            self._changed.set()

    async def join(self, request: JoinServer) -> dict[str, Any]:
        await self._run(require_driver)
        from .session import check_server

        named = [await self._project(given) for given in request.left_out]
        try:
            link = await check_server(request.url, request.environment)
        except RiffleError as error:
            if not self._link:
                self._report(str(error))
            raise
        if (old := self._link) and (old.server, old.role) != (link.server, link.role):
            raise BadInput(
                f"this machine has joined {old.server} as {old.role}; run `riffle sync leave` first"
            )
        link = replace(
            link, left_out=tuple(dict.fromkeys([*(old.left_out if old else ()), *named]))
        )
        plan = await self._ports.memory.ask(CountUnsent(link.left_out, everything=True))
        if not request.dry_run:
            await self._change(link, request)
            await self._attach(request.cwd)
        return {"joined": bool(self._link), "server": link.server, "role": link.role} | plan

    async def leave(self) -> dict[str, Any]:
        link = self._link
        await self._change(None, SyncRequest())
        return {"left": link and link.server}

    async def leave_out(self, request: LeaveOutProject) -> dict[str, Any]:
        link, known = self._joined()[0], await self._resolver.known()
        project = request.project if request.undo else await self._project(request.project)
        others = [id for id in link.left_out if known.merged.get(id, id) != project]
        await self._change(
            replace(link, left_out=(*others, *[project] * (not request.undo))), request
        )
        return await self._described()

    async def status(self, request: SyncRequest) -> dict[str, Any]:
        if session := self._session:
            session.use_password_in(request.environment)
            try:
                await session.check()
            except RiffleError as error:
                self._report(str(error))
                return await self._described() | {"problem": str(error)}
            if self._inbox.outage:  # it may have been mended since the last try
                self._resting.cancel()
                with trio.move_on_after(_RETRY_PATIENCE):
                    await self._reported.wait()
        return await self._described()

    async def sync_now(self, request: SyncRequest) -> dict[str, Any]:
        self._joined()[1].use_password_in(request.environment)
        await self._attach(request.cwd)
        await self._exchange(everything=True)
        return await self._described()

    async def recall(self, request: RecallWithTeam) -> TeamSearchResult:
        return await self._joined()[1].recall(request)

    async def _exchange(self, *, everything: bool = False) -> None:
        async with self._turn:
            if session := self._session:
                session.exchange.stale |= {*_STALE.values()} if everything else set()
                with trio.CancelScope() as self._exchanging:
                    try:
                        await session.exchange.until_agreed()
                    except RiffleError as error:
                        self._report(str(error))
                        raise
                    self._report(None, has_synced=True)

    async def _change(self, link: SyncLink | None, request: SyncRequest) -> None:
        await self._run(save_link, self._ports.home, link)
        self._exchanging.cancel()
        async with self._turn:
            await self._use(link)
            if self._session:
                self._session.use_password_in(request.environment)
        self._changed.set()
        self._resting.cancel()

    async def _use(self, link: SyncLink | None) -> None:
        if old := self._session:
            await old.close()
        self._link, self._session = link, None
        cursors = await self._ports.memory.ask(OpenSync(link))
        if link:
            await self._run(require_driver)
            from .session import ServerSession

            self._session = ServerSession(link, cursors.version, self._ports, self._progressed)
        self._report(None)

    def _joined(self) -> "tuple[SyncLink, ServerSession]":
        if self._link and self._session:
            return self._link, self._session
        require_driver()
        if self._link:
            raise RiffleError(
                "the sync extra was installed after Riffle started; run `riffle stop`"
            )
        raise BadInput("this machine has joined no server; see `riffle sync join --help`")

    async def _project(self, given: str) -> str:
        """Its id. A mistyped name would leave nothing out, so it is refused."""
        id = await self._resolver.of_argument(given)
        if not given.startswith("/"):
            await self._ports.memory.ask(ResolveProject(id))
        return id

    async def _attach(self, folder: str | None) -> None:
        """A repository in which the person syncs counts as cloned, before any agent works there."""
        top = (
            None if not folder or self._ports.home.paused else await self._run(work_tree_of, folder)
        )
        if top and not await self._run(is_turned_off, top):
            await self._resolver.of_folder(top)

    async def _described(self) -> dict[str, Any]:
        counts = (
            await self._ports.memory.ask(CountUnsent(self._link.left_out)) if self._link else {}
        )
        return asdict(self._inbox.last_posted(SyncStatus).sync) | counts

    def _progressed(self, records: int) -> None:
        self._inbox.count(records)
        self._report(None)

    def _report(self, problem: str | None, *, has_synced: bool = False) -> None:
        link, last = self._link, self._inbox.last_posted(SyncStatus).sync.synced_at
        at = moment(now()) if has_synced else last if link else None
        server, role = (link.server, link.role) if link else (None, None)
        self._inbox.post(SyncStatus(SyncReport(bool(link), server, role, problem, at)))
        self._reported.set()
        self._reported = trio.Event()
        if problem and link:
            cause, remedy = cause_and_remedy(problem)
            self._inbox.degrade(Insight("sync_outage", f"Not syncing: {cause}.", remedy))
        else:
            self._inbox.recover()
