"""Chooses the failures to tell. Only a lesson is volunteered, and a near miss before its like."""

from bisect import bisect_left
from collections import Counter

from msgspec.structs import replace

from ...domain.learning import observing
from ...domain.learning.briefing import Recalled
from ...domain.learning.calls import call_of, commands_of, hazards_in, summary_of_known
from ...domain.learning.feedback import FADED, has_failed_fix, weight_of
from ...domain.learning.lessons import LEAST_CHANCE, chance_now, expected_repeats, is_in_doubt
from ...domain.learning.likeness import error_key, hazard_keys, likeness_of, same_key, topic_of
from ...domain.learning.purposes import at_work
from ...domain.learning.wording import on_branch, with_its_fix
from ...domain.sharing.team import teammate
from ...domain.text.redaction import redact
from ...messages.events import ToolFinished, ToolStarted
from ...messages.learning import Call, FindFix, KnownFailure, KnownFixes
from ...storage.sqlite.store import Store

_LESSONS_WEIGHED = 300
_MOST_OF_A_KIND = 2
# Those that the briefing had no room for are told when a session first runs their program.
_WORTH_A_REMINDER = 18
_MOST_AT_A_CALL = 3


def ranked(store: Store, project: str | None, now: float) -> tuple[list[KnownFailure], set[str]]:
    """The lessons that hold in a project, from the likeliest to recur and to be heeded.

    Those in doubt come last, and their ids are given too.
    """
    times = store.tallies.session_times(project)
    found = store.failures.lessons(project, _LESSONS_WEIGHED)
    history = store.deliveries.history([known.id for known in found])
    weights = {known.id: weight_of(known, history[known.id], now) for known in found}

    def worth(known: KnownFailure) -> float:
        since = len(times) - bisect_left(times, known.first_seen or known.created_at)
        return expected_repeats(known, since, now) * weights[known.id]

    lessons = sorted((k for k in found if weights[k.id] >= FADED), key=worth, reverse=True)
    # A third flag that one tool lacks says less than the first word about another tool.
    kinds: Counter[tuple[str, str]] = Counter()
    is_more_of_the_same = {}
    for known in lessons:
        kinds[known.topic, known.cause] += 1
        is_more_of_the_same[known.id] = kinds[known.topic, known.cause] > _MOST_OF_A_KIND
    # The session that last met it is among those at work since then.
    quiet = {k.id: max(len(times) - bisect_left(times, k.last_seen) - 1, 0) for k in lessons}
    doubted = {known.id for known in lessons if is_in_doubt(known, quiet[known.id])}
    return sorted(lessons, key=lambda k: (k.id in doubted, is_more_of_the_same[k.id])), doubted


def worth_telling(store: Store, project: str | None, now: float) -> list[KnownFailure]:
    """Those that have not faded, been withdrawn, or come into doubt."""
    lessons, doubted = ranked(store, project, now)
    return [known for known in lessons if known.id not in doubted]


def for_briefing(store: Store, project: str | None, now: float) -> list[Recalled]:
    likeliest = worth_telling(store, project, now)[:_WORTH_A_REMINDER]
    return [recalled(store, known, f"a lesson, met in {_sessions(known)}") for known in likeliest]


def _sessions(known: KnownFailure) -> str:
    return "1 session" if known.sessions == 1 else f"{known.sessions} sessions"


def near_miss_like(
    store: Store, project: str | None, call: Call, event: ToolStarted
) -> list[Recalled]:
    alike = store.failures.by_key(project, hazard_keys(hazards_in(call)), _LESSONS_WEIGHED)
    earlier = [k for k in alike if k.cause == "near miss" and not _is_this_call(k, event)]
    return [recalled(store, known, "a like command was a near miss") for known in earlier[:1]]


def before_call(
    store: Store, project: str | None, call: Call, event: ToolStarted, now: float
) -> list[Recalled]:
    """The lessons of like commands, then the likeliest of those about the same program."""
    commands = commands_of(call)
    topics = [topic_of(command) for command in commands]
    if not store.failures.has_lesson_about(project, topics):
        return []
    in_order, doubted = ranked(store, project, now)
    # An agent that tries again knows what it has just seen fail, and what it did about it.
    lessons = [
        (place, known)
        for place, known in enumerate(in_order)
        if known.topic in topics
        and (known.session != event.session or known.sessions > 1)
        and known.fix != call.command
    ]
    ids = [known.id for _, known in lessons]
    same = store.failures.led_to_by(list(map(same_key, commands)), ids)
    like = [
        key for one in commands for bare in (False, True) for key in likeness_of([one], bare=bare)
    ]
    alike = store.failures.led_to_by(like, ids)
    likely = [known for place, known in lessons if place < _WORTH_A_REMINDER]
    chosen = {
        "this command failed": [known for _, known in lessons if known.id in same],
        "a like command failed": [known for known in likely if known.id in alike],
        "a lesson about this program": [k for k in likely if _is_broad(k) and k.id not in doubted],
    }
    return [
        recalled(store, known, reason, event.branch)
        for reason, found in chosen.items()
        for known in found
    ]


