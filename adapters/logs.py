"""The structured log. Logging only queues a record: a slow disk or pipe stalls no actor."""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
import structlog
from structlog.typing import EventDict, FilteringBoundLogger, WrappedLogger

from ..base.decoding import escaped
from ..config import limits
from ..config.home import Home
from ..config.settings import LogSettings
from ..messages.events import moment
from . import log_files

Record = dict[str, Any]
Sink = Callable[[Sequence[Record]], None]

_MOST_QUEUED = 50_000
_MOST_AT_ONCE = 2_000
_GATHER_SECONDS = 0.02
_FLUSH_SECONDS = 2
_ENCODER = msgspec.json.Encoder(enc_hook=str)


def logger(level: str, *outputs: Callable[[Record], None]) -> FilteringBoundLogger:
    """A logger of its own, which leaves structlog's global configuration alone."""

    def emit(_: WrappedLogger, method: str, fields: EventDict) -> Any:
        record = {"timestamp": moment(time.time()), "level": method, "event": None, **fields}
        for output in outputs:
            output(record)
        raise structlog.DropEvent

    return structlog.make_filtering_bound_logger(level)(None, [emit], {})  # type: ignore[call-arg]


def file_sink(home: Home, settings: LogSettings) -> Sink:
    size = int(settings.file_mb * limits.MEGABYTE)
    return lambda records: log_files.append(home, json_lines(records), size, settings.files)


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
    """An output for `logger` that feeds `sink` from a thread. When it is far behind, it drops."""
    waiting: queue.SimpleQueue[Record | None] = queue.SimpleQueue()

    def put(record: Record) -> None:
        if waiting.qsize() < _MOST_QUEUED:
            waiting.put(record)

    def write() -> None:
        batch: list[Record | None] = []
        while None not in batch[-1:]:
            batch = [waiting.get()]
            if batch[0] is not None and waiting.qsize() < _MOST_AT_ONCE:
                time.sleep(_GATHER_SECONDS)
            batch += [waiting.get() for _ in range(min(waiting.qsize(), _MOST_AT_ONCE))]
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
