"""Lessons apart from work, and what a session is told of them, through the whole service."""

import sqlite3
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import count
from statistics import median

import msgspec
import pytest

from riffle.messages.events import AgentEvent
from riffle.messages.learning import HandBack
from riffle.testing import open_service

SHOP = "/srv/shop"
NO_RULE = "make: *** No rule to make target 'check'.  Stop."
RED = "FAILED tests/test_cart.py::test_total - assert 1 == 2\n1 failed in 0.2s"
NO_UPSTREAM = (
    "fatal: The current branch {0} has no upstream branch.\n"
    "To push the current branch and set the remote as upstream, use\n\n"
    "    git push --set-upstream origin {0}\n"
)
START = datetime.now(UTC) - timedelta(hours=2)
_ticks = count()


def event(type, session="s1", **fields):
    at = START + timedelta(seconds=next(_ticks))
    return {"type": type, "session": session, "cwd": SHOP, "at": at.isoformat(), **fields}


def ran(command, error=None, **fields):
    result = {"tool": "Bash", "input": {"command": command}, "ok": error is None, "output": error}
    return event("tool_finished", **result | fields)


def typed(command, status=0, **fields):
    """A command in a person's shell, of which only the status is known."""
    return ran(command, ok=not status, exit_code=status, **fields)


def used(tool, path, error=None, **fields):
    return ran("", error, tool=tool, input={"file_path": f"{SHOP}/{path}"}, **fields)


async def failures(service):
    return (await service.list(kind="failure", limit=0))["memories"]


async def told(service, given):
    await service.status(wait=True)
    answer = await service.ask("recall", HandBack(msgspec.convert(given, AgentEvent)))
    return answer.text if answer else ""


async def briefed(service, **fields):
    return await told(service, event("session_started", f"new {next(_ticks)}", **fields))


async def fixes(service, **fields):
    answer = await service.request("fix", **{"cwd": SHOP} | fields)
    return [memory["fix"] for memory in answer["fixes"]]


WORK = [
    [ran("pytest", RED), used("Edit", "cart.py"), ran("pytest")],
    [ran("tsc", "cart.ts(3,1): error TS2304: Cannot find name 'tax'.")],
    [ran("git rebase main", "CONFLICT (content): Merge conflict in cart.py")],
    [ran("git push --force")],
]


async def test_work_is_stored_and_ranks_below_lessons_but_is_never_volunteered(service):
    work = [one for calls in WORK for one in calls]
    await service.inject(*work, ran("make check", NO_RULE), ran("make test"))
    stored = [memory for memory in await failures(service) if "Near miss" not in memory["text"]]
    [lesson] = [memory for memory in stored if memory["lesson"]]
    others = [memory["importance"] for memory in stored if not memory["lesson"]]
    assert len(others) == 3
    assert lesson["importance"] > max(others) >= median(others) >= 30
    assert (await briefed(service)).splitlines()[2:-2] == [
        f"- [{lesson['id']}] `make check` fails: No rule to make target 'check'. Fix: make test"
    ]
    again = {"session": "s2", "tool": "Bash", "input": {"command": "pytest"}}
    assert not await told(service, event("tool_started", **again))
    assert not await told(service, ran("pytest", RED, session="s2"))
    asked = event("prompt", "s2", text="why is test_total in cart failing")
    assert "pytest" not in await told(service, asked)


async def test_a_dangerous_call_is_still_warned_of(service):
    await service.inject(ran("git fetch && git push --force origin cart"))
    call = event("tool_started", "s2", tool="Bash", input={"command": "git push -f"})
    assert "`git push --force origin cart` was a near miss: forced push" in await told(
        service, call
    )


