"""Counts verdicts by prefix, and owns the exclusions and the list of watched folders."""

import math
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple, assert_never

from ...adapters.notification import follow_file
from ...adapters.runtime import Worker, background, now
from ...base.errors import BadInput
from ...domain.watching import insights
from ...domain.watching.rejections import NoisyPrefix, RejectionWindow
from ...messages.channels import Inbox, Latest, Outbox
from ...messages.memories import StoreAdvanced
from ...messages.ports import Ports
from ...messages.supervision import CatchUp, InsightUpdate, Tick
from ...messages.triage import ApprovedExclusions, Proposal
from ...messages.watching import (
    AcceptedPrefixes,
    EditExclusions,
    EditRoots,
    Exclusions,
    TrackerCommand,
    Verdicts,
)
from .state import ExclusionState

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

_LAPSE_CHECK_SECONDS = 3600


class _FileTouched:
    """The exclusions file may have been edited."""


TrackerMail = Verdicts | TrackerCommand | StoreAdvanced | Tick | _FileTouched


class TrackerPorts(Ports, frozen=True):
    triage: Outbox[Proposal]
    metacognition: Outbox[InsightUpdate]
    memory: Outbox[AcceptedPrefixes | ApprovedExclusions]
    exclusions: Latest[Exclusions]
    exclusions_at_start: Exclusions


async def tracker(inbox: Inbox[TrackerMail], ports: TrackerPorts) -> None:
    worker = Worker()
    state = await worker.run(
        ExclusionState,
        ports.home,
        ports.settings,
        ports.exclusions.value or ports.exclusions_at_start,
    )
    learner = _ExclusionLearner(state, worker, ports, await ports.memory.ask(AcceptedPrefixes()))
    await learner.start()
    async with background() as tasks:
        tasks.start_soon(inbox.tick_every, _LAPSE_CHECK_SECONDS)
        tasks.start_soon(follow_file, ports.home.exclusions, lambda: inbox.announce(_FileTouched()))
        async for mail in inbox:
            match mail:
                case Verdicts():
                    await learner.count(mail)
                    mail.reply.answer(None)
                case Tick():
                    await learner.change(state.drop_lapsed, now())
                case _FileTouched():
                    await learner.change(state.reread, now())
                case CatchUp():
                    await learner.reload()
                    mail.reply.answer(None)
                case StoreAdvanced():
                    await learner.load_approvals()
                case EditRoots():
                    mail.reply.answer(await learner.change(state.edit_roots, mail))
                case EditExclusions():
                    await learner.edit(mail)
                case _:
                    assert_never(mail)


class _ExclusionLearner:
    """Decides when a noisy prefix is excluded. State changes run in a thread, then publish."""

    def __init__(
        self, state: ExclusionState, worker: Worker, ports: TrackerPorts, accepted: list[str]
    ) -> None:
        self._state, self._worker, self._ports = state, worker, ports
        self._limits = ports.settings.tracker
        self._window = RejectionWindow(
            self._limits.threshold, self._limits.window_minutes * 60, accepted
        )
        self._insights = state.insights()
        self._reported: set[str] = set()  # prefixes already proposed or over the cap

    async def start(self) -> None:
        self._state.approved = await self._ports.memory.ask(ApprovedExclusions())
        await self.change(self._state.start, self._window.has_accepted, now())

    async def change(self, work: Callable[[*Ts], T], *arguments: *Ts) -> T:
        result = await self._worker.run(work, *arguments)
        self._ports.exclusions.publish(self._state.exclusions)
        for entry in self._state.take_log_entries():
            log = self._ports.log.warning if entry.is_warning else self._ports.log.info
            log(entry.event, **entry.fields)
        before, self._insights = self._insights, self._state.insights()
        await self._ports.metacognition.send_all(insights.difference(before, self._insights))
        return result

    async def count(self, verdicts: Verdicts) -> None:
        """Count a batch of verdicts. Learning and lapsing go by the events' own times."""
        state = self._state
        for verdict in verdicts.accepted:
            self._window.accept(verdict.prefix)
            # An accepted event in flight undoes a learned entry, but not one a person wrote.
            if state.lapses.get(verdict.prefix, math.inf) < math.inf:
                await self.change(state.lapse, [verdict.prefix])
        for prefix, event, at in verdicts.rejected_in_applications:
            if at >= state.lapses.get(prefix, math.inf):
                await self.change(state.lapse, [prefix])
            is_open = prefix not in state.lapses and prefix not in self._reported
            if is_open and (noisy := self._window.reject(prefix, event, at)):
                await self._learn(noisy)
        for prefix, event, at in verdicts.rejected_in_projects:
            if prefix not in self._reported and (noisy := self._window.reject(prefix, event, at)):
                self._reported.add(prefix)
                await self._ports.triage.send(insights.suggestion(noisy, state.bases))

    async def load_approvals(self) -> None:
        approved = await self._ports.memory.ask(ApprovedExclusions())
        if approved != self._state.approved:
            self._state.approved = approved
            await self.change(self._state.refresh)

    async def reload(self) -> None:
        """Read triage approvals and the exclusions file now, without waiting for a notice."""
        await self.load_approvals()
        await self.change(self._state.reread, now())

    async def edit(self, request: EditExclusions) -> None:
        await self.reload()
        try:
            await self.change(self._state.edit, request, self._window.has_accepted)
        except BadInput as refusal:
            request.reply.fail(refusal)
        else:
            request.reply.answer(self._state.listing())

    async def _learn(self, noisy: NoisyPrefix) -> None:
        if not self._state.protects(noisy.prefix):  # `never` may have been edited just now
            await self.change(self._state.reread, now())
        if self._state.protects(noisy.prefix):
            return
        if self._state.exclusions.learned_this_run < self._limits.max_per_run:
            await self.change(self._state.learn, noisy)
        else:
            self._reported.add(noisy.prefix)
            cap = insights.cap_reached(noisy, self._limits.max_per_run, self._state.bases)
            await self._ports.metacognition.send(cap)
