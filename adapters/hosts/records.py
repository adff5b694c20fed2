"""A transcript file as a stream of JSON records. What cannot be read is skipped, with its place."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from ...base.decoding import wide_encoding
from ...config import limits
from .fields import Fields, Unreadable, parse


@dataclass(frozen=True)
class Skipped:
    """A line that could not be read, or with `line` 0 a whole file."""

    line: int
    cause: str


def records(path: Path) -> Iterator[tuple[int, Fields | Skipped]]:
    """Each record with its line number. No more than one line is in memory at a time."""
    with path.open("rb") as file:
        wide = wide_encoding(file.read(4096))
    errors = "replace" if wide else "surrogateescape"
    with path.open(encoding=wide or "utf-8", errors=errors) as text:
        for number, line in enumerate(_lines(text), 1):
            if line is None:
                yield number, Skipped(number, "it is over the limit of 16 MB")
            elif line.strip():
                try:
                    yield number, parse(line.encode(errors="surrogateescape"))
                except Unreadable as error:
                    yield number, Skipped(number, str(error))


def last_records(path: str, size: int) -> Iterator[Fields]:
    """The whole records within the last `size` bytes of a file, if there is such a file."""
    if not os.path.isfile(path):
        return
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - size))
            lines = file.read(size).splitlines()
    except OSError:
        return
    for line in lines:
        try:
            yield parse(line)
        except Unreadable:
            continue


def _lines(text: TextIO) -> Iterator[str | None]:
    while line := text.readline(limits.LINE_BYTES + 1):
        if len(line) <= limits.LINE_BYTES:
            yield line
            continue
        while line and not line.endswith("\n"):
            line = text.readline(limits.MEGABYTE)
        yield None
