"""The learner works after the acknowledgement, and no reader can tell."""

import pytest
import trio

from riffle.actors.learner import sessions
from riffle.testing import open_service

MISSING = "ModuleNotFoundError: No module named 'yaml'"


def call(command, output=None, session="s"):
    result = {"ok": False, "exit_code": 1, "output": output} if output else {"ok": True}
    fields = {"tool": "Bash", "input": {"command": command}, "session": session, "project": "shop"}
    return {"type": "tool_finished", **fields, **result}


FIXED = [call("python app.py", MISSING), call("pip install pyyaml"), call("python app.py")]


@pytest.mark.parametrize("op", ["show", "fix"])
async def test_a_read_waits_for_what_acknowledged_events_teach(service, op):
    async def read():
        if op == "show":
            found.append(await service.show(failed["memory"]))
        else:
            found.extend((await service.request("fix", cwd="shop", session="s"))["fixes"])

    found = []
    async with trio.open_nursery() as nursery:
        with service.stalled("learner"):
            failed, *_ = await service.inject(*FIXED)
            nursery.start_soon(read)
            await trio.sleep(5)
    assert [memory["fix"] for memory in found] == ["pip install pyyaml"]


async def test_what_a_parked_learner_missed_is_learned_in_the_next_run(riffle_home, autojump_clock):
    async with open_service(riffle_home) as service:
        while not service.logged("actor_parked"):
            service.crash("learner")
            await trio.sleep(3)
        failed, *_ = await service.inject(*FIXED)
        with trio.fail_after(1):
            assert (await service.show(failed["memory"]))["fix"] is None
    async with open_service(riffle_home) as service:
        assert (await service.show(failed["memory"]))["fix"] == "pip install pyyaml"


async def test_steps_that_cannot_be_learned_from_stop_no_others(service, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sessions, "learn", lambda *_, **__: 1 / 0)
        await service.inject(call("make", "make: *** No targets.  Stop.", session="other"))
        await service.status(wait=True)
    failed, *_ = await service.inject(*FIXED)
    assert (await service.show(failed["memory"]))["fix"] == "pip install pyyaml"
    assert [r["error"] for r in service.logged("learning_failed")] == ["ZeroDivisionError"]
