"""The wiki's pages and the decided items as records, and taking in another machine's."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...base import atomic
from ...base.decoding import decode, escaped, is_binary
from ...domain.sharing.merging import short_digest, summary_of_body
from ...domain.text import frontmatter
from ...domain.text.redaction import redact
from ...domain.triage.items import item_of
from ...messages.sync import DecidedItem, PageCopy, Removed, SyncRecord
from ...messages.triage import Item
from .folder import APPLIED, RAW, REJECTED, WIKI, BrainFolder
from .names import FreeNames, files_of
from .pages import MAX_BYTES, Version, version_of
from .wiki import project_of_page, walk

_REMOVED = summary_of_body(Removed())


class _Read(NamedTuple):
    """A file as it was last read. `project` is as the page names it."""

    version: Version
    summary: str | None = None  # None unless it is text
    project: str | None = None
    decision: DecidedItem | None = None


class SyncedBrain:
    """Every method blocks. Only files that have changed are read again."""

    def __init__(self, queue: BrainFolder) -> None:
        self._queue, self._wiki = queue, queue.root / WIKI
        self._read: dict[Path, _Read] = {}

    def changes(self, bases: Mapping[str, str]) -> list[SyncRecord]:
        """What differs from `bases`. A record's `project` is still the name that its page gives."""
        pages, records = self._pages(), {}
        for key, path in pages.items():
            read = self._look(path)
            if read.summary not in (None, bases.get(key)) and (page := self._copy_of(path)):
                records[key] = SyncRecord(key, page, read.project)
        gone = [k for k in bases.keys() - pages if k.startswith("page:") and bases[k] != _REMOVED]
        folders = (one for one in walk(self._wiki) if one.is_dir(follow_symlinks=False))
        # A page in a folder that cannot be read has not been deleted.
        if gone and all(os.access(folder, os.R_OK) for folder in (self._wiki, *folders)):
            records |= {key: SyncRecord(key, Removed()) for key in gone}
        for decision in self._decisions(pages):
            if not bases.get(key := f"decision:{decision.fingerprint}"):
                records[key] = SyncRecord(key, decision)
        return list(records.values())

    def take_in(self, records: list[tuple[SyncRecord, str | None]]) -> None:
        pages, pending = self._pages(), self._queue.pending()
        for record, base in records:
            if isinstance(body := record.body, Removed):
                self._make_way_for(body, pages.get(record.key), base)
            elif isinstance(body, PageCopy):
                # Not looked up in `pages`: an earlier record may have put a page at this name.
                if (path := self._place_for(body.name)) and self._make_way_for(body, path, base):
                    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    atomic.write_durably(path, body.text.encode(), keep_mode=True)
            elif isinstance(body, DecidedItem) and base is None:
                for item in [item for item in pending if _is_about(body, item)]:
                    pending.remove(item)
                    folder = self._queue.root / (APPLIED if body.is_promoted else REJECTED)
                    _move(self._queue.root / RAW / item.filename, folder)

    def _make_way_for(
        self, theirs: PageCopy | Removed, path: Path | None, base: str | None
    ) -> bool:
        """Returns whether their version takes the name, once what would be lost is set aside."""
        path = path if path and path.exists() else None
        mine = self._copy_of(path) if path and path.is_file() else None
        own, other = summary_of_body(mine or Removed()), summary_of_body(theirs)
        if other in (own, base) or (isinstance(theirs, Removed) and own != base):
            return False
        if path and (not mine or own != base):
            beside = f"{path.stem} (other version){path.suffix}"
            path.rename(path.with_name(FreeNames(path.parent).like(beside)))
        elif path and mine and mine.text != decode(path.read_bytes()):
            _move(path, self._queue.root / RAW)  # it holds what was redacted, and is nowhere else
        elif path and isinstance(theirs, Removed):
            atomic.remove_durably(path)
        return True

    def _place_for(self, name: str) -> Path | None:
        parts = PurePosixPath(name).parts
        if not parts or "\0" in name or any(part[0] in "./" for part in parts):
            return None
        path = self._wiki.joinpath(*parts)
        return path if path.resolve().is_relative_to(self._wiki.resolve()) else None

    def _pages(self) -> dict[str, Path]:
        """By key, which is a digest because a file's name is made from its words."""
        os.stat(self._wiki)  # a link to a vault that is not mounted must not read as empty
        paths = (Path(one.path) for one in walk(self._wiki) if one.is_file(follow_symlinks=False))
        return {f"page:{short_digest(self._name_of(path))}": path for path in paths}

    def _decisions(self, pages: Mapping[str, Path]) -> Iterator[DecidedItem]:
        filed = (files_of(self._queue.root / folder).values() for folder in (APPLIED, REJECTED))
        for path in (*pages.values(), *(Path(one.path) for files in filed for one in files)):
            if decision := self._look(path).decision:
                yield decision

    def _look(self, path: Path) -> _Read:
        version = version_of(path.stat())
        if path not in self._read or self._read[path].version != version:
            self._read[path] = _Read(version)
            if copy := self._copy_of(path):
                page = frontmatter.read(copy.text)
                item = item_of(path.name, page, 0)
                decision = None
                if item.fingerprint and item.memories:
                    is_promoted = path.parent != self._queue.root / REJECTED
                    decision = DecidedItem(item.fingerprint, _matter_of(item), is_promoted)
                self._read[path] = _Read(
                    version, summary_of_body(copy), project_of_page(page), decision
                )
        return self._read[path]

    def _copy_of(self, path: Path) -> PageCopy | None:
        if path.stat().st_size > MAX_BYTES or not os.access(path, os.R_OK):
            return None
        text = decode(path.read_bytes())
        return None if is_binary(text) else PageCopy(self._name_of(path), redact(text))

    def _name_of(self, path: Path) -> str:
        return escaped(os.path.relpath(path, self._wiki))


def _is_about(decision: DecidedItem, item: Item) -> bool:
    """A fingerprint holds a project's id, which may differ between machines."""
    is_raised = bool(item.fingerprint and item.memories)
    return is_raised and (
        item.fingerprint == decision.fingerprint or _matter_of(item) == decision.matter
    )


def _matter_of(item: Item) -> str:
    return short_digest(" ".join([item.type, *sorted(item.memories)]))


def _move(path: Path, folder: Path) -> None:
    atomic.create_durably(folder / FreeNames(folder).like(path.name), path.read_bytes())
    atomic.remove_durably(path)
