"""The insights about watching, each with a suggested action."""

import shlex
from collections.abc import Sequence

from ...base.decoding import escaped
from ...messages.supervision import Insight, InsightCleared
from ...messages.triage import Proposal
from ...messages.watching import ExcludedFolder
from .bases import Bases
from .exclusions import announcement_of, evidence_of, folder_pattern, in_plain_words
from .rejections import NoisyPrefix


def difference(
    before: Sequence[Insight], after: Sequence[Insight]
) -> list[Insight | InsightCleared]:
    """The messages that change metacognition's insights from `before` to `after`."""
    current = {(one.type, one.key) for one in after}
    cleared = [
        InsightCleared(one.type, one.key) for one in before if (one.type, one.key) not in current
    ]
    return [*cleared, *(one for one in after if one not in before)]


def learned(entry: ExcludedFolder) -> Insight:
    prefix = escaped(entry.prefix)
    action = f"If it holds your own work, run `riffle exclusions remove {_quoted(prefix)}`."
    return Insight("exclusion_learned", in_plain_words(announcement_of(entry)), action, key=prefix)


def cap_reached(noisy: NoisyPrefix, cap: int, bases: Bases) -> Insight:
    prefix = escaped(folder_pattern(noisy.prefix, bases))
    return Insight(
        "exclusion_cap_reached",
        f"The cap of {cap} learned exclusions in one run is reached, so {prefix} is still watched "
        f"({in_plain_words(evidence_of(noisy))}).",
        f"Run `riffle exclusions add {_quoted(prefix)}`, or watch a narrower folder.",
        lasting=False,
    )


def broken_file(path: str, problem: str) -> Insight:
    return Insight(
        "exclusions_file_broken",
        escaped(f"{path} cannot be used: {problem}."),
        "Mend the file. Until then the last good exclusions hold.",
        lasting=False,
    )


def budget_spent(watched: int, budget: int) -> Insight:
    if watched >= budget:
        cause = f"The watch budget of {budget:,} directories is spent"
        remedy = "watch.max_directories"
    else:
        cause, remedy = "The kernel's watch limit is reached", "fs.inotify.max_user_watches"
    return Insight(
        "watch_budget_spent",
        f"{cause}, so the other directories are polled and their changes arrive later.",
        f"Leave large trees out with `riffle exclusions add`, or raise {remedy}.",
        lasting=False,
    )


def remote_mount(directory: str) -> Insight:
    return Insight(
        "remote_mount",
        escaped(f"{directory} is on a network or shared drive, so it is polled for changes."),
        "Nothing is lost. Changes arrive sooner from a folder on this system's own disk.",
        lasting=False,
    )


def roots_missing(roots: Sequence[str]) -> Insight:
    return Insight(
        "root_missing",
        escaped(f"Missing or unreadable, and so not watched: {', '.join(roots)}."),
        "Its documents are kept, unless they were seen being deleted. "
        "Bring the folder back, or run `riffle watch remove` on it.",
        lasting=False,
    )


def root_excluded(root: str) -> Insight:
    shown = escaped(root)
    return Insight(
        "root_excluded",
        f"{shown} is to be watched, but all of it is excluded.",
        f"Run `riffle why {_quoted(shown)}` to see by what.",
        key=shown,
        lasting=False,
    )


def git_missing(cause: str) -> Insight:
    return Insight(
        "git_missing",
        f"git cannot be run ({cause}), so no commits are kept and a change holds only its path.",
        "Install git, or put it on the service's PATH, and restart Riffle.",
        lasting=False,
    )


def repository_unreadable(folder: str, error: str) -> Insight:
    shown = escaped(folder)
    return Insight(
        "repository_unreadable",
        f"git cannot read {shown}, so it is a project by its path alone, and its commits are not "
        f"kept: {escaped(error)}.",
        f"Run `git -C {_quoted(shown)} log` for git's own remedy, and then restart Riffle.",
        key=shown,
        lasting=False,
    )


def suggestion(noisy: NoisyPrefix, bases: Bases) -> Proposal:
    """Noise inside a project is for a person to exclude."""
    folder, shown = escaped(noisy.prefix), escaped(folder_pattern(noisy.prefix, bases))
    evidence = in_plain_words(evidence_of(noisy))
    return Proposal(
        key=f"exclusion:{folder}",
        type="exclusion",
        title=f"Stop watching {shown}",
        reason=f"{shown} had {evidence}, and nothing from it has ever been accepted.",
        pattern=folder,
    )


def _quoted(path: str) -> str:
    return f"~/{shlex.quote(path[2:])}" if path.startswith("~/") else shlex.quote(path)
