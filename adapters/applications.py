"""Finds the noisy applications that are installed, by name and by the shape of their folders."""

import os
import re
from collections import deque
from collections.abc import Collection, Iterator

from ..domain.text.sections import markup_of
from ..domain.watching.bases import Bases

# Enough to reach `App/Default/Local Storage/leveldb`, and to finish in moments.
_MAX_DEPTH = 4
_MAX_FOLDERS = 200

_PROFILE = "a Chromium or Electron profile"
_PROFILE_PARTS = frozenset(
    {
        "Local State", "Local Storage", "Session Storage", "IndexedDB", "GPUCache", "Code Cache",
        "DawnCache", "Crashpad", "Service Worker", "blob_storage", "Cookies", "Preferences",
        "Network Persistent State", "TransportSecurity", "Cache",
    }
)  # fmt: skip
_LEVELDB_PART = re.compile(r"MANIFEST-\d+|\d+\.(?:ldb|sst|log)")
_CACHE_NAMES = frozenset({"cache", "caches", "cacheddata", "gpucache", "code cache", "shadercache"})


def detect_applications(bases: Bases, names: Collection[str]) -> dict[str, str]:
    """Each folder that is worth excluding, with how it was recognised."""
    detected: dict[str, str] = {}
    for base in (bases.home, *bases.roles):
        for entry in _entries(base):
            is_owned = bases.contain(entry.path) and not bases.is_shared(entry.path)
            if is_owned and entry.is_dir(follow_symlinks=False):
                detected |= _noise_in(entry.path, names)
    return dict(sorted(detected.items()))


def _noise_in(prefix: str, names: Collection[str]) -> dict[str, str]:
    """The application's whole folder, or only its noisy parts if it has a person's files."""
    name = os.path.basename(prefix).lower().lstrip(".")
    whole = "a known application" if name in names or name.rpartition(".")[2] in names else None
    parts: dict[str, str] = {}
    has_user_files = False
    for folder, entries, shape in _folders_of(prefix):
        if shape:
            parts[folder] = shape
        if shape == _PROFILE or (shape and folder == prefix):
            whole = whole or shape
        if not shape or folder == prefix:
            has_user_files |= any(map(_is_user_file, entries))
    if whole and not has_user_files:
        return {prefix: whole}
    return {folder: shape for folder, shape in parts.items() if folder != prefix}


def _folders_of(prefix: str) -> Iterator[tuple[str, set[str], str | None]]:
    waiting = deque([(prefix, 0)])
    for _ in range(_MAX_FOLDERS):
        if not waiting:
            return
        folder, depth = waiting.popleft()
        entries = _entries(folder)
        names = {entry.name for entry in entries}
        shape = _shape_of(os.path.basename(folder), names)
        yield folder, names, shape
        if depth < _MAX_DEPTH and ".git" not in names and (not shape or folder == prefix):
            waiting += [(e.path, depth + 1) for e in entries if e.is_dir(follow_symlinks=False)]


def _shape_of(name: str, entries: set[str]) -> str | None:
    if ".git" in entries:
        return None
    if len(entries & _PROFILE_PARTS) >= 2:
        return _PROFILE
    if {"prefs.js", "places.sqlite"} <= entries:
        return "a Firefox profile"
    if "CURRENT" in entries and any(map(_LEVELDB_PART.fullmatch, entries)):
        return "a LevelDB database"
    if "CACHEDIR.TAG" in entries or name.lower() in _CACHE_NAMES:
        return "a cache"
    return None


def _is_user_file(name: str) -> bool:
    """A repository, or notes other than those that come with software."""
    is_shipped = name.lower().startswith(("readme", "license", "changelog"))
    return name == ".git" or (markup_of(name) in ("markdown", "org") and not is_shipped)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []
