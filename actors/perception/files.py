"""Reads the file behind an event: decoded, redacted, and cut into sections or changed lines."""

import hashlib
import os
from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from ...adapters import git
from ...adapters.folders import Locator, read_content, unescaped
from ...adapters.scope_builder import ScopeBuilder
from ...base.decoding import escaped
from ...config.home import Home
from ...config.limits import NAME_CHARACTERS
from ...config.settings import Settings
from ...domain.text.redaction import redact
from ...domain.text.sections import markup_of, sections_of
from ...domain.watching.changed_lines import changed_lines
from ...domain.watching.file_kinds import INACCESSIBLE
from ...messages.events import FileChanged
from ...messages.pipeline import Arrived, Rejection
from ...messages.watching import (
    CommitMessage,
    CommitSeen,
    Document,
    DocumentsRemoved,
    Exclusions,
    FileEvent,
    FileFacts,
    FileKind,
    FileObservation,
    FileObserved,
    FileStamp,
    Folder,
    Reason,
    SourceSaved,
)

_NOT_A_PATH = Rejection(f"not an absolute path of at most {NAME_CHARACTERS} characters")
_HIDDEN = Rejection("excluded by a .riffleignore", is_recorded=False)
_NO_STAMP = FileStamp()
_MAX_COMMIT_CHARACTERS = 16_384


class FileReader:
    """Turns a file event or a commit into its content, or the reason to reject it. It blocks."""

    def __init__(self, home: Home, settings: Settings, exclusions: Exclusions) -> None:
        self._scopes = ScopeBuilder(home, settings)
        self.set_exclusions(exclusions)
        self.begin_batch(())

    def set_exclusions(self, exclusions: Exclusions) -> None:
        """An injected event has not passed the watcher, so the exclusions are applied here."""
        self._scope = self._scopes.scope_of(exclusions)

    def begin_batch(self, batch: Sequence[Arrived]) -> None:
        """Clear the caches of what was read from the disk."""
        self._batch = batch
        self._locate = cache(Locator(self._scope).locate)
        self._read = cache(read_content)
        self._committed = cache(self._committed_in)
        self._written_by_git = cache(self._written_by_git_in)

    def read(self, event: FileEvent) -> tuple[FileEvent, FileFacts | Rejection]:
        """The event as it may be recorded, and its content or rejection."""
        match event:
            case CommitSeen():
                return self._commit(event)
            case FileObserved(observation=observation):
                path, change = escaped(observation.path), observation.change
                changed = FileChanged(id=event.id, at=event.at, path=path, change=change)
                return self._file(changed, observation)
        if (place := self._place_of(event)) is None:
            return event, _NOT_A_PATH
        folder, name = place
        exclusion = self._scope.exclusion_of(folder, name, is_directory=False)
        if exclusion is None or event.time >= exclusion.lapses:
            return self._file(event, self._observation_of(event, folder, name))
        if exclusion.is_riffleignore:
            return event, _HIDDEN
        prefix = self._unless_excluded(folder.application) if folder.application else None
        return event, FileFacts(Reason.EXCLUDED, prefix, None, folder.is_state, exclusion)

    def _place_of(self, event: FileChanged) -> tuple[Folder, str] | None:
        path = self._scope.bases.expanded(event.path)
        if not path.startswith("/") or "\0" in path or len(path) > NAME_CHARACTERS:
            return None
        above, _, name = unescaped(os.path.normpath(path)).rpartition("/")
        return self._locate(above), name

    def _observation_of(self, event: FileChanged, folder: Folder, name: str) -> FileObservation:
        kind = self._scope.kind_of(folder, name)
        return FileObservation(folder.below(name), folder, kind, _NO_STAMP, event.change)

    def _unless_excluded(self, prefix: str) -> str | None:
        """An excluded file counts against its application, until all of that is excluded."""
        return None if self._locate(prefix).exclusion else prefix

    def _file(
        self, event: FileChanged, observation: FileObservation
    ) -> tuple[FileChanged, FileFacts]:
        folder, kind = observation.folder, observation.kind
        content = kind if isinstance(kind, Reason) else self._content_of(observation, kind)
        if not isinstance(content, Reason):
            event = replace(event, project=self._project_of(event, observation))
        return event, FileFacts(content, folder.application, folder.project_prefix, folder.is_state)

    def _project_of(self, event: FileChanged, observation: FileObservation) -> str | None:
        folder = observation.folder
        if event.project:
            return event.project
        if folder.work_tree:
            return escaped(folder.work_tree)
        return (
            escaped(folder.project)
            if folder.project and observation.kind is FileKind.SOURCE
            else None
        )

    def _content_of(
        self, observation: FileObservation, kind: FileKind
    ) -> Document | SourceSaved | DocumentsRemoved | Reason:
        path, moved_from = observation.path, observation.moved_from
        if observation.change == "deleted":
            return DocumentsRemoved((path,)) if kind is FileKind.DOCUMENT else Reason.DELETED
        text = self._read(path, kind)
        if isinstance(text, Reason):
            stale = [moved_from, None if text in INACCESSIBLE or kind is FileKind.SOURCE else path]
            return DocumentsRemoved(tuple(filter(None, stale)), text) if any(stale) else text
        if kind is FileKind.SOURCE:
            return self._source(observation, text)
        text = redact(text)
        sections = tuple(sections_of(text, markup_of(observation.name) or "text"))
        if not sections:
            return DocumentsRemoved(tuple(filter(None, (moved_from, path))), Reason.EMPTY)
        return Document(path, observation.trace, _digest(text), sections, moved_from)

    def _source(self, observation: FileObservation, text: str) -> SourceSaved | Reason:
        path, folder = observation.path, observation.folder
        before = self._committed(folder.work_tree).get(path) if folder.work_tree else None
        if before == text or (folder.work_tree and path in self._written_by_git(folder.work_tree)):
            return Reason.UNCHANGED
        shown = path.removeprefix(f"{folder.project}/") if folder.project else path
        # Redacted whole, since the changed lines alone may not show that they lie in a secret.
        text = redact(text)
        lines = "" if before is None else changed_lines(redact(before), text)
        return SourceSaved(path, _digest(text), f"Changed {escaped(shown)}\n{lines}".rstrip())

    def _committed_in(self, work_tree: str) -> dict[str, str]:
        """The committed text of every source file in the batch, in one call to git."""
        return git.committed_texts(work_tree, self._sources_in(work_tree))

    def _written_by_git_in(self, work_tree: str) -> set[str]:
        read = {path: self._read(path, FileKind.SOURCE) for path in self._sources_in(work_tree)}
        texts = {path: text for path, text in read.items() if not isinstance(text, Reason)}
        return git.written_by_git(work_tree, texts)

    def _sources_in(self, work_tree: str) -> list[str]:
        observations = []
        for event in (arrived.event for arrived in self._batch):
            if isinstance(event, FileObserved):
                observations.append(event.observation)
            elif isinstance(event, FileChanged) and (place := self._place_of(event)):
                observations.append(self._observation_of(event, *place))
        sources = (one for one in observations if one.kind is FileKind.SOURCE)
        return sorted({one.path for one in sources if one.folder.work_tree == work_tree})

    def _commit(self, event: CommitSeen) -> tuple[CommitSeen, FileFacts]:
        text = redact(event.message)[:_MAX_COMMIT_CHARACTERS].strip()
        application = event.folder.application if event.folder else None
        facts = FileFacts(CommitMessage(text) if text else Reason.EMPTY, application)
        return replace(event, message="", folder=None), facts


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
