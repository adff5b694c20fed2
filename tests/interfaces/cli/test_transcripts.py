import json

CALL = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "make check"}}
ERROR = "Exit code 2\nmake: *** No rule to make target 'check'.  Stop."
RULE = "use uv instead of pip"


def test_history_is_stored_once_even_where_hooks_saw_it_first(riffle, home):
    place = {"session_id": "s", "cwd": str(home)}
    call = {"tool_name": "Bash", "tool_input": CALL["input"], "tool_use_id": "t1", "error": ERROR}
    for event, fields in ("UserPromptSubmit", {"prompt": RULE}), ("PostToolUseFailure", call):
        riffle("hook", "claude-code", input=json.dumps({"hook_event_name": event} | place | fields))
    riffle("status", "--wait")
    result = {"type": "tool_result", "tool_use_id": "t1", "is_error": True, "content": ERROR}
    said = ("user", RULE), ("assistant", [CALL]), ("user", [result]), ("assistant", "No such rule.")
    records = [
        {"type": role, "sessionId": "s", "cwd": str(home), "promptId": "p"}
        | {"message": {"content": content}}
        for role, content in said
    ]
    transcript = home / ".claude/projects/-home/s.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.write_text("\n".join([*map(json.dumps, records), '{"type": "us']))

    first, second = riffle.json("import-transcripts"), riffle.json("import-transcripts", transcript)

    assert [first[count] for count in ("sessions", "events", "stored", "skipped")] == [1, 6, 3, 1]
    assert (second["stored"], second["duplicates"]) == (0, 6)
    memories = riffle.json("list")["memories"]
    assert sorted((memory["kind"], memory["occurrences"]) for memory in memories) == [
        ("correction", 1),
        ("failure", 1),
        ("turn", 1),
        ("turn", 1),
        ("turn", 1),
    ]


def test_a_missing_path_is_named(riffle):
    done = riffle("import-transcripts", "nowhere")
    assert done.returncode == 2
    assert "nowhere" in done.stderr
