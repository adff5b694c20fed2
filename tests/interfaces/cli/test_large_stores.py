"""Long answers come in pages, and long imports in steps."""

import json

import trio

from riffle.client import Client
from riffle.storage.export import importing

TURNS = [
    {"type": "turn", "text": f"Shelf {n} holds jam", "at": "2024-01-01T00:00:00Z"}
    for n in range(2100)
]


def test_a_listing_of_several_pages_has_each_memory_once_and_in_order(riffle):
    Client().inject([{"type": "statement", "text": "First"}, *TURNS])
    expected = ["First", *(turn["text"] for turn in reversed(TURNS))]
    for limit in (0, 1000, 1500):
        listed = riffle.json("list", "--limit", str(limit))["memories"]
        assert [memory["text"] for memory in listed] == expected[: limit or None]


async def test_a_memory_is_stored_in_the_middle_of_an_import(service, tmp_path, monkeypatch):
    memory = {"record": "memory", "kind": "turn", "source": "import", "importance": 20}
    memory |= {"confidence": 0.6, "created_at": "2024-01-01T00:00:00Z"}
    memory |= {"recurrence_count": 0, "occurrences": 1, "superseded": 0, "approved": 0}
    header = {"record": "riffle_export", "version": 1, "riffle": "0.1.0", "home": "/home"}
    records = [
        header | {"exported_at": "2024-01-01T00:00:00Z"},
        *(memory | {"id": f"{n:012x}", "text": f"Shelf {n}"} for n in range(2000)),
        {"record": "end"},
    ]
    (tmp_path / "all.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records))
    monkeypatch.setattr(importing, "_STEP_SECONDS", 0)
    monkeypatch.setattr(importing, "_INDEXED_AT_ONCE", 16)

    async def take_in():
        added = await service.request("import", path=str(tmp_path / "all.jsonl"))
        assert added == {"memory": len(records) - 2}

    async with trio.open_nursery() as nursery:
        nursery.start_soon(take_in)
        while not (await service.status())["memories"]:
            await trio.lowlevel.checkpoint()
        await service.remember("Deploys go out on Tuesdays")
        assert (await service.status())["memories"] < len(records) - 2
