"""The log on disk: `riffle.jsonl`, and older files numbered from 1."""

from pathlib import Path

from ..base.permissions import private
from ..config.home import Home

_NAME = "riffle.jsonl"


def log_files(home: Home) -> list[Path]:
    """Oldest first. The last is the one being written, and may not exist yet."""
    older = [path for path in Path(home.logs).glob(f"{_NAME}.*") if path.suffix[1:].isdecimal()]
    return [*sorted(older, key=lambda path: -int(path.suffix[1:])), Path(home.logs, _NAME)]


def append(home: Home, lines: bytes, file_bytes: int, files: int) -> None:
    """Add whole lines, first turning the files over if the last would grow past its size."""
    current = Path(home.logs, _NAME)
    if current.exists() and current.stat().st_size + len(lines) > file_bytes:
        existing = log_files(home)
        for number, path in zip(range(len(existing), 0, -1), existing, strict=True):
            if number < files:
                path.replace(f"{current}.{number}")
            else:
                path.unlink()
    with open(current, "ab", buffering=0, opener=private) as file:
        end = file.tell()
        if file.write(lines) < len(lines):
            file.truncate(end)  # the disk is full: leave no half of a line
