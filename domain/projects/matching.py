"""Decides which project a checkout belongs to. See docs/projects.md for the rules in words.

A wrong join tells an agent another project's rules, so a weak likeness only raises a question.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from posixpath import basename
from typing import Protocol, TypeVar

from msgspec.structs import replace

from ...messages.projects import Checkout, Match, Project, ProjectMap, ProjectPath
from .clues import is_commit
from .paths import parents
from .remotes import is_local, repository_name

T = TypeVar("T")

_MAX_CLUES = 32
_MAX_PATHS = 500  # agents make a worktree for each task


class Disk(Protocol):
    """What matching asks about the other checkouts of a project, when it has to."""

    def is_present(self, project: Project) -> bool:
        """Whether a folder of the project is still where it was seen."""

    def history_of(self, project: Project) -> frozenset[str]:
        """The clues in those folders."""


def match(known: ProjectMap, checkout: Checkout, disk: Disk) -> Match:
    """The checkout's project, which is new if none is surely the same."""
    owner = _owner(known, checkout)
    if owner and _has_left(owner, checkout):
        others = [one for one in known.projects.values() if one is not owner]
        found = _match_among(known, others, checkout, disk)
        return replace(found, split_from=owner.id, doubt=found.doubt and owner.id)
    if owner is None:
        return _match_among(known, list(known.projects.values()), checkout, disk)

    project = _with_checkout(owner, checkout)
    if _evidence(project) == _evidence(owner):
        return Match(project)
    # It was first seen before it had a commit or a remote, so it may be a known project after all.
    others = [one for one in known.projects.values() if one is not owner]
    if not owner.roots and not (owner.remotes and checkout.folder_id):
        found = _match_among(known, others, replace(checkout, remotes=project.remotes), disk)
        if found.project.id in known.projects:
            return replace(found, absorbs=(owner.id, *found.absorbs))
        return Match(project, doubt=found.doubt)
    twin = next((one for one in others if _shares_remote(one, checkout)), None)
    if twin and not _own_remotes(owner):
        return Match(_with_checkout(twin, checkout), absorbs=(owner.id,))
    return Match(project, doubt=twin.id if twin else None)


def match_foreign(known: ProjectMap, foreign: Project, disk: Disk) -> Match:
    """The project here that another machine's project is, or else that project as a new one."""
    paths = _union(foreign.foreign_paths, (one.path for one in foreign.paths))
    foreign = replace(foreign, clues=_clues_of(foreign), displaced=())
    if not foreign.is_git:  # a plain folder is known by its path alone
        local = tuple(ProjectPath(one.path, one.main) for one in foreign.paths)
        foreign = replace(foreign, paths=tuple(p for p in local if p.path not in known.by_path))
        same = [known.by_path[p] for p in paths if p in known.by_path]
        same = [one for one in same if not one.is_git]
    else:
        foreign = replace(foreign, paths=(), foreign_paths=paths)
        same = [
            one
            for one in known.projects.values()
            if any(_is_same(foreign, view, disk) for view in _views_of(one, foreign, disk))
        ]
    if mine := known.get(foreign.id) or (same[0] if len(same) == 1 else None):
        return Match(combined(mine, foreign))
    alike = [one for one in known.projects.values() if set(one.roots) & set(foreign.roots)]
    return Match(foreign, doubt=next((one.id for one in (*same, *alike)), None))


def combined(project: Project, other: Project) -> Project:
    """`project` with the aliases of `other` too."""
    mine = {one.path for one in project.paths}
    return replace(
        project,
        is_git=project.is_git or other.is_git,
        roots=_union(project.roots, other.roots),
        remotes=_union(project.remotes, other.remotes),
        clues=_union(project.clues, other.clues)[:_MAX_CLUES],
        paths=(*project.paths, *(one for one in other.paths if one.path not in mine)),
        foreign_paths=_union(project.foreign_paths, other.foreign_paths),
        displaced=_union(project.displaced, other.displaced),
    )


def separated(merged: Project, kept: Project, leaving: Project) -> Project:
    """`merged` without the aliases that only `leaving` had when it was combined with `kept`."""

    def staying(now: tuple[T, ...], own: tuple[T, ...], theirs: tuple[T, ...]) -> tuple[T, ...]:
        return tuple(one for one in now if one in own or one not in theirs)

    ids = {one.folder_id for one in leaving.paths} - {None}
    return replace(
        merged,
        roots=staying(merged.roots, kept.roots, leaving.roots),
        remotes=staying(merged.remotes, kept.remotes, leaving.remotes),
        clues=staying(merged.clues, kept.clues, leaving.clues),
        paths=tuple(one for one in merged.paths if one.folder_id not in ids),
        displaced=staying(merged.displaced, kept.displaced, leaving.displaced),
        foreign_paths=staying(merged.foreign_paths, kept.foreign_paths, leaving.foreign_paths),
    )


def needs_history(known: ProjectMap, checkout: Checkout) -> bool:
    """Whether the commits must be read. They take seconds in a very large repository."""
    remote = next(iter(checkout.remotes), "/")
    return is_local(remote) or not any(
        one.roots and remote in one.remotes for one in known.projects.values()
    )


