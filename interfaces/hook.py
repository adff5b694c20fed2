"""`riffle hook HOST`: carries one payload to the service, and its reply back.

An agent waits for this process around every tool call, and start-up is nearly all of its cost.
So it parses nothing, and imports `_socket` and `_signal` in place of the modules that wrap them.
The service sends a line with `+` once the events are committed, and may send one with `>` and
what the host is to be shown. Without the `+`, the payload goes to the spool.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import os
import sys
import time

from ..config import limits
from ..config.home import Home

_ACKNOWLEDGED = b"+"
_HAND_BACK = b">"
_DEADLINE_SECONDS = 0.24  # under 250 ms, even when the last wait overshoots
_INPUT_SECONDS = 2
_CHUNK_BYTES = 64 * 1024
_USAGE = """\
Usage: riffle hook HOST < payload.json

Reads one hook payload from claude-code, codex, gemini, cursor, bash or zsh, and always exits 0.
A host runs this for you, after: riffle setup HOST"""


def main(argv: list[str]) -> int:
    """Run the hook with the arguments after `hook`. Any status but 0 would disturb the host."""
    try:
        if "--help" in argv or "-h" in argv:
            print(_USAGE)
        elif os.isatty(0):
            print(_USAGE, file=sys.stderr)
        else:
            _deliver(argv[0] if argv else "")
    except (Exception, KeyboardInterrupt) as error:
        cause = error.strerror if isinstance(error, OSError) else type(error).__name__
        _print_problem(f"this event was not kept ({cause}); run `riffle doctor`")
    return 0


def _deliver(host: str) -> None:
    home = Home()
    payload, size = _read_input()
    if home.paused:
        return
    if size > limits.LINE_BYTES:
        _print_problem("the payload is over the limit of 16 MB, and was not kept")
    request = _request_line(host, size) + payload
    lines = _exchange(home, request, _DEADLINE_SECONDS)
    if _ACKNOWLEDGED not in lines:
        _spool_payload(home, request, payload)
    for line in lines:
        if line.startswith(_HAND_BACK):
            os.write(1, line.removeprefix(_HAND_BACK) + b"\n")


def _read_input() -> tuple[bytes, int]:
    """The payload and its size. An oversized payload is read to its end, and discarded."""

    def give_up(*_: object) -> None:
        raise TimeoutError

    chunks, size, deadline = [], 0, time.monotonic() + _INPUT_SECONDS
    _signal.signal(_signal.SIGALRM, give_up)
    try:
        _signal.setitimer(_signal.ITIMER_REAL, _INPUT_SECONDS)
        while chunk := os.read(0, _CHUNK_BYTES):
            size += len(chunk)
            if size <= limits.LINE_BYTES:
                chunks.append(chunk)
            left = max(deadline - time.monotonic(), 0.001)
            looks_whole = chunk[-8:].rstrip().endswith(b"}")
            _signal.setitimer(
                _signal.ITIMER_REAL, min(left, _DEADLINE_SECONDS) if looks_whole else left
            )
    except OSError:
        pass  # the input is unreadable or was left open, but the payload may be complete
    finally:
        _signal.setitimer(_signal.ITIMER_REAL, 0)
    return b"".join(chunks) if size <= limits.LINE_BYTES else b"", size


def _request_line(host: str, size: int, *, spooled: bool = False) -> bytes:
    name = host if host.isascii() and host.replace("-", "").isalnum() else ""
    # The id is made here, so that the spooled copy of a slow request counts as a duplicate.
    return (
        f'{{"op":"hook","host":"{name[:32]}","id":"{os.urandom(12).hex()}","at":{time.time()},'
        f'"size":{size},"patience":{_DEADLINE_SECONDS},"spooled":{str(spooled).lower()}}}\n'
    ).encode()


def _exchange(home: Home, request: bytes, patience: float) -> list[bytes]:
    """The whole lines that the service sends within `patience` seconds: none if it is down."""
    deadline, answer = time.monotonic() + patience, b""
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)

    def in_time() -> _socket.socket:
        connection.settimeout(max(deadline - time.monotonic(), 0))
        return connection

    try:
        home.at_socket(in_time().connect)
        in_time().sendall(request)
        while chunk := in_time().recv(_CHUNK_BYTES):
            answer += chunk
    except OSError:
        pass
    finally:
        connection.close()
    return answer.split(b"\n")[:-1]


def _spool_payload(home: Home, request: bytes, payload: bytes) -> None:
    from ..adapters import launch
    from ..adapters.projects import is_turned_off
    from ..storage.spool import Spool

    if is_turned_off(_folder_in(payload)):
        return
    home.create()
    try:
        if not Spool(home.spool).put(request):
            _print_problem("the spool is at its limit of 256 MB, so this event was not kept")
    finally:
        # A service that was only slow need not poll: it finds this call when it catches up.
        _exchange(home, _request_line("", 0, spooled=True), patience=0)
        if launch.autostart_is_on(home):
            launch.start_in_background(home)


def _folder_in(payload: bytes) -> str:
    """Where the agent works: as its payload says, or else where the hook was started."""
    import json

    try:
        fields = json.loads(payload, strict=False)
        named = [fields.get("cwd"), *(fields.get("workspace_roots") or [])[:1]]
    except (ValueError, RecursionError, AttributeError, TypeError, KeyError):
        named = []
    for folder in named:
        if isinstance(folder, str) and os.path.isabs(folder):
            return folder.encode(errors="replace").decode()
    try:
        return os.getcwd()
    except FileNotFoundError:
        return ""


def _print_problem(problem: str) -> None:
    try:  # noqa: SIM105 (contextlib is slow to import)
        os.write(2, f"riffle hook: {problem}\n".encode())
    except OSError:
        pass
