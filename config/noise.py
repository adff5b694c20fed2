"""The pattern tables of `noise.toml`."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from ..domain.watching.bases import Bases
from ..domain.watching.globs import has_wildcard
from ..domain.watching.scope import Exclusion


def default_exclusions(bases: Bases) -> tuple[Exclusion, ...]:
    """The first tier, with the folders of well-known applications placed under `bases`."""
    tables = _tables()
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


def noisy_application_names() -> frozenset[str]:
    return frozenset(_tables()["installed"]["names"])


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("noise.toml").read_text("utf-8"))
