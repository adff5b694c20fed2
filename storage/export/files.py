"""The part of an export that lives outside the database: the brain folder and the exclusions."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from ...base.atomic import write_durably
from ...base.decoding import escaped
from ...base.errors import RiffleError
from ...config.home import Home
from ..exclusions_file import saved_in
from .records import BrainFileRecord, ExclusionsRecord, ExportRecord

_MEMORY_ID = re.compile(rb"\b[0-9a-f]{12}\b")
_DECIDED = ("wiki", "raw/rejected", "raw/applied")


def file_records(home: Home) -> Iterator[ExportRecord]:
    for path in _brain_files(home):
        name, data = escaped(path.relative_to(home.brain).as_posix()), path.read_bytes()
        try:
            yield BrainFileRecord(name, text=data.decode())
        except UnicodeDecodeError:
            yield BrainFileRecord(name, base64=data)
    yield ExclusionsRecord(**msgspec.structs.asdict(saved_in(home.exclusions)))


def add_brain_files(
    home: Home, files: Sequence[BrainFileRecord], is_forgotten: Callable[[str], bool]
) -> int:
    """Write the new files and count them. None is overwritten, and no decided item comes back."""
    brain, added = Path(home.brain), 0
    present = {_digest(path.read_bytes()) for path in _brain_files(home)}
    decided = {path.name for folder in _DECIDED for path in (brain / folder).glob("*")}
    for file in files:
        target = brain / file.path
        if (
            _digest(file.data) in present
            or (target.parent == brain / "raw" and target.name in decided)
            or any(is_forgotten(id.decode()) for id in _MEMORY_ID.findall(file.data))
        ):
            continue
        if not target.parent.resolve().is_relative_to(brain.resolve()):
            raise RiffleError(f"{target.parent} is a link out of the brain folder; remove it")
        if target.exists() or target.is_symlink():
            target = target.with_stem(f"{target.stem}-{_digest(file.data)[:6]}")
        for folder in reversed(target.relative_to(home.root).parents):
            Path(home.root, folder).mkdir(mode=0o700, exist_ok=True)
        write_durably(target, file.data)
        added += 1
    return added


def _brain_files(home: Home) -> list[Path]:
    """All but hidden files, which are git's, an editor's, or a move in progress."""
    return sorted(
        path
        for path in Path(home.brain).rglob("*")
        if path.is_file()
        and not path.is_symlink()
        and not any(part.startswith(".") for part in path.relative_to(home.brain).parts)
    )


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
