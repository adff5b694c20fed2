"""Scores a replay against the labels, and replays the baseline."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from .replay import Told

_MOST_REPEATS = 5  # of one lesson, so that no single one decides the figure
_BASELINE_LINES = 10
_LONGEST_LINE = 200


@dataclass
class Score:
    counts: Counter = field(default_factory=Counter)
    tokens: list[int] = field(default_factory=list)

    def __add__(self, other):
        return Score(self.counts + other.counts, self.tokens + other.tokens)

    def share(self, part, whole):
        return 100 * self.counts[part] / max(self.counts[whole], 1)


def score(repository, sessions):
    result, met, repeats = Score(), set(), Counter()
    for session in sessions:
        told, warned_of, met_here = set(), set(), set()
        for one in session.timeline:
            if isinstance(one, Told):
                lesson = repository.lesson_of(one.call)
                keys = repository.labels[one.call].get("key") or [""] if lesson else []
                if any(key in one.line.lower() for key in keys):
                    warned_of.add(lesson)
                if one.memory not in told:
                    result.counts.update(told=1, lessons=bool(lesson))
                told.add(one.memory)
            elif (lesson := repository.lesson_of(one)) and lesson not in met_here:
                met_here.add(lesson)
                if session.is_live and lesson in met and repeats[lesson] < _MOST_REPEATS:
                    repeats[lesson] += 1
                    result.counts.update(repeats=1, forewarned=lesson in warned_of)
        met |= met_here
        if session.is_live:
            answers = [text for hook, text in session.contexts if hook == "UserPromptSubmit"]
            result.counts.update(prompts=len(answers), answered=sum(map(bool, answers)))
            result.tokens.append(sum(len(text) for _, text in session.contexts) // 4)
    return result


def with_commonest_failures(sessions):
    """The same sessions, each told at its start of the errors that the most earlier ones met."""
    sessions_meeting, first = Counter(), {}
    for session in sessions:
        commonest = sessions_meeting.most_common(_BASELINE_LINES if session.is_live else 0)
        told = [first[error] for error, _ in commonest]
        calls = [one for one in session.timeline if not isinstance(one, Told)]
        briefing = "\n".join(one.line for one in told)
        yield replace(session, timeline=[*told, *calls], contexts=[("SessionStart", briefing)])
        errors = {}
        for call, printed in session.errors.items():
            line = " ".join(printed.split())[:_LONGEST_LINE]
            errors[error := re.sub(r"\d+", "#", line)] = 1
            first.setdefault(error, Told(error, call, line, "SessionStart"))
        sessions_meeting.update(errors)
