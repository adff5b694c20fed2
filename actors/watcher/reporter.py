"""Sends files and commits down the pipeline, a little at a time, and tells memory how far it got.

At most two small batches are in flight, so a hook's event or a fresh save never queues
behind a first scan.
"""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress

import trio

from ...adapters import git
from ...adapters.projects import is_turned_off, main_work_tree
from ...adapters.runtime import Worker, now
from ...base.decoding import escaped
from ...base.errors import RiffleError
from ...domain.text.redaction import redact
from ...domain.watching import insights
from ...messages.channels import BATCH, Outbox
from ...messages.events import moment
from ...messages.pipeline import Arrived
from ...messages.ports import Ports
from ...messages.supervision import Insight, InsightUpdate
from ...messages.watching import (
    CommitSeen,
    Exclusions,
    FileKind,
    FileObservation,
    FileObserved,
    Folder,
    GetWatchState,
    LastCommit,
    MemoriesOfFile,
    Reason,
    SeenUntil,
)

_MAX_BATCHES_IN_FLIGHT = 2
_REFUSALS_KEPT = 10_000


class WatcherPorts(Ports, frozen=True):
    perception: Outbox[Arrived]
    metacognition: Outbox[InsightUpdate]
    memory: Outbox[GetWatchState | MemoriesOfFile | SeenUntil | LastCommit]
    exclusions_at_start: Exclusions


class Reporter:
    """Sends the scanner's results to perception, and keeps the verdicts that the watcher needs."""

    def __init__(
        self, ports: WatcherPorts, last_commits: dict[str, str], wake: Callable[[], None]
    ) -> None:
        self._ports, self._last_commits, self._wake = ports, last_commits, wake
        self._send_lock = trio.StrictFIFOLock()
        self._git_lock = trio.Lock()
        self._git = Worker()
        self._batches = 0
        self._repositories = 0
        self.scanned = 0
        self.too_fast: list[FileObservation] = []
        """Documents rejected for changing too fast, which must be read again."""
        self.refused_for_pace: dict[str, str] = {}
        """By path, the reason if its last save came too fast or in bulk. `why` shows it."""
        self.git_errors: dict[str, Insight] = {}  # by repository

    @property
    def has_room(self) -> bool:
        return self._batches < _MAX_BATCHES_IN_FLIGHT

    @property
    def is_busy(self) -> bool:
        return bool(self._batches or self._repositories)

    def start(
        self, tasks: trio.Nursery, files: Sequence[FileObservation], heads: Sequence[Folder]
    ) -> None:
        if files:
            self._batches += 1
            tasks.start_soon(self._report_files, files)
        for folder in heads:
            self._repositories += 1
            tasks.start_soon(self._report_commits, folder)

    async def _report_files(self, observations: Sequence[FileObservation]) -> None:
        arrivals = [_arrival(observation, now()) for observation in observations]
        async with self._send_lock:
            await self._ports.perception.send_all(arrivals)
        for observation, arrival in zip(observations, arrivals, strict=True):
            with suppress(RiffleError):  # a dead letter is the supervisor's to report
                reply = arrival.reply
                outcome = reply.result() if reply.is_given else await reply.wait()
                self._record_verdict(observation, outcome.reason)
            self.scanned += arrival.origin == "scan"
        self._batches -= 1
        self._wake()

    def _record_verdict(self, observation: FileObservation, reason: str | None) -> None:
        refused = self.refused_for_pace
        refused.pop(observation.path, None)
        if reason and reason in (Reason.MACHINE_SPEED, Reason.BULK):
            refused[observation.path] = reason
            if len(refused) > _REFUSALS_KEPT:
                del refused[next(iter(refused))]
        if reason == Reason.MACHINE_SPEED and observation.kind is FileKind.DOCUMENT:
            self.too_fast.append(observation)

    async def _new_commits(self, folder: Folder) -> list[CommitSeen]:
        path = folder.path
        try:
            commits = await self._git.run(_commits_of, folder, self._last_commits.get(path), now())
        except git.GitMissing as error:
            self.git_errors[path] = insights.git_missing(str(error))
        except git.GitFailed as error:
            self.git_errors[path] = insights.repository_unreadable(path, redact(str(error)))
        else:
            self.git_errors.pop(path, None)
            return commits
        return []

    async def _report_commits(self, folder: Folder) -> None:
        async with self._git_lock:
            commits = await self._new_commits(folder)
            with suppress(RiffleError):
                for start in range(0, len(commits), BATCH):
                    arrivals = [Arrived(event=c, origin="scan") for c in commits[start:][:BATCH]]
                    await self._ports.perception.send_all(arrivals)
                    for arrival in arrivals:
                        await arrival.reply.wait()
                if commits and not self._ports.home.paused:
                    self._last_commits[folder.path] = commits[-1].name
                    await self._ports.memory.send(LastCommit(folder.path, commits[-1].name))
        self._repositories -= 1
        self._wake()


def _arrival(observation: FileObservation, at: float) -> Arrived:
    saved_at = at if observation.saved_at is None else min(max(observation.saved_at, 0), at)
    event = FileObserved(id=os.urandom(8).hex(), at=moment(saved_at), observation=observation)
    return Arrived(event=event, origin="live" if observation.saved_at is None else "scan")


def _commits_of(folder: Folder, known: str | None, at: float) -> list[CommitSeen]:
    if is_turned_off(folder.path):
        return []
    project = escaped(main_work_tree(folder.work_tree or folder.path))
    return [
        CommitSeen(
            id=_id_of(commit, project),
            at=moment(min(max(commit.time, 0), at)),
            project=escaped(folder.work_tree or folder.path),
            name=commit.name,
            message=commit.message,
            folder=folder,
        )
        for commit in git.commits_since(folder.path, known)
    ]


def _id_of(commit: git.Commit, project: str | None) -> str:
    """An event id without the commit's hash, so that a rebase stores nothing twice."""
    return hashlib.sha256(f"{project} {commit.time} {commit.message}".encode()).hexdigest()[:24]
