"""The part of an export that lives outside the database: the brain folder and the exclusions."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath

import msgspec

from ...base.atomic import write_durably
from ...base.decoding import escaped
from ...base.errors import BadInput, RiffleError
from ...config.home import Home
from ...messages.watching import SavedExclusions
from ..exclusions_file import saved_in
from .records import Record

FILE_RECORDS = ("brain_file", "exclusions")

_MEMORY_ID = re.compile(rb"\b[0-9a-f]{12}\b")
_DECIDED = ("wiki", "raw/rejected", "raw/applied")


class BrainFile(msgspec.Struct, frozen=True, omit_defaults=True):
    """A file that is not UTF-8 travels as `base64`, so that every byte is kept."""

    path: str
    text: str | None = None
    base64: bytes | None = None

    def __post_init__(self) -> None:
        parts = PurePosixPath(self.path).parts
        if not parts or "\0" in self.path or any(part[0] in "./" for part in parts):
            raise ValueError("the path must lie within the brain folder, and not be hidden")

    @property
    def data(self) -> bytes:
        return self.base64 or (self.text or "").encode()


def file_records(home: Home) -> Iterator[Record]:
    for path in _brain_files(home):
        name, data = escaped(path.relative_to(home.brain).as_posix()), path.read_bytes()
        try:
            yield {"record": "brain_file", "path": name, "text": data.decode()}
        except UnicodeDecodeError:
            yield {"record": "brain_file", "path": name, "base64": base64.b64encode(data).decode()}
    yield {"record": "exclusions", **msgspec.to_builtins(saved_in(home.exclusions))}


def file_of(record: Record) -> BrainFile | SavedExclusions:
    """Raises `BadInput`."""
    try:
        if record["record"] == "exclusions":
            return msgspec.convert(record, SavedExclusions)
        return msgspec.convert(record, BrainFile)
    except msgspec.ValidationError as error:
        raise BadInput(str(error).replace("$.", "")) from None


def add_brain_files(
    home: Home, files: Sequence[BrainFile], is_forgotten: Callable[[str], bool]
) -> int:
    """How many were new. No file is overwritten, and a decided item does not come back."""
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
    """Hidden files are git's, an editor's, or a move in progress."""
    return sorted(
        path
        for path in Path(home.brain).rglob("*")
        if path.is_file()
        and not path.is_symlink()
        and not any(part.startswith(".") for part in path.relative_to(home.brain).parts)
    )


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
