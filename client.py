"""The synchronous client. It imports nothing beyond the standard library."""

import builtins
import io
import json
import os
import socket
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, cast

from . import __version__
from .adapters import launch, wire
from .adapters.watchdog import LOOK_SECONDS, Watchdog, WatchedSocket
from .adapters.working_folder import project_argument as project_argument
from .adapters.working_folder import working_folder as working_folder
from .base.errors import BadInput, RiffleError, Unavailable
from .config import limits
from .config.home import Home
from .messages.results import (
    HitDict,
    Kind,
    ListDict,
    MemoryDict,
    OutcomeDict,
    RecallDict,
    ShowDict,
    StatusDict,
)

__all__ = [
    "BadInput",
    "Client",
    "HitDict",
    "ListDict",
    "MemoryDict",
    "OutcomeDict",
    "RecallDict",
    "RiffleError",
    "ShowDict",
    "StatusDict",
    "Unavailable",
]

Json = Mapping[str, Any]
PathName = str | os.PathLike[str]

_START_SECONDS = 60
_ATTEMPTS = 8
_LINES_AT_ONCE = 4096
# Safe to send again after a lost connection: they only read, or the service spots the repeat.
_IDEMPOTENT = {
    "inject",
    "status",
    "recall",
    "recall_team",
    "list",
    "show",
    "events",
    "insights",
    "pending",
    "item",
    "import",
}
_BAD_SETTING = ("config.toml", " in RIFFLE_")
_LONG = {"forget", "redact", "import", "reindex"}


