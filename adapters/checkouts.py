"""Reads what identifies a checkout, and finds its project. Every call may block.

Git's answers are cached under the stamps of the files that they come from, so an unchanged
repository costs a few `stat` calls and no process.
"""

import glob
import os
import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from ..base.decoding import escaped
from ..domain.projects import clues, remotes
from ..domain.projects.matching import match, needs_history
from ..domain.text.redaction import redact
from ..messages.events import Workspace
from ..messages.projects import Checkout, Match, Project, ProjectMap, ProjectPath
from . import git
from .folders import unescaped, volume_of
from .projects import (
    common_directory,
    git_directory,
    main_work_tree,
    text_of,
    work_tree_for,
    work_tree_of,
)

_MAX_CLONE_DEPTH = 4
_MAX_CACHED = 4096


class _History(NamedTuple):
    roots: tuple[str, ...]
    head: str | None
    clues: frozenset[str]


class ProjectFinder:
    """Finds the project of a folder in a `ProjectMap`. It changes nothing."""

    def __init__(self) -> None:
        self._known = ProjectMap()
        self._matches: dict[Checkout, Match] = {}

    def find(
        self, known: ProjectMap, folder: str, workspace: Workspace | None = None
    ) -> tuple[Checkout, Match]:
        checkout = read_checkout(folder, workspace)
        if needs_history(known, checkout):
            checkout = with_history(checkout)
        if known is not self._known or len(self._matches) > _MAX_CACHED:
            self._known, self._matches = known, {}
        if checkout not in self._matches:
            self._matches[checkout] = match(known, checkout, LocalDisk())
        return checkout, self._matches[checkout]


class LocalDisk:
    """The `Disk` of this machine, for one decision."""

    def __init__(self) -> None:
        self._histories: dict[str, frozenset[str]] = {}

    def is_present(self, project: Project) -> bool:
        return any(map(is_present, project.paths))

    def history_of(self, project: Project) -> frozenset[str]:
        if project.id not in self._histories:
            mains = (one for one in project.paths if one.path == one.main and is_present(one))
            found = (with_history(read_checkout(one.path)).history for one in mains)
            self._histories[project.id] = frozenset().union(*found)
        return self._histories[project.id]


def folder_of(project: Project) -> str | None:
    """A folder of the project that is still there: the oldest, and a main work tree if any."""
    paths = sorted(project.paths, key=lambda one: one.path != one.main)
    return next((one.path for one in paths if is_present(one)), None)


def is_present(seen: ProjectPath) -> bool:
    """Whether the same repository or folder is still at this path."""
    path = unescaped(seen.path)
    return seen.folder_id is not None and seen.folder_id == _folder_id(path, _git_folder(path))


def is_in_git(folder: str) -> bool:
    return _top_of(os.path.realpath(unescaped(folder))) is not None


def read_checkout(folder: str, workspace: Workspace | None = None) -> Checkout:
    """The checkout that holds `folder`, without its history. If it is gone, `workspace` tells."""
    folder = os.path.realpath(unescaped(folder))
    if (top := _top_of(folder)) is None:
        if workspace and not os.path.isdir(folder):
            return _gone_checkout(folder, workspace)
        return Checkout(escaped(folder), escaped(folder), _folder_id(folder, None))
    directory = _git_folder(top)
    main = escaped(main_work_tree(top))
    checkout = Checkout(escaped(top), main, _folder_id(top, directory), is_git=True)
    try:
        return replace(checkout, remotes=_remotes_of(top, _MAX_CLONE_DEPTH))
    except git.GitFailed as error:
        return _unreadable(checkout, error)


def with_history(checkout: Checkout) -> Checkout:
    path = unescaped(checkout.path)
    if checkout.problem or not checkout.is_git or not (common := _git_folder(path)):
        return checkout
    own = git_directory(path)
    watched = ("refs/heads", "packed-refs", "shallow", "worktrees", "FETCH_HEAD")
    files = [f"{own}/HEAD", f"{own}/logs/HEAD", *(f"{common}/{name}" for name in watched)]
    try:
        history = _read_history(path, common, tuple(map(_stamp, files)))
    except git.GitFailed as error:
        return _unreadable(checkout, error)
    head = history.head if all(map(remotes.is_local, checkout.remotes)) else None
    return replace(checkout, roots=history.roots, head=head, history=history.clues)


