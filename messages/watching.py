"""Files: what is seen and read of them, what is done about them, and what is asked about them."""

from typing import Any, Literal, NamedTuple

from msgspec import Struct

from ..domain.text.sections import Section
from ..domain.watching.exclusions import Saved
from ..domain.watching.file_kinds import Kind, Reason
from ..domain.watching.scope import Exclusion, Folder
from .events import BaseEvent, FileChanged, Name
from .requests import Request
from .supervision import CatchUp

Change = Literal["added", "modified", "deleted"]


class Trace(Struct, frozen=True):
    """Enough of a file to tell, without reading it, that it is as it was."""

    stamp: int = 0
    volume: str | None = None
    work_tree: str | None = None


class Sighting(Struct, frozen=True):
    """A file as the watcher saw it. `path` is the system's own, and need not be UTF-8."""

    path: str
    folder: Folder
    kind: Kind | Reason
    trace: Trace
    change: Change
    saved_at: float | None = None  # given by a scan; a live event is happening now
    moved_from: str | None = None

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class FileSighted(BaseEvent, frozen=True, tag="file_sighted"):
    sighting: Sighting


class Committed(BaseEvent, frozen=True, tag="commit"):
    name: str
    message: str = ""
    folder: Folder | None = None


FileEvent = FileChanged | FileSighted | Committed


class Document(Struct, frozen=True):
    path: str
    trace: Trace
    digest: str
    sections: tuple[Section, ...]
    moved_from: str | None


class SourceSaved(Struct, frozen=True):
    path: str
    digest: str
    text: str


class CommitMessage(Struct, frozen=True):
    text: str


class Withdrawal(Struct, frozen=True):
    """The documents at `paths` are gone, or for some `reason` are documents no longer."""

    paths: tuple[str, ...]
    reason: Reason | None = None


class FileFacts(Struct, frozen=True):
    """What a file holds, or why it is noise, and the prefixes that it counts for."""

    content: Document | SourceSaved | CommitMessage | Withdrawal | Reason
    application: str | None = None
    project_prefix: str | None = None
    is_state: bool = False
    exclusion: Exclusion | None = None


class FileEffect(Struct, frozen=True):
    content: Document | SourceSaved | CommitMessage | Withdrawal
    prefixes: tuple[str, ...] = ()


class Verdict(NamedTuple):
    prefix: str
    event: str
    at: float


class Verdicts(Request[None], frozen=True):
    """What the tracker is told of one batch. It answers once what it learned is in force."""

    accepted: list[Verdict]
    rejected_in_applications: list[Verdict]
    rejected_in_projects: list[Verdict]


class Exclusions(Struct, frozen=True):
    """What is watched and what is left out. It also carries the tracker over a crash."""

    roots: tuple[str, ...]
    in_force: tuple[Exclusion, ...]
    asked: tuple[str, ...]  # by configuration and flags
    learned_this_run: int = 0


class Stored(Struct, frozen=True):
    """Where the watcher left off: by document, by root, and by repository."""

    documents: list[tuple[str, Trace]]
    seen_until: dict[str, float]
    last_commits: dict[str, str]


class StoredFiles(Request[Stored], frozen=True):
    pass


class AcceptedPrefixes(Request[list[str]], frozen=True):
    pass


class MemoriesOfFile(Request[list[str]], frozen=True):
    path: str


class SeenUntil(Struct, frozen=True):
    """Every save below `roots` from before `at` has been dealt with."""

    roots: tuple[str, ...]
    at: float


class LastCommit(Struct, frozen=True):
    folder: str
    name: str


class WhyPath(Request[dict[str, object]], frozen=True, tag="why_path"):
    path: Name


class PauseChanged(Request[dict[str, bool]], frozen=True, tag="pause_changed"):
    """The pause flag has been made or removed."""


class EditRoots(Request[dict[str, list[str]]], frozen=True, tag="roots"):
    """With nothing to add or remove, it only lists. So does `EditExclusions`."""

    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()


class EditExclusions(Request[dict[str, Any]], frozen=True, tag="exclusions"):
    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    detect: bool = False
    for_this_run: tuple[str, ...] = ()
    merge: Saved | None = None  # from an export


FilesRequest = StoredFiles | AcceptedPrefixes | MemoriesOfFile | SeenUntil | LastCommit
TrackerCommand = EditRoots | EditExclusions | CatchUp
WatcherCommand = WhyPath | PauseChanged | CatchUp
COMMANDS: dict[type, str] = {
    **dict.fromkeys((WhyPath, PauseChanged), "watcher"),
    **dict.fromkeys((EditRoots, EditExclusions), "tracker"),
}
