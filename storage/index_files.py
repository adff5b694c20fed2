"""The search index on disk: a file of arrays for each partition, and a manifest that lists them.

All of it can be made again from the database, so nothing is synced, and checksums find damage.
"""

import mmap
import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..domain.search.index import SearchIndex
from ..domain.search.partition import Column, Partition
from .sqlite.search import Cursor

_FORMAT = 2
_MANIFEST = "manifest"
_SMALLEST_MAPPED = 1 << 20  # a map holds a file descriptor, and there may be hundreds of projects
_CHUNK_BYTES = 1 << 20


class DamagedIndex(Exception):
    """The files are not as they were written."""


class _PartitionFile(msgspec.Struct, frozen=True):
    name: str
    project: str | None
    speakers: list[str]
    columns: list[tuple[str, str, int]]  # name, type and length
    checksum: int


class _Manifest(msgspec.Struct, frozen=True):
    format: int
    cursor: Cursor
    files: list[_PartitionFile]


class _Opened(NamedTuple):
    file: _PartitionFile
    stamp: tuple[int, int]
    mapped: mmap.mmap | None


class IndexFiles:
    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._opened: dict[Partition, _Opened] = {}

    def load(self) -> tuple[SearchIndex, Cursor]:
        """The index as it was last saved, or an empty one. Raises `DamagedIndex`."""
        self._opened = {}
        if not self._folder.exists():
            return SearchIndex(), Cursor()
        try:
            data = (self._folder / _MANIFEST).read_bytes()
            if _checked(data[4:]) != data:
                raise DamagedIndex("its manifest fails its checksum")
            manifest = msgspec.msgpack.decode(data[4:], type=_Manifest)
            if manifest.format != _FORMAT:
                raise DamagedIndex("another version of Riffle wrote it")
            for file in manifest.files:
                if _checksum(self._folder / file.name) != file.checksum:
                    raise DamagedIndex(f"{file.name} fails its checksum")
            return SearchIndex(map(self._open, manifest.files)), manifest.cursor
        except (OSError, msgspec.MsgspecError) as error:
            raise DamagedIndex(str(error)) from error

    def save(self, index: SearchIndex, cursor: Cursor) -> None:
        """Write the partitions that have changed, and have the index use the files from now on."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        # One at a time, and with no hold on the old one, whose pages are all resident by then.
        for at in reversed(range(len(index.partitions))):
            partition = index.partitions[at]
            if partition.is_changed or partition not in self._opened:
                file = self._write(partition) if partition["live"].any() else None
                index.partitions[at : at + 1] = [self._open(file)] if file else []
                self._opened.pop(partition, None)
        files = [self._opened[partition].file for partition in index.partitions]
        data = _checked(msgspec.msgpack.encode(_Manifest(_FORMAT, cursor, files)))
        with open(draft := self._folder / "draft", "wb", opener=_private) as manifest:
            manifest.write(data)
        draft.replace(self._folder / _MANIFEST)
        for name in set(os.listdir(self._folder)) - {_MANIFEST, *(file.name for file in files)}:
            (self._folder / name).unlink()

    def check(self) -> None:
        """Raise `DamagedIndex` if a file was altered. Reading a map that was cut short is fatal."""
        for opened in self._opened.values():
            with suppress(OSError):
                if _stamp(os.stat(f"{self._folder}/{opened.file.name}")) == opened.stamp:
                    continue
            raise DamagedIndex(f"{opened.file.name} was altered")

    def release(self) -> None:
        """Give back the pages of the partitions that are as they were saved."""
        for partition, (_, _, mapped) in self._opened.items():
            if mapped and not partition.is_changed:
                _release(mapped, len(mapped))

    def discard(self) -> None:
        self._opened = {}
        shutil.rmtree(self._folder, ignore_errors=True)

    def _write(self, partition: Partition) -> _PartitionFile:
        arrays, speakers = partition.packed()
        path = self._folder / f"{os.urandom(8).hex()}.index"
        with open(path, "wb", opener=_private) as file:
            for name, array in arrays.items():
                file.write(array.data)
                file.write(bytes((_room(name, len(array)) - len(array)) * array.itemsize))
        columns = [(name, array.dtype.str, len(array)) for name, array in arrays.items()]
        return _PartitionFile(path.name, partition.project, speakers, columns, _checksum(path))

    def _open(self, file: _PartitionFile) -> Partition:
        with open(self._folder / file.name, "rb") as source:
            status, mapped = os.fstat(source.fileno()), None
            if status.st_size >= _SMALLEST_MAPPED:
                # Writes go to private copies of their pages, and never to the file.
                mapped = mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_COPY)
            data = mapped or bytearray(source.read())
        columns, offset = {}, 0
        for name, dtype, length in file.columns:
            array: NDArray[Any] = np.frombuffer(data, dtype, _room(name, length), offset)
            columns[name] = Column(array, length)
            offset += array.nbytes
        # The postings come first, are never written to, and would else all end up resident.
        release = partial(_release, mapped, columns["postings"].values.nbytes)
        partition = Partition(file.project, columns, file.speakers, release)
        self._opened[partition] = _Opened(file, _stamp(status), mapped)
        return partition


def _room(column: str, length: int) -> int:
    """With room to grow, so that the next memory does not make a copy of every column in RAM."""
    return length if column == "postings" else (length + length // 16 + 64) // 8 * 8


def _release(mapped: mmap.mmap | None, size: int) -> None:
    if mapped and size >= mmap.PAGESIZE:
        mapped.madvise(mmap.MADV_DONTNEED, 0, size - size % mmap.PAGESIZE)


def _checked(data: bytes) -> bytes:
    return crc32(data).to_bytes(4) + data


def _checksum(path: Path) -> int:
    checksum = 0
    with open(path, "rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            checksum = crc32(chunk, checksum)
    return checksum


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
