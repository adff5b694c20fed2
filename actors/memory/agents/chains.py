"""Ties a failure to its intent, its action and its fix, in whatever order those arrive."""

from ....domain.learning.calls import call_of
from ....domain.learning.fixes import Step, bears_on, latest_fix
from ....domain.learning.relatedness import FailedCall, failure_of
from ....domain.learning.signatures import signature_of
from ....messages.events import BaseEvent, ToolFinished, ToolStarted
from ....messages.learning import Call
from ....messages.memories import Role
from ....storage.sqlite.learning.sessions import StepRow
from ....storage.sqlite.store import Store
from .failures import FailureRecorder

# A sender that gives no times has its prompt stamped on arrival, which may be after the call.
LATE_PROMPT_SECONDS = 30
_REACH = 60  # how many calls after a failure may still be its fix
_MOST_OPEN_FAILURES = 8


def entry_of(event: BaseEvent, role: Role, words: str, invocation: str | None = None) -> StepRow:
    digest = signature_of("words", [words])
    # Events without a session are still each other's neighbours within their project.
    session = event.session or signature_of("project", [event.project or ""])
    return StepRow(event.key, session, event.time, role, digest, invocation or digest)


def link(store: Store, memory: str, outcome: StepRow) -> None:
    """Make the chain of `memory` that of this outcome, from all that is known of it by now."""
    actions = store.sessions.halves(outcome, "action")[:1]
    first = min([*actions, outcome], key=lambda entry: entry.at)
    intent = store.sessions.intent_of(first, LATE_PROMPT_SECONDS)
    store.failures.chain(memory, "intent", [intent] if intent else [])
    store.failures.chain(memory, "action", [action.event for action in actions])
    store.failures.chain(memory, "outcome", [outcome.event])


class Course:
    """The calls around one that has just arrived, which is not yet among the stored events."""

    def __init__(
        self, recorder: FailureRecorder, entry: StepRow, event: ToolFinished, call: Call
    ) -> None:
        self._recorder, self._entry, self._project = recorder, entry, event.project
        self._before, self._after = recorder.store.sessions.around(entry, _REACH)
        self._read: dict[str, tuple[Call, str] | None] = {entry.event: (call, event.output or "")}
        self._call = call

    def find_fixes(self) -> None:
        entries = [*self._before, self._entry, *self._after]
        failed = [entry for entry in (*self._before, self._entry) if entry.failed and entry.memory]
        latest = {entry.memory: entry for entry in reversed(failed) if entry.memory}
        for memory, last in list(latest.items())[:_MOST_OPEN_FAILURES]:
            if not self._after and not self._is_news_for(last):
                continue
            occurrences = {
                entry.event: failure
                for entry in entries
                if entry.memory == memory and (failure := self._failure(entry))
            }
            steps = [
                Step(entry.event, entry.at, read[0], entry.failed, entry.memory)
                for entry in entries
                if (read := self._recorded(entry))
            ]
            self._recorder.review_fix(memory, latest_fix(steps, occurrences), self._entry)

    def _is_news_for(self, last: StepRow) -> bool:
        """Most calls have nothing to do with an earlier failure, and need no second look."""
        known = self._recorder.store.failures.get(last.memory or "")
        if known is None or last is self._entry:
            return bool(known and known.fixed_in)
        is_settled = known.fixed_in is None and (known.fixed_at or 0) > last.at
        failure = None if is_settled else self._failure(last)
        return failure is not None and bears_on(self._call, failure)

    def _failure(self, entry: StepRow) -> FailedCall | None:
        read = self._recorded(entry)
        return failure_of(*read) if read else None

    def _recorded(self, entry: StepRow) -> tuple[Call, str] | None:
        if entry.event not in self._read:
            store = self._recorder.store
            event = store.sessions.call(entry.event)
            self._read[entry.event] = None
            if isinstance(event, ToolFinished) and event.project in (self._project, None):
                self._read[entry.event] = (call_in(store, entry, event), event.output or "")
        return self._read[entry.event]


def call_in(store: Store, entry: StepRow, event: ToolFinished) -> Call:
    """The call that ended, taken from its other half where the result does not repeat it."""
    source = event if event.input else start_of(store, entry) or event
    return call_of(source.tool, source.input, source.cwd)


def start_of(store: Store, outcome: StepRow) -> ToolStarted | ToolFinished | None:
    actions = store.sessions.halves(outcome, "action")
    return store.sessions.call(actions[0].event) if actions else None
