import pytest

from riffle.base.errors import BadInput

RULE = "File tickets on the Harbour board"
SAID = "Log this one too, and make sure it's on the Harbour board"


async def propose(project, text=RULE, quote="make sure it's on the Harbour board"):
    fields = {"text": text, "quote": quote, "project": str(project.folder)}
    return await project.service.request("propose", **fields)


async def test_a_proposed_rule_is_told_to_nobody_until_it_is_promoted(shop, blog):
    await shop.say(SAID, at="2024-03-05T10:00:00Z")
    queued = await propose(shop, quote="“Make sure  it’s on the harbour board.”")
    [item] = await shop.pending("note")
    assert item["filename"] == queued["filename"]
    [quoted] = (await shop.service.request("item", filename=item["filename"]))["evidence"]
    assert quoted["text"] == "make sure it's on the Harbour board"
    assert quoted["caption"] == "you said · 2024-03-05 · shop"
    assert (await shop.service.request("show", id=quoted["id"]))["quote"] == quoted["text"]
    assert "Harbour" not in await shop.briefing()
    assert await shop.recalled("Harbour board") == []

    await shop.decide("promote", item)
    assert f"the user's rule, today: {RULE}" in await shop.briefing()
    assert "Harbour" not in await blog.briefing()
    assert (await propose(shop))["reason"] == "this rule is in force already"


@pytest.mark.parametrize(
    ("quote", "cause"),
    [
        ("make sure it's on the Dock board", "did not say"),
        ("ake sure it's on the Harb", "did not say"),
        ("posts go to the Quay board", "did not say"),  # said in another project
        ("always squash the commits", "did not say"),  # a line of the agent's plan
        ("make sure .* board", "did not say"),
        ("Harbour", "too short"),
        ("", "too short"),
    ],
)
async def test_a_proposal_must_quote_what_the_person_said_there(shop, blog, quote, cause):
    await shop.say(SAID)
    await shop.say("Implement the following plan:\n\n1. Then always squash the commits")
    await blog.say("posts go to the Quay board")
    with pytest.raises(BadInput, match=cause):
        await propose(shop, quote=quote)
    assert await shop.pending("note") == []
    assert await shop.states() == {}


async def test_a_quote_keeps_the_negation_that_stood_before_it(shop):
    await shop.say("Good. I would not want you to push straight to main, though")
    queued = await propose(shop, "Push straight to main", "push straight to main")
    [quoted] = (await shop.service.request("item", filename=queued["filename"]))["evidence"]
    assert quoted["text"] == "not want you to push straight to main"


async def test_a_quote_may_be_in_a_script_without_spaces(shop):
    await shop.say("好的，提交信息请用英文写")
    assert (await propose(shop, "Write commit messages in English", "提交信息请用英文"))["filename"]


async def test_repeats_join_one_item_and_keep_the_persons_edit(shop, riffle_home):
    await shop.say(SAID, at="2024-03-05T10:00:00Z")
    await shop.say("that ticket belongs on Harbour", at="2024-04-01T10:00:00Z")
    first = await propose(shop)
    file = riffle_home / "brain/raw" / first["filename"]
    file.write_text(file.read_text().replace(f"\n{RULE}\n", "\nBugs go to Harbour\n"))
    for text in (RULE, "Always file tickets on the Harbour board."):
        again = await propose(shop, text, "ticket belongs on Harbour")
        assert (again["filename"], again["is_new"]) == (first["filename"], False)
    [item] = await shop.pending("note")
    opened = await shop.service.request("item", filename=item["filename"])
    assert [one["caption"][11:21] for one in opened["evidence"]] == ["2024-03-05", "2024-04-01"]
    await shop.decide("promote", item)
    assert (await shop.briefing()).count("Harbour") == 1
    assert "Bugs go to Harbour" in await shop.briefing()


async def test_two_rules_in_one_sentence_are_two_items(shop):
    quote = "keep the commits small and write them in English"
    await shop.say(f"By the way, {quote}")
    for text in ("Keep commits small", "Write commit messages in English"):
        await propose(shop, text, quote)
    assert len(await shop.pending("note")) == 2


async def test_a_rejected_rule_is_not_raised_again(shop):
    await shop.say(SAID)
    await shop.decide("reject", await propose(shop))
    await shop.say("that ticket belongs on Harbour")
    again = await propose(shop, quote="ticket belongs on Harbour")
    assert again["filename"] is None
    assert await shop.pending("note") == []


async def test_a_first_import_is_not_held_to_the_caps_nor_uses_them_up(shop):
    for number in range(55):
        await shop.say(f"module m{number} is owned by team t{number}")
        await propose(shop, f"Ask t{number} before changing m{number}", f"m{number} is owned")
    items = await shop.pending("note")
    assert len(items) == 55
    await shop.service.request("reject", filenames=[item["filename"] for item in items])
    await shop.say("Use uv instead of pip")
    assert [item["title"] for item in await shop.pending("note")] == ["Use uv instead of pip"]


async def test_a_phrase_that_recurs_in_orders_is_proposed_once(shop, blog):
    orders = [
        "Open a ticket for the flaky login test in Project Harbour",
        "hmm, log that as a bug, Project: Harbour",
        "can you file the follow-up under Project Harbour?",
        "Leave the rest, and put it in Project Harbour",
    ]
    await blog.say(orders[3])
    for text in orders[:2]:
        await shop.say(text)
        await shop.say(f"{text}, please", session="session-0")
    assert await shop.pending("note") == []
    for text in orders[2:]:
        await shop.say(text)
    [item] = await shop.pending("note")
    opened = await shop.service.request("item", filename=item["filename"])
    assert "Harbour”" in opened["reason"]
    assert len(opened["evidence"]) == 3
    assert "Harbour" not in await shop.briefing()


@pytest.mark.parametrize(
    "prompts",
    [
        ["run the tests and commit the changes"] * 4,
        ["Why is the shadow index empty?", "the shadow index is stale"] * 2
        + [f"{verb} the shadow index at start" for verb in ("Rebuild", "Compact", "Lock")],
        [f"have a look at src/billing/{name}.py" for name in ("tax", "cart", "fees")],
    ],
)
async def test_routine_orders_and_the_subject_of_the_work_are_not_proposed(shop, prompts):
    for text in prompts:
        await shop.say(text)
    assert await shop.pending("note") == []
