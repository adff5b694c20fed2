"""A transcript file as a stream of JSON records. What cannot be read is skipped, with its place."""

import gzip
import os
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from ...base.lines import batches_of_lines
from ...config import limits
from .fields import Fields, Unreadable, parse, parse_record

_GZIP, _ZSTANDARD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_BUFFER_BYTES = 256 * 1024
_LARGEST_DOCUMENT = 256 * limits.MEGABYTE


@dataclass(frozen=True)
class Skipped:
    """A line that could not be read, or with `line` 0 a whole file."""

    line: int
    cause: str


def records(path: Path) -> Iterator[tuple[int, Fields | Skipped]]:
    """Each record with its line number. The file is streamed, however large it is."""
    try:
        for number, line in enumerate(lines_of(path), 1):
            if len(line) > limits.LINE_BYTES:
                yield number, Skipped(number, "it is over the limit of 16 MB")
            elif line and not line.isspace():
                try:
                    yield number, parse_record(line)
                except Unreadable as error:
                    yield number, Skipped(number, str(error))
    except Unreadable as error:
        yield 0, Skipped(0, str(error))


def document(path: Path) -> Fields:
    """A file that holds one JSON object. Raises `Unreadable`."""
    if path.stat().st_size > _LARGEST_DOCUMENT:
        raise Unreadable("it is one JSON document of over 256 MB")
    return parse(path.read_bytes())


def last_bytes(path: str, size: int) -> bytes:
    """The last `size` bytes of a file, if there is such a file."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - size))
            return file.read(size)
    except OSError:
        return b""


def last_records(path: str, size: int) -> Iterator[Fields]:
    """The whole records within the last `size` bytes of a file."""
    for line in last_bytes(path, size).splitlines():
        try:
            yield parse(line)
        except Unreadable:
            continue


def lines_of(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=_BUFFER_BYTES) as file:
        start = os.pread(file.fileno(), _BUFFER_BYTES, 0)
        if start.startswith(b'{"') and b"\r" not in start:  # as the hosts write it
            yield from _bounded_lines(file)
            return
        if not start.startswith((_GZIP, _ZSTANDARD)):
            yield from chain.from_iterable(batches_of_lines(file.fileno(), limits.LINE_BYTES))
            return
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        try:
            yield from _bounded_lines((gzip if start.startswith(_GZIP) else zstd).open(file, "rb"))
        except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError):
            raise Unreadable("its compressed data is damaged, or was cut short") from None


def _bounded_lines(file: BinaryIO | BufferedIOBase) -> Iterator[bytes]:
    while line := file.readline(limits.LINE_BYTES + 2):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = file.readline(limits.MEGABYTE)
        yield line.removesuffix(b"\n")
