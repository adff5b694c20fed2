"""Observes the system itself, and has memory keep what a person should know."""

from datetime import datetime
from typing import assert_never

from ..adapters.hosts.catalogue import HOSTS, installed_hosts
from ..adapters.runtime import Worker, background, now
from ..config.home import Home
from ..domain.health import insights
from ..messages.channels import Inbox, Outbox
from ..messages.mail import MemoryMail, MetacognitionMail
from ..messages.maintenance import GetSourceTallies
from ..messages.ports import Ports
from ..messages.supervision import CatchUp, Crashed, Insight, InsightCleared, Parked, Poisoned, Tick
from ..storage import hook_counts

_LOOK_SECONDS = 300


class MetacognitionPorts(Ports, frozen=True):
    memory: Outbox[MemoryMail]


async def metacognition(inbox: Inbox[MetacognitionMail], ports: MetacognitionPorts) -> None:
    worker, started = Worker(), now()

    async def look() -> None:
        await ports.memory.send_all(insights.of_sources(await ports.memory.ask(GetSourceTallies())))
        await ports.memory.send_all(await worker.run(_silent_hooks, ports.home, started, now()))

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


def _silent_hooks(home: Home, since: float, at: float) -> list[Insight | InsightCleared]:
    last_fired: dict[str, float | None] = dict.fromkeys(HOSTS)
    for host, count in hook_counts.load(home).items():
        if count.last_fired:
            last_fired[host] = datetime.fromisoformat(count.last_fired).timestamp()
    return insights.of_hooks(installed_hosts(), last_fired, since, at)
