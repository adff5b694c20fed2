"""The pages of `brain/wiki/`, as the notes that recall should hold."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...base.decoding import escaped
from ...domain.text.frontmatter import Page
from ...domain.text.redaction import redact
from ...domain.triage.items import notes_of
from ...messages.memories import Draft
from .names import entries_of
from .pages import Version, read_page, version_of


class Wiki:
    """Remembers which version of each page is indexed. Every method blocks."""

    def __init__(self, folder: Path, indexed: Iterable[str]) -> None:
        self._folder = folder
        # What happened to a page while the service was down is unknown, so each is read once.
        self._indexed: dict[str, Version | None] = dict.fromkeys(indexed)
        self._found: dict[str, tuple[str, os.stat_result]] = {}

    def changed(self) -> list[str]:
        """The paths to index. Gone and new ones come first, so a rename falls in one batch."""
        self._found = {}
        for entry in walk(self._folder):
            try:
                if entry.is_file(follow_symlinks=False):
                    self._found[escaped(entry.path)] = entry.path, entry.stat()
            except FileNotFoundError:
                continue
        edited = [
            path
            for path, (_, stat) in self._found.items()
            if self._indexed.get(path) != version_of(stat)
        ]
        gone = self._indexed.keys() - self._found.keys()
        return [*gone, *sorted(edited, key=lambda path: path in self._indexed)]

    def read(self, paths: Iterable[str]) -> dict[str, list[Draft]]:
        notes: dict[str, list[Draft]] = {}
        for path in paths:
            notes[path] = []
            if path in self._found:
                file, stat = self._found[path]
                page = read_page(file)
                notes[path] = notes_of(path, page, project_of_page(page), stat.st_mtime)
        return notes

    def mark_indexed(self, paths: Iterable[str]) -> None:
        for path in paths:
            if path in self._found:
                self._indexed[path] = version_of(self._found[path][1])
            else:
                del self._indexed[path]


def project_of_page(page: Page) -> str | None:
    """The id that Riffle wrote, or else the folder or name that a person gave."""
    named = page.text("project") and (page.text("project_id") or page.text("project"))
    return named and redact(named)


def walk(folder: Path) -> Iterator[os.DirEntry[str]]:
    """All below `folder`, following no symlink. A folder is given before it is listed."""
    folders = [folder]
    while folders:
        try:
            for entry in entries_of(folders.pop()):
                yield entry
                if entry.is_dir(follow_symlinks=False):
                    folders.append(Path(entry.path))
        except PermissionError:
            continue
