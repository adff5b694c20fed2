"""A hand-back is judged by what followed it, and that decides what is told next time."""

from itertools import count

import pytest
import trio

NO_TARGET = "make: *** No rule to make target 'check'.  Stop."
NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
NO_SCRIPT = 'npm error Missing script: "lint"'


class Agent:
    def __init__(self, service, hook, cwd):
        self.service, self.hook, self.cwd, self.ids = service, hook, cwd, count()

    async def start(self):
        await trio.sleep(20)
        self.session = f"session-{next(self.ids)}"
        return await self.fire("SessionStart")

    async def fire(self, event, **fields):
        await trio.sleep(1)
        return await self.hook(self.service, event, session_id=self.session, cwd=self.cwd, **fields)

    async def run(self, command, error=None):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        call["tool_use_id"] = f"call-{next(self.ids)}"
        told = await self.fire("PreToolUse", **call)
        if error:
            return told + await self.fire(
                "PostToolUseFailure", error=f"Exit code 2\n{error}", **call
            )
        return told + await self.fire("PostToolUse", tool_response={"stdout": "ok"}, **call)

    async def outcomes(self):
        told = await self.service.request("told", session=self.session)
        return [(one["outcome"], one["evidence"]) for one in told["deliveries"]]


@pytest.fixture
async def agent(service, hook, home):
    """One that has learned `make test` for `make check`, and has been told so in a new session."""
    (home / "shop").mkdir()
    agent = Agent(service, hook, str(home / "shop"))
    await agent.start()
    await agent.run("make check", NO_TARGET)
    await agent.run("make test")
    assert "make test" in await agent.start()
    return agent


async def test_nothing_is_claimed_of_a_lesson_that_never_came_up(agent):
    await agent.run("git status")
    await agent.run("make docs")
    assert await agent.outcomes() == [("unknown", None)]


async def test_a_fix_that_is_used_and_works_has_helped(agent):
    await agent.run("make test 2>&1 | tail -5")
    assert await agent.outcomes() == [("helped", "fix_worked")]
    assert (await agent.service.request("stats"))["outcomes"]["helped"] == 1


async def test_what_is_ignored_fades_but_its_fix_still_follows_the_failure(agent):
    for _ in range(6):
        await agent.run("make check", NO_TARGET)
        assert await agent.outcomes() == [("ignored", "failed_anyway")]
        briefing = await agent.start()
    assert "make check" not in briefing
    assert "make test" in await agent.run("make check", NO_TARGET)
    stats = await agent.service.request("stats")
    assert (stats["repeats"], stats["repeats_forewarned"]) == (7, 6)


async def test_what_helps_rises(agent):
    await agent.run("npm run lint", NO_SCRIPT)
    await agent.run("npm run lint:js")
    briefing = await agent.start()
    first, second = sorted(["make test", "npm run lint:js"], key=briefing.index)
    for _ in range(3):
        await agent.run(second)
        briefing = await agent.start()
    assert briefing.index(second) < briefing.index(first)


async def test_a_lesson_is_withdrawn_once_its_command_works_and_returns_if_it_fails_again(agent):
    await agent.run("make check")
    assert await agent.outcomes() == [("wrong", "works_now")]
    assert "No rule" not in await agent.start()
    assert "No rule" not in await agent.run("make check")
    await agent.run("make check", NO_TARGET)
    assert "No rule" in await agent.start()


async def test_a_remedy_that_fails_is_no_longer_told(agent):
    await agent.run("python app.py", NO_YAML)
    await agent.run("pip install pyyaml")
    await agent.run("python app.py")
    assert "pip install pyyaml" in await agent.start()
    await agent.run("pip install pyyaml")
    assert ("unknown", "fix_tried") in await agent.outcomes()
    await agent.run("python app.py", NO_YAML)
    assert ("wrong", "fix_failed") in await agent.outcomes()
    assert "pip install" not in await agent.start() + await agent.run("python app.py", NO_YAML)


async def test_a_rule_that_is_broken_was_ignored(agent):
    await agent.service.remember("Use uv instead of pip", project=agent.cwd)
    await agent.start()
    await agent.run("pip install requests")
    assert ("ignored", "broken") in await agent.outcomes()


async def test_what_has_faded_is_not_brought_by_a_prompt_and_is_tried_again_a_month_later(
    agent, autojump_clock
):
    for _ in range(6):
        await agent.run("make check", NO_TARGET)
        await agent.start()
    assert not await agent.fire("UserPromptSubmit", prompt="no rule to make target check")
    autojump_clock.jump(31 * 86400)
    assert "make test" in await agent.start()


async def test_a_missing_program_is_withdrawn_once_any_command_finds_it(agent):
    await agent.run("vale docs", "bash: vale: command not found")
    await agent.start()
    await agent.run("PATH=~/bin:$PATH vale docs")
    await agent.run("vale README.md 2>/dev/null || true")
    assert "vale" in await agent.start()
    await agent.run("cd docs && vale index.md")
    assert "vale" not in await agent.start()
