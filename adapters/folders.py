"""Reads the facts about folders and files that watching depends on. Every call blocks."""

import ctypes
import errno
import os
import re
import stat
import struct
from collections.abc import Container
from functools import lru_cache

from msgspec.structs import replace

from ..base.decoding import decode, is_binary
from ..domain.projects.paths import parents
from ..domain.watching.bases import Bases
from ..domain.watching.file_kinds import MAX_FILE_BYTES, reason_to_reject
from ..domain.watching.scope import TOOL_MARKERS, UNMARKED, Markers, Scope
from ..messages.watching import Exclusion, FileKind, Folder, IgnoreFile, Reason
from . import git
from .projects import common_directory, git_directory

MARKER_NAMES = frozenset({".git", ".gitignore", ".riffleignore", *TOOL_MARKERS})
_ESCAPED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")
_REASON_BY_ERRNO = {
    errno.ENOENT: Reason.VANISHED,
    errno.ENOTDIR: Reason.VANISHED,
    errno.ELOOP: Reason.SYMLINK,
}
# Python exposes no birth time on Linux, so call the C library. See statx(2).
_STATX = getattr(ctypes.CDLL(None), "statx", None)
_AT_FDCWD, _STATX_BTIME = -100, 0x800
_STATX_BYTES, _BTIME_OFFSET = 256, 80


def user_bases() -> Bases:
    """The application bases of whoever runs Riffle, including their symlink targets."""
    bases = Bases.of(os.path.realpath(os.path.expanduser("~")), os.environ)
    resolved = {os.path.realpath(base): role for base, role in bases.roles.items()}
    return Bases(bases.home, {**bases.roles, **resolved})


def unescaped(path: str) -> str:
    """Undo `escaped`: turn each `\\xff` in a displayed path back into its byte."""
    if "\\x" not in path or os.path.lexists(path):
        return path
    return _ESCAPED_BYTE.sub(lambda found: os.fsdecode(bytes.fromhex(found[1])), path)


def read_text(path: str) -> str | Reason:
    """A file's text, or why it has none. No link is followed, and no pipe or device opened."""
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode):
            return Reason.SYMLINK if stat.S_ISLNK(status.st_mode) else Reason.SPECIAL
        if status.st_size > MAX_FILE_BYTES:
            return Reason.TOO_LARGE
        # The flags guard against the file being swapped for a link or a pipe since the lstat.
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            data = file.read(status.st_size + 1) or b""
            if len(data) > status.st_size:
                data += file.read(MAX_FILE_BYTES) or b""
    except OSError as error:
        return _REASON_BY_ERRNO.get(error.errno or 0, Reason.UNREADABLE)
    if len(data) > MAX_FILE_BYTES:
        return Reason.TOO_LARGE
    text = decode(data)
    return Reason.BINARY if is_binary(text) else text.replace("\0", "")


def read_content(path: str, kind: FileKind) -> str | Reason:
    """The text of a file whose name was accepted, or why its content is rejected."""
    text = read_text(path)
    return (
        text
        if isinstance(text, Reason)
        else reason_to_reject(text, os.path.basename(path), kind) or text
    )


def stamp_of(status: os.stat_result) -> int:
    """Changes when a file is written or replaced, and not when it is renamed."""
    return hash((status.st_ino, status.st_size, status.st_mtime_ns))


def markers_of(folder: str, names: Container[str]) -> Markers:
    """The markers in `folder`, which holds entries with these `names`."""
    marker = f"{folder}/.git"
    is_work_tree = ".git" in names and (os.path.isfile(marker) or os.path.exists(f"{marker}/HEAD"))
    exclude = f"{common_directory(folder)}/info/exclude" if is_work_tree else None
    gitignores = _ignore_file(folder, exclude) if exclude else ()
    gitignores += _ignore_file(folder, ".gitignore") if ".gitignore" in names else ()
    riffleignores = _ignore_file(folder, ".riffleignore") if ".riffleignore" in names else ()
    tool_marker = next((marker for marker in TOOL_MARKERS if marker in names), None)
    if is_work_tree:
        return Markers(True, gitignores, riffleignores, tracked=_tracked(folder, gitignores))
    return Markers(False, gitignores, riffleignores, tool_marker)


def _tracked(work_tree: str, gitignores: tuple[IgnoreFile, ...]) -> frozenset[str]:
    try:
        return _ask_tracked(
            work_tree, stamp_of(os.stat(f"{git_directory(work_tree)}/index")), gitignores
        )
    except OSError:  # nothing has been added yet
        return frozenset()


@lru_cache(maxsize=1024)
def _ask_tracked(work_tree: str, _index: int, _gitignores: object) -> frozenset[str]:
    """The files that git tracks although they are ignored, and the folders that lead to them."""
    try:
        files = [f"{work_tree}/{name}" for name in git.tracked_but_ignored(work_tree)]
    except git.GitFailed:
        return frozenset()
    return frozenset(files).union(*map(parents, files))


forget_tracked = _ask_tracked.cache_clear
"""Call it when a `.gitignore` below the top of a work tree has changed."""


def _ignore_file(folder: str, name: str) -> tuple[IgnoreFile, ...]:
    path = os.path.join(folder, name)
    # Git does not follow a link here, but whoever links a `.riffleignore` means to hide things.
    text = read_text(os.path.realpath(path) if name == ".riffleignore" else path)
    return () if isinstance(text, Reason) else (IgnoreFile(path, folder, text),)


class Locator:
    """Builds the `Folder` for any path in a scope. It caches disk reads, so keep it briefly."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._known: dict[str, tuple[Folder, bool]] = {"": (scope.top(), True)}

    def locate(self, path: str) -> Folder:
        """The folder at the absolute and normal `path`, which need not exist."""
        path = path.rstrip("/")
        names = []
        while path not in self._known:
            path, _, name = path.rpartition("/")
            names.append(name)
        folder, exists = self._known[path]
        for name in reversed(names):
            path = f"{path}/{name}"
            folder, exists = self._known[path] = self._enter(folder, name, exists)
        return folder

    def _enter(self, parent: Folder, name: str, may_exist: bool) -> tuple[Folder, bool]:
        path = parent.below(name)
        if not (may_exist and os.path.isdir(path)):
            return self._scope.enter(parent, name, UNMARKED), False
        if os.path.islink(path):
            target = self.locate(os.path.realpath(path))
            if parent.is_watched and not target.is_watched:
                escape = Exclusion(f"{path}/", "default", "a link out of the watched folder")
                return replace(parent, path=path, exclusion=escape), False
            return target, True
        names = [marker for marker in MARKER_NAMES if os.access(f"{path}/{marker}", os.F_OK)]
        return self._scope.enter(parent, name, markers_of(path, names)), True


def volume_of(folder: str) -> str | None:
    """An id that tells `folder` from one that is later created or mounted at the same path.

    It uses the birth time, since device numbers change with a reboot and inodes are reused.
    """
    try:
        status = os.stat(folder)
    except OSError:
        return None
    return f"{status.st_ino}:{getattr(status, 'st_birthtime', None) or _birth_time(folder)}"


def _birth_time(folder: str) -> int:
    answer = ctypes.create_string_buffer(_STATX_BYTES)
    if _STATX is None or _STATX(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, answer):
        return 0
    (given,) = struct.unpack_from("I", answer)
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return int(seconds * 10**9 + nanoseconds) if given & _STATX_BTIME else 0
