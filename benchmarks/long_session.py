"""Whether a call costs as little late in a very long session as it does early."""

import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import trio
from trio.testing import MockClock

from riffle.testing import open_service

from .harness import Figure, Report, main
from .sessions.replay import Host

_TASKS_A_TURN = 5
NO_RULE = "Exit code 2\nmake: *** No rule to make target 'check'.  Stop."


def task(number):
    """Ten calls: a new red test and its edit, a known lesson and its fix, and routine work."""
    test, package = f"tests/test_m{number}.py", f"lib{number % 20}x"
    return [
        (f"pytest {test}", f"Exit code 1\nFAILED {test}::test_m{number} - assert 1 == 2"),
        (f"sed -i s/1/2/ m{number}.py", None),
        (f"pytest {test}", None),
        ("git status", None),
        ("make check", NO_RULE),
        ("make test", None),
        ("python app.py", f"Exit code 1\nModuleNotFoundError: No module named '{package}'"),
        (f"pip install {package}", None),
        ("python app.py", None),
        (f"git commit -am 'Task {number}'", None),
    ]


def records_of(tasks, folder):
    common = {"sessionId": "long", "cwd": str(folder), "timestamp": datetime.now(UTC).isoformat()}
    for number in tasks:
        for place, (command, error) in enumerate(task(number)):
            id = f"call-{number}-{place}"
            use = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}
            result = {"type": "tool_result", "tool_use_id": id, "content": error or "ok"}
            for role, block in ("assistant", use), ("user", result | {"is_error": bool(error)}):
                yield {"type": role, **common, "message": {"content": [block]}}


async def costs_of_a_call(folder, tasks):
    """Milliseconds of CPU in a session's first `tasks`, and in its tenth as many.

    Two services take turns, so that a machine whose load changes slows both alike.
    """
    quiet, costs = {"log": {"level": "error"}}, [0.0, 0.0]
    async with (
        open_service(folder / "new", quiet) as new,
        open_service(folder / "old", quiet) as old,
    ):
        hosts = [Host(one, "long", folder, Path(f"{one.home.root}.jsonl")) for one in (new, old)]
        await hosts[1].play(records_of(range(9 * tasks), folder))
        await old.status(wait=True)
        for first in range(0, tasks, _TASKS_A_TURN):
            for side, service in enumerate((new, old)):
                start, began = first + side * 9 * tasks, time.process_time()
                await hosts[side].play(records_of(range(start, start + _TASKS_A_TURN), folder))
                await service.status(wait=True)
                costs[side] += (time.process_time() - began) * 1000 / (10 * tasks)
    return costs


def measure(options):
    tasks = 10 if options.quick else 100
    with tempfile.TemporaryDirectory(prefix="riffle-") as folder:
        clock = MockClock(autojump_threshold=0)
        first, tenth = trio.run(costs_of_a_call, Path(folder).resolve(), tasks, clock=clock)
    method = f"""
        One session of {100 * tasks:,} calls goes through the hooks' socket and its growing
        transcript, with keywords only. Three calls in ten fail, and one of those in a new way.
        Its last tenth takes turns with the first tenth of a like session in a new store. The cost
        is the CPU time of storing, learning and answering, and of the sender.
    """
    baseline = f"the first tenth, {first:.1f} ms"
    figure = Figure("Cost of a call in the last tenth", tenth / first, "×", None, 1.1, baseline)
    return Report("A long session", method, [figure])


if __name__ == "__main__":
    main(measure)
