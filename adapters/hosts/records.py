"""A transcript file as a stream of JSON records. What cannot be read is skipped, with its place."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from ...base.lines import batches_of_lines
from ...config import limits
from .fields import Fields, Unreadable, parse


@dataclass(frozen=True)
class Skipped:
    """A line that could not be read, or with `line` 0 a whole file."""

    line: int
    cause: str


def records(path: Path) -> Iterator[tuple[int, Fields | Skipped]]:
    """Each record with its line number. The file is streamed, however large it is."""
    with path.open("rb") as file:
        lines = chain.from_iterable(batches_of_lines(file.fileno(), limits.LINE_BYTES))
        for number, line in enumerate(lines, 1):
            if len(line) > limits.LINE_BYTES:
                yield number, Skipped(number, "it is over the limit of 16 MB")
            elif line.strip():
                try:
                    yield number, parse(line)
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
