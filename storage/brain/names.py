"""File names in the brain: listing them, choosing a free one, and refusing a wrong one."""

import os
import re
from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path

from ...base.decoding import escaped
from ...base.errors import BadInput
from ...base.spelling import did_you_mean

_MAX_STEM_BYTES = 220  # leaves room for a suffix within the usual 255
_NOT_A_PAGE = re.compile(r"\..*|#.*#|.*(?:~|\.(?:tmp|swp|part|crdownload))|4913|Thumbs\.db", re.S)


def entries_of(folder: Path) -> Iterator[os.DirEntry[str]]:
    """What `folder` holds, less hidden files and the scraps that editors leave."""
    try:
        with os.scandir(folder) as entries:
            yield from (entry for entry in entries if not _NOT_A_PAGE.fullmatch(entry.name))
    except (FileNotFoundError, NotADirectoryError):
        return


def files_of(folder: Path) -> dict[str, os.DirEntry[str]]:
    """The regular files directly in `folder`, by name as it is listed.

    A name given from outside is only ever looked up here, never joined to a path, so none can
    lead out of the folder.
    """
    return {
        escaped(entry.name): entry
        for entry in entries_of(folder)
        if entry.is_file(follow_symlinks=False)
    }


class FreeNames:
    """Hands out names that are unused in a folder, even on a case-insensitive file system."""

    def __init__(self, folder: Path) -> None:
        self._taken = {name.casefold() for name in os.listdir(folder)}
        self._suffixes: dict[str, Iterator[int]] = {}

    def like(self, name: str) -> str:
        stem, ending = os.path.splitext(name)
        while stem and len(os.fsencode(stem + ending)) > _MAX_STEM_BYTES:
            stem = stem[:-1]
        suffixes = self._suffixes.setdefault(stem, count(2))
        while name.casefold() in self._taken:
            name = f"{stem}-{next(suffixes)}{ending}"
        self._taken.add(name.casefold())
        return name


def refusal(name: str, folder: Path, known: Collection[str], otherwise: str) -> BadInput:
    """Why `name` is not among `known`, with the nearest name that is."""
    bare = re.split(r"[/\\]", name)[-1][:255]
    if name == ".." or "/" in name or "\\" in name:
        cause = "is not a bare file name"
    elif name and os.path.islink(folder / name):
        cause = "is a symlink, which triage never follows"
    else:
        cause = otherwise
    remedy = did_you_mean(bare, known, cutoff=0.5) or "; `riffle pending` lists the queue"
    return BadInput(f"{name[:255]!r} {cause}{remedy}")