def _unreadable(checkout: Checkout, error: git.GitFailed) -> Checkout:
    cause = f"git cannot be run ({error})" if isinstance(error, git.GitMissing) else str(error)
    return replace(checkout, remotes=(), problem=redact(cause))


def _gone_checkout(folder: str, workspace: Workspace) -> Checkout:
    if workspace.main and os.path.isabs(workspace.main):
        main = read_checkout(workspace.main)
        if main.is_git:
            return main
    remote = workspace.remote and remotes.normalise(workspace.remote)
    found = (
        clues.of_worktree(escaped(folder)),
        *map(clues.of_commit, workspace.commits),
        workspace.branch and clues.of_branch(workspace.branch),
    )
    is_git = bool(remote or workspace.commits or workspace.branch)
    path = escaped(folder)
    own = (remote,) if remote else ()
    return Checkout(path, path, None, is_git, own, clues=tuple(filter(None, found)))


def _top_of(folder: str) -> str | None:
    """The work tree or bare repository of `folder`. Version 1 named some by their git directory."""
    return work_tree_for(folder) if _is_git_directory(folder) else work_tree_of(folder)


def _is_git_directory(folder: str) -> bool:
    return all(os.path.exists(f"{folder}/{name}") for name in ("HEAD", "objects", "refs"))


def _git_folder(top: str) -> str | None:
    """The shared git directory of a work tree or a bare repository."""
    if _is_git_directory(top):
        return top
    if work_tree_of(top) == top and os.path.isdir(common := common_directory(top)):
        return common
    return None


def _folder_id(path: str, directory: str | None) -> str | None:
    volume = volume_of(directory or path)
    if volume is None or not volume.endswith(":0"):
        return volume
    # Without birth times a new folder may reuse an inode. `git init` writes `description` once.
    return f"{volume}:{(directory and _stamp(f'{directory}/description')) or escaped(path)}"


def _stamp(path: str) -> tuple[int, int, int] | None:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def _remotes_of(top: str, depth: int) -> tuple[str, ...]:
    """A clone of a local clone also has the remotes of that one."""
    directory = _git_folder(top)
    own = _read_remotes(top, directory and _stamp(f"{directory}/config"))
    if own and remotes.is_local(own[0]) and depth and _git_folder(source := unescaped(own[0])):
        with suppress(git.GitFailed):
            return tuple(dict.fromkeys((*_remotes_of(source, depth - 1), *own)))
    return own


@lru_cache(maxsize=_MAX_CACHED)
def _read_remotes(top: str, _stamp: object) -> tuple[str, ...]:
    urls = git.remotes(top)
    spelled = {name: remotes.normalise(url) or _local(top, url) for name, url in urls.items()}
    return remotes.own_remotes({name: escaped(one) for name, one in spelled.items() if one})


def _local(top: str, url: str) -> str | None:
    url = url.removeprefix("file://")
    if ":" in url.partition("/")[0]:  # a transport that we do not know, perhaps with credentials
        return None
    path = os.path.realpath(os.path.join(top, os.path.expanduser(url))).removesuffix("/.git")
    return main_work_tree(path)


@lru_cache(maxsize=32)
def _read_history(top: str, common: str, _stamps: object) -> _History:
    is_shallow = os.path.exists(f"{common}/shallow")
    commits = git.commits_since(top, None)
    checked_out = re.findall(r"\tcheckout: moving from (\S+) to", text_of(f"{common}/logs/HEAD"))
    links = map(text_of, glob.glob(f"{glob.escape(common)}/worktrees/*/gitdir"))
    found = {
        *map(clues.of_commit, git.newest_commits(top)),
        *(clues.of_message(commit.time, commit.message) for commit in commits),
        *filter(None, map(clues.of_branch, (*git.branches(top), *checked_out))),
        *(clues.of_worktree(link.strip().removesuffix("/.git")) for link in links),
    }
    return _History(
        roots=() if is_shallow else tuple(git.root_commits(top)),
        head=clues.of_commit(commits[-1].name) if commits else None,
        clues=frozenset(found),
    )
