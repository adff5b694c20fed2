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

# Only a host's own variable counts: another's may have been inherited.
_WORKSPACE_VARIABLES = {
    "claude-code": "CLAUDE_PROJECT_DIR",
    "gemini": "GEMINI_PROJECT_DIR",
    "cursor": "CURSOR_PROJECT_DIR",
}
_ACKNOWLEDGED = b"+"
_HAND_BACK = b">"
_DEADLINE_SECONDS = 0.24  # under 250 ms, even when the last wait overshoots
_INPUT_SECONDS = 2
_CHUNK_BYTES = 64 * 1024
_USAGE = """\
Usage: riffle hook HOST < payload.json

Reads one hook payload from claude-code, codex, gemini, opencode, cursor, bash or zsh, and always
exits 0. A host runs this for you, after: riffle setup HOST"""


def main(argv: list[str]) -> int:
    """Run the hook with the arguments after `hook`. Any status but 0 would disturb the host."""
    try:
        if "--help" in argv or "-h" in argv:
            print(_USAGE)
        elif os.isatty(0):
            print(_USAGE, file=sys.stderr)
        else:
            _run(argv[0] if argv else "", "--plugin" in argv)
    except (Exception, KeyboardInterrupt) as error:
        cause = error.strerror if isinstance(error, OSError) else type(error).__name__
        _print_problem(f"this event was not kept ({cause}); run `riffle doctor`")
    return 0


def _run(host: str, from_plugin: bool) -> None:
    home, output = Home(), b""
    payload, size = _read_input()
    if os.environ.get("RIFFLE_READER"):  # this agent was started by `riffle reflect`
        return
    is_cursor = host == "cursor" or b'"cursor_version":' in payload
    try:
        if not home.paused:
            output = _deliver(home, _Request(host, payload, size, from_plugin), is_cursor)
    finally:
        if is_cursor and b'reToolUse"' in payload:
            output = b"{}"  # Cursor may block a call on what is not JSON; this decides nothing
        if output:
            _write(1, output)


class _Request:
    """A payload and the line that goes before it."""

    def __init__(self, host: str, payload: bytes, size: int, from_plugin: bool = False) -> None:
        self.host = host[:32] if host.isascii() and host.replace("-", "").isalnum() else ""
        self.payload, self.size = payload, size
        started_in = os.environ.get(_WORKSPACE_VARIABLES.get(host, ""), "")
        # The id is made here, so that the spooled copy of a slow request counts as a duplicate.
        self._fields = (
            f'"op":"hook","host":"{self.host}","id":"{os.urandom(12).hex()}","at":{time.time()},'
            f'"size":{size},"plugin":{str(from_plugin).lower()},'
            f'"workspace":"{os.fsencode(started_in)[:4096].hex()}"'
        )

    def encoded(self, patience: float, spooled: bool = False) -> bytes:
        rest = f'"patience":{patience},"spooled":{str(spooled).lower()}'
        return f"{{{self._fields},{rest}}}\n".encode() + self.payload


def _deliver(home: Home, request: _Request, is_cursor: bool) -> bytes:
    """Have the payload kept. Returns what the host is to be shown."""
    if request.size > limits.LINE_BYTES:
        _print_problem("the payload is over the limit of 16 MB, and was not kept")
    patience = _patience()
    lines = _exchange(home, request.encoded(patience), patience)
    if lines and _ACKNOWLEDGED in lines:
        return _hand_back_in(lines)

    from .hook_offline import START_SECONDS, OfflineHook, notice

    offline, problem = OfflineHook(home, request.payload), None
    if offline.is_turned_off() or offline.outlives_uninstall():
        return b""
    deadline = time.monotonic() + START_SECONDS

    def deliver_again() -> bool:
        nonlocal lines
        lines = _exchange(home, request.encoded(START_SECONDS), deadline - time.monotonic())
        return lines is not None

    try:
        if not offline.spool(request.encoded(patience)):
            problem = "the spool is at its limit of 256 MB, so this event was not kept"
        # A service that was only slow need not poll: it finds this call when it catches up.
        _exchange(home, _Request("", b"", 0).encoded(0, spooled=True), patience=0)
        if lines is None:
            problem = offline.start_service(deliver_again) or problem
    except OSError as error:
        problem = f"it cannot write to {home.root} ({error.strerror}); run `riffle doctor`"
    if problem:
        _print_problem(problem)  # Cursor has only this, in its Hooks channel
        if not is_cursor and not _hand_back_in(lines) and offline.is_first_notice():
            return notice(request.host, problem)
    return _hand_back_in(lines)


def _hand_back_in(lines: list[bytes] | None) -> bytes:
    return next((line[1:] for line in lines or () if line.startswith(_HAND_BACK)), b"")


def _patience() -> float:
    try:
        return min(60.0, max(0.0, float(os.environ["RIFFLE_HOOK_WAIT"])))
    except (KeyError, ValueError):
        return _DEADLINE_SECONDS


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


def _exchange(home: Home, request: bytes, patience: float) -> list[bytes] | None:
    """The whole lines that the service sends within `patience` seconds, or None if it is down."""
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
    except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
        return None
    except OSError:
        pass
    finally:
        connection.close()
    return answer.split(b"\n")[:-1]


def _print_problem(problem: str) -> None:
    _write(2, f"riffle hook: {problem}".encode(errors="replace"))


def _write(descriptor: int, line: bytes) -> None:
    try:  # noqa: SIM105 (contextlib is slow to import)
        os.write(descriptor, line + b"\n")
    except OSError:
        pass  # the host has stopped listening, which loses no event
