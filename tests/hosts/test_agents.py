"""What reaches the model, through each real agent program."""

import json
import time

import pytest

from .model_server import PARENT, SUBAGENT, SUMMARY, Say
from .terminal import Terminal, eventually

RULE = "Use pnpm instead of npm"
FACT = "The kiln is fired on Tuesdays"


@pytest.fixture
def ruled(agent):
    """An agent that is set up, in a project with one rule."""
    agent.riffle("setup", agent.name)
    agent.riffle("remember", RULE)
    return agent


def failures(agent):
    agent.riffle("status", "--wait")
    found = agent.riffle("list", "--kind", "failure")["memories"]
    return [(memory["fix"], memory["occurrences"], memory["project"]) for memory in found]


def test_from_a_stopped_service_the_agent_and_its_subagent_are_briefed_once(ruled):
    ruled.riffle("stop")

    def once_the_service_is_up():  # on a busy machine it can miss the first request
        ruled.riffle("status", "--wait")
        return ruled.shell("true")

    work = [ruled.shell("true"), ruled.finish_subagent()]
    requests = ruled.run(once_the_service_is_up, *ruled.delegate(), subagent=work)
    assert requests[2].count(RULE) == 1
    assert [request.count(RULE) for request in ruled.model.requests[SUBAGENT]] == [1, 1]
    prompts = ruled.riffle("events", "--event-type", "prompt")["events"]
    assert len(prompts) == 1


def test_the_first_request_holds_the_briefing_and_a_resumed_session_holds_it_once(ruled):
    assert ruled.run()[0].count(RULE) == 1
    assert ruled.run(prompt="And the till", resume=True)[0].count(RULE) == 1


def test_the_briefing_comes_back_after_compaction(ruled):
    request = ruled.after_compaction()
    assert "The work goes on." in request
    assert request.count(RULE) == 1


def test_a_lesson_is_learned_and_told_and_its_history_adds_nothing(agent):
    agent.write(
        ".local/share/riffle/config.toml", '[model]\nname="none"\n[hooks]\nsession_tokens=1'
    )
    agent.write("shop/Makefile", "test:\n\t@true\n")
    agent.riffle("setup", agent.name)
    agent.riffle("remember", RULE)
    agent.riffle("remember", FACT)
    agent.run(agent.shell("make check"), agent.shell("make test"))
    assert failures(agent) == [("make test", 1, str(agent.project))]

    steps = agent.shell("npm --version"), agent.shell("make check"), agent.recall("kiln")
    first, warned, fixed, recalled = agent.run(*steps)
    assert (RULE in first, RULE in warned) == (False, True)
    assert ("make test" in warned, "make test" in fixed) == (False, True)
    assert (FACT in fixed, FACT in recalled) == (False, True)

    learned = [("make test", 2, str(agent.project))]
    assert agent.riffle("import-transcripts")["skips"] == []
    assert failures(agent) == learned

    agent.riffle("stop")
    for file in (agent.home / ".local/share/riffle").glob("riffle.db*"):
        file.unlink()
    agent.environment["RIFFLE_HOME"] = str(agent.home / "second")
    agent.write("second/config.toml", '[model]\nname = "none"\n')
    try:
        assert agent.riffle("import-transcripts")["sessions"] == 2
        assert failures(agent) == learned
        turns = agent.riffle("list", "--kind", "turn")["memories"]
        work = {turn["text"] for turn in turns if turn["text"].startswith("$ ")}
        assert any("No rule to make target" in text and "$ make test" in text for text in work)
        assert {turn["text"] for turn in turns} - work == {f"Tidy the cart {PARENT}", "Done."}
    finally:
        agent.riffle("stop")


@pytest.mark.parametrize("agent", ["claude-code"], indirect=True)
def test_claude_code_is_briefed_after_clear(ruled):
    texts = f"Tidy the cart {PARENT}", "/clear", f"And the till {PARENT}"
    lines = [{"type": "user", "message": {"role": "user", "content": text}} for text in texts]
    streams = "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"
    ruled.execute("claude", "-p", *streams, input="".join(f"{json.dumps(one)}\n" for one in lines))
    request = ruled.model.requests[PARENT][-1]
    assert ("Tidy the cart" in request, request.count(RULE)) == (False, 1)


def submit(terminal, text):
    terminal.type(text)
    terminal.wait_for(text)
    time.sleep(0.5)  # an Enter that follows at once is taken for part of a paste
    terminal.press("Enter")


def ask(agent, terminal, prompt, tokens=100):
    """Type a prompt. Returns the request that it led to."""
    agent.model.play([Say(f"Answered: {prompt[::-1]}", tokens)])
    submit(terminal, prompt)
    terminal.wait_for(f"Answered: {prompt[::-1]}")
    return agent.model.requests[PARENT][0]


@pytest.mark.parametrize("agent", ["gemini"], indirect=True)
def test_gemini_is_briefed_after_clear_and_compress(ruled):
    with Terminal(["gemini", "-m", "gemini-2.5-pro"], ruled.environment, ruled.project) as terminal:
        terminal.wait_for("Type your message")
        ask(ruled, terminal, "Tidy the cart")
        submit(terminal, "/clear")
        assert eventually(lambda: len(list(ruled.home.glob(".gemini/tmp/*/chats/*.jsonl"))) == 2)
        terminal.wait_for("Type your message")
        request = ask(ruled, terminal, "And the till")
        assert ("Tidy the cart" in request, request.count(RULE)) == (False, 1)

        ask(ruled, terminal, "And the shelves", tokens=90_000)
        submit(terminal, "/compress")
        terminal.wait_for("compressed from")
        request = ask(ruled, terminal, "And the door")
        assert (SUMMARY in request, request.count(RULE)) == (True, 1)


