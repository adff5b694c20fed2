"""Taking forgotten memories out of the files that the service wrote."""

from collections.abc import Mapping
from pathlib import Path

from ...base import atomic
from ...base.decoding import decode
from ...domain.triage.item_text import is_about, scrubbed
from ...messages.memories import Memory
from .folder import RAW, WIKI
from .names import FreeNames
from .pages import MAX_BYTES
from .wiki import walk


def scrub(root: Path, forgotten: Mapping[str, Memory]) -> None:
    for entry in [*walk(root / RAW), *walk(root / WIKI)]:
        path = Path(entry.path)
        try:
            if not entry.is_file(follow_symlinks=False) or entry.stat().st_size > MAX_BYTES:
                continue
            text = decode(path.read_bytes())
        except (FileNotFoundError, PermissionError):
            continue
        left = scrubbed(text, forgotten)
        if left == text:
            continue
        if left and not is_about(text, forgotten):
            atomic.write_durably(path, left.encode())
            continue
        if left:  # the old name was made from the memory's words
            atomic.create_durably(
                path.with_name(FreeNames(path.parent).like("note.md")), left.encode()
            )
        atomic.remove_durably(path)
