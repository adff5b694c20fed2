"""Fits the weights that tell a lesson from work and slips, and writes domain/learning/weights.py.

Usage: python -m benchmarks.sessions.fit --data FOLDER --repositories FOLDER
"""

import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from riffle.adapters.hosts.transcripts import events_in
from riffle.domain.learning import weights
from riffle.domain.learning.calls import abridged
from riffle.domain.learning.fixes import edited_in
from riffle.domain.learning.learner import learn, steps_in
from riffle.domain.learning.lessons import EDITS_KEPT, NAMES_AN_EDIT, features, names_an_edit
from riffle.domain.learning.observing import read_result
from riffle.messages.events import ToolFinished

from ..harness import options
from .corpus import repositories, write_transcript

_PENALTY = 1.0  # on the square of each weight
_MOST_EXAMPLES = 120  # a repository with more counts as if it had this many
_NEWTON_STEPS = 20


class Example(NamedTuple):
    """A failure as it was known at the end of a session that met it."""

    repository: str
    features: list[str]
    is_lesson: bool


def examples_in(repository):
    sessions_meeting = Counter()
    for _, records in repository.sessions("/work/project"):
        with tempfile.TemporaryDirectory() as folder:
            write_transcript(path := Path(folder, "session.jsonl"), records)
            results = [event for event in events_in(path) if isinstance(event, ToolFinished)]
        changes = learn(list(steps_in(enumerate(results, 1))), {})
        fixes = {change.memory: getattr(change, "kind", None) for change in changes}
        edited, met = [], set()
        for result in results:
            read = read_result(result)[1]
            found = read.finding
            edited += [] if found.failed else edited_in(read.call)
            if found.nature != "failure" or found.signature in met:
                continue
            met.add(found.signature)
            sessions_meeting[found.signature] += 1
            error = found.text.removeprefix(abridged(read.call.command))
            traits = [*found.traits, *[NAMES_AN_EDIT] * names_an_edit(error, edited[-EDITS_KEPT:])]
            sessions, fix = sessions_meeting[found.signature], fixes.get(found.signature)
            shown = features(found.diagnosis.cause, traits, sessions, fix)
            yield Example(repository.name, shown, bool(repository.lesson_of(result.invocation)))


def fitted(examples):
    """Logistic regression, by Newton's method."""
    names = sorted({name for one in examples for name in one.features})
    shown = np.array([[name in one.features for name in names] for one in examples], float)
    truth = np.array([one.is_lesson for one in examples], float)
    sizes = Counter(one.repository for one in examples)
    counts = np.array([min(1, _MOST_EXAMPLES / sizes[one.repository]) for one in examples])
    found = np.zeros(len(names))
    for _ in range(_NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-shown @ found))
        slope = shown.T @ (counts * (chance - truth)) + _PENALTY * found
        curvature = (shown.T * counts * chance * (1 - chance)) @ shown
        found -= np.linalg.solve(curvature + _PENALTY * np.eye(len(names)), slope)
    return {name: round(float(weight), 1) + 0 for name, weight in zip(names, found, strict=True)}


if __name__ == "__main__":
    given = options()
    chosen = (one for one in repositories(given.data, given.repositories) if not one.is_held_out)
    found = fitted([example for one in chosen for example in examples_in(one)])
    rows = "".join(f'    "{name}": {weight},\n' for name, weight in found.items() if weight)
    Path(weights.__file__).write_text(f'"""{weights.__doc__}"""\n\nWEIGHTS = {{\n{rows}}}\n')
