"""What the store holds for each occasion on which an agent or a person is told something."""

from msgspec.structs import replace

from ...config.settings import ImportanceSettings
from ...domain.learning import observing
from ...domain.learning.briefing import Recalled
from ...domain.learning.calls import abridged, call_of
from ...domain.learning.importance import aged, importance, parts_now
from ...domain.learning.signatures import name_the_same_things
from ...domain.learning.warnings import error_key, likeness_of
from ...domain.rules.instructions import Instructions
from ...domain.text.redaction import redact
from ...messages.events import ToolFinished, ToolStarted
from ...messages.learning import Call, FindFix, KnownFailure, KnownFixes
from ...storage.sqlite.store import Store
from . import rules

_RULES_BEFORE_FAILURES = 6
_FAILURES_WEIGHED = 50
_FAILURES_AT_START = 5
_MOST_AT_A_CALL = 3


def at_start(
    store: Store,
    project: str | None,
    instructions: Instructions,
    weights: ImportanceSettings,
    now: float,
) -> list[Recalled]:
    """Standing rules and the gravest failures, mixed so that neither takes the whole budget."""

    def weight(known: KnownFailure) -> int:
        parts = parts_now(known.parts, known.occurrences, known.fix is not None)
        return importance(aged(parts, now - known.last_seen), weights)

    ordered = rules.for_briefing(store, project, instructions, now)
    gravest = sorted(store.failures.gravest(project, _FAILURES_WEIGHED), key=weight, reverse=True)
    failures = [_recalled(known) for known in gravest[:_FAILURES_AT_START]]
    first, rest = ordered[:_RULES_BEFORE_FAILURES], ordered[_RULES_BEFORE_FAILURES:]
    return [*first, *failures[:2], *rest, *failures[2:]]


def before_call(
    store: Store, project: str | None, event: ToolStarted, instructions: Instructions, now: float
) -> tuple[list[Recalled], set[str]]:
    """Warnings, and the ids of those that are corrections or near misses."""
    call = observing.read_start(event)[1].call
    broken = rules.broken_by(call, store, project, instructions, now)
    alike = store.failures.by_key(project, likeness_of(call), _FAILURES_WEIGHED)
    alike = alike or store.failures.by_key(project, likeness_of(call, bare=True), 1)
    if event.at:  # some hosts ask only after the call, whose own result may be stored by then
        alike = [k for k in alike if k.session != event.session or k.created_at < event.time]
    near_misses = [known for known in alike if known.parts.severity == 1][:1]
    # An agent that tries again knows what it has just seen fail, and what it did about it.
    earlier = [k for k in alike if k not in near_misses and (k.session or "") != event.session]
    # No warning is due for the very command that fixed it.
    due = [known for known in earlier if known.fix != call.command]
    grave = [*broken, *map(_recalled, near_misses)]
    return [*grave, *map(_recalled, due)][:_MOST_AT_A_CALL], {one.id for one in grave}


def after_call(store: Store, project: str | None, event: ToolFinished) -> list[Recalled]:
    cut = replace(event, output=observing.head_and_tail(event.output or ""))
    ended = observing.read_result(cut)[1]
    finding = ended.finding
    if not (finding.failed and finding.signature):
        return []
    keys = [finding.signature, *error_key(finding)]
    same = [known for known in store.failures.by_key(project, keys, 1) if known.fix]
    error = finding.text.removeprefix(abridged(ended.call.command))
    # A failure that a shell reported has no error to compare.
    alike = (
        known
        for known in _fixed_alike(store, project, ended.call)
        if not (known.is_foldable and finding.marks) or name_the_same_things(error, known.error)
    )
    return [_recalled(known) for known in (same or list(alike))[:1]]


def fixes(store: Store, project: str, wanted: FindFix) -> KnownFixes:
    """The fix of the very failure first, then those of like commands."""
    reason, found = None, []
    if wanted.command:
        call = Call("Bash", redact(wanted.command))
    elif (last := store.sessions.last_failed(project, wanted.session)) and (
        event := store.sessions.call(last.event)
    ):
        call, project = call_of(event.tool, event.input, event.cwd), event.project or project
        if known := last.memory and store.failures.get(last.memory):
            found = [known] if known.fix else []
        elif earlier := store.events.earlier(last.event):
            reason = earlier[0].reason if earlier[0].verdict == "rejected" else None
    else:
        return KnownFixes(None, None, [])
    seqs = dict.fromkeys(known.seq for known in [*found, *_fixed_alike(store, project, call)])
    memories = store.memories.at(seqs)
    return KnownFixes(call.command, reason, [memories[seq] for seq in seqs][:_MOST_AT_A_CALL])


def _fixed_alike(store: Store, project: str | None, call: Call) -> list[KnownFailure]:
    alike = store.failures.by_key(project, likeness_of(call), _FAILURES_WEIGHED)
    return sorted((known for known in alike if known.fix), key=lambda known: -known.last_seen)


def _recalled(known: KnownFailure) -> Recalled:
    return Recalled(
        known.id,
        "failure",
        known.text,
        known.last_seen,
        known.occurrences,
        known.fix,
        known.command,
    )
