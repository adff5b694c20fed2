"""Reads from the disk what the rules need to know about folders and files. Every call blocks."""

import errno
import os
import re
import stat
from collections.abc import Container

from msgspec.structs import replace

from ..base.decoding import decode, is_binary
from ..domain.watching.bases import Bases
from ..domain.watching.file_kinds import MAX_FILE_BYTES, fault_in
from ..domain.watching.scope import TOOL_SIGNS, UNMARKED, Markers, Scope
from ..messages.watching import Exclusion, FileKind, Folder, IgnoreFile, Reason

MARKER_NAMES = frozenset({".git", ".gitignore", ".riffleignore", *TOOL_SIGNS})
_ESCAPED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")
_REFUSALS = {
    errno.ENOENT: Reason.VANISHED,
    errno.ENOTDIR: Reason.VANISHED,
    errno.ELOOP: Reason.SYMLINK,
}


def own_bases() -> Bases:
    """The application bases of whoever runs Riffle, also where links lead them."""
    bases = Bases.of(os.path.realpath(os.path.expanduser("~")), os.environ)
    resolved = {os.path.realpath(base): role for base, role in bases.roles.items()}
    return Bases(bases.home, {**bases.roles, **resolved})


def as_on_disk(path: str) -> str:
    """A path as it was shown or sent, with each `\\xff` the byte that it stands for again."""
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
        # The flags hold even if something else took the name a moment ago.
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            data = file.read(status.st_size + 1) or b""
            if len(data) > status.st_size:
                data += file.read(MAX_FILE_BYTES) or b""
    except OSError as error:
        return _REFUSALS.get(error.errno or 0, Reason.UNREADABLE)
    if len(data) > MAX_FILE_BYTES:
        return Reason.TOO_LARGE
    return Reason.BINARY if is_binary(data) else decode(data)


def read_worthwhile(path: str, kind: FileKind) -> str | Reason:
    """The text of a file whose name was in order, or why it is rejected after all."""
    text = read_text(path)
    return (
        text if isinstance(text, Reason) else fault_in(text, os.path.basename(path), kind) or text
    )


def stamp_of(status: os.stat_result) -> int:
    """Changes when a file is written or replaced, and not when it is renamed."""
    return hash((status.st_ino, status.st_size, status.st_mtime_ns))


def markers_of(folder: str, names: Container[str]) -> Markers:
    """The markers in `folder`, which holds entries with these `names`."""
    git = f"{folder}/.git"
    is_work_tree = ".git" in names and (os.path.isfile(git) or os.path.exists(f"{git}/HEAD"))
    gitignores = _ignore_file(folder, ".git/info/exclude") if is_work_tree else ()
    gitignores += _ignore_file(folder, ".gitignore") if ".gitignore" in names else ()
    riffleignores = _ignore_file(folder, ".riffleignore") if ".riffleignore" in names else ()
    tool_sign = next((sign for sign in TOOL_SIGNS if sign in names), None)
    return Markers(is_work_tree, gitignores, riffleignores, None if is_work_tree else tool_sign)


def _ignore_file(folder: str, name: str) -> tuple[IgnoreFile, ...]:
    path = f"{folder}/{name}"
    # Git does not follow a link here, but whoever links a `.riffleignore` means to hide things.
    text = read_text(os.path.realpath(path) if name == ".riffleignore" else path)
    return () if isinstance(text, Reason) else (IgnoreFile(path, folder, text),)


class Locator:
    """Finds where any folder stands in a scope. It remembers what it read, so keep one briefly."""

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
                way_out = Exclusion(f"{path}/", "default", "a link out of the watched folder")
                return replace(parent, path=path, exclusion=way_out), False
            return target, True
        names = [marker for marker in MARKER_NAMES if os.access(f"{path}/{marker}", os.F_OK)]
        return self._scope.enter(parent, name, markers_of(path, names)), True