def _owner(known: ProjectMap, checkout: Checkout) -> Project | None:
    """The project that this very repository or folder has been seen in."""
    at_path = known.by_path.get(checkout.path)
    if checkout.folder_id:
        for project in filter(None, (at_path, *known.projects.values())):
            if any(one.folder_id == checkout.folder_id for one in _seen(project)):
                return project
    if at_path is None:
        return None
    if not checkout.folder_id or checkout.problem:
        return None if _remotes_differ(at_path, checkout) else at_path
    # A plain folder may become a repository. The reverse is a new folder under an old name.
    ids = [one.folder_id for one in at_path.paths]
    old_id = next(one.folder_id for one in at_path.paths if one.path == checkout.path)
    has_moved = old_id is not None and ids.count(old_id) > 1
    was_git = at_path.is_git and (old_id or at_path.remotes or at_path.clues)
    return None if has_moved or was_git else at_path


def _has_left(project: Project, checkout: Checkout) -> bool:
    """Whether a clone has been made a project of its own, as in `git clone template app`.

    The sign is a new origin named like the folder, while the project has other checkouts.
    """
    others = any(one.folder_id not in (None, checkout.folder_id) for one in project.paths)
    return others and _is_renamed_after_folder(project, checkout)


def _is_renamed_after_folder(project: Project, checkout: Checkout) -> bool:
    if not project.remotes or not checkout.remotes or not checkout.folder_id:
        return False
    name = repository_name(checkout.remotes[0]).lower()
    first = next((one for one in project.paths if one.folder_id == checkout.folder_id), None)
    is_new = all(repository_name(one).lower() != name for one in project.remotes)
    return is_new and first is not None and basename(first.main).lower() == name


def _match_among(
    known: ProjectMap, projects: list[Project], checkout: Checkout, disk: Disk
) -> Match:
    same: list[Project] = []
    if checkout.folder_id is None:
        same = _same_as_gone(known, projects, checkout, disk)
    elif checkout.is_git and not checkout.problem:
        same = [one for one in projects if _is_same(one, checkout, disk)]
    # What was only heard of, in a transcript or an old store, may be several projects by now.
    seen = [one for one in same if one.roots]
    seen = [one for one in seen if set(checkout.remotes[:1]) & set(one.remotes)] or seen
    heard_of = [one for one in same if not one.roots]
    if (len(seen) == 1 or not seen) and same and (checkout.folder_id or len(same) == 1):
        first, *rest = *seen, *heard_of
        return Match(_with_checkout(first, checkout), absorbs=tuple(one.id for one in rest))
    doubts = same or [one for one in projects if _may_be_same(one, checkout)]
    project = Project(_new_id(known, checkout), _name_of(checkout))
    return Match(_with_checkout(project, checkout), doubt=doubts[0].id if doubts else None)


def _is_same(project: Project, checkout: Checkout, disk: Disk) -> bool:
    if _shares_remote(project, checkout):
        return True
    shares_root = bool(set(project.roots) & set(checkout.roots))
    if project.roots and checkout.roots and not shares_root:
        return False
    paths = {*project.foreign_paths, *(one.main for one in project.paths)}
    if checkout.main in project.remotes or any(one in paths for one in checkout.remotes):
        return True  # one cloned the other
    made = (clue for clue in project.clues if is_commit(clue))
    if not project.roots and not checkout.history.isdisjoint(made):
        return True  # a session made this commit, whatever the remote was called then
    if _remotes_differ(project, checkout):
        # The same owner and name on another host: a mirror, a move, or an alias in ssh_config.
        theirs = {one.partition("/")[2] for one in project.remotes if not is_local(one)}
        return shares_root and checkout.remotes[0].partition("/")[2] in theirs
    if not project.roots and any(
        _is_worktree_path(one.path, basename(checkout.main)) for one in _gone_paths(project)
    ):
        return True
    is_named_alike = basename(checkout.main) in map(basename, paths)
    has_clue = not checkout.history.isdisjoint(_clues_of(project))
    return (has_clue or (shares_root and is_named_alike)) and not disk.is_present(project)


def _may_be_same(project: Project, checkout: Checkout) -> bool:
    if checkout.folder_id:
        return bool(set(project.roots) & set(checkout.roots)) or (
            checkout.is_git
            and not project.roots
            and not _remotes_differ(project, checkout)
            and any(_mentions(one.path, _name_of(checkout)) for one in _gone_paths(project))
        )
    is_unsure = project.is_git and not _remotes_differ(project, checkout)
    return is_unsure and any(_mentions(checkout.path, name) for name in _names_of(project))


