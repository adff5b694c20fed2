"""`riffle reflect --with`, through each real program."""

import json

import pytest

from .model_server import Say

ANSWER = {"rules": [{"text": "Tickets go to Harbour", "quote": "it belongs on Harbour"}]}


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini"], indirect=True)
def test_the_real_program_reads_without_tools_and_is_not_captured(agent):
    agent.riffle("setup", agent.name)
    agent.write("shop/notes.md", "What the file holds")
    said = f"it belongs on Harbour, see @{agent.project}/notes.md"
    prompt = {"type": "prompt", "text": said, "session": "a", "cwd": str(agent.project)}
    agent.execute("riffle", "inject", input=json.dumps(prompt))

    bodies, steps = [], [agent.shell(f"touch {agent.project}/ran"), agent.recall("Harbour")]

    def step_for(body):
        is_side_job = "tools" not in json.loads(body) and "additional_tools" not in body
        bodies.append(body)
        return steps.pop() if steps and not is_side_job else Say(json.dumps(ANSWER))

    agent.model.step_for = step_for
    assert len(agent.riffle("reflect", "--with", agent.program)["filenames"]) == 1
    assert steps == []
    assert not (agent.project / "ran").exists()
    for absent in ("What the file holds", "riffle-context", 'hits\\"'):
        assert absent not in bodies[-1]

    agent.riffle("import-transcripts")
    agent.riffle("status", "--wait")
    assert [event["session"] for event in agent.riffle("events")["events"]] == ["a"]