async def test_a_missing_file_becomes_a_lesson_when_other_sessions_look_for_it(service):
    missing = "<tool_use_error>File does not exist.</tool_use_error>"
    await service.inject(used("Read", "lint.yml", missing))
    assert not await briefed(service)
    for session in ("s2", "s3"):
        await service.inject(
            used("Read", "lint.yml", missing, session=session),
            used("Read", "ci/lint.yaml", session=session),
        )
    assert "`Read lint.yml` fails: File does not exist. Fix: ci/lint.yaml" in await briefed(service)


async def test_lessons_that_recur_come_first(service):
    for session, tools in enumerate([["shfmt", "hadolint"], ["hadolint"], ["hadolint", "vale"]]):
        await service.inject(
            *(ran(t, f"bash: {t}: command not found", session=f"s{session}") for t in tools)
        )
    text = await briefed(service)
    assert text.index("hadolint") < text.index("vale") < text.index("shfmt")


async def test_a_lesson_about_the_machine_is_one_memory_and_holds_in_every_project(service):
    glob = "(eval):1: no matches found: --include=*.py"
    await service.inject(ran("grep -r x --include=*.py .", glob), ran("make check", NO_RULE))
    elsewhere = await briefed(service, cwd="/srv/blog")
    assert "no matches found" in elsewhere
    assert "make check" not in elsewhere
    [again] = await service.inject(
        ran("pip install a[b]", "zsh: no matches found: a[b]", cwd="/srv/blog", session="s2")
    )
    assert again["verdict"] == "counted"
    assert (await service.show(again["memory"]))["project"] is None


async def test_a_failure_gets_its_own_fix_and_never_another_errors(service):
    lacks = "ModuleNotFoundError: No module named '{}'".format
    await service.inject(
        ran("python app.py", lacks("yaml")), ran("pip install pyyaml"), ran("python app.py")
    )
    assert not await told(service, ran("python app.py", lacks("redis"), session="s2"))
    assert "Fix: pip install pyyaml" in await told(
        service, ran("pytest", lacks("yaml"), session="s2")
    )
    await service.inject(ran("python app.py", lacks("redis"), session="s2"))
    assert await fixes(service, session="s2") == []


async def test_a_push_is_fixed_for_the_branch_in_hand(service):
    await service.inject(
        ran("git push", NO_UPSTREAM.format("feat")), ran("git push -u origin feat")
    )
    again = ran("git push", NO_UPSTREAM.format("feat2"), session="s2")
    assert "Fix: git push -u origin feat2\n" in await told(service, again)
    await service.inject(again)
    assert await fixes(service, session="s2") == ["git push -u origin feat2"]


async def test_a_correction_of_a_failure_is_its_fix(service):
    failure, _ = await service.inject(
        ran("git push", NO_UPSTREAM.format("feat")), ran("git push -u origin feat")
    )
    said = "On a new branch, run git push -u origin HEAD"
    await service.remember(said, correction_of=failure["memory"], project=SHOP)
    assert await fixes(service, command="git push") == [said]
    again = ran("git push", NO_UPSTREAM.format("tax"), session="s2")
    assert said in await told(service, again)
    assert (await service.inject(again))[0]["verdict"] == "counted"


async def test_in_a_shell_another_target_that_works_is_the_fix(service):
    await service.inject(typed("make check", 2), typed("make test"))
    assert await fixes(service, command="make check") == ["make test"]


async def test_in_a_shell_each_missing_package_has_its_own_fix(service):
    for package in ("pyyaml", "tomli_w"):
        await service.inject(
            typed("python app.py", 1), typed(f"pip install {package}"), typed("python app.py")
        )
    found = await fixes(service, command="python app.py")
    assert found == ["pip install tomli_w", "pip install pyyaml"]
    assert [memory["occurrences"] for memory in await failures(service)] == [1, 1]


async def test_in_a_shell_two_packages_installed_in_turn_are_both_the_fix(service):
    await service.inject(
        typed("python app.py", 1),
        typed("pip install pyyaml"),
        typed("python app.py", 1),
        typed("pip install tomli_w"),
        typed("python app.py"),
    )
    assert await fixes(service) == ["pip install pyyaml, then pip install tomli_w"]


