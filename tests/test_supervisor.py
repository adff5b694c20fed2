"""The supervisor by itself, over small actors that exist only here."""

from contextlib import asynccontextmanager
from itertools import pairwise

import pytest
import trio
from msgspec import Struct

from riffle.adapters import logs
from riffle.base.errors import DeadLettered, Unavailable
from riffle.messages.channels import Mailbox, Outbox
from riffle.messages.requests import Request
from riffle.supervisor import Child, Supervisor

pytestmark = pytest.mark.usefixtures("autojump_clock")


class NoPorts(Struct):
    pass


class Halve(Request[int], frozen=True):
    number: int


async def halver(inbox, ports):
    while batch := await inbox.batch():
        for request in batch:
            if request.number % 2:
                raise ValueError("odd")
            request.reply.answer(request.number // 2)


async def broken(inbox, ports):
    raise OSError("password=hunter2 was refused")


class Rig:
    def __init__(self, run, restart_process=None, **child):
        self.mailbox, self.records, self.letters = Mailbox("worker"), [], []
        self.outbox = Outbox(self.mailbox)
        log = logs.logger("info", lambda r: self.records.append(r | {"at": trio.current_time()}))
        children = [
            Child(name="worker", run=run, ports=NoPorts, mailbox=lambda _: self.mailbox, **child)
        ]
        self.supervisor = Supervisor(children, {}, log, self.keep, restart_process)

    async def keep(self, letter):
        self.letters.append(letter)

    def logged(self, event):
        return [record for record in self.records if record["event"] == event]


@asynccontextmanager
async def supervised(run, **child):
    rig = Rig(run, **child)
    async with trio.open_nursery() as nursery:
        await nursery.start(rig.supervisor.run)
        yield rig
        rig.supervisor.stop()


async def test_a_poison_message_is_set_aside_and_the_rest_of_its_batch_goes_on():
    requests = [Halve(number) for number in (2, 3, 4)]
    async with supervised(halver) as rig:
        await rig.outbox.send_all(requests)
        with pytest.raises(DeadLettered, match="crashed the worker actor twice"):
            await requests[1].reply.wait()
        assert [await requests[0].reply.wait(), await requests[2].reply.wait()] == [1, 2]
    assert [letter.message for letter in rig.letters] == [requests[1]]
    assert len(rig.logged("actor_crashed")) == 2


async def test_the_crashes_of_poison_messages_are_refunded():
    async with supervised(halver) as rig:
        for _ in range(30):
            with pytest.raises(DeadLettered):
                await rig.outbox.ask(Halve(1))
            assert await rig.outbox.ask(Halve(2)) == 1
    assert rig.supervisor.failure is None


async def test_twenty_poison_messages_in_a_row_mean_a_broken_actor():
    requests = [Halve(1) for _ in range(25)]
    rig = Rig(halver)
    await rig.outbox.send_all(requests)
    await rig.supervisor.run()
    assert len(rig.letters) == 20
    with pytest.raises(Unavailable, match="out of restarts"):
        await requests[-1].reply.wait()


async def test_restarts_back_off_until_the_budget_is_spent():
    rig = Rig(broken)
    await rig.supervisor.run()
    delays = [b["at"] - a["at"] for a, b in pairwise(rig.logged("actor_crashed"))]
    assert len(delays) == 5
    assert all(0.1 * 2**n <= delay <= 0.15 * 2**n for n, delay in enumerate(delays))
    assert "the worker actor is out of restarts" in rig.supervisor.failure


async def test_a_crash_report_holds_no_secret():
    rig = Rig(broken)
    await rig.supervisor.run()
    assert rig.logged("actor_crashed")[0]["error"] == "OSError: password=[redacted] was refused"


async def test_crashes_spread_over_time_never_spend_the_budget():
    async with supervised(halver) as rig:
        for _ in range(20):
            rig.supervisor.crash("worker")
            await trio.sleep(15)
        assert await rig.outbox.ask(Halve(8)) == 4
        assert rig.supervisor.actors()[0].restarts == 20


async def test_a_parked_actor_answers_every_caller_with_an_error():
    async with supervised(broken, optional=True) as rig:
        await trio.sleep(60)
        assert rig.supervisor.actors()[0].state == "parked"
        await rig.outbox.send_all([Halve(2) for _ in range(5000)])
        with pytest.raises(Unavailable, match="the worker actor is out of restarts"):
            await rig.outbox.ask(Halve(2))
    assert rig.supervisor.failure is None


async def test_an_actor_that_will_not_drain_gets_five_seconds():
    async def stuck(inbox, ports):
        await inbox.batch()
        await trio.sleep_forever()

    held, queued = Halve(2), Halve(4)
    async with supervised(stuck) as rig:
        await rig.outbox.send(held)
        await trio.sleep(1)
        await rig.outbox.send(queued)
    assert trio.current_time() == 6
    for request in (held, queued):
        with pytest.raises(Unavailable):
            await request.reply.wait()


async def test_a_stuck_actor_is_replaced_and_gets_its_message_again():
    lives = []

    async def hangs_once(inbox, ports):
        lives.append(trio.current_time())
        async for request in inbox:
            if len(lives) == 1:
                await trio.sleep_forever()
            request.reply.answer(request.number // 2)

    async with supervised(hangs_once) as rig:
        await trio.sleep(1000)  # waiting for a message is not being stuck
        assert await rig.outbox.ask(Halve(8)) == 4
    assert 1075 <= lives[1] <= 1110
    assert "ActorStuck" in rig.logged("actor_crashed")[0]["error"]


async def test_an_actor_that_cannot_be_cancelled_has_the_process_restarted():
    restarted = trio.Event()

    async def hangs_in_a_thread(inbox, ports):
        async for request in inbox:
            with trio.CancelScope(shield=True):
                await restarted.wait()
            request.reply.answer(0)

    async with supervised(hangs_in_a_thread, restart_process=restarted.set) as rig:
        with trio.fail_after(200):
            await rig.outbox.ask(Halve(8))
    assert rig.logged("service_stuck")