@pytest.mark.parametrize(
    ("agent", "ready", "clear"),
    [("codex", "OpenAI Codex", "/clear"), ("opencode", "Ask anything", "/new")],
    indirect=["agent"],
)
def test_codex_and_opencode_are_briefed_after_clear(ruled, ready, clear):
    argv = [ruled.program, *getattr(ruled, "trust", ())]
    with Terminal(argv, ruled.environment, ruled.project) as terminal:
        terminal.wait_for(ready)
        ask(ruled, terminal, "Tidy the cart")
        submit(terminal, clear)
        assert eventually(lambda: "Answered" not in terminal.screen), terminal.screen
        request = ask(ruled, terminal, "And the till")
        assert ("Tidy the cart" in request, request.count(RULE)) == (False, 1)


with_a_plugin = pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini"], indirect=True)


@with_a_plugin
def test_the_plugin_alone_briefs_captures_and_serves_the_chosen_home(agent):
    agent.environment["RIFFLE_HOME"] = str(agent.home / "chosen")
    agent.write("chosen/config.toml", '[model]\nname = "none"\n')
    agent.write("shop/Makefile", "test:\n\t@true\n")
    agent.install_plugin()
    try:
        agent.riffle("remember", RULE)
        agent.riffle("remember", FACT)
        steps = agent.shell("make check"), agent.shell("make test"), agent.recall("kiln")
        first, *_, before, recalled = agent.run(*steps)
        assert (first.count(RULE), FACT in before, FACT in recalled) == (1, False, True)
        assert failures(agent) == [("make test", 1, str(agent.project))]
        findings = agent.riffle("doctor")["findings"]
        assert any(f"{agent.name} last fired" in one["detail"] for one in findings)
    finally:
        agent.riffle("stop")


@with_a_plugin
def test_the_plugins_commands_reach_the_model(agent):
    agent.install_plugin()
    for name, words in (("review", "Call brain_pending."), ("reflect", "Call brain_reflect.")):
        assert words in agent.run(prompt=agent.command_prefix + name)[0]
    assert agent.riffle("rules", "--all")["rules"] == []


@with_a_plugin
def test_with_a_plugin_and_setup_nothing_comes_twice_and_uninstall_removes_both(ruled):
    ruled.install_plugin()
    ruled.riffle("stop")

    def once_the_service_is_up():
        ruled.riffle("status", "--wait")
        return ruled.shell("make check")

    requests = ruled.run(once_the_service_is_up)
    assert requests[-1].count(RULE) == 1
    assert failures(ruled) == [(None, 1, str(ruled.project))]
    assert len(ruled.riffle("events", "--event-type", "prompt")["events"]) == 1

    ruled.riffle("uninstall", "--purge", "--yes")
    assert "brain_recall" not in ruled.run(ruled.shell("true"))[-1]
    assert not (ruled.home / ".local/share/riffle").exists()


def test_after_removal_the_host_is_whole(agent):
    before = {name: (agent.home / name).read_bytes() for name in agent.files}
    agent.riffle("setup", agent.name)
    agent.riffle("remember", RULE)
    agent.riffle("setup", agent.name, "--remove")
    assert {name: (agent.home / name).read_bytes() for name in agent.files} == before
    request = agent.run(agent.shell("echo $((6 * 7))th"))[-1]
    assert ("42th" in request, RULE in request, "brain_recall" in request) == (True, False, False)
    assert agent.riffle("status")["hooks"] == {}


@pytest.mark.parametrize("agent", ["claude-code", "gemini"], indirect=True)
def test_broken_settings_are_shown_to_the_person_and_not_to_the_model(agent):
    agent.riffle("setup", agent.name)
    agent.write(".local/share/riffle/config.toml", "[modle]\nname = 1\n")
    options = {"claude-code": ("--output-format", "stream-json", "--verbose"), "gemini": ()}
    requests = agent.run(*[agent.shell("sleep 2")] * 3, options=options[agent.name])
    assert "Riffle is not working" in agent.shown
    assert "Riffle is not working" not in requests[-1]


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_codex_still_trusts_the_persons_own_hook_after_removal(ruled):
    file = ruled.home / ".codex/hooks.json"
    settings = json.loads(file.read_text())
    own = {"type": "command", "command": "echo The kiln is hot"}
    settings["hooks"]["SessionStart"].append({"hooks": [own]})
    file.write_text(json.dumps(settings))
    with Terminal(["codex"], ruled.environment, ruled.project) as terminal:
        terminal.wait_for("Trust all and continue")
        terminal.type("2")
        terminal.press("Enter")
        config = ruled.home / ".codex/config.toml"
        assert eventually(lambda: "session_start:1:0" in config.read_text()), terminal.screen
    ruled.trust = ()
    request = ruled.run()[0]
    assert ("The kiln is hot" in request, RULE in request) == (True, True)
    ruled.riffle("setup", "codex", "--remove")
    request = ruled.run()[0]
    assert ("The kiln is hot" in request, RULE in request) == (True, False)
