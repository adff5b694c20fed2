"""The lines of a briefing that are no memories: working commands, checks, and unfinished work."""

from collections.abc import Callable

from ...domain.learning.briefing import Recalled, age
from ...domain.learning.calls import call_of, summary_of_known
from ...domain.learning.habits import ROUTINES, digest_of, routines_in
from ...domain.learning.lessons import WORK
from ...domain.text.length import one_line
from ...domain.text.shape import ill_shaped, only_steers, own_words
from ...storage.sqlite.store import Store

_LEAST_SESSIONS = 2
_MOST_CHECKS = 4
_MOST_FILES = 3
_TRUNKS = ("main", "master", "trunk", "develop", "HEAD")
_SESSIONS_TRIED = 5
_LONGEST_REQUEST = 110


def working_commands(
    store: Store, project: str | None, is_given: Callable[[str], bool]
) -> list[Recalled]:
    """For each of building, testing and linting, the command that worked in the most sessions."""
    found = []
    for purpose in ROUTINES:
        lines = [
            line
            for tallied in store.tallies.commonest(project, purpose, _LEAST_SESSIONS, 3)
            if (event := store.sessions.call(tallied.event))
            for _, line in routines_in(call_of(event.tool, event.input, event.cwd))
            if digest_of(line) == tallied.name
        ]
        if lines and not any(map(is_given, lines)):
            found.append(f"{purpose} `{lines[0]}`")
    return [_note(f"Commands that work here: {', '.join(found)}")] if found else []


def tripped_checks(store: Store, project: str | None) -> list[Recalled]:
    checks = store.tallies.commonest(project, "check", _LEAST_SESSIONS, _MOST_CHECKS)
    names = ", ".join(check.name for check in checks)
    return [_note(f"Checks that keep failing here: {names}")] if checks else []


def where_work_stopped(
    store: Store, project: str | None, branch: str | None, session: str | None, now: float
) -> list[Recalled]:
    """The last request, edits and open failure of the latest other session on this branch."""
    if not branch or branch in _TRUNKS:
        return []
    for last in store.tallies.on_branch(project, branch, _SESSIONS_TRIED):
        files = store.tallies.edited(last.session, _MOST_FILES, last.at)
        if last.session == session and files:  # compacted or resumed: it has taken the work on
            break
        if not files or not store.sessions.is_kept(last.event):
            continue
        prompts = map(own_words, store.sessions.prompts_until(last.session, last.at))
        asked = next((p for p in prompts if not (ill_shaped(p) or only_steers(p))), "")
        failed = store.sessions.last_failure_in(last.session, last.at)
        known = store.failures.get(failed.memory or "") if failed else None
        parts = [
            f'last asked "{one_line(asked, _LONGEST_REQUEST)}"' * bool(asked),
            f"last edited {', '.join(files)}",
        ]
        if failed and known and known.cause in WORK and (known.fixed_at or 0) < failed.at:
            parts.append(f"not seen to pass since {summary_of_known(known)}")
        said = "; ".join(filter(None, parts))
        return [_note(f"Work on branch {branch} stopped {age(now - last.at)}: {said}")]
    return []


def _note(text: str) -> Recalled:
    return Recalled("", "habit", text, 0)