@pytest.mark.parametrize("save_comes_late", [False, True])
async def test_in_a_shell_an_edit_that_the_watcher_saw_is_the_fix(
    service, tmp_path, save_comes_late
):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "calc.py").write_text("print(1 + 1)\n")
    here = {"cwd": str(tmp_path)}
    failure = typed("python calc.py", 1, **here)
    save = event("file_changed", None, path=str(tmp_path / "calc.py"))
    rest = [typed("npm install left-pad", **here), typed("python calc.py", **here)]
    for one in [failure, *rest, save] if save_comes_late else [failure, save, *rest]:
        await service.inject(one)
    assert await fixes(service, **here) == ["edited calc.py"]


async def test_the_briefing_names_working_commands_and_checks_that_keep_failing(service):
    finding = "cart.py:3:1: F401 `os` imported but unused\nFound 1 error."
    for session in ("s1", "s2"):
        await service.inject(
            ran("cd api && go test -v ./... 2>&1 | tail", session=session),
            ran(f"pytest tests/test_{session}.py", session=session),
            ran("ruff check", finding, session=session),
            ran("ruff check", session=session),
        )
    assert (await briefed(service)).splitlines()[2:-2] == [
        "- Commands that work here: test `cd api && go test ./...`, lint `ruff check`",
        "- Checks that keep failing here: F401",
    ]
    await service.inject(ran("ruff check", "bash: ruff: command not found", session="s3"))
    assert "lint `" not in await briefed(service)


async def test_a_resumed_branch_is_told_where_its_work_stopped(service):
    there = {"branch": "cart-tax"}
    await service.inject(
        event("prompt", text="Add sales tax to the cart total", **there),
        used("Edit", "cart.py", **there),
        event("prompt", text="go on", **there),
        ran("pytest", RED, **there),
    )
    assert (
        'Work on branch cart-tax stopped today: last asked "Add sales tax to the cart total"; '
        "last edited cart.py; not seen to pass since `pytest` fails: FAILED tests/test_cart.py"
    ) in await briefed(service, **there)
    assert not await briefed(service, branch="other")
    await service.inject(used("Edit", "tax.py", **there), ran("pytest", **there))
    assert "last edited tax.py, cart.py\n" in await briefed(service, **there)


async def test_a_session_that_took_the_work_on_is_not_sent_back_after_compaction(service):
    await service.inject(used("Edit", "cart.py", branch="tax"), ran("make check", NO_RULE))
    again = {"session": "s2", "branch": "tax"}
    assert "last edited cart.py" in await told(service, event("session_started", **again))
    await service.inject(used("Edit", "tax.py", **again))
    text = await told(service, event("session_started", source="compact", **again))
    assert "make check" in text
    assert "Work on branch" not in text


async def test_brief_shows_where_work_stopped_on_the_branch_checked_out(service, tmp_path):
    subprocess.run(["git", "init", "-q", "-b", "tax", tmp_path], check=True)
    edit = ran("", tool="Edit", input={"file_path": "cart.py"}, cwd=str(tmp_path), branch="tax")
    await service.inject(edit)
    preview = await service.request("brief", project=str(tmp_path), cwd=str(tmp_path))
    assert "Work on branch tax stopped today" in preview["text"]


async def test_only_the_main_agent_is_told_how_to_propose_a_rule(service):
    assert not await briefed(service)
    await service.inject(ran("make check", NO_RULE))
    assert (await briefed(service)).endswith("call brain_propose(text, quote).\n</riffle-context>")
    for_a_subagent = await briefed(service, agent="helper")
    assert "make check" in for_a_subagent
    assert "brain_propose" not in for_a_subagent


