"""Which rules agents are told, through the whole service."""

from datetime import timedelta

import pytest
import trio

from riffle.adapters.runtime import now
from riffle.base.errors import BadInput
from riffle.messages.events import moment

UV, PIP = "Use uv instead of pip", "Use pip instead of uv"


def in_days(days):
    return (moment(now()) + timedelta(days=days)).isoformat()


async def test_the_terms_of_a_task_are_told_to_nobody(shop):
    await shop.say("Review this branch. Do NOT modify any files. Do NOT push.")
    assert set((await shop.states()).values()) == {"unconfirmed"}
    assert "push" not in await shop.briefing()
    assert await shop.warning("git push") == ""
    assert await shop.recalled("push") == []
    assert await shop.pending("note") == []


async def test_a_plain_correction_takes_effect_at_once(shop, blog):
    await shop.say("No, we use pnpm here.")
    assert "we use pnpm here" in await shop.briefing()
    assert "pnpm" not in await blog.briefing()


async def test_a_doubtful_rule_that_recurs_waits_for_approval(shop):
    text = "don't add comments to the tests"
    first = await shop.say(text, session="a")
    await shop.say(f"Again: {text}", session="a")
    assert await shop.pending("note") == []
    await shop.say(text, session="b")
    [item] = await shop.pending("note")
    assert text not in await shop.briefing()
    await shop.decide("promote", item)
    assert text in await shop.briefing()
    await shop.decide("undo", item)
    assert (await shop.states())[first] == "unconfirmed"


@pytest.mark.parametrize("corrects", [False, True])
async def test_an_agent_never_overrules_a_person(shop, corrects):
    ours = await shop.say(UV)
    await shop.remember(PIP, source="agent", correction_of=ours if corrects else None)
    told = await shop.briefing()
    assert UV in told
    assert PIP not in told
    [conflict] = await shop.pending("conflict")
    await shop.decide("promote", conflict)
    told = await shop.briefing()
    assert PIP in told
    assert UV not in told


async def test_a_person_overrules_an_agent_with_older_words_too(shop):
    theirs = await shop.remember(PIP, source="agent")
    ours = await shop.say(UV, at=in_days(-9))
    assert await shop.states() == {ours: "active", theirs: "overturned"}


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("always squash commits before merging", "never squash commits before merging"),
        ("always deploy from the release branch", "from now on deploy from the main branch"),
        ("Use pnpm for installs", "Use yarn for installs"),
    ],
)
async def test_a_later_rule_overturns_an_earlier_until_the_person_keeps_that(shop, older, newer):
    first, _ = await shop.say(older), await shop.say(older)
    await trio.sleep(1)
    await shop.say(newer)
    told = await shop.briefing()
    assert newer in told
    assert older not in told
    [conflict] = await shop.pending("conflict")
    await shop.decide("promote", conflict, keep=first)
    told = await shop.briefing()
    assert older in told
    assert newer not in told
    await shop.decide("undo", conflict)
    assert newer in await shop.briefing()
    assert older not in await shop.briefing()


@pytest.mark.parametrize("days", [-30, 3000])
async def test_neither_history_nor_a_wrong_clock_overturns_the_present(shop, days):
    present = await shop.say(UV)
    other = await shop.say(PIP, at=in_days(days))
    assert await shop.states() == {present: "active", other: "overturned"}


async def test_a_rule_from_a_wrong_clock_yields_to_the_next(shop):
    other = await shop.say(PIP, at=in_days(3000))
    present = await shop.say(UV)
    assert await shop.states() == {present: "active", other: "overturned"}


async def test_a_rule_outlasts_any_number_of_statements_and_repeats(shop, service):
    await shop.say(UV)
    texts = [f"Shelf {n} holds crates" for n in range(210)] + ["Use rg instead of grep"] * 210
    await service.inject(
        *({"type": "statement", "text": t, "project": str(shop.folder)} for t in texts)
    )
    told = await shop.briefing()
    assert UV in told
    assert told.count("Use rg") == 1


async def test_a_rule_in_any_language_can_be_dated(shop):
    text = "周五不要部署"
    rule = await shop.remember(text, rule=True, until=in_days(1 / 24))
    assert text in await shop.briefing()
    await trio.sleep(3700)
    assert text not in await shop.briefing()
    assert await shop.states() == {rule: "expired"}
    assert await shop.recalled(text) == []


