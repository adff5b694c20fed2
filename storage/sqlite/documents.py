"""What a file event does to the memories of its file."""

import os
from collections import defaultdict
from functools import partial
from typing import assert_never

from ...adapters.folders import unescaped
from ...base.decoding import escaped
from ...messages.events import BaseEvent
from ...messages.memories import Draft, Kind, Outcome
from ...messages.watching import (
    CommitMessage,
    Document,
    DocumentsRemoved,
    FileEffect,
    Reason,
    SourceSaved,
)
from .handlers import Transaction
from .store import Store
from .watching import StoredSection

_IMPORTANCE: dict[Kind, int] = {"document": 40, "commit": 35, "change": 20}
_CHANGE_SECONDS = 3600
_FORGOTTEN = "its text was forgotten"


def record_file(tx: Transaction, event: BaseEvent, effect: FileEffect) -> Outcome:
    """Keep a document in step with its file, or store a change or a commit message."""
    store, content, now = tx.store, effect.content, tx.now
    store.files.accept(effect.prefixes)
    match content:
        case Document():
            return _update_document(store, event, content, now)
        case DocumentsRemoved():
            return _remove_documents(store, event, content)
        case SourceSaved():
            return _note_change(store, event, content, now)
        case CommitMessage():
            if store.files.has_commit(event.project, event.time, content.text):
                return Outcome(event.key, "rejected", "it is known from another clone")
            return _stored(
                event, "commit", store.memories.add(_draft(event, "commit", content.text))
            )
        case _:
            assert_never(content)


def _update_document(store: Store, event: BaseEvent, document: Document, now: float) -> Outcome:
    """A section whose text is unchanged keeps its memory, wherever it has moved.

    Copies of a file in several checkouts share each section that they agree on.
    """
    path = store.projects.relative(event.project, escaped(document.path))
    before = store.files.sections(document.path, event.project, path)
    if document.moved_from:
        before += _release(store, document.moved_from)
    is_known = store.files.digest(document.path) == document.digest
    store.files.record(document.path, document.digest, now, document.trace)
    store.files.set_sections(document.path, ())

    spare: defaultdict[str, list[StoredSection]] = defaultdict(list)
    for stored in reversed({stored.id: stored for stored in before}.values()):
        if (stored.project, stored.path) == (event.project, path) or not _is_held(store, stored.id):
            spare[stored.text].append(stored)
    draft = partial(_draft, event, "document", path=path)
    added, kept, is_altered = [], [], False
    for position, section in enumerate(document.sections):
        title = " › ".join(section.trail) or None
        if not spare[section.text]:
            added.append(store.memories.add(draft(section.text, title=title, position=position)))
            continue
        stored = spare[section.text].pop()
        kept.append(stored.id)
        is_altered |= _update_section(store, stored, title, position, path, event.project)
    store.files.set_sections(document.path, filter(None, (*added, *kept)))
    gone = _remove_unheld(store, [stored for unused in spare.values() for stored in unused])

    if memories := [memory for memory in added if memory] or ((gone or is_altered) and kept):
        return _stored(event, "document", memories[0])
    return Outcome(
        event.key, "rejected", _FORGOTTEN if added and not is_known else Reason.UNCHANGED
    )


def _release(store: Store, file: str) -> list[StoredSection]:
    """Record that `file` is no longer a document, and return the sections at its path."""
    project = store.projects.owner_of(escaped(file))
    sections = store.files.sections(file, project, store.projects.relative(project, escaped(file)))
    store.files.set_sections(file, ())
    store.files.drop(file)
    return sections


def _is_held(store: Store, memory: str) -> bool:
    """Whether some file still has the section. A copy in a checkout that is gone does not count."""
    for file in map(unescaped, store.files.holders(memory)):
        if os.path.lexists(file):
            return True
        store.files.drop(file)  # so that it is read again if it comes back
    return False


def _remove_unheld(store: Store, sections: list[StoredSection]) -> int:
    gone = list({stored.id for stored in sections if not _is_held(store, stored.id)})
    if gone:
        store.memories.remove(gone)
    return len(gone)


def _update_section(
    store: Store,
    stored: StoredSection,
    title: str | None,
    position: int,
    path: str,
    project: str | None,
) -> bool:
    """Whether the section had to be brought up to date."""
    if (stored.title, stored.path, stored.project) != (title, path, project):
        store.memories.update(stored.id, title=title, path=path, project=project, position=position)
    elif stored.position != position:
        store.memories.update(stored.id, position=position)
    else:
        return False
    return True


def _remove_documents(store: Store, event: BaseEvent, removed: DocumentsRemoved) -> Outcome:
    gone = _remove_unheld(store, [one for path in removed.paths for one in _release(store, path)])
    if removed.reason or not gone:
        return Outcome(event.key, "rejected", removed.reason or Reason.DELETED)
    return Outcome(event.key, "observed", f"deleted; sections removed: {gone}")


def _note_change(store: Store, event: BaseEvent, saved: SourceSaved, now: float) -> Outcome:
    if store.files.digest(saved.path) == saved.digest:
        return Outcome(event.key, "rejected", Reason.UNCHANGED)
    store.files.record(saved.path, saved.digest, now)
    store.sessions.add_save(event, escaped(saved.path))
    path = store.projects.relative(event.project, escaped(saved.path))
    if memory := store.files.change_near(event.project, path, event.time, _CHANGE_SECONDS):
        store.memories.update(memory, text=saved.text)
        reason = "folded into this hour's change of the file"
        return Outcome(event.key, "counted", reason, memory, _IMPORTANCE["change"])
    draft = _draft(event, "change", saved.text, path=path)
    return _stored(event, "change", store.memories.add(draft))


def _draft(
    event: BaseEvent,
    kind: Kind,
    text: str,
    *,
    path: str | None = None,
    title: str | None = None,
    position: int | None = None,
) -> Draft:
    return Draft(
        kind=kind,
        text=text,
        source="file",
        created_at=event.time,
        importance=_IMPORTANCE[kind],
        event=event.key,
        project=event.project,
        session=event.session,
        title=title,
        path=path,
        position=position,
    )


def _stored(event: BaseEvent, kind: Kind, memory: str | None) -> Outcome:
    if memory is None:
        return Outcome(event.key, "rejected", _FORGOTTEN)
    return Outcome(event.key, "stored", None, memory, _IMPORTANCE[kind])
