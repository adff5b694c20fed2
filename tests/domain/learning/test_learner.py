from datetime import UTC, datetime

import pytest

from riffle.domain.learning.learner import FixState, learn, steps_in
from riffle.messages.events import ToolFinished

MISSING = "ModuleNotFoundError: No module named 'yaml'"
CALLS = [
    ("python app.py", MISSING),
    ("ls", None),
    ("pip install pyyaml", None),
    ("python app.py", None),
]
EVENTS = [
    ToolFinished(
        id=f"e{n}",
        at=datetime.fromtimestamp(n, UTC),
        session="s",
        tool="Bash",
        input={"command": command},
        ok=not error,
        output=error,
    )
    for n, (command, error) in enumerate(CALLS)
]


def test_a_transcript_is_learned_from_with_no_store():
    fix = learn(list(steps_in(enumerate(EVENTS, 1))), {})[-1]
    assert (fix.text, fix.unproven_in) == ("pip install pyyaml", None)


@pytest.mark.parametrize("cut", range(1, len(EVENTS)))
def test_it_makes_no_difference_where_a_batch_ends(cut):
    steps, known = list(steps_in(enumerate(EVENTS, 1))), {}
    first = learn([step for step in steps if step.seq <= cut], {})
    for change in first:
        known[change.memory] = known.get(change.memory, FixState()).after(change)
    assert first + learn(steps, known, after=cut) == learn(steps, {})
