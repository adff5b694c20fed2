"""Reads and writes the instruction file in which a repository keeps what is shared. It blocks."""

import os
from contextlib import suppress
from pathlib import Path

from ..base.atomic import write_durably
from ..base.decoding import detect, is_binary
from ..base.errors import BadInput, RiffleError
from ..domain.sharing.block import entries_in
from . import git
from .projects import common_directory

_NAMES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", ".cursorrules")
_MARKED_CODECS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
_NEW_FILE_MODE = 0o644


class SharedFile:
    """`text` is every character of the file, its byte-order mark and line ends too."""

    def __init__(self, root: str, name: str) -> None:
        self.root, self.path = root, Path(os.path.realpath(os.path.join(root, name)))
        parts = self.path.relative_to(root).parts if self.path.is_relative_to(root) else ()
        if not parts or ".git" in parts:
            raise BadInput(f"{root}/{name} is a link that leads out of the project; replace it")
        self.name = "/".join(parts)
        try:
            self._saved = self.path.read_bytes() if self.path.exists() else b""
        except OSError as error:
            raise RiffleError(f"{self.path} cannot be read: {error.strerror}") from None
        marked = (one for one in _MARKED_CODECS if self._saved.startswith("\ufeff".encode(one)))
        self._codec = next(marked, None) or detect(self._saved).encoding
        self.text = self._saved.decode(self._codec, "replace")
        if is_binary(self.text) or self.text.encode(self._codec) != self._saved:
            raise BadInput(f"{self.path} is not text; mend it and try again")

    def save(self) -> None:
        """Write `text`, if it has changed. A file that held only the block goes with it."""
        try:
            data = self.text.encode(self._codec)
        except UnicodeEncodeError as error:
            lacks = f"its encoding, {self._codec}, lacks {error.object[error.start]!r}"
            raise BadInput(f"{self.path} was not changed: {lacks}; save it as UTF-8") from None
        if data == self._saved:
            return
        try:
            if not data and "" not in git.committed_texts(self.root, [str(self.path)]).values():
                return self.path.unlink()
            is_new = not self.path.exists()
            write_durably(self.path, data, keep_mode=True)
            if is_new:
                self.path.chmod(_NEW_FILE_MODE)
        except OSError as error:
            raise RiffleError(f"{self.path} cannot be written: {error.strerror}") from None

    def merge_by_union(self) -> bool:
        """Have git keep both sides' lines, in this clone alone. True if it did not before."""
        with suppress(git.GitFailed, OSError):
            if git.attribute(self.root, "merge", self.name) == "unspecified":
                attributes = Path(common_directory(self.root), "info/attributes")
                attributes.parent.mkdir(exist_ok=True)
                with attributes.open("a") as file:
                    file.write("\n" * bool(file.tell()) + f'"/{self.name}" merge=union\n')
                return True
        return False


def files_in(root: str) -> list[SharedFile]:
    """Those with a block first, then the instruction files that git tracks or would."""
    root = os.path.realpath(root)
    names = [name for name in _NAMES if os.path.lexists(os.path.join(root, name))]
    inside = [name for name in names if Path(root, name).resolve().is_relative_to(root)]
    files = [SharedFile(root, name) for name in inside if not git.is_ignored(root, name)]
    return sorted(files, key=lambda file: not entries_in(file.text))


def file_to_share_in(root: str) -> SharedFile:
    if files := files_in(root):
        return files[0]
    if git.is_ignored(root, _NAMES[0]):
        raise BadInput(f"git ignores {root}/{_NAMES[0]}, so no teammate would get it; change that")
    return SharedFile(os.path.realpath(root), _NAMES[0])
