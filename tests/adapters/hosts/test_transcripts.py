import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.adapters.hosts.records import Skipped
from riffle.adapters.hosts.transcripts import events_in
from riffle.messages.events import Event, Prompt, ToolFinished, Turn

CALL = "toolu_01" + "Ab3" * 8


def claude(role, content, **fields):
    message = {"role": role, "content": content}
    return {"type": role, "sessionId": "s", "cwd": "/shop", "message": message, **fields}


def bash(command):
    use = {"type": "tool_use", "id": CALL, "name": "Bash", "input": {"command": command}}
    return claude("assistant", [use])


def error(text):
    result = {"type": "tool_result", "tool_use_id": CALL, "is_error": True, "content": text}
    return claude("user", [result])


def codex(kind, **payload):
    return {"timestamp": "2026-03-02T09:00:00Z", "type": kind, "payload": payload}


def item(**fields):
    return codex("event_msg", type="item_completed", item=fields)


def function(call, name="exec_command", **arguments):
    text = json.dumps(arguments)
    return codex("response_item", type="function_call", name=name, call_id=call, arguments=text)


def output(call, text):
    return codex("response_item", type="function_call_output", call_id=call, output=text)


META = codex("session_meta", id="s", cwd="/shop")
ASKED = codex("event_msg", type="user_message", message="fix the total")
ASKED_ITEM = item(type="UserMessage", content=[{"type": "text", "text": "fix the total"}])
MAKE = function("c1", cmd="make")
FAILED = output("c1", "Chunk ID: 4e\nWall time: 1s\nProcess exited with code 2\nOutput:\nno rule")
FAILED_ITEM = item(
    type="CommandExecution",
    id="exec-3",
    command=["/bin/bash", "-lc", "make"],
    cwd="file:///shop",
    exit_code=2,
    aggregated_output="no rule",
)


@pytest.fixture
def read(tmp_path):
    def events(*records, kind=object, encoding="utf-8", ending="\n"):
        lines = (line if isinstance(line, str) else json.dumps(line) for line in records)
        (tmp_path / "t.jsonl").write_bytes(ending.join(lines).encode(encoding, "surrogatepass"))
        return [event for event in events_in(tmp_path / "t.jsonl") if isinstance(event, kind)]

    return events


def test_the_person_the_work_and_the_answer_become_turns(read):
    turns = read(
        claude("user", [{"text": "<ide_opened_file>a</ide_opened_file>"}, {"text": "fix it"}]),
        claude("assistant", "Let me look."),
        bash("make"),
        error("Exit code 2\nno rule"),
        claude("user", "added by the host", isMeta=True),
        claude("user", "find the rounding", isSidechain=True),
        claude("assistant", "Fixed."),
        claude("assistant", "a subagent's report", isSidechain=True),
        claude("user", "<command-name>/clear</command-name>"),
        claude("user", "[Request interrupted by user]"),
        claude("user", "from a peer", origin={"kind": "peer"}),
        claude("user", "<riffle-context>recalled</riffle-context>"),
        kind=Turn,
    )
    assert [(turn.speaker, turn.text) for turn in turns] == [
        ("user", "fix it"),
        ("assistant", "Let me look.\n$ make\nno rule"),
        ("assistant", "Fixed."),
    ]


def test_long_work_is_cut_into_turns_and_a_repeated_step_is_kept_once(read):
    steps = [
        record
        for number in range(40)
        for record in (
            claude("assistant", f"Attempt {number} is about to begin. " * 3),
            bash("make"),
            error("Exit code 2\n" + "compiling\n" * 5000 + "error: no rule"),
        )
    ]
    texts = [turn.text for turn in read(*steps, kind=Turn)]
    assert all(len(text) < 1500 for text in texts)
    assert all(f"Attempt {number} is" in "".join(texts) for number in range(40))
    assert "".join(texts).count("$ make\nerror: no rule") == 1
    assert "compiling" not in "".join(texts)


def test_a_secret_is_not_cut_in_half_with_its_command(read):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    command = f"echo {'x' * 215} {token}"
    (turn,) = read(bash(command), error("Exit code 1\nerror: refused"), kind=Turn)
    assert token[:12] not in turn.text


def test_a_denied_command_is_no_failure(read):
    (event,) = read(bash("rm -rf x"), error("The user doesn't want to proceed"), kind=ToolFinished)
    assert event.interrupted


def test_a_transcript_repeats_the_ids_of_the_hooks(read, fire):
    common = {"session_id": "s", "cwd": "/shop"}
    call = {**common, "tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": CALL}
    payloads = [
        {**common, "hook_event_name": "UserPromptSubmit", "prompt": "fix it\n", "prompt_id": "p"},
        {**call, "hook_event_name": "PreToolUse"},
        {**call, "hook_event_name": "PostToolUseFailure", "error": "Exit code 2"},
    ]
    imported = read(claude("user", "fix it", promptId="p"), bash("make"), error("Exit code 2"))
    assert [event.id for event in imported if not isinstance(event, Turn)] == [
        fire("claude-code", payload).events[0].id for payload in payloads
    ]


def test_a_call_copied_into_a_forked_session_keeps_its_id(read):
    assert read(bash("make"))[0].id == read({**bash("make"), "sessionId": "fork"})[0].id


