"""Which root, project or application a path belongs to, and whether it is excluded.

A path is judged one step at a time from `/`, each step from the folder above it. That is how
git applies ignore files, and it lets a walk stop at the first excluded folder.
"""

from collections.abc import Iterable

from msgspec import Struct, structs

from ...messages.watching import Exclusion, FileKind, Folder, IgnoreFile, Reason
from ..text.sections import markup_of
from .bases import Bases, is_within, prefix_of
from .file_kinds import kind_of
from .ignore_files import deciding_line
from .patterns import Patterns


class Markers(Struct, frozen=True):
    """The files in a folder that affect the paths below it."""

    is_work_tree: bool = False
    gitignores: tuple[IgnoreFile, ...] = ()
    riffleignores: tuple[IgnoreFile, ...] = ()
    tool_marker: str | None = None
    tracked: frozenset[str] = frozenset()


# A folder that holds one of these was made by a tool, whatever it is called.
TOOL_MARKERS = {"pyvenv.cfg": "a Python environment", "CACHEDIR.TAG": "a tagged cache"}
UNMARKED = Markers()


class Scope:
    """The watched roots and every exclusion: decides, without I/O, what applies to a path."""

    def __init__(
        self,
        bases: Bases,
        roots: Iterable[str],
        exclusions: Iterable[Exclusion],
        include: Iterable[str] = (),
        own_folders: Iterable[str] = (),
    ) -> None:
        self.bases = bases
        self.roots = frozenset(roots)
        self._included = Patterns(include, bases.home)
        self._own = {
            folder: Exclusion(bases.shortened(folder) + "/", "default", "Riffle's own home")
            for folder in own_folders
        }
        self._folders: dict[str, Exclusion] = {}
        self._patterns: dict[str, Exclusion] = {}
        for exclusion in exclusions:
            if exclusion.pattern.endswith("/"):
                self._folders.setdefault(bases.expanded(exclusion.pattern[:-1]), exclusion)
            else:
                self._patterns.setdefault(exclusion.pattern, exclusion)
        self._excluded = Patterns(self._patterns, bases.home)

    def top(self) -> Folder:
        return Folder("/", root="/", is_watched="/" in self.roots)

    def exclusion_of(self, folder: Folder, name: str, is_directory: bool) -> Exclusion | None:
        """What excludes the entry `name` of `folder`, if anything does."""
        if folder.exclusion and not is_directory:
            return folder.exclusion
        path = folder.below(name)
        if is_directory and self._is_origin(folder, path):
            return self._exclusion_of_origin(folder, path)
        if exclusion := folder.exclusion or self._own.get(path) or self._folders.get(path):
            return exclusion
        if pattern := self._excluded.matching(path, folder.root):
            exclusion = self._patterns[pattern]
            # `.cache` is noise in a project, but `~/.cache` is a base with prefixes to learn.
            if exclusion.tier != "default" or path not in self.bases.roles:
                return exclusion
        if path in folder.tracked:
            return _ignored(folder.riffleignores, path, is_directory)
        files = *folder.gitignores, *folder.riffleignores
        return folder.gitignored or _ignored(files, path, is_directory)

    def enter(self, parent: Folder, name: str, markers: Markers) -> Folder:
        """The folder `name` of `parent`, which holds `markers`."""
        path = parent.below(name)
        is_root, is_origin = path in self.roots, self._is_origin(parent, path)
        exclusion = self.exclusion_of(parent, name, is_directory=True)
        is_included = parent.is_included or bool(self._included.matching(path, parent.root))
        is_in_base = bool(parent.application) or self.bases.contain(path)
        is_plain = not is_origin and markers == UNMARKED and path not in parent.tracked
        if is_plain and (parent.application or not is_in_base):
            return structs.replace(parent, path=path, exclusion=exclusion, is_included=is_included)

        if markers.tool_marker and not (exclusion or is_origin or self.bases.is_shared(path)):
            exclusion = Exclusion(markers.tool_marker, "default", TOOL_MARKERS[markers.tool_marker])
        work_tree, project, gitignores = parent.work_tree, parent.project, parent.gitignores
        tracked, gitignored = parent.tracked, None
        if path in tracked and not is_origin:
            gitignored = parent.gitignored or _ignored(gitignores, path, is_directory=True)
        holds_home = is_within(self.bases.home, path)
        if markers.is_work_tree and not holds_home:
            work_tree, project, gitignores = path, path, ()
            tracked, gitignored = markers.tracked, None
        elif is_origin and (not work_tree or _ignored(gitignores, path, is_directory=True)):
            gitignores = ()
        if is_root and not work_tree:
            project = None if self.bases.is_shared(path) else path
        # At home, `.gitignore` serves a dotfiles repository, and often says `*`.
        gitignores += () if holds_home else markers.gitignores

        starts_patterns = is_origin or (work_tree == path and not parent.is_watched)
        return Folder(
            path,
            root=path if starts_patterns else parent.root,
            is_watched=is_root or parent.is_watched,
            exclusion=exclusion,
            work_tree=work_tree,
            project=project,
            application=parent.application or (prefix_of(path, self.bases) if is_in_base else None),
            is_state=is_in_base and project is None,
            is_included=is_included,
            gitignores=gitignores,
            riffleignores=parent.riffleignores + markers.riffleignores,
            tracked=tracked,
            gitignored=gitignored,
        )

    def kind_of(self, folder: Folder, name: str) -> FileKind | Reason:
        """What a file that is not excluded is worth, going by its name and its place."""
        kind = kind_of(name)
        if isinstance(kind, Reason) or not self.is_state(folder, name):
            return kind
        if folder.is_included or self._included.matching(folder.below(name), folder.root):
            return kind
        return kind if markup_of(name) in ("markdown", "org") else Reason.APPLICATION_STATE

    def is_state(self, folder: Folder, name: str) -> bool:
        """Whether the file `name` lies where applications keep their state."""
        return folder.is_state or (folder.path == self.bases.home and name.startswith("."))

    def is_own(self, path: str) -> bool:
        """Whether `path` lies in Riffle's home, or in a brain that is kept elsewhere."""
        return any(is_within(path, folder) for folder in self._own)

    def _is_origin(self, parent: Folder, path: str) -> bool:
        """Patterns start afresh at a watched root, or for an unwatched path at the home folder."""
        return path in self.roots or (
            not parent.is_watched and (parent.path == "/" or path == self.bases.home)
        )

    def _exclusion_of_origin(self, parent: Folder, path: str) -> Exclusion | None:
        """Asking for a folder by name overrules every pattern above it, but not `.riffleignore`."""
        for folder, exclusion in self._own.items():
            if is_within(path, folder):
                return exclusion
        if parent.exclusion and parent.exclusion.is_riffleignore:
            return parent.exclusion
        return _ignored(parent.riffleignores, path, is_directory=True)


def _ignored(files: tuple[IgnoreFile, ...], path: str, is_directory: bool) -> Exclusion | None:
    line = deciding_line(files, path, is_directory) if files else None
    return Exclusion(line.text, "user", line.file) if line and line.ignores else None
