"""Starts actors, restarts each by itself, and stops them in order. It knows none by name."""

import random
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

import trio
from msgspec import Struct
from msgspec.structs import asdict, replace
from structlog.typing import FilteringBoundLogger

from .base.errors import DeadLettered, Unavailable
from .domain.health.restarts import STALL_CHECK_SECONDS, RestartBudget, RestartPolicy, StallTimer
from .domain.text.redaction import redact
from .messages.channels import Inbox, Latest, Mailbox, Outbox
from .messages.requests import Request
from .messages.supervision import (
    ActorStatus,
    Crashed,
    Insight,
    InsightCleared,
    Parked,
    Poisoned,
    Report,
    State,
)

_BUSY_CPU_SECONDS = 0.05 * STALL_CHECK_SECONDS


class Child(Struct, frozen=True, kw_only=True):
    """One actor, as data. Its ports are filled by name, from its edges and what is shared.

    It `sends_to` mailboxes. Of latest values, it `publishes` some, `follows` those that are to be
    announced in its mailbox, and `reads` those that it looks at when it needs to.
    """

    name: str
    run: Callable[[Inbox[Any], Any], Awaitable[None]]
    ports: type[Struct]
    sends_to: tuple[str, ...] = ()
    publishes: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    hears_reports: bool = False
    optional: bool = False
    mailbox: Callable[[str], Mailbox[Any]] = Mailbox
    policy: RestartPolicy = RestartPolicy()


class InjectedFault(Exception):
    """A crash that was asked for."""


class ActorStuck(Exception):
    """The actor held a message for too long, and was cancelled."""


class _Running:
    """What the supervisor keeps for one child, across all its lives."""

    def __init__(self, child: Child, log: FilteringBoundLogger) -> None:
        self.child = child
        self.log = log.bind(actor=child.name)
        self.mailbox = child.mailbox(child.name)
        self.budget = RestartBudget(child.policy)
        self.inbox: Inbox[Any] | None = None
        self.state: State = "starting"
        self.restarts = 0
        self.faults_due = 0
        self.stall = StallTimer(child.policy)
        self.is_stuck = False
        self.life = trio.CancelScope()
        self.all_lives = trio.CancelScope()
        self.ended = trio.Event()

    def status(self) -> ActorStatus:
        outage = self.inbox.outage if self.inbox and self.state == "running" else None
        return ActorStatus(
            name=self.child.name,
            state="degraded" if outage else self.state,
            restarts=self.restarts,
            mailbox=self.mailbox.depth,
            capacity=self.mailbox.capacity,
            processed=self.mailbox.processed,
            problem=f"{outage.message} {outage.action}" if outage else None,
            in_flight=len(self.mailbox.in_flight) + len(self.mailbox.in_tasks),
        )

    def is_idle(self) -> bool:
        busy = self.state != "parked" and self.inbox is not None and self.inbox.is_busy
        return self.mailbox.is_idle and not busy and not self.life.cancel_called


