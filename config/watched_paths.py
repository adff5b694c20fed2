"""Edits `watch.paths` in `config.toml`, and leaves the rest of the file as it was written."""

import os
from collections.abc import Sequence
from pathlib import Path

import tomlkit

from ..base.atomic import write_durably
from ..base.decoding import decode, escaped
from .layers import load_settings


def edit_watched_paths(config: str, add: Sequence[str] = (), remove: Sequence[str] = ()) -> None:
    load_settings(config)  # a file with a fault is refused by name, and stays untouched
    file = Path(config).resolve()
    document = tomlkit.parse(decode(file.read_bytes()) if file.exists() else "version = 1\n")
    paths = document.setdefault("watch", {}).setdefault("paths", [])
    for path in [path for path in paths if _real(path) in map(_real, remove)]:
        paths.remove(path)
    for path in add:
        if _real(path) not in map(_real, paths):
            paths.append(escaped(path))
    write_durably(file, tomlkit.dumps(document).encode())


def _real(path: str) -> str:
    named = os.path.join(os.path.expanduser("~"), os.path.expanduser(path))
    return escaped(os.path.realpath(named))