async def test_a_dated_rule_only_suspends_the_one_that_it_contradicts(shop):
    await shop.say(UV)
    await trio.sleep(1)
    await shop.remember(PIP, until=in_days(1 / 24))
    assert UV not in await shop.briefing()
    await trio.sleep(3700)
    assert UV in await shop.briefing()


async def test_a_project_rule_is_an_exception_to_a_global_one(shop, blog, service):
    await service.remember(UV)
    await shop.say(PIP)
    assert UV not in await shop.briefing()
    assert UV in await blog.briefing()


async def test_a_pinned_rule_is_told_though_others_are_left_out(shop, service):
    first = await shop.remember(
        "Keep the oldest promise, however many newer ones follow it", rule=True
    )
    for number in range(40):
        await trio.sleep(1)
        await shop.remember(f"Shelf {number} takes crates of one colour only", rule=True)
    assert first in (await service.request("brief", project=str(shop.folder)))["left_out"]
    assert (await service.request("pin", id=first))["pinned"]
    assert first in await shop.briefing()
    await service.request("unpin", id=first)
    assert first not in await shop.briefing()


async def test_retiring_a_rule_retires_its_repeats_its_wiki_copy_and_its_history(shop, service):
    rule, _ = await shop.say(UV), await shop.say("don't use pip, use uv")
    await shop.decide("promote", (await shop.pending("note"))[0])
    await trio.sleep(1)
    await service.request("retire", id=rule)
    await shop.say(UV, at=in_days(-3))
    assert set((await shop.states()).values()) == {"retired"}
    assert await shop.recalled("uv pip") == []
    await service.request("pin", id=rule)
    assert UV in await shop.briefing()


async def test_an_edit_replaces_every_wording_and_what_commands_break(shop, service):
    rule, _ = await shop.say(UV), await shop.say(UV)
    await service.request("edit", id=rule, text="Use uv instead of conda")
    assert await shop.recalled("uv") == ["Use uv instead of conda"]
    assert await shop.warning("pip install x") == ""
    assert rule in await shop.warning("conda install x")


async def test_what_is_no_rule_cannot_be_retired(shop, service):
    with pytest.raises(BadInput, match="no stored rule"):
        await service.request("retire", id=await shop.remember("The printer is upstairs"))


async def test_correcting_a_rule_retracts_its_wiki_copy(shop):
    rule = await shop.say(UV)
    await shop.decide("promote", (await shop.pending("note"))[0])
    await shop.remember("Packages come from the wheelhouse, by pip", correction_of=rule)
    assert await shop.recalled("uv pip") == ["Packages come from the wheelhouse, by pip"]
    assert "wheelhouse" in await shop.briefing()


async def test_a_queued_note_is_marked_when_its_claim_loses(shop):
    ours = await shop.say(UV)
    await trio.sleep(1)
    await shop.say(PIP)
    [note] = [item for item in await shop.pending("note") if item["title"] == PIP]
    [conflict] = await shop.pending("conflict")
    await shop.decide("promote", conflict, keep=ours)
    [marked] = [item for item in await shop.pending("note") if item["filename"] == note["filename"]]
    assert f"has lost to {ours}" in marked["problem"]
    with pytest.raises(BadInput, match="has lost"):
        await shop.decide("promote", note)


async def test_a_note_is_promoted_as_it_was_edited(shop, service, riffle_home):
    await shop.say(UV)
    [item] = await shop.pending("note")
    path, wording = riffle_home / "brain/raw" / item["filename"], "Install with uv, never conda"
    path.write_text(path.read_text().replace(f"\n{UV}\n", f"\n{wording}\n"))
    await shop.decide("promote", item)
    [note] = (await service.list(kind="note"))["memories"]
    assert note["title"] == wording
    assert wording in await shop.briefing()
    await shop.decide("undo", item)
    assert UV in await shop.briefing()


@pytest.mark.parametrize(
    ("scope", "is_found", "is_told"),
    [(None, True, False), ("project", False, False), ("global", True, True)],
)
async def test_the_scope_of_a_promotion_says_what_other_projects_get(
    shop, blog, scope, is_found, is_told
):
    await shop.say(UV)
    await shop.decide("promote", (await shop.pending("note"))[0], scope=scope)
    assert bool(await blog.recalled("uv pip")) == is_found
    assert (UV in await blog.briefing()) == is_told
    assert UV in await shop.briefing()
