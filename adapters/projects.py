"""Where the repository of a folder lies, read from git's files without running git.

Hooks import this, so it uses `os` and plain strings.
"""

import os

from ..base.decoding import ascii_lines


def work_tree_of(folder: str) -> str | None:
    """The nearest git work tree at or above `folder`. One rooted at `~` does not count."""
    folder = os.path.realpath(folder)
    while True:
        marker = os.path.join(folder, ".git")
        if os.path.isfile(marker) or os.path.exists(os.path.join(marker, "HEAD")):
            return None if folder == os.path.realpath(os.path.expanduser("~")) else folder
        folder, name = os.path.split(folder)
        if not name:
            return None


def git_directory(work_tree: str) -> str:
    """`.git`, or the directory that it points to in a linked worktree or a submodule."""
    marker = os.path.join(work_tree, ".git")
    pointer = text_of(marker).removeprefix("gitdir:").strip().replace("\0", "")
    return os.path.join(work_tree, pointer) if pointer else marker


def common_directory(work_tree: str) -> str:
    """The git directory that all worktrees of a repository share."""
    directory = git_directory(work_tree)
    shared = text_of(os.path.join(directory, "commondir")).strip().replace("\0", "")
    return os.path.realpath(os.path.join(directory, shared))


def main_work_tree(work_tree: str) -> str:
    """The work tree that a linked worktree was added from, or its bare repository."""
    if not os.path.isfile(os.path.join(git_directory(work_tree), "commondir")):
        return work_tree
    return work_tree_for(common_directory(work_tree))


def work_tree_for(directory: str) -> str:
    """The work tree of a git directory, or the directory itself if it is bare."""
    for line in text_of(os.path.join(directory, "config")).splitlines():
        key, _, value = line.partition("=")
        if key.strip() == "worktree":  # a submodule's
            return os.path.normpath(os.path.join(directory, value.strip().strip('"')))
    return directory.removesuffix("/.git")


def is_turned_off(folder: str) -> bool:
    """Whether a `.riffleignore` at or above `folder`, or its main work tree, holds a lone `*`."""
    if not os.path.isabs(folder) or "\0" in folder:
        return False
    work_tree = work_tree_of(folder)
    main = [main_work_tree(work_tree)] if work_tree else []
    return any(map(_is_below_a_lone_star, {os.path.realpath(folder), *main}))


def _is_below_a_lone_star(folder: str) -> bool:
    while True:
        lines = ascii_lines(_read(os.path.join(folder, ".riffleignore")))
        if b"*" in lines and not any(line.startswith(b"!") for line in lines):
            return True
        folder, name = os.path.split(folder)
        if not name:
            return False


def text_of(path: str) -> str:
    """The start of one of git's small files, or nothing if it cannot be read."""
    return os.fsdecode(_read(path))


def _read(path: str) -> bytes:
    if not os.path.isfile(path):  # opening a FIFO would block
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(65536)
    except OSError:
        return b""
