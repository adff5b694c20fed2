"""One machine's exchange with the server: pull, merge, and push only on top of what was pulled."""

from collections.abc import Callable, Sequence

from ...messages.forgetting import Forget
from ...messages.sync import (
    ApplyRecords,
    ApplyTeamRecords,
    BrainBases,
    ChooseFeeds,
    CollectChanges,
    Forgotten,
    HeldFrom,
    MarkSent,
    OpenSync,
    PrepareRecords,
    Subscription,
    SyncLink,
    SyncRecord,
)
from ...storage.postgres import exchange as remote
from .calls import BRIEF_SECONDS, LONG_SECONDS, ServerCalls
from .ports import SyncPorts


class Exchange:
    """Every step can be repeated, so it may be cut off anywhere.

    `stale` names what may have changed here: `store`, `brain` or `projects`.
    """

    def __init__(
        self,
        link: SyncLink,
        version: int,
        calls: ServerCalls,
        ports: SyncPorts,
        on_progress: Callable[[int], None],
    ) -> None:
        self._link, self._version, self._calls, self._ports = link, version, calls, ports
        self._on_progress = on_progress
        self._team: int | None = None
        self.stale = {"store", "brain", "projects"}

    async def until_agreed(self) -> None:
        """Raises `RiffleError`."""
        stale, self.stale = self.stale, set()
        try:
            while not await self._round(stale):
                pass
        except BaseException:
            self.stale |= {"store", "brain", "projects"}
            raise

    async def _round(self, stale: set[str]) -> bool:
        """Returns whether both sides agree."""
        memory, call = self._ports.memory, self._calls.call
        head = await call(BRIEF_SECONDS, remote.poll, self._version)
        if head.has_lost:
            self._ports.log.warning("sync_restarted")
            self._version = (await memory.ask(OpenSync(self._link, has_lost=True))).version
            stale |= {"store", "brain"}
        while self._version < head.version:
            stale |= {"store", "brain", "projects"}
            await self._pull(head.version)
        if head.team != self._team or "projects" in stale:
            feeds = await call(LONG_SECONDS, remote.team_feeds)
            for subscription in await memory.ask(ChooseFeeds(feeds)):
                await self._follow(subscription)
            self._team = head.team
            stale.discard("projects")
        if not stale:
            return True

        brain = []
        if "brain" in stale:
            brain = await self._ports.triage.ask(await memory.ask(BrainBases()))
        outgoing = await memory.ask(CollectChanges(brain))
        if not brain:
            stale.discard("brain")
        if outgoing.records and (
            version := await call(LONG_SECONDS, remote.push, self._version, outgoing)
        ):
            self._version = (await memory.ask(MarkSent(outgoing, version))).version
            self._ports.log.info("sync_sent", records=len(outgoing.records))
            self._on_progress(len(outgoing.records))
        return outgoing.is_last

    async def _pull(self, newest: int) -> None:
        memory = self._ports.memory
        records, projects = await self._calls.call(LONG_SECONDS, remote.pull, self._version)
        if not records:  # somebody has deleted rows on the server
            self._version = newest
            return
        arrivals = await memory.ask(PrepareRecords(records, projects))
        await self._forget(arrivals.to_forget)
        if arrivals.brain.records:
            await self._ports.triage.ask(arrivals.brain)
        self._version = (await memory.ask(ApplyRecords(records))).version
        self._report(records)

    async def _follow(self, subscription: Subscription) -> None:
        """Read a feed to its end, which an empty batch marks."""
        memory, feed = self._ports.memory, subscription.feed
        while records := await self._calls.call(LONG_SECONDS, remote.pull_feed, subscription):
            if gone := [one.key for one in records if isinstance(one.body, Forgotten)]:
                await self._forget(await memory.ask(HeldFrom(feed.author, gone)))
            await memory.ask(ApplyTeamRecords(subscription, records))
            subscription = Subscription(feed, subscription.project, records[-1].version)
            self._report(records)
        await memory.ask(ApplyTeamRecords(subscription, []))

    async def _forget(self, memories: tuple[str, ...]) -> None:
        if memories:
            await self._ports.eraser.ask(Forget(memories, exact=True))

    def _report(self, records: Sequence[SyncRecord]) -> None:
        self._ports.log.info("sync_received", records=len(records))
        self._on_progress(len(records))