async def test_a_doubtful_lesson_is_dropped_once_sessions_pass_without_it(service):
    doubtful = ("seedctl load fixtures", "error: could not load the fixtures")
    await service.inject(ran(*doubtful), ran("vale docs", "bash: vale: command not found"))
    asked = {"text": "why can seedctl not load the fixtures"}
    assert "seedctl" in await briefed(service)
    assert "seedctl" in await told(service, event("prompt", "early", **asked))
    await service.inject(*(used("Edit", "cart.py", session=f"quiet {n}") for n in range(30)))
    text = await briefed(service)
    assert "vale" in text
    assert "seedctl" not in text + await told(service, event("prompt", "late", **asked))
    call = event("tool_started", "late", tool="Bash", input={"command": doubtful[0]})
    assert "could not load" in await told(service, call)
    await service.inject(ran(*doubtful, session="late"))
    assert "seedctl" in await briefed(service)


async def test_old_turns_are_found_when_asked_for_and_never_volunteered(service):
    text = "Staging deploys need the VPN"
    await service.inject(event("turn", text=text, project=SHOP))
    assert not await told(service, event("prompt", "s2", text="deploy this to staging"))
    assert (await service.recall("staging deploys"))["hits"][0]["text"] == text


async def test_triage_is_offered_a_recurring_lesson_and_no_work(service):
    for session in ("s1", "s2"):
        calls = [ran("pytest", RED), used("Edit", "cart.py"), ran("pytest")]
        calls += [ran("make check", NO_RULE), ran("make test")]
        await service.inject(*(one | {"session": session} for one in calls))
    await service.status(wait=True)
    items = (await service.request("pending"))["items"]
    assert [item["title"] for item in items] == ["The fix for make check"]


def as_version_1_left_it(home, *statements):
    with sqlite3.connect(home / "riffle.db") as database:
        database.execute("UPDATE memories SET lesson = 0, title = NULL")
        database.execute(
            "UPDATE failures SET derived = 0, chance = 0, cause = 'other', topic = '',"
            " fix_kind = NULL"
        )
        for statement in statements:
            database.execute(statement)
    database.close()


async def test_failures_that_older_rules_stored_are_judged_again_at_start(
    riffle_home, autojump_clock
):
    async with open_service(riffle_home) as service:
        await service.inject(
            *(one for calls in WORK for one in calls), ran("make check", NO_RULE), ran("make test")
        )
        before, briefing = await failures(service), await briefed(service)
    as_version_1_left_it(riffle_home, "DELETE FROM steps")
    async with open_service(riffle_home) as service:
        assert await briefed(service) == briefing
        assert await failures(service) == [memory | {"title": None} for memory in before]


async def test_a_wrong_fix_of_older_rules_is_kept_but_not_told_until_it_is_relearned(
    riffle_home, autojump_clock
):
    async with open_service(riffle_home) as service:
        await service.inject(ran("make check", NO_RULE), ran("make test"))
    as_version_1_left_it(riffle_home, "UPDATE memories SET fix = 'ls'")
    async with open_service(riffle_home) as service:
        assert "target 'check'\n" in await briefed(service)
        assert [memory["fix"] for memory in await failures(service)] == ["ls"]
        await service.request("relearn")
        assert "Fix: make test" in await briefed(service)


async def test_relearning_finds_what_the_old_gate_dropped_and_changes_nothing_twice(
    riffle_home, autojump_clock
):
    flag = "error: unexpected argument '--all-files' found"
    calls = [ran("ruff check --all-files", flag), ran("ruff check")]
    async with open_service(riffle_home, {"gate": {"min_importance": 99}}) as service:
        await service.inject(*calls, ran("ruff check --all-files src", flag, session="s2"))
        assert await failures(service) == []
    async with open_service(riffle_home) as service:
        for _ in range(2):
            assert (await service.request("relearn"))["results"] == 3
            [memory] = await failures(service)
            assert (memory["lesson"], memory["occurrences"], memory["fix"]) == (
                True,
                2,
                "ruff check",
            )
        await service.request("forget", ids=[memory["id"]])
        await service.request("relearn")
        assert await failures(service) == []
