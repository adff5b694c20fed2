"""The structured log. Logging only queues a record: a slow disk or pipe stalls no actor."""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
import structlog
from structlog.typing import EventDict, FilteringBoundLogger, WrappedLogger

from ..base.decoding import escaped
from ..base.permissions import private
from ..config import limits
from ..config.home import Home
from ..config.settings import LogSettings
from ..messages.events import moment

Record = dict[str, Any]
Sink = Callable[[Sequence[Record]], None]

_MAX_QUEUED = 50_000
_MAX_BATCH = 2_000
_GATHER_SECONDS = 0.02
_FLUSH_SECONDS = 2
_ENCODER = msgspec.json.Encoder(enc_hook=str)
_FILE_NAME = "riffle.jsonl"


def logger(level: str, *outputs: Callable[[Record], None]) -> FilteringBoundLogger:
    """A private logger, which leaves structlog's global configuration alone."""

    def emit(_: WrappedLogger, method: str, fields: EventDict) -> Any:
        record = {"timestamp": moment(time.time()), "level": method, "event": None, **fields}
        for output in outputs:
            output(record)
        raise structlog.DropEvent

    return structlog.make_filtering_bound_logger(level)(None, [emit], {})  # type: ignore[call-arg]


def file_sink(home: Home, settings: LogSettings) -> Sink:
    size = int(settings.file_mb * limits.MEGABYTE)
    return lambda records: append_lines(home, json_lines(records), size, settings.files)


def standard_error_sink(records: Sequence[Record]) -> None:
    # Not through `sys.stderr`: a thread stuck on a full pipe would hold its lock at exit.
    lines = memoryview(json_lines(records))
    while lines:
        lines = lines[os.write(2, lines) :]


def json_lines(records: Sequence[Record]) -> bytes:
    try:
        return _ENCODER.encode_lines(records)
    except UnicodeEncodeError:  # a file name that is not UTF-8
        return _ENCODER.encode_lines([_encodable(record) for record in records])


@contextmanager
def writing_to(sink: Sink) -> Iterator[Callable[[Record], None]]:
    """An output for `logger` that feeds `sink` from a thread, dropping records if far behind."""
    waiting: queue.SimpleQueue[Record | None] = queue.SimpleQueue()

    def put(record: Record) -> None:
        if waiting.qsize() < _MAX_QUEUED:
            waiting.put(record)

    def write() -> None:
        batch: list[Record | None] = []
        while None not in batch[-1:]:
            batch = [waiting.get()]
            if batch[0] is not None and waiting.qsize() < _MAX_BATCH:
                time.sleep(_GATHER_SECONDS)
            batch += [waiting.get() for _ in range(min(waiting.qsize(), _MAX_BATCH))]
            with suppress(OSError):  # there is nowhere left to report it
                sink([record for record in batch if record is not None])

    thread = threading.Thread(target=write, name="log", daemon=True)
    thread.start()
    try:
        yield put
    finally:
        waiting.put(None)
        thread.join(_FLUSH_SECONDS)


def _encodable(value: Any) -> Any:
    match value:
        case dict():
            return {key: _encodable(item) for key, item in value.items()}
        case list() | tuple():
            return [_encodable(item) for item in value]
        case str() | os.PathLike():
            return escaped(os.fspath(value))
        case _:
            return value


def log_files(home: Home) -> list[Path]:
    """Oldest first. The last is the one being written, and may not exist yet."""
    older = [
        path for path in Path(home.logs).glob(f"{_FILE_NAME}.*") if path.suffix[1:].isdecimal()
    ]
    return [*sorted(older, key=lambda path: -int(path.suffix[1:])), Path(home.logs, _FILE_NAME)]


def append_lines(home: Home, lines: bytes, file_bytes: int, files: int) -> None:
    """Add whole lines, rotating the files first if the current one would exceed `file_bytes`."""
    current = Path(home.logs, _FILE_NAME)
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
            file.truncate(end)  # the disk is full: don't leave half a line
