"""JSON Lines from a file or a pipe, as UTF-8, as soon as they arrive."""

import codecs
import io
import json
import os
import select
from collections.abc import Iterator

from .decoding import decode

_CHUNK_BYTES = 1024 * 1024
_REFILL_SECONDS = 0.005


def batches_of_lines(descriptor: int, limit: int) -> Iterator[list[bytes]]:
    """A line longer than `limit` is cut just beyond it, so no input can fill the memory."""
    chunk = _read_available(descriptor)
    encoding = json.detect_encoding(chunk)
    # Single bytes pass through unchanged, and each line is decoded once it is whole.
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), True)
    unfinished = bytearray()
    while True:
        first, *rest = decoder.decode(chunk, not chunk).encode(errors=errors).split(b"\n")
        unfinished += first[: limit + 1 - len(unfinished)]
        if rest:
            yield [_as_utf_8(line) for line in (bytes(unfinished), *rest[:-1])]
            unfinished = bytearray(rest[-1])
        if not chunk:
            break
        chunk = _read_available(descriptor)
    if unfinished:
        yield [_as_utf_8(bytes(unfinished))]


def _as_utf_8(line: bytes) -> bytes:
    return line if line.isascii() else decode(line).encode()  # the call costs 30 µs


def _read_available(descriptor: int) -> bytes:
    """Each batch costs a commit, so a busy writer gets a moment to add to it."""
    chunk = bytearray(more := os.read(descriptor, _CHUNK_BYTES))
    while more and len(chunk) < _CHUNK_BYTES:
        wait = _REFILL_SECONDS if len(chunk) >= select.PIPE_BUF else 0
        shows_its_encoding = len(chunk) >= len(codecs.BOM_UTF32)
        if shows_its_encoding and not select.select([descriptor], [], [], wait)[0]:
            break
        chunk += (more := os.read(descriptor, _CHUNK_BYTES - len(chunk)))
    return bytes(chunk)
