"""Lines of UTF-8 from a file or a pipe, however it was saved, as soon as they arrive."""

import codecs
import io
import os
import select
from collections.abc import Iterator

from ..base.decoding import codec_for
from ..config import limits

_CHUNK_BYTES = limits.MEGABYTE
_REFILL_SECONDS = 0.005


def batches_of_lines(descriptor: int) -> Iterator[list[bytes]]:
    """A line past the limit is cut just beyond it, so no input can fill the memory."""
    decoder: io.IncrementalNewlineDecoder | None = None
    unfinished = bytearray()
    is_over = False
    while not is_over:
        chunk = _what_is_ready(descriptor)
        is_over = not chunk
        if decoder is None:
            encoding, errors = codec_for(chunk)
            decoder = io.IncrementalNewlineDecoder(
                codecs.getincrementaldecoder(encoding)(errors), True
            )
        # Files that were joined with `cat` have a byte-order mark at every seam.
        text = decoder.decode(chunk, is_over).replace("\n\ufeff", "\n")
        first, *rest = text.encode().split(b"\n")
        unfinished += first[: limits.LINE_BYTES + 1 - len(unfinished)]
        if rest:
            yield [bytes(unfinished), *rest[:-1]]
            unfinished = bytearray(rest[-1])
    if unfinished:
        yield [bytes(unfinished)]


def _what_is_ready(descriptor: int) -> bytes:
    """Each batch waits for the disk, so a writer that is in full flow gets a moment to go on."""
    chunk = bytearray(more := os.read(descriptor, _CHUNK_BYTES))
    while more and len(chunk) < _CHUNK_BYTES:
        patience = _REFILL_SECONDS if len(chunk) >= select.PIPE_BUF else 0
        shows_its_encoding = len(chunk) >= len(codecs.BOM_UTF32)
        if shows_its_encoding and not select.select([descriptor], [], [], patience)[0]:
            break
        chunk += (more := os.read(descriptor, _CHUNK_BYTES - len(chunk)))
    return bytes(chunk)
