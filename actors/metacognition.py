"""Observes the system itself, and has memory keep what a person should know."""

from datetime import datetime
from typing import assert_never

from ..adapters.hosts.catalogue import HOSTS, installed_hosts, missing_hooks
from ..adapters.runtime import Worker, background, now
from ..domain.health import insights
from ..messages.channels import Inbox, LatestValue, Outbox
from ..messages.health import GetSourceCounts
from ..messages.hooks import HookCounts
from ..messages.ports import Ports
from ..messages.supervision import (
    CatchUp,
    Crashed,
    Insight,
    InsightCleared,
    InsightUpdate,
    Parked,
    Poisoned,
    Report,
    Tick,
)

_LOOK_SECONDS = 300


class MetacognitionPorts(Ports, frozen=True):
    memory: Outbox[InsightUpdate | GetSourceCounts]
    hook_counts: LatestValue[HookCounts]


async def metacognition(inbox: Inbox[Report | CatchUp | Tick], ports: MetacognitionPorts) -> None:
    worker, started = Worker(), now()

    async def look() -> None:
        await ports.memory.send_all(insights.of_sources(await ports.memory.ask(GetSourceCounts())))
        if counts := ports.hook_counts.value:
            await ports.memory.send_all(await worker.run(_of_hooks, counts, started, now()))

    async with background() as tasks:
        tasks.start_soon(inbox.tick_every, _LOOK_SECONDS)
        async for mail in inbox:
            match mail:
                case Insight() | InsightCleared():
                    await ports.memory.send(mail)
                case Crashed() | Parked() | Poisoned():
                    await ports.memory.send(insights.of_report(mail))
                case Tick():
                    await look()
                case CatchUp():
                    await look()
                    mail.reply.answer(None)
                case _:
                    assert_never(mail)


def _of_hooks(counts: HookCounts, since: float, at: float) -> list[InsightUpdate]:
    last_fired: dict[str, float | None] = dict.fromkeys(HOSTS)
    for host, count in counts.hosts.items():
        if count.last_fired:
            last_fired[host] = datetime.fromisoformat(count.last_fired).timestamp()
    outdated = (insights.of_missing_hooks(host, missing_hooks(host)) for host in HOSTS)
    return [*insights.of_hooks(installed_hosts(), last_fired, since, at), *outdated]
