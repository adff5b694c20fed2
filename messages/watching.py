"""Files: what is seen and read of them, what is done about them, and what is asked about them."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from ..base.decoding import escaped
from .events import BaseEvent, FileChanged, Name
from .requests import Request, StoreRequest
from .supervision import CatchUp

Change = Literal["added", "modified", "deleted"]


class FileKind(StrEnum):
    DOCUMENT = "document"
    SOURCE = "source"


class Reason(StrEnum):
    """Why a file event is rejected, in the words that people and programs are given."""

    EXCLUDED = "excluded"
    BINARY = "binary file"
    TEMPORARY = "temporary file"
    SWAP = "swap file"
    LOCK = "lock file"
    JOURNAL = "journal file"
    DATABASE = "database file"
    CACHE = "cache file"
    LOG = "log file"
    GENERATED = "generated file"
    MINIFIED = "minified file"
    CREDENTIAL = "credential file"
    APPLICATION_STATE = "application state"
    TOO_LARGE = "too large: over 5 MB"
    MACHINE_SPEED = "rewritten at machine speed"
    BULK = "one of many files changed at once"
    UNCHANGED = "unchanged content"
    EMPTY = "empty file"
    UNREADABLE = "unreadable file"
    VANISHED = "missing: the file vanished before it was read"
    SYMLINK = "symbolic link"
    SPECIAL = "not a regular file"
    DELETED = "deleted, and nothing was kept that should go with it"


@dataclass(frozen=True, slots=True)
class IgnoreFile:
    """The ignore file at `path`, which holds `text` and governs `folder` and all below it."""

    path: str
    folder: str
    text: str = field(repr=False)


Tier = Literal["default", "detected", "learned", "user"]


class Exclusion(Struct, frozen=True, dict=True):
    """A pattern, or with a closing `/` the literal path of one folder."""

    pattern: str
    tier: Tier
    note: str | None = None  # where it comes from
    lapses: float = math.inf

    @cached_property
    def reason(self) -> str:
        note = f" ({self.note})" if self.note else ""
        return escaped(f"{Reason.EXCLUDED} by the {self.tier} pattern {self.pattern}{note}")

    @cached_property
    def is_riffleignore(self) -> bool:
        return (self.note or "").endswith("/.riffleignore")


class Folder(Struct, frozen=True):
    path: str
    root: str  # what patterns are relative to
    is_watched: bool = False
    exclusion: Exclusion | None = None
    work_tree: str | None = None
    project: str | None = None  # the work tree, or else the watched folder if it is a project
    application: str | None = None  # the prefix below an application base
    is_state: bool = False  # under an application base, and in no project
    is_included: bool = False
    gitignores: tuple[IgnoreFile, ...] = ()
    riffleignores: tuple[IgnoreFile, ...] = ()
    tracked: frozenset[str] = frozenset()  # what git keeps although it is ignored, with its folders
    gitignored: Exclusion | None = None  # of a folder that is entered only for such files

    def below(self, name: str) -> str:
        return f"/{name}" if self.path == "/" else f"{self.path}/{name}"

    @property
    def project_prefix(self) -> str | None:
        """The first directory below the project's root."""
        if self.project is None or self.project == self.path:
            return None
        end = self.path.find("/", len(self.project) + 1)
        return self.path if end < 0 else self.path[:end]


class ExcludedFolder(Struct, frozen=True):
    """An excluded folder. One that a person wrote in has no time, and does not lapse."""

    prefix: str
    because: str | None = None
    at: float | None = None


class SavedExclusions(Struct, frozen=True):
    learned: tuple[ExcludedFolder, ...] = ()
    detected: tuple[ExcludedFolder, ...] | None = None  # None until the first detection
    user: tuple[str, ...] = ()
    never: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Section:
    """A stretch of a file, with the titles that lead to it."""

    trail: tuple[str, ...]
    text: str