def _same_as_gone(
    known: ProjectMap, projects: list[Project], checkout: Checkout, disk: Disk
) -> list[Project]:
    """The projects that a missing folder may have been, by the strongest kind of evidence."""
    repositories = [p for p in projects if p.is_git and not _remotes_differ(p, checkout)]
    above = next((known.by_path[p] for p in parents(checkout.path) if p in known.by_path), None)

    nested = re.compile(rf"{re.escape(checkout.path)}/\.(?:\w+/)?worktrees/")

    def has(clue: str) -> Callable[[Project], bool]:
        return lambda project: clue in project.clues or clue in disk.history_of(project)

    tests: list[Callable[[Project], bool]] = [
        lambda project: _shares_remote(project, checkout),
        lambda project: project is above,
        lambda project: any(nested.match(one.path) for one in project.paths),
        *map(has, checkout.clues),
        lambda project: any(_is_worktree_path(checkout.path, n) for n in _names_of(project)),
    ]
    commits = [has(clue) for clue in checkout.clues if is_commit(clue)]
    renamed = [p for p in projects if p.is_git and p not in repositories]
    found: list[Project] = []
    for test in tests:
        found = [one for one in found or repositories if test(one)] or found
        if len(found) == 1:
            break
    return found or [one for one in renamed if any(test(one) for test in commits)]


def _with_checkout(project: Project, checkout: Checkout) -> Project:
    paths = {one.path: one for one in project.paths}
    for path in (checkout.main, checkout.path):
        if checkout.folder_id or path not in paths:
            head = paths[path].head if path in paths else None
            head = checkout.head or head if checkout.path == path == checkout.main else head
            paths[path] = ProjectPath(path, checkout.main, checkout.folder_id, head)
    kept = list(paths.values())
    # The template that a clone came from is no alias of what the clone has become.
    has_left = _is_renamed_after_folder(project, checkout)
    remotes = () if has_left else project.remotes
    clues = project.clues if project.roots else _union(project.clues, checkout.clues)
    was_unseen = not project.roots and not any(one.folder_id for one in project.paths)
    places = (*project.remotes, *(one.path for one in project.paths))
    is_named_by_path = project.name in map(repository_name, places)  # and not by a person
    return replace(
        project,
        name=_name_of(checkout)
        if (was_unseen or has_left) and is_named_by_path and checkout.folder_id
        else project.name,
        is_git=project.is_git or checkout.is_git,
        roots=_union(project.roots, checkout.roots),
        remotes=_union(remotes, checkout.remotes),
        clues=clues[:_MAX_CLUES],
        paths=(kept[0], *kept[1:][1 - _MAX_PATHS :]),
    )


def _views_of(project: Project, foreign: Project, disk: Disk) -> Iterator[Checkout]:
    """A project here as checkouts, so that a foreign one is matched as on first sight."""
    history = disk.history_of(project) if foreign.clues else frozenset()
    history |= frozenset(_clues_of(project))
    for path in [one.main for one in project.paths] or project.foreign_paths or [project.name]:
        yield Checkout(path, path, None, True, project.remotes, project.roots, None, history)


def _shares_remote(project: Project, checkout: Checkout) -> bool:
    """A local remote's path may be reused, so there the histories must not disagree."""
    agree = not (project.roots and checkout.roots) or set(project.roots) & set(checkout.roots)
    return any(one in project.remotes and (agree or not is_local(one)) for one in checkout.remotes)


def _own_remotes(project: Project) -> set[str]:
    """Its remotes, less those that only point from one of its clones to another."""
    return set(project.remotes) - {*project.foreign_paths, *(one.main for one in project.paths)}


def _remotes_differ(project: Project, checkout: Checkout) -> bool:
    own = _own_remotes(project)
    return bool(own and checkout.remotes) and own.isdisjoint(checkout.remotes)


def _evidence(project: Project) -> object:
    return project.roots, project.remotes, project.clues


def _seen(project: Project) -> tuple[ProjectPath, ...]:
    return *project.paths, *project.displaced


def _clues_of(project: Project) -> tuple[str, ...]:
    return _union(project.clues, (one.head for one in _seen(project) if one.head))


def _gone_paths(project: Project) -> list[ProjectPath]:
    return [one for one in project.paths if one.folder_id is None]


def _mentions(path: str, name: str) -> bool:
    return bool(re.search(rf"/{re.escape(name)}(?:[-_./\d]|$)", path))


def _is_worktree_path(path: str, name: str) -> bool:
    """As tools lay them out: `worktrees/shop/x`, `worktrees/1a2b/shop`, `shop.worktrees/x`."""
    name = re.escape(name)
    layouts = rf"workspaces/{name}/|worktrees/(?:[^/]+/)?{name}/|/{name}[-.]worktrees/"
    return bool(re.search(layouts, f"{path}/"))


def _name_of(checkout: Checkout) -> str:
    remotes = (one for one in checkout.remotes if not is_local(one))
    return repository_name(next(remotes, checkout.main))


def _names_of(project: Project) -> set[str]:
    mains = (one.main for one in project.paths if one.folder_id)
    return {project.name, *map(repository_name, mains)}


def _new_id(known: ProjectMap, checkout: Checkout) -> str:
    """The same for every reader, and on every machine if the repository has a remote."""
    remote = next((one for one in checkout.remotes if not is_local(one)), None)
    seed = remote or f"{checkout.main} {checkout.folder_id}"
    ids = (f"p-{hashlib.sha256(f'{seed} {n}'.encode()).hexdigest()[:10]}" for n in count())
    return next(id for id in ids if known.get(id) is None)


def _union(first: Iterable[T], second: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys((*first, *second)))
