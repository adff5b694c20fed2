"""The program that holds the model, and the messages that it exchanges with the service.

ONNX Runtime keeps some 40 MB after its model is dropped, so the model lives in a process that
can end. Questions and bulk work come on a socket each and are served by a thread each, so that
neither waits for the other. It ends when the service's end of a socket closes.
"""

import os
import socket
import sys
import threading
from typing import TYPE_CHECKING, assert_never

import msgspec
import numpy as np
from msgspec import Struct

from ...domain.search.background import UNRELATED, background
from ...domain.search.routine import ROUTINE_PROMPTS, nearest_routine
from .files import ModelUnavailable

if TYPE_CHECKING:
    from .onnx import Model

HEADER_BYTES = 4


class Question(Struct, frozen=True, tag=True):
    text: str


class Texts(Struct, frozen=True, tag=True):
    texts: list[str]


class Words(Struct, frozen=True, tag=True):
    """As a request, words to look up. As the answer, those that the model knows."""

    words: list[str]


class Downloading(Struct, frozen=True, tag=True):
    done: int
    total: int


class Loaded(Struct, frozen=True, tag=True):
    fingerprint: str


class Rows(Struct, frozen=True, tag=True):
    vectors: bytes  # float32
    background: float = 0
    routine: float = 0


class Failed(Struct, frozen=True, tag=True):
    cause: str


ModelRequest = Question | Texts | Words
Answer = Downloading | Loaded | Rows | Words | Failed


def framed(message: ModelRequest | Answer) -> bytes:
    body = msgspec.msgpack.encode(message)
    return len(body).to_bytes(HEADER_BYTES) + body


class _Server:
    def __init__(self, model: "Model") -> None:
        self._model = model
        self._unrelated = model.embed(UNRELATED)
        self._routine = np.array([model.embed_query(prompt) for prompt in ROUTINE_PROMPTS])

    def serve(self, connection: socket.socket) -> None:
        try:
            with connection.makefile("rb") as incoming:
                while header := incoming.read(HEADER_BYTES):
                    body = incoming.read(int.from_bytes(header))
                    connection.sendall(
                        framed(self._answer(msgspec.msgpack.decode(body, type=ModelRequest)))
                    )
        finally:
            os._exit(0)  # the other thread may be deep in a long text

    def _answer(self, request: ModelRequest) -> Answer:
        try:
            match request:
                case Question(text):
                    vector = self._model.embed_query(text)
                    level = background(vector, self._unrelated)
                    routine = nearest_routine(vector, self._routine, level)
                    return Rows(vector.tobytes(), level, routine)
                case Texts(texts):
                    return Rows(self._model.embed(texts).tobytes())
                case Words(words):
                    return Words([word for word in words if self._model.knows(word)])
        except Exception as error:  # the runtime's errors have no narrower base class
            return Failed(f"the model failed ({type(error).__name__}); check model.name")
        assert_never(request)


def main(name: str, *descriptors: str) -> None:
    from .onnx import load

    questions, bulk = (socket.socket(fileno=int(each)) for each in descriptors)
    for connection in (questions, bulk):
        connection.setblocking(True)
    try:
        model = load(name, lambda done, total: questions.sendall(framed(Downloading(done, total))))
    except ModelUnavailable as error:
        questions.sendall(framed(Failed(str(error))))
        return
    server = _Server(model)
    questions.sendall(framed(Loaded(model.fingerprint)))
    threading.Thread(target=server.serve, args=(bulk,)).start()
    server.serve(questions)


if __name__ == "__main__":
    main(*sys.argv[1:])
