"""The exclusions that come and go while the service runs, and which of them are in force."""

import math
import posixpath
from collections.abc import Iterable

from ...base.decoding import escaped
from ...config.noise import noise_tables
from ...messages.watching import ExcludedFolder, Exclusion, SavedExclusions
from .bases import Bases, is_within
from .globs import has_wildcard
from .patterns import normalised
from .rejections import NoisyPrefix


def default_exclusions(bases: Bases) -> tuple[Exclusion, ...]:
    """The first tier, with the folders of well-known applications placed under `bases`."""
    tables = noise_tables()
    exclusions = [
        Exclusion(pattern, "default", group)
        for group, patterns in tables["anywhere"].items()
        for pattern in patterns
    ]
    for base, role in {bases.home: "home", **bases.roles}.items():
        for name in tables["below"].get(role, ()):
            pattern = f"{bases.shortened(base)}/{name}{'' if has_wildcard(name) else '/'}"
            exclusions.append(Exclusion(pattern, "default", "applications"))
    return tuple(exclusions)


def folder_pattern(folder: str, bases: Bases) -> str:
    """The pattern that stands for exactly this folder."""
    return f"{bases.shortened(folder)}/"


def approved_pattern(named: str, bases: Bases) -> str:
    """The pattern for an approved triage item, which names a folder or gives any pattern."""
    path = absolute_pattern(named, bases)
    return folder_pattern(path, bases) if path.startswith("/") else path


def evidence_of(noisy: NoisyPrefix) -> str:
    # Programs read this from the log, so it keeps one shape whatever the numbers.
    return f"{noisy.rejections} rejections in {round(noisy.seconds / 60)} minutes"


def in_plain_words(evidence: str) -> str:
    """For a person, who would stumble over the log's "in 0 minutes"."""
    return evidence.replace("in 0 minutes", "in under a minute").replace(" 1 minutes", " a minute")


def announcement_of(entry: ExcludedFolder) -> str:
    return f"Auto-excluded noisy path: {escaped(entry.prefix)} ({entry.because})"


def absolute_pattern(pattern: str, bases: Bases) -> str:
    """One spelling for `~/.config/App/`, `~/.config/App` and `/home/ana/.config/App`."""
    return bases.expanded(posixpath.normpath(pattern.strip()))


def is_protected(pattern: str, never: Iterable[str], bases: Bases) -> bool:
    """Whether excluding `pattern` would hide anything that is listed under `never`."""
    pattern = absolute_pattern(pattern, bases)
    listed = (absolute_pattern(entry, bases) for entry in never)
    return any(is_within(entry, pattern) or is_within(pattern, entry) for entry in listed)


def merged(more: SavedExclusions, saved: SavedExclusions) -> SavedExclusions:
    """`saved` plus the entries of `more`, except those detected, which are per machine."""
    known = {entry.prefix for entry in saved.learned}
    return SavedExclusions(
        learned=(*saved.learned, *(entry for entry in more.learned if entry.prefix not in known)),
        detected=saved.detected,
        user=tuple(dict.fromkeys((*saved.user, *more.user))),
        never=tuple(dict.fromkeys((*saved.never, *more.never))),
    )


def lapse_time(entry: ExcludedFolder, lifetime: float) -> float:
    return math.inf if entry.at is None else entry.at + lifetime


def in_force(
    defaults: Iterable[Exclusion],
    asked: Iterable[str],
    saved: SavedExclusions,
    bases: Bases,
    lifetime: float,
) -> tuple[Exclusion, ...]:
    """Every tier together. `never` overrules Riffle's own tiers, but not what a person `asked`."""

    def pattern(entry: ExcludedFolder) -> str:
        return folder_pattern(absolute_pattern(entry.prefix, bases), bases)

    automatic = (
        *defaults,
        *(Exclusion(pattern(entry), "detected", entry.because) for entry in saved.detected or ()),
        *(
            Exclusion(pattern(entry), "learned", entry.because, lapse_time(entry, lifetime))
            for entry in saved.learned
        ),
    )
    return (
        *(Exclusion(glob, "user") for glob in normalised((*asked, *saved.user))),
        *(one for one in automatic if not is_protected(one.pattern, saved.never, bases)),
    )
