"""The pattern tables of `noise.toml`."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


def noisy_application_names() -> frozenset[str]:
    return frozenset(noise_tables()["installed"]["names"])


@cache
def noise_tables() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("noise.toml").read_text("utf-8"))
