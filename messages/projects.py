"""Projects, the folders in which they are seen, and the requests about them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from msgspec import Struct

from .requests import StoreRequest


class Checkout(Struct, frozen=True):
    """What is known of a folder: read from the disk, or from a transcript if it is gone."""

    path: str  # the work tree, or outside git the folder
    main: str  # the main work tree of its repository
    folder_id: str | None = None  # of the git directory or the folder; it survives a move
    is_git: bool = False
    remotes: tuple[str, ...] = ()  # normalised, the origin first
    roots: tuple[str, ...] = ()  # none before the first commit, or in a shallow clone
    head: str | None = None  # the clue of its newest commit, if it has no network remote
    history: frozenset[str] = frozenset()  # every clue that would point to it
    clues: tuple[str, ...] = ()  # what is on record of a folder that is gone
    problem: str | None = None  # why git cannot read it


class ProjectPath(Struct, frozen=True):
    """A folder in which a project has been seen on this machine."""

    path: str
    main: str
    folder_id: str | None = None
    head: str | None = None


class Project(Struct, frozen=True):
    """A stable id, and the aliases by which a checkout is recognised."""

    id: str
    name: str
    is_git: bool = False
    roots: tuple[str, ...] = ()
    remotes: tuple[str, ...] = ()
    clues: tuple[str, ...] = ()
    paths: tuple[ProjectPath, ...] = ()  # oldest first
    foreign_paths: tuple[str, ...] = ()  # where other machines have it
    displaced: tuple[ProjectPath, ...] = ()  # where it was until another project was seen there


class ProjectMap(Struct, frozen=True, dict=True):
    """Every project at one moment. A project that is only a name is its own id, and not here."""

    projects: Mapping[str, Project] = {}  # oldest first
    merged: Mapping[str, str] = {}  # from a former id to the present one

    def get(self, id: str) -> Project | None:
        return self.projects.get(self.merged.get(id, id))

    @cached_property
    def by_path(self) -> Mapping[str, Project]:
        return {one.path: project for project in self.projects.values() for one in project.paths}

    @cached_property
    def by_name(self) -> Mapping[str, list[Project]]:
        named: dict[str, list[Project]] = {}
        for project in self.projects.values():
            named.setdefault(project.name, []).append(project)
        return named


class Match(Struct, frozen=True):
    """The project of a checkout, with the aliases that the checkout adds."""

    project: Project
    absorbs: tuple[str, ...] = ()  # other projects that turn out to be this one
    doubt: str | None = None  # a project that may be this one: a person is asked
    split_from: str | None = None  # the project that the checkout belonged to until now


class RegisterCheckout(StoreRequest[str], frozen=True):
    """Record a checkout under its project, and give the project's id."""

    checkout: Checkout


class RegisterName(StoreRequest[None], frozen=True):
    """Make a name that several repositories have a project of its own."""

    name: str


class SessionFolder(StoreRequest[str | None], frozen=True):
    """The folder in which a session was started, if its start is on record."""

    session: str


ProjectQuestion = RegisterCheckout | RegisterName | SessionFolder


class ListProjects(StoreRequest[dict[str, list[dict[str, Any]]]], frozen=True, tag="projects"):
    cwd: str | None = None  # recorded first, if it is a new checkout of a known project


class RenameProject(StoreRequest[dict[str, Any]], frozen=True, tag="rename_project"):
    project: str
    name: str


class MergeProjects(StoreRequest[dict[str, Any]], frozen=True, tag="merge_projects"):
    project: str
    into: str


class ResolveProject(StoreRequest[dict[str, Any]], frozen=True, tag="project"):
    """The project that a folder, a name or an id stands for."""

    project: str
