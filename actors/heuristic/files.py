"""Accepts or rejects what was read of a file, and tells the tracker how each prefix fared."""

from collections.abc import Sequence
from contextlib import suppress

from ...base.errors import RiffleError
from ...domain.watching.file_kinds import NOISE
from ...domain.watching.pace import BULK_FILES, SpeedLimit
from ...messages.channels import Outbox
from ...messages.pipeline import Judged, Judgement, Observed, Rejection
from ...messages.watching import (
    Document,
    DocumentsRemoved,
    FileEffect,
    FileFacts,
    PrefixVerdict,
    Reason,
    SourceSaved,
    Verdicts,
)


class FileJudge:
    def __init__(self) -> None:
        # An editor that saves by itself, once a second, stays under both.
        self._rewrites = (SpeedLimit(count=10, seconds=2), SpeedLimit(count=40, seconds=30))
        self._crowds = SpeedLimit(BULK_FILES, seconds=60)

    def judge(self, observed: Observed) -> Judgement:
        facts = observed.facts
        assert isinstance(facts, FileFacts)
        if isinstance(facts.content, Reason):
            return Rejection(facts.exclusion.reason if facts.exclusion else facts.content.value)
        if isinstance(facts.content, DocumentsRemoved):
            return FileEffect(facts.content)
        if reason := self._too_fast(facts.content, observed):
            return Rejection(reason.value)
        prefixes = filter(None, (facts.application, facts.project_prefix))
        return FileEffect(facts.content, tuple(prefixes))

    def _too_fast(self, content: object, observed: Observed) -> Reason | None:
        at = observed.event.time
        is_move = isinstance(content, Document) and content.moved_from
        if isinstance(content, Document | SourceSaved) and observed.origin != "scan":
            reached = [limit.is_reached(content.path, at) for limit in self._rewrites]
            if any(reached) and not is_move:
                return Reason.MACHINE_SPEED
        if isinstance(content, SourceSaved) and self._crowds.is_reached(observed.event.project, at):
            return Reason.BULK
        return None


async def tell_tracker(
    tracker: Outbox[Verdicts], observed: Sequence[Observed], judged: Sequence[Judged]
) -> None:
    """Send the verdicts of a batch, which holds events of every type."""
    verdicts = _verdicts(observed, judged)
    if verdicts.rejected_in_applications and any(one.origin == "injected" for one in observed):
        # Whoever is given these outcomes must find the exclusion that they earned in force.
        with suppress(RiffleError):  # a parked tracker learns nothing
            await tracker.ask(verdicts)
    elif verdicts.accepted or verdicts.rejected_in_applications or verdicts.rejected_in_projects:
        await tracker.send(verdicts)


def _verdicts(observed: Sequence[Observed], judged: Sequence[Judged]) -> Verdicts:
    verdicts = Verdicts([], [], [])
    for one, ruling in zip(observed, judged, strict=True):
        facts = one.facts
        if isinstance(facts, FileFacts) and (facts.application or facts.project_prefix):
            _count(one, facts, ruling.judgement, verdicts)
    return verdicts


def _count(observed: Observed, facts: FileFacts, judgement: Judgement, verdicts: Verdicts) -> None:
    event, at = observed.event.key, observed.event.time
    if isinstance(judgement, Rejection):
        reason: str | None = judgement.reason
    else:
        assert isinstance(judgement, FileEffect)
        verdicts.accepted.extend(PrefixVerdict(prefix, event, at) for prefix in judgement.prefixes)
        reason = (
            judgement.content.reason if isinstance(judgement.content, DocumentsRemoved) else None
        )
    if reason is None or observed.origin == "scan":
        return
    if facts.is_state and facts.application:
        verdicts.rejected_in_applications.append(PrefixVerdict(facts.application, event, at))
    elif facts.project_prefix and reason == Reason.UNCHANGED:  # so git holds source files there
        verdicts.accepted.append(PrefixVerdict(facts.project_prefix, event, at))
    elif facts.project_prefix and reason in NOISE:
        verdicts.rejected_in_projects.append(PrefixVerdict(facts.project_prefix, event, at))
