"""Expiry, integrity checks and backups. The long ones hold up no write."""

from ..adapters.runtime import Worker, background, now
from ..base.errors import RiffleError
from ..messages.channels import Inbox, Outbox
from ..messages.maintenance import Expire, ExpireRows
from ..messages.ports import Ports
from ..messages.supervision import CatchUp, Insight, InsightCleared, InsightUpdate, Tick
from ..storage.backups import back_up_daily
from ..storage.sqlite.database import Outage

_EVERY_SECONDS = 3600
_FIRST_SECONDS = 120


class MaintenancePorts(Ports, frozen=True):
    memory: Outbox[Expire | ExpireRows | InsightUpdate]


async def maintenance(inbox: Inbox[CatchUp | Tick], ports: MaintenancePorts) -> None:
    worker = Worker()

    async def back_up() -> InsightUpdate:
        try:
            await worker.run(back_up_daily, ports.home, ports.settings.retention, now())
        except Outage as outage:
            return Insight("backup_failed", f"No backup was made: {outage.cause}.", outage.remedy)
        except (RiffleError, OSError) as error:
            return Insight("backup_failed", f"No backup was made: {error}", "Free some space.")
        return InsightCleared("backup_failed")

    async with background() as tasks:
        tasks.start_soon(inbox.tick_every, _EVERY_SECONDS, _FIRST_SECONDS)
        async for mail in inbox:
            if isinstance(mail, Tick):
                first: int | None = 0
                while first is not None:
                    first = await ports.memory.ask(ExpireRows(first))
                await ports.memory.ask(Expire())
                await ports.memory.send(await back_up())
            else:
                mail.reply.answer(None)  # so no backup that began before it is still under way
    # A service that is only ever run briefly gets its backups here.
    await ports.memory.send(await back_up())
