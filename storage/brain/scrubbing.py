"""Taking forgotten memories, texts and secrets out of the brain folder."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ...base import atomic
from ...base.decoding import decode
from ...domain.text import frontmatter
from ...domain.triage.item_text import is_about, scrubbed
from ...messages.memories import Memory
from .folder import RAW, WIKI
from .names import FreeNames
from .pages import MAX_BYTES
from .wiki import walk

# The lines of frontmatter by which Riffle knows an item. They hold no one's words.
_BOOKKEEPING = re.compile(r"(?m)(^(?:riffle|type|fingerprint|project_id|\w+_at): .*\n)")


class PageChange(NamedTuple):
    path: Path
    before: str
    after: str | None  # None deletes the page
    is_renamed: bool  # its name was made from words that are going


def pages_in(root: Path) -> Iterator[tuple[Path, str]]:
    for entry in [*walk(root / RAW), *walk(root / WIKI)]:
        try:
            is_page = entry.is_file(follow_symlinks=False) and entry.stat().st_size <= MAX_BYTES
            if is_page and b"\0\0" not in (data := Path(entry.path).read_bytes()):
                yield Path(entry.path), decode(data)
        except (FileNotFoundError, PermissionError):
            continue


def is_generated(text: str) -> bool:
    return bool(re.search(r"^riffle: ", text, re.MULTILINE))


def changes_to(
    root: Path, forgotten: Mapping[str, Memory], edit: Callable[[str, str], str] | None = None
) -> Iterator[PageChange]:
    """What it takes to remove these memories. `edit` is given a page and a part of it to change."""
    for path, text in pages_in(root):
        left = scrubbed(text, forgotten)
        is_renamed = left != text and is_about(text, forgotten)
        if left and edit:
            edited, words = _edited(left, edit), re.sub("[-_]", " ", path.stem)
            is_renamed |= edit(left, words) != words or edit(left, path.stem) != path.stem
            is_renamed |= is_generated(left) and _title(edited) != _title(left)
            left = edited
        if left != text or is_renamed:
            yield PageChange(path, text, left, is_renamed)


def carry_out(change: PageChange) -> None:
    path, _, after, is_renamed = change
    if after and not is_renamed:
        return atomic.write_durably(path, after.encode())
    if after:
        name = FreeNames(path.parent).like(f"note{path.suffix}")
        atomic.create_durably(path.with_name(name), after.encode())
    atomic.remove_durably(path)


def _title(text: str) -> str | None:
    return frontmatter.read(text).text("title")


def _edited(text: str, edit: Callable[[str, str], str]) -> str:
    page = text
    if (title := _title(text)) and (new := edit(page, title)) != title:  # it may need quotes now
        text = frontmatter.stamp(text.encode(), {"title": new}).decode()
    parts = _BOOKKEEPING.split(text) if is_generated(text) else [text]
    parts[::2] = [edit(page, part) for part in parts[::2]]
    return "".join(parts)
