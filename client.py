"""The synchronous client. It imports nothing beyond the standard library."""

import builtins
import json
import os
import socket
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import __version__
from .adapters import launch
from .adapters.projects import project_named
from .base.decoding import escaped
from .base.errors import BadInput, RiffleError, Unavailable
from .config import limits
from .config.home import Home

__all__ = ["BadInput", "Client", "RiffleError", "Unavailable"]

Json = dict[str, Any]

_START_SECONDS = 60
_ANSWER_SECONDS = 120
_ATTEMPTS = 8
_LINES_AT_ONCE = 4096
# These change nothing, or carry receipts, so a lost connection is no reason to give up.
_REPEATABLE = {
    "inject",
    "status",
    "recall",
    "list",
    "show",
    "events",
    "insights",
    "pending",
    "item",
    "import",
}
_BAD_SETTING = ("config.toml", " in RIFFLE_")
_UNHURRIED = {"forget", "import", "reindex"}


class _Interrupted(Exception):
    """The connection ended before the answer did."""


class Client:
    """Talks to the service of `home`, starting it if need be. Failures raise `RiffleError`."""

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self.home = Home(home)

    def inject(self, events: Iterable[Mapping[str, Any]]) -> builtins.list[Json]:
        """One outcome for each event, in order, each given only once it is committed."""
        answers = self.inject_lines(_in_batches(map(_as_line, events)))
        return [json.loads(line) for answer in answers for line in answer.splitlines()]

    def inject_lines(self, batches: Iterable[builtins.list[bytes]]) -> Iterator[bytes]:
        """For each batch of JSON lines, its outcomes as JSON Lines. A blank line has none."""
        stream, first_line = os.urandom(8).hex(), 1
        for lines in batches:
            # One byte past the limit is enough for the service to refuse a line.
            body = b"".join(line[: limits.LINE_BYTES + 1] + b"\n" for line in lines)
            yield self._call("inject", body, stream=stream, first_line=first_line, size=len(body))
            first_line += len(lines)

    def remember(
        self,
        text: str,
        *,
        session: str | None = None,
        project: str | os.PathLike[str] | None = None,
        correction_of: str | None = None,
        source: str = "user",
        global_: bool = False,
        **reserved: bool,
    ) -> Json:
        """Store a statement. Without `project` or `global_` it is the current repository's."""
        global_ = reserved.pop("global", global_)  # the flag's own name, which Python reserves
        if reserved:
            raise TypeError(f"remember() takes no {', '.join(reserved)}")
        statement = {
            "type": "statement",
            "text": text,
            "source": source,
            "session": session,
            "correction_of": correction_of,
            "project": None if global_ else project_argument(project),
            "cwd": None if global_ else _working_folder(),
        }
        return self.inject([statement])[0]

    def recall(
        self, query: str, *, project: str | os.PathLike[str] | None = None, **flags: Any
    ) -> Json:
        """`{"hits": […]}`. Takes `limit`, `kind`, `min_score`, `budget` and `explain`."""
        flags.setdefault("cwd", _working_folder())
        return self.request("recall", query=query, project=project_argument(project), **flags)

    def list(self, *, project: str | os.PathLike[str] | None = None, **flags: Any) -> Json:
        """`{"memories": […]}`. Takes `kind`, `event_type`, `limit` and the importance range."""
        return self.request("list", project=project_argument(project), **flags)

    def show(self, id: str) -> Json:
        return self.request("show", id=id)

    def status(self, wait: bool = False) -> Json:
        """Never starts the service: `running` is false without one."""
        try:
            return self.request("status", wait=wait)
        except Unavailable:
            if self._is_up(start=False):
                raise
        return {
            "running": False,
            "pid": None,
            "memories": None,
            "pending": None,
            "watched_directories": 0,
            "model": None,
            "actors": [],
            "events": {"seen": 0, "accepted": 0, "rejected": 0},
        }

    def request(self, op: str, **fields: Any) -> Json:
        """Any request, by the name of its operation. A field that is None is left out."""
        answer: Json = json.loads(self._call(op, b"", **fields))
        return answer

    def start(self, *arguments: str) -> None:
        """Have the service running. If it must be started, it gets `riffle run`'s `arguments`."""
        self._is_up(start=True, arguments=arguments)

    def _call(self, op: str, body: bytes, **fields: Any) -> bytes:
        request = {name: value for name, value in fields.items() if value is not None}
        request |= {"op": op, "client": __version__}
        may_restart = op != "status"
        patience = None if op in _UNHURRIED or fields.get("wait") else _ANSWER_SECONDS
        for _ in range(_ATTEMPTS):
            line = _as_line(request | {"python": sys.executable if may_restart else None})
            try:
                with self._connection(start=op != "status") as connection:
                    header, answer = _exchange(connection, b"%b\n%b" % (line, body), patience)
            except _Interrupted:
                if op in _REPEATABLE:
                    continue
                break
            if header.get("restarting"):
                may_restart = False
                self._wait_out_restart()
            elif header["status"]:
                raise (BadInput if header["status"] == 2 else RiffleError)(header["error"])
            else:
                return answer
        raise Unavailable("the service hung up before it answered; see `riffle logs`")

    def _connection(self, *, start: bool) -> socket.socket:
        connection = self._connect()
        if connection is None and self._is_up(start=start and launch.autostart_is_on(self.home)):
            connection = self._connect()
        if connection is None:
            raise Unavailable("the service is not running; start it with `riffle start`")
        return connection

    def _connect(self) -> socket.socket | None:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(_START_SECONDS)
            self.home.at_socket(connection.connect)
        except OSError:
            connection.close()
            return None
        return connection

    def _is_up(self, *, start: bool, arguments: tuple[str, ...] = ()) -> bool:
        """Whether the service listens, once any that is starting or stopping has done so."""
        deadline, started = time.monotonic() + _START_SECONDS, False
        while (connection := self._connect()) is None:
            try:
                if not launch.is_locked(self.home):
                    if started:
                        raise _failure_to_start(launch.last_stderr_line(self.home))
                    if not start:
                        return False
                    started = launch.start_in_background(self.home, *arguments)
            except OSError as error:
                cause = f"cannot use {self.home.root}: {error.strerror}"
                raise RiffleError(f"{cause}; set RIFFLE_HOME to another folder") from None
            if time.monotonic() > deadline:
                raise Unavailable("the service is there but does not listen; run `riffle stop`")
            time.sleep(0.01)
        connection.close()
        return True

    def _wait_out_restart(self) -> None:
        """The old service keeps the lock for its successor, so only the socket tells."""
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline and (connection := self._connect()):
            with connection:
                try:
                    _exchange(connection, b'{"op":"status"}\n', _START_SECONDS)
                except _Interrupted:
                    return
            time.sleep(0.05)


