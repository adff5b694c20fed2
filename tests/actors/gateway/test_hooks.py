import json
import os
from pathlib import Path

import pytest
import trio

from riffle.storage.spool import Spool
from riffle.testing import open_service

ERROR = "Exit code 2\nmake: *** No rule to make target 'check'.  Stop."


def handed_back(lines):
    return next((json.loads(line[1:]) for line in lines if line.startswith(b">")), None)


@pytest.fixture
def shop(home):
    (home / "shop").mkdir()
    return home / "shop"


@pytest.fixture
def failed(shop):
    def payload(call="t1", command="make check", error=ERROR):
        return {
            "hook_event_name": "PostToolUseFailure",
            "session_id": "s",
            "cwd": str(shop),
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_use_id": call,
            "error": error,
        }

    return payload


async def occurrences(service):
    await service.status(wait=True)
    return [memory["occurrences"] for memory in (await service.list(kind="failure"))["memories"]]


async def test_a_failure_is_handed_back_to_the_next_session(hook, service, failed, shop):
    assert await hook.send(service, hook.request(failed())) == [b"+"]
    await service.status(wait=True)
    start = {"hook_event_name": "SessionStart", "session_id": "next", "cwd": str(shop)}
    output = handed_back(await hook.send(service, hook.request(start)))["hookSpecificOutput"]
    assert output["hookEventName"] == "SessionStart"
    assert "make check" in output["additionalContext"]


async def test_a_stalled_store_withholds_the_acknowledgement_but_not_the_hand_back(
    hook, service, failed, shop
):
    await hook.send(service, hook.request(failed()))
    await service.status(wait=True)
    start = {"hook_event_name": "SessionStart", "session_id": "next", "cwd": str(shop)}
    with service.stalled("memory"):
        lines = await hook.send(service, hook.request(start))
    assert b"+" not in lines
    assert handed_back(lines)


async def test_a_slow_hook_and_its_spooled_copy_count_once(hook, service, failed):
    slow = hook.request(failed())
    with service.stalled("memory"):
        assert await hook.send(service, slow) == []
        Spool(service.home.spool).put(slow)
    assert await occurrences(service) == [1]
    assert (await service.status())["hooks"]["claude-code"]["fired"] == 1


async def test_a_hook_that_has_spooled_wakes_the_service(hook, service, failed):
    await service.status(wait=True)
    Spool(service.home.spool).put(hook.request(failed()))
    await hook.send(service, hook.request({}, spooled=True))
    await trio.sleep(1)
    assert os.listdir(service.home.spool) == []


async def test_a_spool_file_stays_until_its_commit(hook, service, failed):
    spool = Spool(service.home.spool)
    with service.stalled("memory"):
        spool.put(hook.request(failed()))
        await trio.sleep(60)
        service.crash("gateway")
        await trio.sleep(10)
        assert len(spool.waiting()) == 1
    assert await occurrences(service) == [1]
    assert spool.waiting() == []


async def test_what_was_spooled_before_a_pause_is_kept_for_its_end(hook, service, failed):
    Path(service.home.pause_flag).touch()
    Spool(service.home.spool).put(hook.request(failed()))
    assert await occurrences(service) == []
    Path(service.home.pause_flag).unlink()
    assert await occurrences(service) == [1]


async def test_damaged_spool_files_are_counted_and_the_rest_go_through(hook, service, failed):
    spool = Spool(service.home.spool)
    for data in b"", b"\xff\x00junk", hook.request(failed(), at=-1), hook.request(failed()):
        spool.put(data)
    assert await occurrences(service) == [1]
    assert (await service.status())["hooks"]["unknown"]["bad"] == 3
    assert not service.logged("actor_crashed")


async def test_hooks_that_a_full_spool_refused_are_reported(service):
    Path(service.home.spool, "refused").write_bytes(b"...")
    await service.status(wait=True)
    observations = (await service.request("insights"))["observations"]
    assert ["256 MB" in one["message"] for one in observations if one["type"] == "spool_full"] == [
        True
    ]


async def test_a_project_that_is_turned_off_is_neither_heard_nor_told(hook, service, failed, shop):
    await hook.send(service, hook.request(failed()))
    (shop / ".riffleignore").write_text("*\n")
    start = {"hook_event_name": "SessionStart", "session_id": "next", "cwd": str(shop)}
    assert await hook.send(service, hook.request(start)) == [b"+"]
    assert await hook.send(service, hook.request(failed("t2"))) == [b"+"]
    assert await occurrences(service) == [1]


async def test_no_secret_reaches_the_home_or_the_log(hook, service, failed):
    token = "ghp" + "_" + "aB3x" * 9
    payload = failed(command=f"make deploy TOKEN={token}", error=f"{ERROR}\nwith {token}")
    await hook.send(service, hook.request(payload))
    await hook.send(service, hook.request({**payload, "hook_event_name": token}, host=token))
    assert await occurrences(service) == [1]
    files = [path for path in Path(service.home.root).rglob("*") if path.is_file()]
    assert token.encode() not in b"".join(map(Path.read_bytes, files)) + str(service.log).encode()


async def test_the_counts_outlast_the_service(hook, riffle_home, autojump_clock, failed):
    for call in "t1", "t2":
        async with open_service(riffle_home) as service:
            await hook.send(service, hook.request(failed(call)))
            counts = (await service.status())["hooks"]
    assert counts["claude-code"]["fired"] == 2


async def test_a_codex_failure_counts_once_however_it_is_learned(hook, service, failed, shop):
    transcript, text = shop / "rollout.jsonl", ERROR.partition("\n")[2]
    common = {"transcript_path": str(transcript), "tool_response": text}
    await hook.send(
        service, hook.request(failed() | common | {"hook_event_name": "PostToolUse"}, "codex")
    )
    item = {"type": "CommandExecution", "id": "exec-3", "command": "make check", "exit_code": 2}
    completed = {"type": "item_completed", "item": item | {"aggregated_output": text}}
    transcript.write_text(json.dumps({"type": "event_msg", "payload": completed}))
    await hook.send(service, hook.request(failed() | common | {"hook_event_name": "Stop"}, "codex"))
    assert await occurrences(service) == [1]
