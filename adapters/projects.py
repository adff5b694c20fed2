"""Which project a folder belongs to, read from git's files without running git.

Hooks import this, so it uses `os` and plain strings.
"""

import os

from ..base.decoding import ascii_lines, escaped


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


def repository_of(folder: str) -> str | None:
    """The project that holds `folder`, named by its main work tree, or None outside git."""
    work_tree = work_tree_of(folder)
    if work_tree is None:
        return None
    directory = os.path.join(work_tree, ".git")
    if pointer := os.fsdecode(_read(directory)).removeprefix("gitdir:").strip():
        directory = os.path.join(work_tree, pointer)
        shared = os.fsdecode(_read(os.path.join(directory, "commondir"))).strip()
        directory = os.path.realpath(os.path.join(directory, shared))
    return escaped(directory.removesuffix("/.git"))


def project_named(name: str) -> str:
    """The project that a given folder or name stands for."""
    if not os.path.isabs(name) or "\0" in name:
        return name
    return repository_of(name) or escaped(os.path.realpath(name))


def is_turned_off(folder: str) -> bool:
    """Whether a `.riffleignore` at or above `folder`, or its main work tree, holds a lone `*`."""
    if not os.path.isabs(folder) or "\0" in folder:
        return False
    return any(map(_is_below_a_lone_star, {os.path.realpath(folder), project_named(folder)}))


def _is_below_a_lone_star(folder: str) -> bool:
    while True:
        lines = ascii_lines(_read(os.path.join(folder, ".riffleignore")))
        if b"*" in lines and not any(line.startswith(b"!") for line in lines):
            return True
        folder, name = os.path.split(folder)
        if not name:
            return False


def _read(path: str) -> bytes:
    if not os.path.isfile(path):  # opening a FIFO would block
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(65536)
    except OSError:
        return b""