class Supervisor:
    """One for one. `children` are listed from the sources to the sink, the order they stop in."""

    def __init__(
        self,
        children: Sequence[Child],
        shared: Mapping[str, object],
        log: FilteringBoundLogger,
        keep_dead_letter: Callable[[Poisoned], Awaitable[None]],
        restart_process: Callable[[], None] = lambda: None,
    ) -> None:
        self._restart_process = restart_process
        self._running = {child.name: _Running(child, log) for child in children}
        self.names = tuple(self._running)
        self._latest = {name: Latest[Any]() for child in children for name in child.publishes}
        self._shared = shared
        self._keep_dead_letter = keep_dead_letter
        self._stopping = trio.Event()
        self._faults: set[str] = set()
        self.failure: str | None = None

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Run until `stop()`, or until an actor that cannot be spared is out of restarts."""
        async with trio.open_nursery() as nursery:
            for running in reversed(self._running.values()):
                nursery.start_soon(self._supervise, running, name=running.child.name)
            task_status.started()
            await self._replace_stuck_actors()
            for running in self._running.values():
                running.mailbox.close()
                running.all_lives.relative_deadline = running.child.policy.drain_seconds
                await running.ended.wait()

    def stop(self) -> None:
        self._stopping.set()

    def abort(self, failure: str) -> None:
        """Stop at once, with no actor finishing what it holds."""
        self.failure = self.failure or failure
        self.stop()
        for running in self._running.values():
            running.all_lives.cancel()

    def crash(self, name: str, fault: str | None = None) -> None:
        """Crash an actor at its next checkpoint. A `fault` id that was seen before does nothing."""
        if fault in self._faults:
            return
        if fault is not None:
            self._faults.add(fault)
        running = self._running[name]
        if running.state != "parked":
            running.faults_due += 1
            running.life.cancel()

    def actors(self) -> list[ActorStatus]:
        return [running.status() for running in self._running.values()]

    def posted(self) -> dict[str, object]:
        """The fields of `status` that the actors last posted."""
        inboxes = (running.inbox for running in self._running.values())
        statuses = (asdict(inbox.posted) for inbox in inboxes if inbox and inbox.posted)
        return {name: value for status in statuses for name, value in status.items()}

    def outage_of(self, name: str) -> Insight | None:
        inbox = self._running[name].inbox
        return inbox.outage if inbox else None

    def is_idle(self) -> bool:
        return all(running.is_idle() for running in self._running.values())

    async def _replace_stuck_actors(self) -> None:
        """Cancel each actor that is stuck. Returns when it is time to stop."""
        while True:
            used = time.process_time()
            with trio.move_on_after(STALL_CHECK_SECONDS):
                return await self._stopping.wait()
            is_busy = time.process_time() - used > _BUSY_CPU_SECONDS
            for running in self._running.values():
                mailbox = running.mailbox
                if running.is_stuck:  # it is in a thread, which cannot be cancelled
                    running.log.error("service_stuck")
                    self._restart_process()
                elif running.stall.is_stuck(
                    mailbox.processed, is_waiting=self._is_waiting(running), is_process_busy=is_busy
                ):
                    running.is_stuck = True
                    running.life.cancel()

    def _is_waiting(self, running: _Running) -> bool:
        """Whether the actor has no message, is in an outage, or may be held up by another."""
        others = (self._running[name].mailbox for name in running.child.sends_to)
        return (
            running.status().state != "running"
            or not (running.mailbox.in_flight or running.mailbox.in_tasks)
            or any(other.in_flight or other.in_tasks for other in others)
        )

    async def _supervise(self, running: _Running) -> None:
        why = "has stopped; try again"
        with running.all_lives:
            while (error := await self._live(running)) is not None:
                cause = await self._handle_crash(running, error)
                if running.budget.is_spent:
                    why = f"is out of restarts ({cause}); see `riffle logs`, then restart Riffle"
                    await self._give_up(running, cause, why)
                    break
                await trio.sleep(running.budget.delay(random.random()))
                running.restarts += 1
                running.log.info("actor_restarted", restarts=running.restarts)
        running.mailbox.close()
        await running.mailbox.refuse_all(why)
        running.state = "stopped"
        running.log.debug("actor_stopped")
        running.ended.set()

    async def _live(self, running: _Running) -> Exception | None:
        """One life of an actor. Returns what ended it, or None if it drained its mailbox."""
        child, before = running.child, running.mailbox.processed
        earlier, running.inbox = running.inbox, Inbox(running.mailbox, self._reporter(running))
        if earlier:
            running.inbox.posted, running.inbox.outage = earlier.posted, earlier.outage
        for name in child.follows:
            self._latest[name].follow(running.mailbox)
        running.state = "running"
        running.life = trio.CancelScope()
        if running.faults_due:
            running.life.cancel()
        try:
            with running.life:
                await child.run(running.inbox, self._ports_of(running))
        except Exception as error:
            return error
        finally:
            was_stuck, running.is_stuck = running.is_stuck, False
            running.stall = StallTimer(child.policy)
            if running.mailbox.processed > before:
                running.budget.made_progress()
        if running.life.cancelled_caught and was_stuck:
            return ActorStuck(f"it finished no message in {child.policy.stall_seconds:g} s")
        if running.life.cancelled_caught:
            running.faults_due -= 1
            return InjectedFault("asked for by a fault event")
        return None if self._stopping.is_set() else RuntimeError("returned while it was needed")

    async def _handle_crash(self, running: _Running, error: Exception) -> str:
        """Report a crash, and redeliver or set aside the messages that were in flight."""
        name, mailbox = running.child.name, running.mailbox
        running.state = "restarting"
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        cause = redact(f"{type(error).__name__}: {error}")[:500]
        frames = "".join(traceback.format_tb(error.__traceback__, limit=-8))
        running.log.error("actor_crashed", error=cause, traceback=frames)
        self._report(Crashed(name, cause, running.restarts + 1))

        unanswered = mailbox.take_back()
        blameless = isinstance(error, InjectedFault | Unavailable)
        if running.budget.crashed(trio.current_time(), [] if blameless else unanswered):
            await self._set_aside(running, Poisoned(name, cause, unanswered.pop()))
        mailbox.redeliver(unanswered)
        return cause

    async def _set_aside(self, running: _Running, letter: Poisoned) -> None:
        with trio.CancelScope(shield=True):
            await self._keep_dead_letter(letter)
        kind = type(letter.message).__name__
        running.log.error("dead_letter", error=letter.error, type=kind, event_id=letter.event_id)
        self._report(letter)
        if isinstance(letter.message, Request):
            letter.message.reply.fail(
                DeadLettered(
                    f"it crashed the {letter.actor} actor twice ({letter.error}); "
                    "see `riffle dead-letters`"
                )
            )

    async def _give_up(self, running: _Running, cause: str, why: str) -> None:
        """Park an optional actor, or stop the service. Either way its senders must not block."""
        name = running.child.name
        if running.child.optional:
            running.state, running.life = "parked", trio.CancelScope()
            running.log.error("actor_parked", error=cause)
            self._report(Parked(name, cause))
        else:
            running.state = "stopped"
            self.failure = self.failure or f"the {name} actor {why}"
            self.stop()
        await running.mailbox.refuse_all(why)

    def _ports_of(self, running: _Running) -> Struct:
        child = running.child
        available = {
            **self._shared,
            "supervision": self,
            "log": running.log,
            **{name: Outbox(self._running[name].mailbox) for name in child.sends_to},
            **{name: self._latest[name] for name in (*child.publishes, *child.reads)},
        }
        return child.ports(**{name: available[name] for name in child.ports.__struct_fields__})

    def _reporter(self, running: _Running) -> Callable[[Insight | InsightCleared], None]:
        def report(change: Insight | InsightCleared) -> None:
            if isinstance(change, Insight):
                running.log.warning("actor_degraded", type=change.type, message=change.message)
                change = replace(change, lasting=False)
            else:
                running.log.info("actor_recovered", type=change.type)
            self._report(change)

        return report

    def _report(self, report: Report) -> None:
        """A listener with a full mailbox misses the report. The log has it too."""
        for running in self._running.values():
            if running.child.hears_reports:
                running.mailbox.offer(report)
