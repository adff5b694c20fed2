"""A memory's chain of events as steps that a person can read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ...client import Json
from ...domain.learning.calls import call_of
from ...domain.text.length import one_line
from .wording import readable

_LONGEST_TEXT = 3000
_LONGEST_ARGUMENT = 200
_MOST_ARGUMENTS = 20


class ChainStep(NamedTuple):
    role: str
    at: str
    remark: str
    text: str
    is_code: bool
    failed: bool = False


def steps_of(detail: Json) -> list[ChainStep]:
    """A run of edits is one step, and an event that only repeats the memory is none."""
    steps: list[ChainStep] = []
    runs = groupby(detail["chain"], lambda event: (event.get("role"), bool(_edited(event))))
    for (_, are_edits), events in runs:
        steps += [_edits(list(events))] if are_edits else map(_step, events)
    own = _shortened(detail["memory"]["text"])
    return [step for step in steps if step.failed or step.text not in ("", own)]


def _edited(event: Json) -> tuple[str, ...]:
    if event.get("role") == "outcome":
        return ()
    if event["type"] == "file_changed" and event.get("role"):
        return (event.get("path") or "",)
    return call_of(event.get("tool", ""), event.get("input") or {}, event.get("cwd")).edited


def _edits(events: Sequence[Json]) -> ChainStep:
    files = Counter(path for event in events for path in _edited(event))
    lines = (path + f" ({times} times)" * (times > 1) for path, times in files.items())
    remark = "an edit" if len(events) == 1 else f"{len(events)} edits"
    role = events[0].get("role", "event")
    return ChainStep(role, events[0]["at"], remark, _shortened("\n".join(lines)), True)


def _step(event: Json) -> ChainStep:
    role, tool, given = event.get("role", "said"), event.get("tool", ""), event.get("input") or {}
    if role == "outcome":
        code = event.get("exit_code")
        failed = bool(code) or event.get("ok") is False
        remark = f"exit {code}" if code else "failed" if failed else ""
        return ChainStep(role, event["at"], remark, _shortened(event.get("output")), True, failed)
    if not tool:
        return ChainStep(role, event["at"], "", _shortened(event.get("text")), False)
    call = call_of(tool, given, event.get("cwd"))
    text = call.command if call.shell else "\n".join(list(_arguments(given))[:_MOST_ARGUMENTS])
    return ChainStep(role, event["at"], tool, _shortened(text), True)


def _arguments(value: object, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _arguments(inner, f"{name} {key}".strip())
    elif isinstance(value, list):
        for inner in value:
            yield from _arguments(inner, name)
    else:
        yield f"{name}: {one_line(str(value), _LONGEST_ARGUMENT)}"


def _shortened(text: str | None) -> str:
    """The start and the end, where an error is."""
    text, half = readable(text or "").strip(), _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n…\n{text[-half:]}"
