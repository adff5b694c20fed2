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
        assert {turn["text"] for turn in turns} == {f"Tidy the cart {PARENT}", "Done."}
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
