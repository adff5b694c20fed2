"""Starts the model's process and talks to it. Every failure is a `ModelUnavailable`."""

import os
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TypeVar

import msgspec
import trio

from .. import runtime
from ..processes import ProcessActivity
from . import server as model_server
from .files import ModelUnavailable, Progress
from .server import (
    HEADER_BYTES,
    Answer,
    Downloading,
    Failed,
    Loaded,
    ModelRequest,
    Question,
    Rows,
    Texts,
    Words,
    framed,
)

T = TypeVar("T", bound=Answer)

ENVIRONMENT = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "OPENBLAS_NUM_THREADS": "1",
}
_ENDED = "the model's process ended; check that there is memory to spare, and model.name"
_STUCK = "the model's process stopped answering, and was ended; if it goes on, see `riffle doctor`"
_CHECK_SECONDS = 1
_LONGEST_ANSWER_SECONDS = 300
_SILENT_DOWNLOAD_SECONDS = 120


@contextmanager
def _reporting_exit() -> Iterator[None]:
    try:
        yield
    except (trio.BrokenResourceError, trio.ClosedResourceError) as error:
        raise ModelUnavailable(_ENDED) from error


class _Pipe:
    """One socket to the process, on which each message is answered before the next is sent."""

    def __init__(self, end: socket.socket, pid: int) -> None:
        self._pid = pid
        self._stream = trio.SocketStream(trio.socket.from_stdlib_socket(end))
        self._received = bytearray()
        self._lock = trio.StrictFIFOLock()

    async def ask(self, message: ModelRequest, expected: type[T]) -> T:
        async with self._lock:
            try:
                with _reporting_exit():
                    await self._stream.send_all(framed(message))
                answer = await self.receive()
            except trio.Cancelled:
                self.close()  # or the answer would be taken for the next message's
                raise
        assert isinstance(answer, expected)
        return answer

    async def receive(self, idle_seconds: float = 0) -> Answer:
        with _reporting_exit():
            await self._wait_for_answer(idle_seconds)
            body = await self._exactly(int.from_bytes(await self._exactly(HEADER_BYTES)))
        answer: Answer = msgspec.msgpack.decode(body, type=Answer)
        if isinstance(answer, Failed):
            raise ModelUnavailable(answer.cause)
        return answer

    def close(self) -> None:
        self._stream.socket.close()

    async def _wait_for_answer(self, idle_seconds: float) -> None:
        """Wait while the process works. It may be idle for `idle_seconds`, as on the network."""
        activity, waited = None, 0
        while not self._received:
            with trio.move_on_after(_CHECK_SECONDS):
                return await runtime.wait_readable(self._stream.socket)
            waited += _CHECK_SECONDS
            is_idle = activity is not None and not activity.is_working()
            if (is_idle and waited > idle_seconds) or waited > _LONGEST_ANSWER_SECONDS:
                self.close()
                raise ModelUnavailable(_STUCK)
            activity = activity or ProcessActivity(self._pid)

    async def _exactly(self, size: int) -> bytes:
        while len(self._received) < size:
            await runtime.wait_readable(self._stream.socket)
            if not (more := await self._stream.receive_some()):
                raise ModelUnavailable(_ENDED)
            self._received += more
        taken = bytes(self._received[:size])
        del self._received[:size]
        return taken


class ModelProcess:
    """The service's handle on the running model."""

    def __init__(self, fingerprint: str, questions: _Pipe, bulk: _Pipe) -> None:
        self.fingerprint = fingerprint
        self._questions, self._bulk = questions, bulk

    async def embed_query(self, text: str) -> Rows:
        return await self._questions.ask(Question(text), Rows)

    async def known(self, words: list[str]) -> list[str]:
        return (await self._questions.ask(Words(words), Words)).words

    async def embed(self, texts: list[str]) -> bytes:
        """A float32 unit row for each text."""
        return (await self._bulk.ask(Texts(texts), Rows)).vectors


@asynccontextmanager
async def open_model(name: str, progress: Progress) -> AsyncIterator[ModelProcess]:
    """The loaded model, for the length of the block. It is downloaded first if need be."""
    ours, theirs = zip(socket.socketpair(), socket.socketpair(), strict=True)
    worker = runtime.Worker()
    try:
        process = await worker.run(_start, name, theirs)
        questions, bulk = (_Pipe(end, process.pid) for end in ours)
        try:
            while not isinstance(
                answer := await questions.receive(_SILENT_DOWNLOAD_SECONDS), Loaded
            ):
                assert isinstance(answer, Downloading)
                progress(answer.done, answer.total)
            yield ModelProcess(answer.fingerprint, questions, bulk)
        finally:
            process.kill()
            questions.close()
            bulk.close()
            with trio.CancelScope(shield=True):
                await worker.run(process.wait)
    finally:
        for end in (*ours, *theirs):
            end.close()


def _start(name: str, ends: tuple[socket.socket, ...]) -> subprocess.Popen[bytes]:
    descriptors = [end.fileno() for end in ends]
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", model_server.__name__, name, *map(str, descriptors)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,  # the service's standard error is its log, in JSON
            pass_fds=descriptors,
            env=os.environ | ENVIRONMENT,
            process_group=0,  # so that Ctrl-C reaches only the service, which stops it in order
        )
    except (OSError, ValueError) as error:
        raise ModelUnavailable(f"cannot start the model's process ({error})") from error
    finally:
        for end in ends:
            end.close()