def _is_broad(known: KnownFailure) -> bool:
    """One task that does not exist says nothing of the runner's other tasks."""
    return known.cause not in ("unknown task", "silent") or known.sessions > 1


def _is_this_call(known: KnownFailure, event: ToolStarted) -> bool:
    """Some hosts ask only after the call, whose own result may be stored by then."""
    return bool(event.at) and known.session == event.session and known.created_at >= event.time


def after_call(store: Store, project: str | None, event: ToolFinished) -> list[Recalled]:
    """The fix of this very error, if it is a lesson now that it has come back."""
    cut = replace(event, output=observing.head_and_tail(event.output or ""))
    finding = observing.read_result(cut)[1].finding
    if finding.nature != "failure":
        return []
    for key in (finding.signature, *error_key(finding)):
        for known in store.failures.by_key(project, [key], 1):
            is_news = not store.sessions.has_met(event.session or "", known.id)
            is_lesson = chance_now(known, is_news) >= LEAST_CHANCE
            if known.superseded or (is_lesson and _fix_to_tell(store, known)):
                return [recalled(store, known, "the same error", event.branch, finding.text)]
    return []


def fixes(store: Store, project: str, wanted: FindFix, branch: str | None) -> KnownFixes:
    """For a person: the fix of the very failure, or else those of like commands."""
    reason, found, error = None, [], ""
    if wanted.command:
        call = Call("Bash", redact(wanted.command))
    elif (last := store.sessions.last_failed(project, wanted.session)) and (
        event := store.sessions.call(last.event)
    ):
        call, project = call_of(event.tool, event.input, event.cwd), event.project or project
        error = getattr(event, "output", None) or ""
        if known := last.memory and store.failures.get(last.memory):
            found = [known]
        elif earlier := store.events.earlier(last.event):
            reason = earlier[0].reason if earlier[0].verdict == "rejected" else None
    else:
        return KnownFixes(None, None, [])
    # Where the error is known, another error's fix is no answer to it.
    keys = likeness_of(at_work(commands_of(call)) or commands_of(call))
    alike = [
        known
        for known in store.failures.by_key(project, keys, _LESSONS_WEIGHED)
        if not found or "silent" in (found[0].cause, known.cause)
    ]
    alike.sort(key=lambda known: -(known.fixed_at or known.last_seen))
    if wanted.unasked:  # which files were edited last time is no help this time
        alike = [known for known in alike if known.superseded or _fix_to_tell(store, known)]
    known_fixes = {
        known.seq: on_branch(fix, branch, error)
        for known in (*found, *alike)
        if (fix := _correction_of(store, known) or (not known.superseded and known.fix))
    }
    memories = store.memories.at(known_fixes)
    shown = [replace(memories[seq], fix=fix) for seq, fix in known_fixes.items()]
    return KnownFixes(call.command, reason, shown[:_MOST_AT_A_CALL])


def _fix_to_tell(store: Store, known: KnownFailure) -> str | None:
    history = store.deliveries.history([known.id])[known.id]
    return None if has_failed_fix(known, history) else known.useful_fix


def _correction_of(store: Store, known: KnownFailure) -> str | None:
    return store.failures.correction_of(known.id) if known.superseded else None


def recalled(
    store: Store, known: KnownFailure, reason: str, branch: str | None = None, error: str = ""
) -> Recalled:
    fix = _correction_of(store, known) or _fix_to_tell(store, known)
    summary = summary_of_known(known)
    line = with_its_fix(summary, known.command, fix and on_branch(fix, branch, error))
    if (memory := store.memories.get(known.id)) and memory.author:
        line = f"{teammate(memory.author)}'s lesson: {line}"
    return Recalled(known.id, "failure", line, known.last_seen, known.occurrences, reason=reason)
