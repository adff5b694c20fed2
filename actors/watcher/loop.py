"""The Trio half of the watcher: it sleeps until the kernel, a deadline or a message wakes it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import trio
from msgspec.structs import replace

from ...adapters.runtime import Worker, background, now
from ...domain.watching import insights
from ...domain.watching.scope import Scope
from ...messages.channels import Inbox
from ...messages.health import WatcherStatus, WorkDone
from ...messages.supervision import Insight
from ...messages.watching import FileKind, GetWatchState, Reason, SeenUntil
from .reporter import Reporter, WatcherPorts
from .scanner import Scanner, ScanRequest

# Wait this long after a wake-up, so that a burst of events is read in one go.
_GATHER_SECONDS = 0.01


class WatchLoop:
    """Drives the scanner while there is a root and capture is on. Each run starts with a scan."""

    def __init__(self, inbox: Inbox[Any], ports: WatcherPorts) -> None:
        self._inbox, self._ports = inbox, ports
        self._worker = Worker()
        self._scope: Scope | None = None
        self._sleep = trio.CancelScope()
        self._poll_now = False
        self._must_restart = False
        self._insights: list[Insight] = []
        self._scan_began: float | None = None
        self.refused_for_pace: Mapping[str, str] = {}

    def rescope(self, scope: Scope) -> None:
        if scope is not self._scope:
            self._scope = scope
            self._wake()

    def poll_now(self) -> None:
        self._poll_now = True
        self._wake()

    def restart(self) -> None:
        self._must_restart = True
        self._wake()

    async def run(self) -> None:
        while True:
            self._inbox.post(WatcherStatus())
            self._sleep, self._must_restart = trio.CancelScope(), False
            if self._scope and self._scope.roots and not self._ports.home.paused:
                await self._watch(self._scope)
                self._inbox.recover()
                await self._report_insights([])
            else:
                self._inbox.is_busy = self._scope is None
                with self._sleep:
                    await trio.sleep_forever()

    def _wake(self) -> None:
        self._inbox.is_busy = True
        self._sleep.cancel()

    async def _watch(self, scope: Scope) -> None:
        stored = await self._ports.memory.ask(GetWatchState())
        resumed = await self._worker.run(_modified_at, self._ports.home.resumed_flag)
        seen_until = {root: max(at, resumed) for root, at in stored.seen_until.items()}
        reporter = Reporter(self._ports, stored.last_commits, self._wake)
        self.refused_for_pace = reporter.refused_for_pace
        settings, self._scan_began = self._ports.settings.watch, now()
        scanner = await self._worker.run(
            Scanner, settings, scope, replace(stored, seen_until=seen_until), now()
        )
        del stored
        try:
            async with background() as tasks:
                await self._follow(scanner, reporter, tasks)
        finally:
            scanner.notifier.close()

    async def _follow(self, scanner: Scanner, reporter: Reporter, tasks: trio.Nursery) -> None:
        marked: frozenset[str] = frozenset()  # roots whose progress has been saved
        while self._scope and self._scope.roots and not self._must_restart:
            request = ScanRequest(self._scope, reporter.has_room, self._poll_now, reporter.too_fast)
            self._sleep, self._poll_now, reporter.too_fast = trio.CancelScope(), False, []
            result = await self._worker.run(scanner.step, request, now())
            reporter.start(tasks, result.observations, result.moved_heads)
            if any(one.kind in (FileKind.SOURCE, Reason.BULK) for one in result.observations):
                marked = frozenset()
            is_busy = result.is_busy or reporter.is_busy
            await self._publish(scanner, reporter)
            present = request.scope.roots.difference(scanner.missing_roots)
            if not is_busy and not present <= marked:
                marked = present
                await self._ports.memory.send(SeenUntil(tuple(present), scanner.seen_until))
            self._inbox.is_busy = is_busy or self._sleep.cancel_called
            if not (scanner.changes.ready and reporter.has_room):
                await self._wait(scanner, result.next_step - now())

    async def _wait(self, scanner: Scanner, seconds: float) -> None:
        self._sleep.relative_deadline = max(seconds, 0)
        with self._sleep:
            await scanner.notifier.wait()
            await trio.sleep(_GATHER_SECONDS)

    async def _publish(self, scanner: Scanner, reporter: Reporter) -> None:
        settings, tree = self._ports.settings.watch, scanner.tree
        watched = scanner.notifier.watched
        polled = len(scanner.notifier.polled) - len(tree.unreadable & scanner.notifier.polled)
        if settings.backend == "poll":  # polling was chosen, so it is no fallback to report
            watched, polled = polled, 0
        scan = self._inbox.last_posted(WatcherStatus).scan
        if scanner.changes.backlog or (self._scan_began and tree.is_walking):
            scan = WorkDone(reporter.scanned, scanner.changes.found_by_scans)
        elif not reporter.is_busy:
            scan = None
            if self._scan_began is not None:
                self._ports.log.info(
                    "scan_finished",
                    directories=len(tree.directories),
                    files=reporter.scanned,
                    seconds=round(now() - self._scan_began, 2),
                )
            self._scan_began, reporter.scanned, scanner.changes.found_by_scans = None, 0, 0
        self._inbox.post(WatcherStatus(watched, polled, scan))
        if tree.is_walking:
            return
        if missing := scanner.missing_roots:
            self._inbox.degrade(insights.roots_missing(missing))
        else:
            self._inbox.recover()
        remote = scanner.notifier.remote - tree.unreadable
        polling = [insights.remote_mount(min(remote))] if remote else []
        if polled > len(remote):
            polling.append(insights.budget_spent(watched, settings.max_directories))
        excluded = map(insights.root_excluded, sorted(tree.excluded_roots & tree.scope.roots))
        git = (one for path, one in reporter.git_errors.items() if path in tree.repositories)
        await self._report_insights([*excluded, *polling, *dict.fromkeys(git)])

    async def _report_insights(self, current: list[Insight]) -> None:
        before, self._insights = self._insights, current
        if before != current:
            await self._ports.metacognition.send_all(insights.difference(before, current))


def _modified_at(path: str) -> float:
    with suppress(OSError):
        return os.stat(path).st_mtime
    return 0.0
