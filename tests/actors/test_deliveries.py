"""What each agent is told once, what is recorded of it, and what follows from how it fared."""

import pytest
import trio

from riffle.testing import open_service

RULE = "Use uv instead of pip"


@pytest.fixture
def shop(home):
    (home / "shop").mkdir()
    return str(home / "shop")


def bash(command, call="t1"):
    return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": call}


async def test_a_briefing_is_recorded_with_its_reason_and_its_cost(service, hook, shop):
    rule = (await service.remember(RULE, project=shop))["memory"]
    text = await hook(service, "SessionStart", session_id="first-session", cwd=shop)

    [delivery] = (await service.request("told", session="first"))["deliveries"]
    assert (delivery["memory"], delivery["occasion"]) == (rule, "session_start")
    assert (delivery["outcome"], delivery["text"] in text) == ("unknown", True)
    assert delivery["reason"]
    [session] = (await service.request("sessions", project=shop))["sessions"]
    assert (session["id"], session["host"], session["told"]) == ("first-session", "claude-code", 1)
    assert len(text) / 4 <= session["tokens"] < len(text) / 2


async def test_a_preview_is_the_briefing_and_counts_as_no_delivery(service, hook, shop):
    rule = (await service.remember(RULE, project=shop))["memory"]
    preview = await service.request("brief", project=shop)
    assert ([memory["id"] for memory in preview["memories"]], preview["left_out"]) == ([rule], [])
    assert (await service.request("told"))["deliveries"] == []
    assert await hook(service, "SessionStart", session_id="s", cwd=shop) == preview["text"]


async def test_a_preview_names_what_does_not_fit(riffle_home, autojump_clock, shop):
    async with open_service(riffle_home, {"hooks": {"session_tokens": 150}}) as service:
        tools = zip(
            ["uv", "pnpm", "rg", "fd", "bat", "eza"],
            ["pip", "npm", "grep", "find", "cat", "ls"],
            strict=True,
        )
        rules = [await service.remember(f"Use {a} instead of {b}", project=shop) for a, b in tools]
        preview = await service.request("brief", project=shop)
    fitted = [memory["id"] for memory in preview["memories"]]
    assert fitted
    assert preview["left_out"]
    assert sorted(fitted + preview["left_out"]) == sorted(rule["memory"] for rule in rules)


async def test_it_is_told_again_only_once_the_context_is_lost(
    riffle_home, autojump_clock, hook, shop
):
    async def start(source):
        await trio.sleep(1)
        return RULE in await hook(service, "SessionStart", session_id="s", cwd=shop, source=source)

    async with open_service(riffle_home) as service:
        await service.remember(RULE, project=shop)
        assert [await start(source) for source in ("startup", "resume", "compact")] == [
            True,
            False,
            True,
        ]
    async with open_service(riffle_home) as service:
        assert [await start(source) for source in ("resume", "clear")] == [False, True]


async def test_a_start_that_went_unanswered_is_briefed_at_the_next_hook(service, hook, shop):
    await service.remember(RULE, project=shop)
    await service.inject({"type": "session_started", "session": "s", "cwd": shop})
    told = [
        RULE in await hook(service, "PreToolUse", session_id="s", cwd=shop, **bash("ls", call))
        for call in ("t1", "t2")
    ]
    assert told == [True, False]


async def test_stats_leave_out_sessions_that_were_only_imported(service, hook, shop):
    await service.remember(RULE, project=shop)
    await service.inject({"type": "prompt", "text": "tidy the cart", "session": "old", "cwd": shop})
    assert (await service.request("stats"))["median_tokens"] is None

    await hook(service, "SessionStart", session_id="new", cwd=shop)
    await hook(service, "UserPromptSubmit", session_id="new", cwd=shop, prompt="tidy the cart")
    stats = await service.request("stats")
    assert (stats["sessions"], stats["prompts"], stats["prompts_answered"]) == (1, 1, 0)
    assert stats["outcomes"] == {"helped": 0, "ignored": 0, "wrong": 0, "unknown": 1}
    assert [day["tokens"] for day in stats["daily"]] == [stats["tokens"]]
