"""The blocking half of the tracker: every exclusion, and the file in which they are kept."""

import math
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from ...adapters.applications import detect_applications
from ...adapters.scope_builder import ScopeBuilder
from ...base.decoding import escaped
from ...base.errors import BadInput
from ...base.spelling import did_you_mean
from ...config.home import Home
from ...config.noise import noisy_application_names
from ...config.settings import Settings
from ...domain.watching import insights
from ...domain.watching.exclusions import (
    absolute_pattern,
    announcement_of,
    approved_pattern,
    evidence_of,
    folder_pattern,
    is_protected,
    lapse_time,
    merged,
)
from ...domain.watching.patterns import normalised
from ...domain.watching.rejections import NoisyPrefix
from ...messages.events import moment
from ...messages.supervision import Insight
from ...messages.watching import (
    EditExclusions,
    EditRoots,
    ExcludedFolder,
    Exclusion,
    Exclusions,
    SavedExclusions,
)
from ...storage.exclusions_file import Edit, ExclusionsFile

HasAccepted = Callable[[str], bool]
_APPROVED = "approved in triage"


class LogEntry(NamedTuple):
    """A line for the log."""

    event: str
    fields: Mapping[str, object]
    is_warning: bool = False


class ExclusionState:
    """The exclusions in force, kept in step with `learned-exclusions.yaml`. Methods block."""

    def __init__(self, home: Home, settings: Settings, exclusions: Exclusions) -> None:
        self._scopes = ScopeBuilder(home, settings)
        self._file = ExclusionsFile(home.exclusions)
        self._home = home
        self._log_entries: list[LogEntry] = []
        self.bases = self._scopes.bases
        self.exclusions = exclusions
        self.approved: list[str] = []
        self.lapses: dict[str, float] = {}  # when each learned folder lapses

    def start(self, has_accepted: HasAccepted, now: float) -> None:
        self.drop_lapsed(now)
        if self._file.saved.detected is None:
            self._detect(has_accepted)

    def drop_lapsed(self, now: float) -> None:
        """Remove the learned entries that have lapsed by `now`."""
        self.refresh()
        if lapsed := [folder for folder, lapses in self.lapses.items() if lapses <= now]:
            self.lapse(lapsed)

    def reread(self, now: float) -> None:
        """Apply a person's edits. Only then check lapses, which would undo replayed history."""
        before = self._file.saved.learned
        self.refresh()
        if self._file.saved.learned != before:
            self.drop_lapsed(now)

    def refresh(self, *edits: Edit) -> None:
        before = self._file.problem
        self._file.refresh(*edits)
        if (problem := self._file.problem) and problem != before:
            message = insights.broken_file(self._home.exclusions, problem).message
            self._log_entries.append(
                LogEntry("exclusions_file_broken", {"message": message}, is_warning=True)
            )
        saved, lifetime = self._file.saved, self._scopes.lifetime
        self.lapses = {self._folder(e.prefix): lapse_time(e, lifetime) for e in saved.learned}
        approved = (
            Exclusion(approved_pattern(named, self.bases), "user", _APPROVED)
            for named in self.approved
        )
        in_force = (*approved, *self._scopes.in_force(self.exclusions.asked, saved))
        self.exclusions = replace(self.exclusions, in_force=in_force)

    def protects(self, prefix: str) -> bool:
        return is_protected(prefix, self._file.saved.never, self.bases)

    def learn(self, noisy: NoisyPrefix) -> None:
        prefix = folder_pattern(noisy.prefix, self.bases)
        entry = ExcludedFolder(prefix, evidence_of(noisy), math.floor(noisy.at))
        self.refresh(lambda saved: replace(saved, learned=(*saved.learned, entry)))
        learned = self.exclusions.learned_this_run + 1
        self.exclusions = replace(self.exclusions, learned_this_run=learned)
        fields = {"prefix": escaped(prefix), "rejections": noisy.rejections}
        self._log_entries.append(
            LogEntry("exclusion_learned", fields | {"message": announcement_of(entry)})
        )

    def lapse(self, folders: Collection[str]) -> None:
        self.refresh(lambda saved: replace(saved, learned=self._without(saved.learned, folders)))
        for folder in folders:
            prefix = escaped(folder_pattern(folder, self.bases))
            self._log_entries.append(LogEntry("exclusion_lapsed", {"prefix": prefix}))

    def edit_roots(self, request: EditRoots) -> dict[str, list[str]]:
        removed = self._scopes.resolved(request.remove)
        named = dict.fromkeys((*self.exclusions.roots, *self._scopes.resolved(request.add)))
        roots = tuple(root for root in named if root not in removed)
        self.exclusions = replace(self.exclusions, roots=roots)
        missing = [escaped(root) for root in roots if not os.path.isdir(root)]
        return {"paths": [escaped(root) for root in roots], "missing": missing}

    def edit(self, request: EditExclusions, has_accepted: HasAccepted) -> None:
        if self._file.problem and (
            request.add or request.remove or request.detect or request.merge
        ):
            raise BadInput(f"{self._home.exclusions}: {self._file.problem}; mend that first")
        if not (added := normalised(request.add)) and request.add:
            raise BadInput("the pattern is empty; give a name, a glob or a path")
        edits = [self._removal(pattern) for pattern in request.remove]
        if added or request.merge:
            edits.append(partial(merged, request.merge or SavedExclusions(user=added)))
        asked = normalised((*self.exclusions.asked, *request.for_this_run))
        self.exclusions = replace(self.exclusions, asked=asked)
        self.refresh(*edits)
        if request.detect:
            self._detect(has_accepted)

    def listing(self) -> dict[str, Any]:
        exclusions = [
            {
                "pattern": escaped(exclusion.pattern),
                "tier": exclusion.tier,
                "note": exclusion.note and escaped(exclusion.note),
                "lapses": moment(exclusion.lapses) if exclusion.lapses < math.inf else None,
            }
            for exclusion in self.exclusions.in_force
        ]
        never = [escaped(pattern) for pattern in self._file.saved.never]
        problem = self._file.problem and escaped(self._file.problem)
        return {"exclusions": exclusions, "never": never, "problem": problem}

    def insights(self) -> list[Insight]:
        learned = (
            one for one in self._file.saved.learned if one.at and not self.protects(one.prefix)
        )
        current = [insights.learned(entry) for entry in learned]
        if problem := self._file.problem:
            current.append(insights.broken_file(self._home.exclusions, problem))
        return current

    def take_log_entries(self) -> list[LogEntry]:
        entries, self._log_entries = self._log_entries, []
        return entries

    def _detect(self, has_accepted: HasAccepted) -> None:
        detected = tuple(
            ExcludedFolder(folder_pattern(folder, self.bases), because)
            for folder, because in detect_applications(
                self.bases, noisy_application_names()
            ).items()
            if not has_accepted(folder)
        )
        self.refresh(lambda saved: replace(saved, detected=detected))
        self._log_entries.append(LogEntry("applications_detected", {"count": len(detected)}))

    def _removal(self, pattern: str) -> Edit:
        """The edit after which `pattern` is excluded by no tier."""
        gone, in_force = self._folder(pattern), self.exclusions.in_force
        matching = [one for one in in_force if self._folder(one.pattern) == gone]
        if not matching:
            hint = did_you_mean(pattern, (one.pattern for one in in_force))
            raise BadInput(f"{pattern} is not an exclusion{hint or '; see `riffle exclusions`'}")
        if any(one.note == _APPROVED for one in matching):
            raise BadInput(f"{pattern} was approved in triage; take that back with `riffle undo`")
        if gone in map(self._folder, self.exclusions.asked):
            raise BadInput(f"{pattern} is given by watch.exclude or --exclude; remove it there")
        defaults = tuple(one.pattern for one in matching if one.tier == "default")
        return lambda saved: SavedExclusions(
            learned=self._without(saved.learned, [gone]),
            detected=saved.detected and self._without(saved.detected, [gone]),
            user=tuple(one for one in saved.user if self._folder(one) != gone),
            never=(*saved.never, *defaults),
        )

    def _without(
        self, entries: Iterable[ExcludedFolder], folders: Collection[str]
    ) -> tuple[ExcludedFolder, ...]:
        return tuple(entry for entry in entries if self._folder(entry.prefix) not in folders)

    def _folder(self, pattern: str) -> str:
        return absolute_pattern(pattern, self.bases)
