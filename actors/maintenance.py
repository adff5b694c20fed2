"""Expiry, integrity checks, backups and wiping. The long ones hold up no write."""

from contextlib import suppress

from ..adapters.runtime import Worker, background, now
from ..base.errors import RiffleError
from ..messages.channels import Inbox, Outbox
from ..messages.maintenance import Expire, GetUnwiped, MarkWiped, Vacuum, Wipe
from ..messages.ports import Ports
from ..messages.supervision import Insight, InsightCleared, InsightUpdate, Tick
from ..storage import backups
from ..storage.sqlite.database import Damaged

_EVERY_SECONDS = 3600
_FIRST_SECONDS = 120


class MaintenancePorts(Ports, frozen=True):
    memory: Outbox[Expire | GetUnwiped | Vacuum | MarkWiped | InsightUpdate]


async def maintenance(inbox: Inbox[Wipe | Tick], ports: MaintenancePorts) -> None:
    worker, home = Worker(), ports.home

    async def wipe() -> None:
        """Take out of every file what has been erased since this last succeeded."""
        unwiped = await ports.memory.ask(GetUnwiped())
        if unwiped.tombstones or unwiped.projects:
            await ports.memory.ask(Vacuum())
            await worker.run(backups.wipe, home, unwiped)
            await ports.memory.ask(MarkWiped(unwiped))

    async def back_up() -> InsightUpdate:
        try:
            await wipe()
            await worker.run(backups.back_up_daily, home, ports.settings.retention, now())
        except Damaged as damage:
            return Insight("backup_failed", f"No backup was made: {damage.cause}.", damage.remedy)
        except (RiffleError, OSError) as error:
            return Insight("backup_failed", f"No backup was made: {error}", "Free some space.")
        return InsightCleared("backup_failed")

    with suppress(RiffleError, OSError):  # a kill may have cut one short; each tick tries again
        await wipe()
    async with background() as tasks:
        tasks.start_soon(inbox.tick_every, _EVERY_SECONDS, _FIRST_SECONDS)
        async for mail in inbox:
            if isinstance(mail, Tick):
                await ports.memory.ask(Expire())
                await ports.memory.send(await back_up())
                continue
            try:
                await wipe()
            except (RiffleError, OSError) as error:
                mail.reply.fail(RiffleError(str(error)))
            else:
                mail.reply.answer(None)
    # A service that is only ever run briefly gets its backups here.
    await ports.memory.send(await back_up())
