"""Edits `config.toml`, and leaves its comments and the rest of it as they were written."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from ..base.atomic import write_durably
from ..base.decoding import decode, escaped
from .layers import load_settings


@contextmanager
def editing(config: str) -> Iterator[tomlkit.TOMLDocument]:
    """The file as a document, which is saved at the end. A file with a fault raises `BadInput`."""
    load_settings(config)
    file = Path(config).resolve()
    document = tomlkit.parse(decode(file.read_bytes()) if file.exists() else "version = 1\n")
    yield document
    write_durably(file, tomlkit.dumps(document).encode())


def edit_watched_paths(config: str, add: Sequence[str] = (), remove: Sequence[str] = ()) -> None:
    with editing(config) as document:
        paths = document.setdefault("watch", {}).setdefault("paths", [])
        for path in [path for path in paths if _real(path) in map(_real, remove)]:
            paths.remove(path)
        for path in add:
            if _real(path) not in map(_real, paths):
                paths.append(escaped(path))


def _real(path: str) -> str:
    named = os.path.join(os.path.expanduser("~"), os.path.expanduser(path))
    return escaped(os.path.realpath(named))
