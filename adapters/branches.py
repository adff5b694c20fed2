"""The branch that is checked out, read from git's files: a hook has no time to run git."""

import os
from contextlib import suppress
from pathlib import Path

from ..base.decoding import escaped
from .projects import work_tree_of

_PREFIX = b"ref: refs/heads/"


def branch_of(folder: str) -> str | None:
    """None outside git, and on a detached head."""
    with suppress(OSError, ValueError):
        if work_tree := work_tree_of(folder):
            directory = Path(work_tree, ".git")
            if directory.is_file():  # a worktree or a submodule
                pointer = directory.read_bytes().removeprefix(b"gitdir:").strip()
                directory = Path(work_tree, os.fsdecode(pointer))
            head = (directory / "HEAD").read_bytes().strip()
            # A repository that keeps its references in a reftable has this placeholder.
            if head.startswith(_PREFIX) and head != _PREFIX + b".invalid":
                return escaped(os.fsdecode(head.removeprefix(_PREFIX)))
    return None
