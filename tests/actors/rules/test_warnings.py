"""Warnings before a command, and the agents' own instruction files."""

import pytest

UV = "Use uv instead of pip"


async def test_breaking_a_rule_draws_the_warning_every_time(shop):
    rule = await shop.say(UV)
    assert rule in await shop.briefing("one")
    for _ in range(2):
        assert f"- [{rule}] the user's rule" in await shop.warning("pip install x", "one")
    assert await shop.warning("uv pip install x", "one") == ""


async def test_a_rule_with_a_condition_is_a_reminder_and_comes_once(shop):
    await shop.say("Never push without asking")
    await shop.briefing("one")
    assert await shop.warning("git push", "one") == ""


async def test_each_line_says_whose_rule_it_is(shop):
    rule = await shop.remember("Use rg instead of grep", source="agent")
    assert f"- [{rule}] an agent's rule" in await shop.briefing()


async def test_a_prompt_does_not_bring_back_a_repeat_of_what_the_briefing_said(shop):
    for _ in range(3):
        await shop.say(UV)
    await shop.briefing("one")
    assert await shop.hook("UserPromptSubmit", "one", prompt="pip or uv for this?") == ""


@pytest.mark.parametrize(
    ("name", "is_loaded"),
    [
        ("shop/CLAUDE.md", True),
        ("shop/.claude/rules/python.md", True),
        (".claude/CLAUDE.md", True),
        ("shop/AGENTS.md", False),
        ("shop/.cursor/rules/python.mdc", False),
    ],
)
async def test_a_host_is_not_told_what_it_loads_by_itself(shop, home, name, is_loaded):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text("# Python\n\n- **Don't use `pip`, use `uv`.**\n")
    rule = await shop.say(UV)
    assert (rule in await shop.briefing()) != is_loaded
    assert rule in await shop.warning("pip install x")


async def test_a_command_that_breaks_a_rule_in_a_file_draws_a_warning(shop):
    (shop.folder / "AGENTS.md").write_text("# Git\n\nBe kind. Never run `git add -A`.\n")
    for _ in range(2):
        assert "rule in AGENTS.md" in await shop.warning("git add -A", "one")
    assert await shop.warning("git add cart.py", "one") == ""


async def test_a_file_that_disagrees_with_a_rule_raises_one_conflict(shop, service):
    (shop.folder / "CLAUDE.md").write_text("Use pip, not uv\n")
    rule = await shop.say(UV)
    [conflict] = await shop.pending("conflict")
    item = await service.request("item", filename=conflict["filename"])
    assert "CLAUDE.md" in item["reason"]
    assert await shop.warning("uv add x") == ""
    await shop.decide("promote", conflict, keep=next(m for m in item["memories"] if m != rule))
    assert await shop.states() == {rule: "overturned"}
    assert "CLAUDE.md" in await shop.warning("uv add x")
    assert await shop.pending("conflict") == []


async def test_a_line_that_has_left_its_file_is_not_kept(shop, service):
    (shop.folder / "CLAUDE.md").write_text("Use pip, not uv\n")
    await shop.say(UV)
    await shop.pending("conflict")
    (shop.folder / "CLAUDE.md").write_text("Be kind.\n")
    await shop.pending("conflict")
    assert [memory["text"] for memory in (await service.list())["memories"]] == [UV]