class Client:
    """Talks to the service of `home`, starting it if need be. Failures raise `RiffleError`."""

    def __init__(self, home: PathName | None = None) -> None:
        self.home = Home(home)

    def inject(self, events: Iterable[Mapping[str, Any]]) -> builtins.list[OutcomeDict]:
        """Send events, and return the outcome of each, in order, once it is committed."""
        answers = self.inject_lines(in_batches(map(wire.json_line, events)))
        return [json.loads(line) for answer in answers for line in answer.splitlines()]

    def inject_lines(self, batches: Iterable[builtins.list[bytes]]) -> Iterator[bytes]:
        """For each batch of JSON lines, its outcomes as JSON Lines. A blank line has none."""
        stream, first_line = os.urandom(8).hex(), 1
        for lines in batches:
            yield self._call(*wire.inject_request(lines, stream, first_line))
            first_line += len(lines)

    def remember(
        self,
        text: str,
        *,
        session: str | None = None,
        project: PathName | None = None,
        correction_of: str | None = None,
        source: Literal["user", "agent", "hook"] = "user",
        global_: bool = False,
        cwd: PathName | None = None,
        rule: bool = False,
        until: str | None = None,
        **reserved: bool,
    ) -> OutcomeDict:
        """Store a statement, word for word.

        Args:
            session: The session in which it is said.
            project: A folder or a name. The default is the current repository.
            correction_of: The id of a memory that this one replaces.
            source: Who says it, which sets its confidence.
            global_: Store it for no project. `**{"global": True}` works too.
            cwd: The folder whose repository is the default project.
            rule: Store it as a standing rule, however it is worded.
            until: When the rule ends, as an RFC 3339 time.
        """
        global_ = reserved.pop("global", global_)
        if reserved:
            raise TypeError(f"remember() takes no {', '.join(reserved)}")
        statement = {
            "type": "statement",
            "text": text,
            "source": source,
            "session": session,
            "correction_of": correction_of,
            "rule": rule,
            "until": until,
            "project": None if global_ else project_argument(project),
            "cwd": None if global_ else cwd or working_folder(),
        }
        return self.inject([statement])[0]

    def recall(
        self,
        query: str,
        *,
        limit: int | None = 10,
        project: PathName | None = None,
        kind: Kind | None = None,
        min_score: float | None = None,
        budget: int | None = None,
        explain: bool = False,
        cwd: PathName | None = None,
        here_only: bool = False,
        patience: float | None = None,
        without: Sequence[str] = (),
        team: bool = False,
    ) -> RecallDict:
        """Find memories by their words and their meaning, best first.

        Args:
            limit: The most hits. 0 gives all.
            project: Search only this project: a folder or a name.
            kind: Search only this kind of memory.
            min_score: The least score, from 0 to 1, in place of the relevance floor.
            budget: The most tokens of text in all hits.
            explain: Give each hit the points from each stage of ranking.
            cwd: The folder whose project comes first. The default is the current one.
            here_only: Search only that project, global memories and the wiki.
            patience: Seconds to wait for the model, before searching by keywords alone.
            without: Stages of ranking to leave out.
            team: Also search what the team shares, on its server.
        """
        found = self.request(
            "recall_team" if team else "recall",
            query=query,
            limit=limit,
            project=project_argument(project),
            kind=kind,
            min_score=min_score,
            budget=budget,
            explain=explain,
            cwd=cwd or working_folder(),
            here_only=here_only,
            patience=patience,
            without=without,
        )
        return cast(RecallDict, found)

    def list(
        self,
        *,
        kind: Kind | None = None,
        project: PathName | None = None,
        event_type: str | None = None,
        min_importance: int | None = None,
        max_importance: int | None = None,
        limit: int | None = 50,
    ) -> ListDict:
        """List the memories that pass every filter, most important first. `limit=0` gives all."""
        pages = self.list_pages(
            kind=kind,
            project=project,
            event_type=event_type,
            min_importance=min_importance,
            max_importance=max_importance,
            limit=limit,
        )
        return {"memories": [memory for page in pages for memory in page]}

    def list_pages(
        self, *, project: PathName | None = None, limit: int | None = 50, **filters: Any
    ) -> Iterator[builtins.list[MemoryDict]]:
        """Like `list`, a page at a time, so that a large store is never all in memory."""
        fields = filters | {"project": project_argument(project), "is_paged": True}
        while True:
            page = self.request("list", limit=limit, **fields)
            yield page["memories"]
            if not page.get("next"):
                return
            fields["after"], limit = page["next"], limit and limit - len(page["memories"])

    def show(self, id: str) -> ShowDict:
        """One memory, with its chain of events. Four characters of its id are enough."""
        return cast(ShowDict, self.request("show", id=id))

    def status(self, wait: bool = False) -> StatusDict:
        """Report on the service, without starting it. `wait` returns once it is idle."""
        try:
            return cast(StatusDict, self.request("status", wait=wait))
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

    def request(self, op: str, **fields: Any) -> dict[str, Any]:
        """Any request, by the name of its operation. A field that is None is left out."""
        answer: dict[str, Any] = json.loads(self._call(fields | {"op": op}))
        return answer

    def start(self, *arguments: str) -> None:
        """Start the service, with these arguments to `riffle run`, unless it is running."""
        self._is_up(start=True, arguments=arguments)

    def _call(self, fields: dict[str, Any], body: bytes = b"") -> bytes:
        op = fields["op"]
        # An older service restarts on this interpreter. It is offered once, and never by `status`.
        python = None if op == "status" else sys.executable
        is_long = op in _LONG or bool(fields.get("wait"))
        for _ in range(_ATTEMPTS):
            header = {"client": __version__, "python": python, "folder": working_folder()}
            request = wire.encode_request(fields | header, body)
            try:
                with self._connection(start=op != "status") as connection:
                    return _exchange(connection, request, Watchdog(self.home, is_long=is_long))
            except wire.Restarting:
                python = None
                self._wait_out_restart()
            except wire.HungUp:
                if op not in _IDEMPOTENT:
                    break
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
            connection.settimeout(LOOK_SECONDS)
            self.home.at_socket(connection.connect)
        except OSError:
            connection.close()
            return None
        return connection

    def _is_up(self, *, start: bool, arguments: tuple[str, ...] = ()) -> bool:
        """Whether the service listens, once any that is starting or stopping has done so."""
        watchdog, looked, started = Watchdog(self.home), time.monotonic(), False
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
            if time.monotonic() > looked + LOOK_SECONDS:
                watchdog.look_while_starting()
                looked = time.monotonic()
            time.sleep(0.01)
        connection.close()
        return True

    def _wait_out_restart(self) -> None:
        """Wait until the old service stops answering. Its lock passes straight to the new one."""
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline and (connection := self._connect()):
            with connection:
                try:
                    _exchange(
                        connection, wire.encode_request({"op": "status"}), Watchdog(self.home)
                    )
                except (wire.HungUp, RiffleError):
                    return
            time.sleep(0.05)


def _exchange(connection: socket.socket, request: bytes, watchdog: Watchdog) -> bytes:
    watched = WatchedSocket(connection, watchdog.look)
    try:
        try:  # noqa: SIM105 (the service may refuse, and close, before all is sent)
            watched.send_all(request)
        except ConnectionError:
            pass
        return wire.read_answer(io.BufferedReader(watched))
    except ConnectionError:
        raise wire.HungUp from None


def in_batches(lines: Iterable[bytes], most: int = _LINES_AT_ONCE) -> Iterator[list[bytes]]:
    """Lines for `inject_lines`, at most `most` and about a megabyte at a time."""
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        size += len(line)
        if len(batch) >= most or size >= limits.MEGABYTE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _failure_to_start(stderr_line: str) -> RiffleError:
    cause = stderr_line.removeprefix("riffle: ")
    kind = BadInput if any(sign in cause for sign in _BAD_SETTING) else RiffleError
    return kind(cause or "the service stopped as it was starting; see `riffle logs`")
