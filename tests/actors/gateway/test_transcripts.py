"""What only a live session's transcript shows."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pytest
import trio

from riffle.adapters.runtime import now
from riffle.config import limits
from riffle.testing import open_service


class Session:
    def __init__(self, home, hook):
        self.hook, self.cwd, self.path = hook, str(home / "shop"), home / "s.jsonl"
        os.mkdir(self.cwd)

    async def fire(self, service, event="SessionStart", **fields):
        common = {"session_id": "s", "cwd": self.cwd, "transcript_path": str(self.path)}
        return await self.hook(service, event, **common | fields)

    def lines(self, call, tool="Read", error="File does not exist.", **given):
        common = {"sessionId": "s", "cwd": self.cwd}
        common["timestamp"] = datetime.fromtimestamp(now(), UTC).isoformat()
        use = {
            "type": "tool_use",
            "id": call,
            "name": tool,
            "input": given or {"file_path": "a.yml"},
        }
        result = {"type": "tool_result", "tool_use_id": call, "is_error": True, "content": error}
        return "".join(
            json.dumps({"type": role, **common, "message": {"content": [block]}}) + "\n"
            for role, block in (("assistant", use), ("user", result))
        )

    def write(self, text):
        with self.path.open("a") as file:
            file.write(text)


@pytest.fixture
def session(home, hook):
    return Session(home, hook)


async def finished(service):
    events = (await service.request("events", event_type="tool_finished"))["events"]
    return [event["invocation"] for event in events]


async def test_a_call_that_fired_no_hook_is_seen_though_no_hook_follows(service, session):
    await session.fire(service)
    await trio.sleep(300)
    session.write(session.lines("t1"))
    await trio.sleep(61)
    assert await finished(service) == ["t1"]


async def test_a_live_session_can_be_searched_once_it_has_gone_quiet(service, session):
    await session.fire(service)
    session.write(session.lines("t1", "Bash", "Exit code 1\nno quota", command="fly deploy"))
    await trio.sleep(300)
    [hit] = (await service.recall("fly deploy quota", kind="turn"))["hits"]
    assert (hit["text"], hit["session"]) == ("$ fly deploy\nno quota", "s")


async def test_a_call_that_a_hook_reported_counts_once(service, session):
    error = "Exit code 2\nmake: *** No rule to make target 'check'.  Stop."
    call = {"tool_name": "Bash", "tool_input": {"command": "make check"}, "tool_use_id": "t1"}
    session.write(session.lines("t1", "Bash", error, command="make check"))
    await session.fire(service, "PostToolUseFailure", error=error, **call)
    await service.status(wait=True)
    assert [memory["occurrences"] for memory in (await service.list())["memories"]] == [1]


async def test_a_half_written_line_waits_and_damaged_ones_are_counted(
    service, session, monkeypatch
):
    monkeypatch.setattr(limits, "LINE_BYTES", 100_000)
    await session.fire(service)
    second = session.lines("t2")
    session.write("{not json\n[1]\n" + "x" * 1_200_000 + "\n" + session.lines("t1") + second[:-20])
    assert (await service.status(wait=True))["skipped_lines"] == 3
    assert await finished(service) == ["t1"]
    session.write(second[-20:])
    assert (await service.status(wait=True))["skipped_lines"] == 3
    assert await finished(service) == ["t1", "t2"]


async def test_what_was_written_during_a_pause_is_never_read(service, session):
    await session.fire(service)
    Path(service.home.pause_flag).touch()
    session.write(session.lines("private"))
    await trio.sleep(100)
    os.replace(service.home.pause_flag, service.home.resumed_flag)
    os.utime(service.home.resumed_flag, (now(), now()))
    await trio.sleep(1)
    session.write(session.lines("t2"))
    await service.status(wait=True)
    assert await finished(service) == ["t2"]


async def test_the_last_lines_are_read_as_the_service_stops(riffle_home, autojump_clock, session):
    async with open_service(riffle_home) as service:
        await session.fire(service)
        session.write(session.lines("t1"))
    async with open_service(riffle_home) as service:
        assert await finished(service) == ["t1"]


async def test_a_path_that_is_no_file_holds_nothing_up(service, session):
    os.mkfifo(session.path)
    await session.fire(service)
    assert (await service.status(wait=True))["skipped_lines"] == 0


async def test_a_call_made_in_another_folder_belongs_to_the_sessions_workspace(
    service, session, hook, home
):
    start = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": session.cwd}
    start["transcript_path"], workspace = str(session.path), session.cwd
    await hook.send(service, hook.request(start, workspace=os.fsencode(workspace).hex()))
    os.mkdir(elsewhere := home / "scratch")
    session.cwd = str(elsewhere)
    session.write(session.lines("t1"))
    await service.status(wait=True)
    assert [one["project"] for one in (await service.list(kind="failure"))["memories"]] == [
        workspace
    ]
