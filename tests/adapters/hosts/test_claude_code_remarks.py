"""The person's words that only a Claude Code transcript has."""

import json

import pytest

from riffle.adapters.hosts.transcripts import events_in
from riffle.messages.events import Prompt

REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was"
    " a file edit, the new_string was NOT written to the file). "
)


def record(role, content, **fields):
    return {
        "type": role,
        "sessionId": "s",
        "cwd": "/shop",
        "message": {"content": content},
        **fields,
    }


def call(tool, **input):
    return record("assistant", [{"type": "tool_use", "id": "t1", "name": tool, "input": input}])


def result(text, is_error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": "t1", "content": text, "is_error": is_error}
    return record("user", [block], **fields)


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content, "sessionId": "s"}


def attached(prompt, **fields):
    attachment = {"type": "queued_command", "prompt": prompt, **fields}
    return {"type": "attachment", "sessionId": "s", "cwd": "/shop", "attachment": attachment}


@pytest.fixture
def said(tmp_path):
    def read(*records):
        path = tmp_path / "s.jsonl"
        path.write_text("\n".join(map(json.dumps, [record("user", "fix the cart"), *records])))
        prompts = {e.id: e for e in events_in(path) if isinstance(e, Prompt)}
        return [(p.occasion, p.text, p.context) for p in prompts.values()][1:]

    return read


def test_the_reason_for_a_refusal_is_kept_with_the_call(said):
    remark = result(REFUSED + "To tell you how to proceed, the user said:\nwe use pnpm", True)
    assert said(call("Bash", command="npm i"), remark) == [("refusal", "we use pnpm", "Bash npm i")]
    assert said(call("Bash", command="npm i"), result(REFUSED + "STOP and wait.", True)) == []


def test_a_file_that_reads_like_a_refusal_is_none(said):
    assert said(call("Read", file_path="a"), result(REFUSED + "the user said:\nuse yarn")) == []


def test_what_is_typed_while_the_agent_works_counts_once(said):
    typed = "never squash"
    records = queue("enqueue", typed), queue("remove"), attached(typed, commandMode="prompt")
    for some in (records, records[:2], records[2:]):
        assert said(*some) == [("queued", typed, None)]


def test_what_was_taken_back_or_sent_by_a_program_is_not_the_persons(said):
    assert said(queue("enqueue", "never squash"), queue("popAll"), queue("remove")) == []
    assert said(attached("never squash", commandMode="task-notification")) == []
    assert said(attached("never squash", origin={"kind": "peer"})) == []


def test_an_answer_counts_where_it_was_typed_and_not_picked(said):
    options = [{"label": "Tabs"}, {"label": "Spaces, four"}]
    answers = {"Indent?": "Tabs", "Wrap?": "Spaces, four, and at 100 columns"}
    outcome = {"questions": [{"options": options}], "answers": answers}
    assert said(call("AskUserQuestion"), result("answered", toolUseResult=outcome)) == [
        ("answer", "and at 100 columns", "Wrap?")
    ]


def test_a_sentence_after_a_slash_command_counts(said):
    command = "<command-name>/plan</command-name>\n<command-args>{}</command-args>"
    assert said(record("user", command.format("opus"))) == []
    assert said(record("user", command.format("keep it small"))) == [
        ("command", "keep it small", None)
    ]
