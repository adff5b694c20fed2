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


def literal(folder: str, bases: Bases) -> str:
    """The pattern that stands for exactly this folder."""
    return f"{bases.shortened(folder)}/"


def approved_pattern(named: str, bases: Bases) -> str:
    """The service's own items name a folder. One that a person wrote may give any pattern."""
    path = spelled_out(named, bases)
    return literal(path, bases) if path.startswith("/") else path


def evidence_of(noisy: NoisyPrefix) -> str:
    # Programs read this from the log, so it keeps one shape whatever the numbers.
    return f"{noisy.rejections} rejections in {round(noisy.seconds / 60)} minutes"


def announcement_of(entry: ExcludedFolder) -> str:
    return f"Auto-excluded noisy path: {escaped(entry.prefix)} ({entry.because})"


def spelled_out(pattern: str, bases: Bases) -> str:
    """One spelling for `~/.config/App/`, `~/.config/App` and `/home/ana/.config/App`."""
    return bases.expanded(posixpath.normpath(pattern.strip()))


def is_spared(pattern: str, never: Iterable[str], bases: Bases) -> bool:
    """Whether excluding `pattern` would hide anything that is listed under `never`."""
    pattern = spelled_out(pattern, bases)
    listed = (spelled_out(entry, bases) for entry in never)
    return any(is_within(entry, pattern) or is_within(pattern, entry) for entry in listed)


def merged(more: SavedExclusions, saved: SavedExclusions) -> SavedExclusions:
    """`saved` with whatever it lacks of `more`. What was detected elsewhere says nothing here."""
    known = {entry.prefix for entry in saved.learned}
    return SavedExclusions(
        learned=(*saved.learned, *(entry for entry in more.learned if entry.prefix not in known)),
        detected=saved.detected,
        user=tuple(dict.fromkeys((*saved.user, *more.user))),
        never=tuple(dict.fromkeys((*saved.never, *more.never))),
    )


def lapse_of(entry: ExcludedFolder, lifetime: float) -> float:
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
        return literal(spelled_out(entry.prefix, bases), bases)

    automatic = (
        *defaults,
        *(Exclusion(pattern(entry), "detected", entry.because) for entry in saved.detected or ()),
        *(
            Exclusion(pattern(entry), "learned", entry.because, lapse_of(entry, lifetime))
            for entry in saved.learned
        ),
    )
    return (
        *(Exclusion(glob, "user") for glob in normalised((*asked, *saved.user))),
        *(one for one in automatic if not is_spared(one.pattern, saved.never, bases)),
    )
