import os

import pytest

from riffle.client import BadInput

NOTE = "---\ntags: [kiln]  # mine\n---\nFire the café's mugs slowly\n"


@pytest.fixture
def note(service, riffle_home):
    return riffle_home / "brain/raw/note.md"


async def opened(service, note, data):
    await service.status(wait=True)
    note.write_bytes(data)
    os.utime(note, (1e9, 1e9))
    return await service.request("item", filename=note.name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_an_edit_keeps_the_frontmatter_and_the_age(service, note, encoding):
    item = await opened(service, note, NOTE.replace("\n", "\r\n").encode(encoding))
    assert item["wording"] == "Fire the café's mugs slowly"
    await service.request("edit_item", filename=note.name, text="窑 fast", version=item["version"])
    assert note.read_text() == "---\ntags: [kiln]  # mine\n---\n窑 fast\n"
    assert (await service.request("item", filename=note.name))["stale"]


async def test_broken_frontmatter_can_be_mended(service, note):
    item = await opened(service, note, NOTE.replace("]", "").encode())
    assert item["problem"]
    await service.request("edit_item", filename=note.name, text=NOTE, version=item["version"])
    assert (await service.request("item", filename=note.name))["problem"] is None


async def test_an_edit_never_overwrites_what_was_not_seen(service, note):
    item = await opened(service, note, NOTE.encode())
    with pytest.raises(BadInput, match="characters"):
        await service.request("edit_item", filename=note.name, text=" ", version=item["version"])
    note.write_text(changed := NOTE + "And cool them slowly\n")
    with pytest.raises(BadInput, match="changed elsewhere"):
        await service.request("edit_item", filename=note.name, text="x", version=item["version"])
    assert note.read_text() == changed

    picture = await opened(service, note, data := bytes(range(256)) * 9)
    with pytest.raises(BadInput):
        await service.request("edit_item", filename=note.name, text="x", version=picture["version"])
    assert (picture["wording"], note.read_bytes()) == (None, data)
