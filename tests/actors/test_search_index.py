"""The index's files: kept across restarts, rebuilt when damaged, and rid of what is forgotten."""

import shutil
from pathlib import Path
from zlib import crc32

import pytest

from riffle.actors.recall import searcher
from riffle.storage import index_files
from riffle.storage.sqlite import search as searchable
from riffle.testing import open_service

pytestmark = pytest.mark.usefixtures("autojump_clock")

NOTES = [
    {"type": "statement", "text": f"Shelf {n} holds jam", "project": f"p{n % 3}"} for n in range(60)
]
ZEBRA = "The zebra crossing is repainted in June"


@pytest.fixture(autouse=True)
def small_files_are_mapped_too(monkeypatch):
    monkeypatch.setattr(index_files, "_SMALLEST_MAPPED", 1)


async def texts(service, query, **flags):
    return [hit["text"] for hit in (await service.recall(query, **flags))["hits"]]


async def fill(riffle_home):
    async with open_service(riffle_home) as service:
        await service.inject(*NOTES)
        await service.remember(ZEBRA, project="p0")
        await service.status(wait=True)
    return Path(service.home.path("index"))


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


DAMAGE = [flip_a_byte, lambda path: path.write_bytes(b""), Path.unlink]


async def test_after_a_restart_only_what_is_new_is_read(riffle_home, monkeypatch):
    await fill(riffle_home)
    read, rows = [], searchable.rows
    monkeypatch.setattr(searchable, "rows", lambda db, seqs: read.extend(seqs) or rows(db, seqs))
    async with open_service(riffle_home) as service:
        await service.remember("A zebra is no horse", project="p0")
        assert len(await texts(service, "zebra", project="p0")) == 2
    assert len(set(read)) == 1


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["*.index", "manifest"])
async def test_a_damaged_file_is_rebuilt(riffle_home, damage, name):
    for path in list((await fill(riffle_home)).glob(name)):
        damage(path)
    for warnings in (1, 0):
        async with open_service(riffle_home) as service:
            assert await texts(service, "zebra") == [ZEBRA]
            await service.status(wait=True)
            assert len(service.logged("index_damaged")) == warnings


async def test_a_file_that_is_cut_short_while_it_is_mapped_is_rebuilt(riffle_home):
    folder = await fill(riffle_home)
    async with open_service(riffle_home) as service:
        assert await texts(service, "zebra") == [ZEBRA]
        for path in folder.glob("*.index"):
            path.write_bytes(b"")
        assert await texts(service, "zebra") == [ZEBRA]


async def test_until_the_index_is_built_keywords_answer(riffle_home, monkeypatch):
    shutil.rmtree(await fill(riffle_home))
    monkeypatch.setattr(searcher, "BATCH", 1)
    monkeypatch.setattr(searcher.Searcher, "follow", lambda _: False)
    async with open_service(riffle_home) as service:
        assert await texts(service, "zebra") == [ZEBRA]
        assert await texts(service, "zebra", project="p1") == []
        assert (await texts(service, "jam on shelf 7"))[0] == "Shelf 7 holds jam"
        assert await texts(service, "c++ -x || ?. 迁移") == []
    assert not Path(service.home.path("index")).exists()


async def test_the_index_of_another_store_is_not_used(riffle_home):
    await fill(riffle_home)
    async with open_service(f"{riffle_home}-other") as other:
        await other.inject(*NOTES, *NOTES)
    shutil.copy(other.home.database, Path(riffle_home, "riffle.db"))
    async with open_service(riffle_home) as service:
        assert len(await texts(service, "shelf 0 holds jam", project="p0", limit=0)) >= 1
        assert await texts(service, "zebra", min_score=0) == []


async def test_no_file_keeps_a_trace_of_what_is_forgotten(riffle_home):
    def traces():
        stored = b"".join(path.read_bytes() for path in folder.iterdir())
        return [mark in stored for mark in (crc32(b"quagga").to_bytes(4, "little"), b"Zelda")]

    async with open_service(riffle_home) as service:
        await service.inject(*NOTES)
        [said] = await service.inject(
            {"type": "turn", "speaker": "Zelda", "text": "I saw a quagga", "project": "p0"}
        )
        await service.remember(ZEBRA, project="p0")
        await service.status(wait=True)
    folder = Path(service.home.path("index"))
    assert traces() == [True, True]
    async with open_service(riffle_home) as service:
        await service.request("forget", ids=[said["memory"]])
        assert traces() == [False, False]
        assert await texts(service, "zebra") == [ZEBRA]
