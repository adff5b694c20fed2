"""Forgetting, retention and backups."""

import pytest
import trio

from riffle.base.errors import BadInput
from riffle.storage.backups import backups_of, restore
from riffle.testing import open_service

DAY = 86400


async def pass_days(clock, service, days):
    for _ in range(days):
        clock.jump(DAY)
        await trio.sleep(1)
        await service.status(wait=True)


async def test_what_is_forgotten_does_not_come_back(service, home):
    note = home / "notes/db.md"
    note.parent.mkdir()
    note.write_text("# Replicas\n\nThe replica lags behind on Mondays.\n")
    said = {"type": "statement", "id": "said", "text": "Tabs are for makefiles"}
    outcomes = await service.inject(said, {"type": "file_changed", "path": str(note)})
    await service.request("forget", ids=[outcome["memory"] for outcome in outcomes])

    note.write_text(note.read_text() + "\n# Backups\n\nThe backup runs at three every night.\n")
    await service.inject(said, {"type": "file_changed", "path": str(note)})
    [memory] = (await service.list())["memories"]
    assert "Mondays" not in memory["text"]


async def test_one_unknown_id_forgets_nothing(service):
    memory = (await service.remember("Tabs are for makefiles"))["memory"]
    with pytest.raises(BadInput, match="no memory has the id 'nothing'"):
        await service.request("forget", ids=[memory, "nothing"])
    assert (await service.status())["memories"] == 1


async def test_a_scrubbed_backup_is_still_a_way_back(riffle_home, autojump_clock):
    async with open_service(riffle_home) as service:
        kept, gone = [(await service.remember(f"Statement {n} of two"))["memory"] for n in (1, 2)]
        await pass_days(autojump_clock, service, 1)
        await service.request("forget", ids=[gone])
    restore(service.home, backups_of(service.home)[0], 0)
    async with open_service(riffle_home) as service:
        assert [hit["id"] for hit in (await service.recall("statement"))["hits"]] == [kept]


async def test_old_events_go_but_what_was_stored_stays_stored(
    riffle_home, autojump_clock, monkeypatch
):
    monkeypatch.setattr("riffle.storage.sqlite.retention._ROWS_A_STEP", 1)
    said = {"type": "statement", "id": "said", "text": "Tabs are for makefiles"}
    async with open_service(
        riffle_home, {"retention": {"event_days": 3, "daily_backups": 2}}
    ) as service:
        await service.inject(said, {"type": "file_changed", "path": "/nowhere/a.tmp"})
        await pass_days(autojump_clock, service, 2)
        assert len((await service.request("events"))["events"]) == 2
        await pass_days(autojump_clock, service, 2)

        assert (await service.request("events"))["events"] == []
        assert (await service.inject(said))[0]["verdict"] == "duplicate"
        assert (await service.status())["memories"] == 1
        assert len(backups_of(service.home)) == 2


async def test_stale_changes_go_by_themselves(service, home, autojump_clock):
    source = home / "shop/cart.py"
    source.parent.mkdir()
    source.write_text("total = 1\n")
    long_ago = {"at": "2020-01-01T00:00:00Z"}
    await service.inject(
        {"type": "file_changed", "path": str(source), **long_ago},
        {"type": "statement", "text": "As old, but a person said it", **long_ago},
    )
    assert (await service.status())["memories"] == 2
    await pass_days(autojump_clock, service, 1)
    assert [memory["kind"] for memory in (await service.list())["memories"]] == ["statement"]


async def test_a_source_that_is_nearly_all_noise_is_one_insight(service):
    await service.inject(*({"type": "file_changed", "path": f"/x/{n}.tmp"} for n in range(300)))
    await trio.sleep(1000)
    [noticed] = [
        o
        for o in (await service.request("insights"))["observations"]
        if o["type"] == "noisy_source"
    ]
    assert "300 of 300" in noticed["message"]
    assert "riffle exclusions add" in noticed["action"]
