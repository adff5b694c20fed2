import errno
import os

import pytest
import trio

from riffle.base.errors import BadInput, RiffleError
from riffle.domain.text import frontmatter
from riffle.messages.triage import ApprovedExclusions
from riffle.storage.brain.folder import BrainFolder
from riffle.testing import open_service

RULE = "The kiln cools overnight"


async def relations(brain, memory):
    return [(each["type"], each["to"]) for each in (await brain.service.show(memory))["relations"]]


async def test_a_note_is_recalled_only_while_it_stands_promoted(brain):
    brain.write("raw/kiln.md", f"\ufeff{RULE}\r\n")
    assert await brain.recalled("kiln") == []
    assert await brain.decide("promote", "kiln.md") == {"paths": ["brain/wiki/kiln.md"]}
    (hit,) = (await brain.service.recall("kiln"))["hits"]
    assert (hit["kind"], hit["text"], hit["confidence"]) == ("note", RULE, 1.0)
    assert await brain.decide("undo", "kiln.md") == {"paths": ["brain/raw/kiln.md"]}
    assert await brain.recalled("kiln") == []
    assert await brain.decide("reject", "kiln.md") == {"paths": ["brain/raw/rejected/kiln.md"]}
    assert await brain.recalled("kiln") == []


async def test_a_link_relates_and_its_undoing_leaves_what_another_decision_made(brain):
    one, other = await brain.remember("Pool size is small", "Connections ran out")
    for name in ("a.md", "b.md"):
        brain.write(f"raw/{name}", f"---\ntype: link\nmemories:\n- '{one}'\n- '{other}'\n---\n")
    assert (await brain.decide("promote", "a.md", "b.md"))["paths"][0] == "brain/raw/applied/a.md"
    await brain.decide("undo", "a.md")
    assert await relations(brain, one) == [("related", other)]
    await brain.decide("undo", "b.md")
    assert await relations(brain, one) == []


async def test_a_conflict_keeps_the_newer_memory_or_the_one_named(brain):
    older, newer = await brain.remember("The kiln is gas fired", "Kiln work needs goggles")
    name = await brain.raised("conflict", newer, older)
    await brain.decide("promote", name)
    assert await brain.recalled("kiln") == ["Kiln work needs goggles"]
    await brain.decide("undo", name)
    assert len(await brain.recalled("kiln")) == 2
    with pytest.raises(BadInput, match=f"keep {newer} or {older}"):
        await brain.decide("promote", name, keep="nonsense")
    await brain.decide("promote", name, keep=older[:6])
    assert await brain.recalled("kiln") == ["The kiln is gas fired"]


async def test_a_decision_never_retires_both_sides(brain):
    older, newer = await brain.remember("The kiln is gas fired", "Kiln work needs goggles")
    conflict, merge = (
        await brain.raised("conflict", newer, older),
        await brain.raised("merge", older, newer),
    )
    (warning,) = (await brain.decide("promote", conflict, merge))["warnings"]
    assert f"{newer} has superseded {older}" in warning
    assert await brain.recalled("kiln") == ["Kiln work needs goggles"]


async def test_a_merge_retires_the_rest_and_puts_its_canonical_beyond_an_agent(brain):
    canonical, *rest = await brain.remember(
        RULE, "Kiln: wait a night", "Let it cool", source="agent"
    )
    await brain.decide("promote", await brain.raised("merge", canonical, *rest))
    assert sorted(await relations(brain, canonical)) == [
        ("supersedes", id_) for id_ in sorted(rest)
    ]
    await brain.remember("Open it hot", source="agent", correction_of=canonical)
    assert await brain.recalled("kiln") == [RULE]
    assert [item["type"] for item in (await brain.pending()).values()] == ["conflict"]


async def test_an_exclusion_holds_until_it_is_undone(brain, tmp_path):
    async def excluded():
        await brain.service.status(wait=True)
        listed = (await brain.service.request("exclusions"))["exclusions"]
        return [each["tier"] for each in listed if "scratch" in each["pattern"]]

    name = await brain.raised("exclusion", pattern=str(tmp_path / "scratch"))
    await brain.decide("promote", name)
    assert await excluded() == ["user"]
    await brain.decide("undo", name)
    assert await excluded() == []
    assert await brain.service.ask("memory", ApprovedExclusions()) == []


async def test_a_reason_is_redacted_and_stays_one_value(brain):
    brain.write("raw/a.md", "Body")
    token = "ghp" + "_" + "a1B2" * 9
    await brain.decide("reject", "a.md", reason=f"no\n---\ntype: link {token}")
    page = frontmatter.read(brain.files()["raw/rejected/a.md"])
    assert (page.fields.keys(), page.body) == ({"rejected_at", "reject_reason"}, "Body")
    assert page.fields["reject_reason"].startswith("no\n---\ntype: link ")
    assert token not in page.fields["reject_reason"]


async def test_of_two_clients_deciding_one_item_one_is_refused(brain):
    brain.write("raw/a.md", RULE)
    results = []

    async def decide(verb):
        try:
            results.append(await brain.decide(verb, "a.md"))
        except BadInput as refusal:
            results.append(str(refusal))

    async with trio.open_nursery() as clients:
        clients.start_soon(decide, "promote")
        clients.start_soon(decide, "reject")
    done, refusal = sorted(results, key=lambda result: isinstance(result, str))
    assert done == {"paths": [f"brain/{path}" for path in brain.files()]}
    assert "was already" in refusal


async def test_a_full_disk_is_a_refusal_that_changes_nothing(brain, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    brain.write("raw/a.md", RULE)
    with monkeypatch.context() as patch:
        patch.setattr(os, "link", full)
        with pytest.raises(RiffleError, match="No space left"):
            await brain.decide("promote", "a.md")
    assert brain.files() == {"raw/a.md": RULE}
    assert brain.service.logged("actor_crashed") == []
    assert await brain.decide("promote", "a.md") == {"paths": ["brain/wiki/a.md"]}


async def test_a_crash_in_the_middle_of_a_decision_still_answers_it(brain):
    brain.write("raw/a.md", RULE)
    await brain.pending()

    async def promote():
        assert await brain.decide("promote", "a.md") == {"paths": ["brain/wiki/a.md"]}

    async with trio.open_nursery() as clients:
        with brain.service.stalled("memory"):
            clients.start_soon(promote)
            await trio.sleep(1)
            brain.service.crash("triage")
    assert len(brain.service.logged("moves_mended")) == 1
    assert await brain.recalled("kiln") == [RULE]


async def test_a_move_that_a_kill_cut_off_has_its_effect_at_the_next_start(
    riffle_home, brain_of, autojump_clock
):
    async with open_service(riffle_home) as service:
        brain = brain_of(service)
        one, other = await brain.remember("Pool size is small", "Connections ran out")
        name = await brain.raised("link", one, other)
    BrainFolder(brain.root).promote([name], "2026-03-01T10:00:00Z")
    brain.write("wiki/.riffle-draft-0", "half a fi")
    async with open_service(riffle_home) as service:
        assert await brain_of(service).pending() == {}
        assert await relations(brain_of(service), one) == [("related", other)]
    assert list(brain.files()) == [f"raw/applied/{name}"]