@pytest.mark.parametrize(
    "records",
    [
        (ASKED, MAKE, FAILED),
        (ASKED_ITEM, FAILED_ITEM),
        (ASKED_ITEM, MAKE, FAILED_ITEM, FAILED),
        (ASKED, MAKE, FAILED, ASKED_ITEM, FAILED_ITEM),
        (
            ASKED,
            function("c1", "shell", command=["bash", "-lc", "make"]),
            output("c1", '{"output": "no rule", "metadata": {"exit_code": 2}}'),
        ),
        (
            ASKED,
            MAKE,
            output("c1", "Process running with session ID 7\nOutput:\nno "),
            function("c2", "write_stdin", session_id=7),
            output("c2", "Process exited with code 2\nOutput:\nrule"),
        ),
    ],
)
def test_every_codex_layout_gives_one_prompt_and_one_failure(read, records):
    prompt, failure = read(META, *records, kind=Prompt | ToolFinished)
    assert prompt.text == "fix the total"
    assert (failure.input, failure.exit_code, failure.output) == ({"command": "make"}, 2, "no rule")
    assert (failure.session, failure.cwd) == ("s", "/shop")


def test_a_codex_command_that_ran_twice_counts_twice(read):
    again = function("c2", cmd="make"), FAILED_ITEM, output("c2", FAILED["payload"]["output"])
    failures = read(META, MAKE, FAILED_ITEM, FAILED, *again, kind=ToolFinished)
    assert [failure.invocation for failure in failures] == ["c1", "c2"]


def test_codex_context_is_no_turn_and_a_message_recorded_twice_is_one(read):
    turns = read(
        META,
        codex("response_item", type="message", role="user", content=[{"text": "injected"}]),
        ASKED,
        item(type="AgentMessage", phase="commentary", content=[{"text": "Looking"}]),
        codex("event_msg", type="agent_message", message="Fixed."),
        codex("response_item", type="message", role="assistant", content=[{"text": "Fixed."}]),
        kind=Turn,
    )
    assert [turn.text for turn in turns] == ["fix the total", "Looking", "Fixed."]


def test_a_codex_hook_learns_the_outcome_from_the_transcript(read, fire, tmp_path):
    stop = {"session_id": "s", "cwd": "/shop", "transcript_path": str(tmp_path / "t.jsonl")}
    after = {
        **stop,
        "hook_event_name": "PostToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "make"},
        "tool_use_id": "c1",
    }
    (unknown,) = fire("codex", after).events
    (imported,) = read(META, ASKED, MAKE, FAILED, kind=ToolFinished)
    (at_once,) = fire("codex", after).events
    at_stop = fire("codex", {**stop, "hook_event_name": "Stop"}).events[-1]
    assert unknown.id != imported.id == at_once.id == at_stop.id
    assert (unknown.ok, at_once.exit_code, at_stop.exit_code) == (None, 2, 2)


def test_unreadable_lines_are_skipped_with_their_numbers(read):
    huge = '"' + "x" * 17 * 2**20 + '"'
    events = read("junk", "", huge, claude("user", "hello"), {"type": "user"}, '{"type": "us')
    assert [event.line for event in events if isinstance(event, Skipped)] == [1, 3, 5, 6]
    assert [event.text for event in events if isinstance(event, Turn)] == ["hello"]


def test_a_file_of_another_kind_is_skipped_whole(read):
    assert [skipped.line for skipped in read({"level": "info"}, {"level": "debug"})] == [0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_transcript_reads_the_same_however_it_was_saved(read, encoding):
    lines = [json.dumps(claude("user", text), ensure_ascii=False) for text in ("café", "thé")]
    turns = read(*lines, kind=Turn | Skipped, encoding=encoding, ending="\r\n")
    assert [turn.text for turn in turns] == ["café", "thé"]


@st.composite
def damaged(draw, value):
    if draw(st.integers(0, 11)) == 0:
        return draw(st.sampled_from([None, 7, 2**70, "", "\ud83d", "{", [], [None], {}, True]))
    if isinstance(value, dict):
        return {key: draw(damaged(inner)) for key, inner in value.items()}
    return [draw(damaged(inner)) for inner in value] if isinstance(value, list) else value


CLAUDE = [claude("user", "hi"), claude("assistant", "done"), bash("make"), error("Exit code 1")]
CODEX = [META, ASKED, ASKED_ITEM, MAKE, FAILED_ITEM, FAILED]


@given(damaged(CLAUDE * 2) | damaged(CODEX * 2))
def test_any_transcript_gives_valid_events_and_skips(read, records):
    events = read(*records if isinstance(records, list) else [], kind=Event)
    assert msgspec.json.decode(msgspec.json.encode(events), type=list[Event]) == events


def test_what_is_typed_in_answer_to_codex_is_the_persons(read):
    asked = [{"id": "pm", "question": "Which installer?", "options": [{"label": "npm"}]}]
    answered = json.dumps({"answers": {"pm": {"answers": ["npm", "user_note: but never yarn"]}}})
    records = META, function("c1", "request_user_input", questions=asked), output("c1", answered)
    [answer] = read(*records, kind=Prompt)
    assert (answer.text, answer.context) == ("but never yarn", "Which installer?")


def test_a_run_of_reflect_is_skipped_whole(read):
    records = claude("user", "<riffle-reflect>\nUse uv instead of pip"), bash("make"), error("No")
    assert read(*records) == [Skipped(0, "it is a run of riffle reflect")]