class FileStamp(Struct, frozen=True):
    """Enough of a file to tell, without reading it, that it is as it was."""

    stamp: int = 0
    volume: str | None = None
    work_tree: str | None = None


class FileObservation(Struct, frozen=True):
    """A file as the watcher saw it. `path` is the system's own, and need not be UTF-8."""

    path: str
    folder: Folder
    kind: FileKind | Reason
    trace: FileStamp
    change: Change
    saved_at: float | None = None  # given by a scan; a live event is happening now
    moved_from: str | None = None

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class FileObserved(BaseEvent, frozen=True, tag="file_sighted"):
    observation: FileObservation


class CommitSeen(BaseEvent, frozen=True, tag="commit"):
    name: str
    message: str = ""
    folder: Folder | None = None


FileEvent = FileChanged | FileObserved | CommitSeen


class Document(Struct, frozen=True):
    path: str
    trace: FileStamp
    digest: str
    sections: tuple[Section, ...]
    moved_from: str | None


class SourceSaved(Struct, frozen=True):
    path: str
    digest: str
    text: str


class CommitMessage(Struct, frozen=True):
    text: str


class DocumentsRemoved(Struct, frozen=True):
    """The documents at `paths` are gone, or for some `reason` are documents no longer."""

    paths: tuple[str, ...]
    reason: Reason | None = None


class FileFacts(Struct, frozen=True):
    """What a file holds, or why it is noise, and the prefixes that it counts for."""

    content: Document | SourceSaved | CommitMessage | DocumentsRemoved | Reason
    application: str | None = None
    project_prefix: str | None = None
    is_state: bool = False
    exclusion: Exclusion | None = None


class FileEffect(Struct, frozen=True):
    content: Document | SourceSaved | CommitMessage | DocumentsRemoved
    prefixes: tuple[str, ...] = ()


class PrefixVerdict(NamedTuple):
    prefix: str
    event: str
    at: float


class Verdicts(Request[None], frozen=True):
    """What the tracker is told of one batch. It answers once what it learned is in force."""

    accepted: list[PrefixVerdict]
    rejected_in_applications: list[PrefixVerdict]
    rejected_in_projects: list[PrefixVerdict]


class Exclusions(Struct, frozen=True):
    """What is watched and what is left out. It also carries the tracker over a crash."""

    roots: tuple[str, ...]
    in_force: tuple[Exclusion, ...]
    asked: tuple[str, ...]  # by configuration and flags
    learned_this_run: int = 0


class WatchState(Struct, frozen=True):
    """Where the watcher left off: by document, by root, and by repository."""

    documents: list[tuple[str, FileStamp]]
    seen_until: dict[str, float]
    last_commits: dict[str, str]


class GetWatchState(StoreRequest[WatchState], frozen=True):
    pass


class AcceptedPrefixes(StoreRequest[list[str]], frozen=True):
    pass


class MemoriesOfFile(StoreRequest[list[str]], frozen=True):
    path: str


class SeenUntil(Struct, frozen=True):
    """Every save below `roots` from before `at` has been dealt with."""

    roots: tuple[str, ...]
    at: float


class LastCommit(Struct, frozen=True):
    folder: str
    name: str


class WhyPath(Request[dict[str, object]], frozen=True, tag="why_path"):
    owner = "watcher"
    path: Name


class PauseChanged(Request[dict[str, bool]], frozen=True, tag="pause_changed"):
    """The pause flag has been made or removed."""

    owner = "watcher"


class EditRoots(Request[dict[str, list[str]]], frozen=True, tag="roots"):
    """With nothing to add or remove, it only lists. So does `EditExclusions`."""

    owner = "tracker"
    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()


class EditExclusions(Request[dict[str, Any]], frozen=True, tag="exclusions"):
    owner = "tracker"
    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    detect: bool = False
    for_this_run: tuple[str, ...] = ()
    merge: SavedExclusions | None = None  # from an export


TrackerCommand = EditRoots | EditExclusions | CatchUp
WatcherCommand = WhyPath | PauseChanged | CatchUp
