"""What an agent is told of the lines that a team has shared through its repository."""

import os

from ...domain.learning.briefing import Recalled
from ...domain.learning.calls import commands_of
from ...domain.rules.instructions import Instructions
from ...domain.rules.precedence import disagree
from ...domain.sharing.lines import has_lapsed, is_about, is_lesson
from ...messages.learning import Call
from ...messages.rules import FileRule
from ...storage.sqlite.store import Store


def for_briefing(
    store: Store, project: str | None, instructions: Instructions, now: float
) -> list[Recalled]:
    """Those that the host does not load, less any that the person says too, or contradicts."""
    lines = [
        line
        for line in instructions.shared
        if not has_lapsed(line.parsed.text, now) and not instructions.holds(line.parsed.text)
    ]
    own = [rule for rule in store.rules.active(project, now) if rule.is_personal] if lines else []
    return [
        _recalled(line)
        for line in lines
        if not any(
            rule.parsed.claim == line.parsed.claim or disagree(rule.parsed, line.parsed)
            for rule in own
        )
    ]


def before_call(call: Call, instructions: Instructions) -> list[Recalled]:
    """The shared lessons about this command. Shared rules warn as any line of the file does."""
    commands = commands_of(call) if call.shell else []
    return [_recalled(line) for line in instructions.shared if is_about(line.parsed.text, commands)]


def news(shared: list[Recalled], own: list[Recalled]) -> list[Recalled]:
    """Whoever shared a lesson is told their own memory of it, and not the line too."""
    told = {_without_fix(one) for one in own}
    return [one for one in shared if _without_fix(one) not in told]


def _without_fix(lesson: Recalled) -> str:
    return lesson.text.partition(" Fix: ")[0].rstrip(".")


def _recalled(line: FileRule) -> Recalled:
    label = "lesson" if is_lesson(line.parsed.text) else "rule"
    return Recalled("", f"{label} in {os.path.basename(line.path)}", line.parsed.text, line.at)