def project_argument(given: str | os.PathLike[str] | None) -> str | None:
    """The project that a person means: a path or a repository here is a folder, the rest a name."""
    if not given:
        return None
    name = os.fspath(given)
    if name.startswith((".", "~")) or os.path.exists(name if "/" in name else f"{name}/.git"):
        name = os.path.abspath(os.path.expanduser(name))
    return project_named(name)


def _exchange(
    connection: socket.socket, request: bytes, patience: float | None
) -> tuple[Json, bytes]:
    connection.settimeout(patience)
    try:
        with connection.makefile("rb") as answers:
            try:  # noqa: SIM105 (a refusal may come, and be read, before all is sent)
                connection.sendall(request)
            except ConnectionError:
                pass
            header = json.loads(answers.readline())
            answer = answers.read(size := header.get("size", 0))
    except TimeoutError:
        raise Unavailable(
            f"the service did not answer in {patience} s; see `riffle status` and `riffle logs`"
        ) from None
    except (ConnectionError, ValueError):
        raise _Interrupted from None
    if len(answer) < size:
        raise _Interrupted
    return header, answer


def _as_line(fields: Mapping[str, Any]) -> bytes:
    def plain(value: Any) -> str:
        return str(value.isoformat() if hasattr(value, "isoformat") else os.fspath(value))

    try:
        line = json.dumps(fields, ensure_ascii=False, default=plain)
    except RecursionError:
        return b"[" * (limits.NESTING_LEVELS + 1)  # for the service to refuse, by name
    # Arguments and file names that are not UTF-8 hold surrogates, which JSON cannot carry.
    return line.encode() if line.isascii() else _without_surrogates(line).encode()


def _without_surrogates(line: str) -> str:
    if escaped(line) == line:
        return line
    return "".join(
        escaped(c).replace("\\", "\\\\") if "\ud800" <= c <= "\udfff" else c for c in line
    )


def _in_batches(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        size += len(line)
        if len(batch) >= _LINES_AT_ONCE or size >= limits.MEGABYTE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _working_folder() -> str | None:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return None


def _failure_to_start(last_words: str) -> RiffleError:
    cause = last_words.removeprefix("riffle: ")
    kind = BadInput if any(sign in cause for sign in _BAD_SETTING) else RiffleError
    return kind(cause or "the service stopped as it was starting; see `riffle logs`")
