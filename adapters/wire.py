"""A client's side of the socket's protocol. It needs only the standard library.

A connection carries one request and its answer. Each is a line of JSON, then `size` bytes of body.
The request's line names its `op`. The answer's line has a `status`, and an `error` unless it is 0.
"""

import json
import os
from collections.abc import Iterable, Mapping
from io import BufferedIOBase
from typing import Any

from ..base.decoding import escaped
from ..base.errors import BadInput, RiffleError
from ..config import limits


class HungUp(Exception):
    """The connection ended before the answer did."""


class Restarting(RiffleError):
    """The service is older than the client, and is starting again on the client's code."""


def encode_request(fields: Mapping[str, Any], body: bytes = b"") -> bytes:
    """A request's bytes. A field that is None is left out, so the service's default applies."""
    given = {name: value for name, value in fields.items() if value is not None}
    return b"%b\n%b" % (json_line(given), body)


def inject_request(
    lines: Iterable[bytes], stream: str, first_line: int
) -> tuple[dict[str, Any], bytes]:
    """The fields and body that inject these lines. `stream` and a line's number identify it."""
    # One byte past the limit is enough for the service to refuse a line.
    body = b"".join(line[: limits.LINE_BYTES + 1] + b"\n" for line in lines)
    return {"op": "inject", "stream": stream, "first_line": first_line, "size": len(body)}, body


def read_answer(source: BufferedIOBase) -> bytes:
    """The answer's body. Raises the service's error, or `HungUp`."""
    try:
        header = json.loads(source.readline())
    except ValueError:
        raise HungUp from None
    if header["status"]:
        kind = BadInput if header["status"] == BadInput.status else RiffleError
        raise (Restarting if header.get("restarting") else kind)(header["error"])
    body = source.read(header["size"])
    if len(body) < header["size"]:
        raise HungUp
    return body


def json_line(fields: Mapping[str, Any]) -> bytes:
    """One line of JSON, in which times and paths become strings."""

    def as_string(value: Any) -> str:
        return str(value.isoformat() if hasattr(value, "isoformat") else os.fspath(value))

    try:
        line = json.dumps(fields, ensure_ascii=False, default=as_string)
    except RecursionError:
        return b"[" * (limits.NESTING_LEVELS + 1)  # the service refuses this, and names the limit
    # Arguments and file names that are not UTF-8 hold surrogates, which JSON cannot carry.
    return line.encode() if line.isascii() else _escape_surrogates(line).encode()


def _escape_surrogates(line: str) -> str:
    if escaped(line) == line:
        return line
    return "".join(
        escaped(c).replace("\\", "\\\\") if "\ud800" <= c <= "\udfff" else c for c in line
    )
