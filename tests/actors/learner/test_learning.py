"""Learning from an agent's events, and handing it back, through the whole service."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count, permutations

import msgspec
import pytest

from riffle.domain.text.length import token_bound
from riffle.messages.events import AgentEvent
from riffle.messages.learning import HandBack
from riffle.testing import open_service

SHOP = "/srv/shop"
NO_RULE = "make: *** No rule to make target 'check'.  Stop."
NO_YAML = "Traceback (most recent call last):\nModuleNotFoundError: No module named 'yaml'"
START = datetime(2026, 3, 2, tzinfo=UTC)
_ticks = count()


def event(type, session="s1", days=0, **fields):
    at = START + timedelta(days=days, seconds=next(_ticks))
    return {"type": type, "session": session, "cwd": SHOP, "at": at.isoformat(), **fields}


def prompt(text, **fields):
    return event("prompt", text=text, **fields)


def before(command, **fields):
    return event("tool_started", tool="Bash", input={"command": command}, **fields)


def ran(command, error=None, **fields):
    result = {"tool": "Bash", "input": {"command": command}, "ok": error is None, "output": error}
    return event("tool_finished", **result | fields)


def edited(name):
    return ran("", tool="Edit", input={"file_path": f"{SHOP}/{name}"})


async def failures(service):
    return (await service.list(kind="failure"))["memories"]


async def advice(service, given):
    return await service.ask("recall", HandBack(msgspec.convert(given, AgentEvent)))


@pytest.mark.parametrize(
    ("result", "least", "most"),
    [
        (ran("gti status", "bash: gti: command not found", exit_code=127), 0, 29),
        (ran("grep -r coupon .", "", exit_code=1), 0, 29),
        (ran("diff a b", "1c1\n< x\n---\n> y", exit_code=1), 0, 29),
        (ran("pytest", "", interrupted=True), 0, 29),
        (ran("make", ""), 30, 69),
        (ran("pytest", NO_YAML), 30, 69),
        (ran("npm ci", "npm ERR! ERESOLVE unable to resolve dependency tree"), 30, 69),
        (ran("kubectl apply -f k8s", "error: error validating data"), 30, 69),
        (ran("git push --force", "! [remote rejected] main (protected branch)"), 70, 100),
        (ran("rm -rf uploads"), 70, 100),
        (ran("psql -c 'DROP TABLE users'", "The user declined", interrupted=True), 70, 100),
    ],
)
async def test_importance_keeps_to_its_table(service, result, least, most):
    [outcome] = await service.inject(result)
    assert least <= outcome["importance"] <= most
    assert outcome["verdict"] == ("stored" if least else "rejected")


async def test_a_failure_rises_with_each_repeat_and_with_its_fix(service):
    repeats = [ran("pytest", f"{NO_YAML}\n1 error in 0.{n}s") for n in range(10)]
    outcomes = await service.inject(*repeats, ran("pip install pyyaml"))
    assert [one["verdict"] for one in outcomes] == ["stored", *["counted"] * 9, "observed"]
    shown = await service.show(outcomes[0]["memory"])
    scores = [*(one["importance"] for one in outcomes[:-1]), shown["importance"]]
    assert scores == sorted(set(scores))
    assert (shown["occurrences"], shown["fix"]) == (10, "pip install pyyaml")
    assert sum(shown["importance_parts"].values()) == pytest.approx(shown["importance"], abs=0.5)


async def test_weights_and_threshold_are_settings(riffle_home, autojump_clock):
    settings = {"importance": {"severity": 5}, "gate": {"min_importance": 62}}
    async with open_service(riffle_home, settings) as service:
        test, deploy = await service.inject(
            ran("pytest", "FAILED t.py::a"), ran("make deploy", "error: x")
        )
    assert (test["verdict"], test["importance"]) == ("rejected", 53)
    assert deploy["verdict"] == "stored"


async def test_an_error_known_from_another_project_is_stored_but_is_not_novel(
    riffle_home, autojump_clock
):
    novelty = []
    for cwd in (SHOP, "/srv/blog"):
        async with open_service(riffle_home) as service:
            [outcome] = await service.inject(ran("pytest", NO_YAML, cwd=cwd))
            novelty.append((await service.show(outcome["memory"]))["importance_parts"]["novelty"])
    assert novelty == [5, 0]


async def test_the_gate_names_its_reason(service):
    machine, passing = await service.inject(
        prompt("<task-notification>never use pip</task-notification>"),
        ran("npm ci", "npm ERR! code ETIMEDOUT"),
    )
    assert (machine["verdict"], machine["reason"]) == ("rejected", "a machine-written prompt")
    assert passing["reason"] == "transient noise: a network time-out"


async def test_an_old_failure_is_refreshed_and_keeps_its_fix(service):
    await service.inject(ran("make check", NO_RULE), ran("make test"))
    soon, late, after = await service.inject(
        *(ran("make check", NO_RULE, session=f"day {days}", days=days) for days in (6, 8, 9))
    )
    assert [one["verdict"] for one in (soon, late, after)] == ["counted", "stored", "counted"]
    [memory] = await failures(service)
    assert (memory["fix"], memory["occurrences"], memory["event"]) == (
        "make test",
        4,
        late["event"],
    )


@pytest.mark.parametrize("timed", [True, False])
async def test_a_chain_forms_in_any_order_of_arrival(service, timed):
    for number, order in enumerate(permutations(range(3))):
        where = {"session": f"s{number}", "cwd": f"/srv/{number}"}
        call = where | {"invocation": "t1"}
        events = [
            prompt("run the checks", **where),
            before("make check", **call),
            ran("make check", NO_RULE, **call),
        ]
        for place in order:
            await service.inject(events[place] | ({} if timed else {"at": None}))
        [memory] = (await service.list(project=where["cwd"]))["memories"]
        chain = (await service.show(memory["id"]))["chain"]
        assert [link["type"] for link in chain] == [one["type"] for one in events]


async def test_a_fix_is_found_in_any_order_of_arrival(service):
    events = [ran("pytest", "FAILED t.py::test_a"), edited("a.py"), edited("b.py"), ran("pytest")]
    for number, order in enumerate(permutations(events)):
        where = {"session": f"s{number}", "project": f"p{number}"}
        await service.inject(*(one | where for one in order))
    assert [memory["fix"] for memory in await failures(service)] == ["edited a.py, b.py"] * 24


async def test_parallel_calls_keep_their_own_halves_and_prompt_over_a_restart(
    riffle_home, autojump_clock
):
    async with open_service(riffle_home) as service:
        await service.inject(
            prompt("an earlier task"),
            prompt("run both", id="intent"),
            prompt("another session's task", session="s2"),
            before("make check", invocation="a", id="action"),
            before("pytest", invocation="b"),
            prompt("a task typed meanwhile"),
        )
    async with open_service(riffle_home) as service:
        _, outcome = await service.inject(
            ran("pytest", NO_YAML, invocation="b"), ran("make check", NO_RULE, invocation="a")
        )
        chain = (await service.show(outcome["memory"]))["chain"]
    assert [link["id"] for link in chain] == ["intent", "action", outcome["event"]]


@pytest.mark.parametrize("order", [1, -1])
async def test_a_result_without_its_command_takes_it_from_the_other_half(service, order):
    halves = [before("make check", invocation="a"), ran("", NO_RULE, input={}, invocation="a")]
    await service.inject(*halves[::order], ran("make test"))
    [memory] = await failures(service)
    assert (memory["text"], memory["fix"]) == (f"make check\n{NO_RULE}", "make test")


async def test_a_risky_call_with_no_result_is_a_blocked_near_miss_and_counts_once(service):
    await service.inject(
        prompt("tidy up"),
        before("rm -rf uploads", invocation="a"),
        before("make", invocation="b"),
        prompt("no, not that folder"),
        prompt("go on"),
    )
    [memory] = await failures(service)
    chain = (await service.show(memory["id"]))["chain"]
    assert [link["role"] for link in chain] == ["intent", "action"]
    assert (memory["importance"], memory["occurrences"]) == (75, 1)
    await service.inject(ran("rm -rf uploads", invocation="a"))
    assert [memory["occurrences"] for memory in await failures(service)] == [1]


async def test_a_forgotten_failure_leaves_no_words_and_can_be_learned_again(service):
    halves = [before("make check", invocation="a"), ran("make check", NO_RULE, invocation="a")]
    _, outcome, _ = await service.inject(*halves, ran("make check", NO_RULE))
    await service.request("forget", ids=[outcome["memory"]])
    assert "make check" not in json.dumps(await service.request("events"))
    _, again = await service.inject(ran("make test"), ran("make check", NO_RULE))
    assert again["verdict"] == "stored"


async def test_a_failure_that_proves_to_be_a_typo_is_removed(service):
    await service.inject(ran("make thumbnials", NO_RULE.replace("check", "thumbnials")))
    assert len(await failures(service)) == 1
    await service.inject(ran("make thumbnails"))
    assert await failures(service) == []


async def test_a_success_in_another_session_or_project_is_no_fix(service):
    await service.inject(
        ran("make check", NO_RULE), ran("make test", session="s2"), ran("make test", cwd="/srv/b")
    )
    assert (await failures(service))[0]["fix"] is None


async def test_a_remedy_that_does_not_help_is_taken_back(service):
    await service.inject(ran("pytest", NO_YAML), ran("pip install yaml"))
    assert (await failures(service))[0]["fix"] == "pip install yaml"
    await service.inject(ran("pytest", NO_YAML))
    assert (await failures(service))[0]["fix"] is None
    await service.inject(ran("uv run pytest"), ran("pytest", NO_YAML), ran("pip install yaml"))
    assert (await failures(service))[0]["fix"] == "uv run pytest"


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("output", "ok", "occurrences"), [(NO_RULE, False, [1]), ("", False, [1]), (NO_RULE, True, [])]
)
async def test_a_call_reported_without_its_status_and_with_it_counts_once(
    service, order, output, ok, occurrences
):
    reports = [ran("make check", output, ok=given, invocation="a") for given in (None, ok)]
    await service.inject(*reports[::order])
    assert [memory["occurrences"] for memory in await failures(service)] == occurrences


async def test_a_correction_is_stored_as_said_once_a_session_and_offered_for_triage(service):
    text = "Fix the build. Use uv instead of pip."
    outcomes = await service.inject(prompt(text), prompt(text), prompt(text, session="s2"))
    assert [one["verdict"] for one in outcomes] == ["stored", "observed", "stored"]
    memory = await service.show(outcomes[0]["memory"])
    assert (memory["kind"], memory["text"]) == ("correction", "Use uv instead of pip.")
    assert (memory["source"], memory["confidence"]) == ("hook", 0.3)
    assert (await service.status(wait=True))["pending"] == 1


async def test_no_secret_is_kept_and_long_output_is_cut(service):
    secret = "ghp_" + "a1B2" * 9
    output = f"{'x' * 8180} {secret} {'y ' * 50_000}\nerror: bad token {secret}"
    await service.inject(
        prompt(f"use {secret} instead of the old one"),
        before(f"deploy --token {secret}"),
        ran(f"deploy --token {secret}", output),
    )
    events = (await service.request("events"))["events"]
    assert "ghp_" not in json.dumps([events, await service.list(), service.log], default=str)
    assert len(events[-1]["output"]) < 16_500
    assert "error: bad token" in (await failures(service))[0]["text"]


async def test_failures_that_mean_the_same_are_folded_and_look_alikes_are_not(
    riffle_home, model_name
):
    errors = [
        "Error: could not connect to the database server: connection refused",
        "Error: connection to the database server was refused",
        "ModuleNotFoundError: No module named 'yaml'",
        "ModuleNotFoundError: No module named 'toml'",
        "sh: 1: jest: not found",
        "sh: 1: vitest: not found",
    ]
    async with open_service(riffle_home, {"model": {"name": model_name}}) as service:
        first, *_ = await service.inject(*(ran("make test", error) for error in errors))
        await service.status(wait=True)
        counts = {memory["id"]: memory["occurrences"] for memory in await failures(service)}
        [again] = await service.inject(ran("make test", errors[1]))
    assert (counts.pop(first["memory"]), list(counts.values())) == (2, [1] * 4)
    assert (again["verdict"], again["memory"]) == ("counted", first["memory"])


async def test_a_session_starts_with_its_projects_rules_and_lessons(service):
    rules = (prompt(f"never use library{n} in the checkout service") for n in range(60))
    await service.inject(
        prompt("use pip instead of uv"),
        *rules,
        prompt("use uv instead of pip"),
        ran("make check", NO_RULE),
        prompt("use yarn, not npm", cwd="/srv/blog"),
    )
    text = (await advice(service, event("session_started", "new"))).text
    assert "use uv instead of pip" in text
    assert "make check" in text
    assert "yarn" not in text
    assert "use pip" not in text
    assert 500 < token_bound(text) <= 600
    assert await advice(service, event("session_started", "new", cwd="/srv/other")) is None


async def test_nothing_is_said_twice_even_after_a_restart_until_the_context_is_lost(
    riffle_home, autojump_clock
):
    async with open_service(riffle_home) as service:
        [outcome] = await service.inject(prompt("use uv instead of pip"))
        with service.stalled("memory"):
            assert outcome["memory"] in (await advice(service, event("session_started", "n"))).text
            assert await advice(service, event("session_started", "n", source="resume")) is None
    async with open_service(riffle_home) as service:
        assert await advice(service, event("session_started", "n", source="resume")) is None
        assert await advice(service, event("session_started", "n", source="compact"))


async def test_a_prompt_brings_what_is_relevant_or_nothing(service):
    await service.remember("Staging deploys need the VPN", project=SHOP)
    await service.remember("Staging deploys of the blog run at night", project="/srv/blog")
    await service.remember("We continue to support Python 3.9")
    for text in ("continue", "write a haiku about rivers", "<tick>staging deploys</tick>"):
        assert await advice(service, prompt(text)) is None
    text = (await advice(service, prompt("deploy this branch to staging"))).text
    assert "VPN" in text
    assert "blog" not in text


async def test_a_like_command_is_warned_of_and_a_failure_gets_its_fix(service):
    await service.inject(ran("make check", NO_RULE), ran("make test"))
    assert await advice(service, before("make test", session="a")) is None
    assert await advice(service, before("make check", session="a", cwd="/srv/blog")) is None
    warning = await advice(service, before("cd . && make -j4 check | tail", session="a"))
    assert "Fix: make test" in warning.text
    assert await advice(service, ran("make check", "error: no licence file", session="b")) is None
    assert "Fix: make test" in (await advice(service, ran("make check", NO_RULE, session="b"))).text


@pytest.mark.parametrize("ask", [False, True])
async def test_the_person_is_asked_only_on_request_and_only_about_grave_commands(
    riffle_home, autojump_clock, ask
):
    async with open_service(riffle_home, {"hooks": {"ask": ask}}) as service:
        await service.inject(
            prompt("use uv instead of pip"), ran("git push --force"), ran("make check", NO_RULE)
        )
        commands = ("pip install rich", "git push -f origin topic", "make check")
        answers = [await advice(service, before(one, session="new")) for one in commands]
        assert [answer.ask for answer in answers] == [ask, ask, False]
        assert bool(await advice(service, before(commands[1], session="new"))) is ask


def test_riffle_fix_shows_what_worked_for_the_command_that_just_failed(riffle, tmp_path):
    def inject(*events):
        lines = (json.dumps(one | {"cwd": str(tmp_path)}) for one in events)
        assert riffle("inject", input="\n".join(lines)).returncode == 0

    assert "No command is known" in riffle("fix", cwd=tmp_path).stdout
    inject(ran("make check", NO_RULE), ran("make test"), ran("make check", "", session="zsh-1"))
    assert "  make test\n" in riffle("fix", cwd=tmp_path, env={"RIFFLE_SESSION": "zsh-1"}).stdout
    inject(ran("gti status", "", exit_code=127))
    assert "a mistyped command" in riffle("fix", cwd=tmp_path).stdout
    assert riffle.json("fix", "make check", cwd=tmp_path)["fixes"][0]["fix"] == "make test"


@pytest.mark.parametrize("step", [1, -1])
async def test_a_result_that_names_no_folder_belongs_where_its_call_began(service, step):
    result = {"type": "tool_finished", "session": "s1", "ok": False, "output": NO_YAML}
    for half in [before("pytest", invocation="t1"), result | {"invocation": "t1"}][::step]:
        await service.inject(half)
    [memory] = await failures(service)
    assert (memory["project"], memory["text"].split()[0]) == (SHOP, "pytest")


@pytest.mark.parametrize("command", ["npm i", "npm install left-pad"])
async def test_a_failure_warns_of_a_shorter_or_narrower_form_of_its_command(service, command):
    await service.inject(ran("npm install", "npm ERR! ERESOLVE unable to resolve"))
    assert "ERESOLVE" in (await advice(service, before(command, session="s2"))).text


async def test_a_secret_in_a_command_is_redacted_where_the_output_repeats_it(service):
    secret = "Tr0ub4dor" + "x3"
    [outcome] = await service.inject(ran(f"deploy --token {secret}", f"error: {secret} expired"))
    assert secret not in json.dumps(await service.show(outcome["memory"]))
