"""`riffle mcp`: a small process between one agent and the MCP server inside the service.

Importing the SDK costs two seconds and 60 MB, so the service holds the only copy. What an agent
asks as it starts never changes, and is answered here from `mcp_answers.json`, which holds the
SDK's own replies. Every other message is passed on untouched.
"""

import io
import json
import os
import socket
import sys
import threading
from contextlib import suppress

from ..adapters import companions
from ..base.errors import RiffleError
from ..config.home import MCP_SOCKET, Home

ANSWERS = os.path.join(os.path.dirname(__file__), "mcp_answers.json")
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"

_INTERNAL_ERROR = -32603
_REPLAYED = "riffle-replayed-initialize"
_PARTING_SECONDS = 5
# Hosts that start a server somewhere else name the project in one of these.
_FOLDER_VARIABLES = (
    "CLAUDE_PROJECT_DIR",
    "GEMINI_PROJECT_DIR",
    "CURSOR_PROJECT_DIR",
    "WORKSPACE_FOLDER_PATHS",
)

Message = dict[str, object]


def main() -> int:
    """Relay standard input and output until the agent closes them."""
    companions.enrol(Home())
    relay = Relay(Home())
    with suppress(KeyboardInterrupt, BrokenPipeError):
        for line in sys.stdin.buffer:
            relay.receive(line)
        relay.close()
    return 0


class Relay:
    """One agent's session. It outlives a restart of the service, by connecting again."""

    def __init__(self, home: Home) -> None:
        self._home = home
        with open(ANSWERS, "rb") as file:
            self._answers = json.load(file)
        self._greeting = {"session": f"mcp-{os.urandom(6).hex()}", "folder": _project_folder()}
        self._handshake: list[Message] = []
        self._server: _ServerConnection | None = None

    def receive(self, line: bytes) -> None:
        message = _parsed(line)
        is_connected = self._server is not None and self._server.is_open
        if (result := self._recorded_result(message)) is not None:
            _write(_encoded({"jsonrpc": "2.0", "id": message["id"], "result": result}))
            if message["method"] == "initialize":
                initialized: Message = {"jsonrpc": "2.0", "method": "notifications/initialized"}
                self._handshake = [{**message, "id": _REPLAYED}, initialized]
        elif line.strip() and (is_connected or not _is_notification(message)):
            if self._server is None or not is_connected:
                self._server = _ServerConnection(self._connect(), self._home)
                self._server.send(b"".join(map(_encoded, [self._greeting, *self._handshake])))
            self._server.send(line, message.get("id") if "method" in message else None)

    def close(self) -> None:
        if self._server:
            self._server.close()

    def _recorded_result(self, request: Message) -> object:
        method, given = request.get("method"), request.get("params", {})
        if "id" not in request or not isinstance(method, str) or not isinstance(given, dict):
            return None
        # Since 2026 each request names its protocol version. Before that, a handshake did.
        meta = given.get("_meta")
        if method != "initialize" and isinstance(meta, dict) and VERSION_KEY in meta:
            return self._answers["stateless"].get(str(meta[VERSION_KEY]), {}).get(method)
        result = self._answers["handshake"].get(method)
        if method == "initialize" and given.get("protocolVersion") in self._answers["versions"]:
            return {**result, "protocolVersion": given["protocolVersion"]}
        return result

    def _connect(self) -> socket.socket:
        from ..client import Client

        with suppress(RiffleError):
            Client(self._home.root).request("pending")  # starts or upgrades the service
        connection = socket.socket(socket.AF_UNIX)
        try:
            self._home.at_socket(connection.connect, MCP_SOCKET)
        except OSError:
            connection.close()
            return _server_of_its_own()
        return connection


class _ServerConnection:
    """A socket to the server. A thread copies what arrives on it to the agent."""

    def __init__(self, connection: socket.socket, home: Home) -> None:
        from ..adapters.watchdog import Watchdog, WatchedSocket

        self._socket, self._watchdog = connection, Watchdog(home)
        self._stream = WatchedSocket(connection, self._look)
        self._why_closed = "Riffle's service stopped; try again"
        self._unanswered: list[object] = []
        self._lock = threading.Lock()
        self.is_open = True
        self._reader = threading.Thread(target=self._copy_replies, daemon=True)
        self._reader.start()

    def send(self, data: bytes, request_id: object = None) -> None:
        with self._lock:
            self._unanswered += [] if request_id is None else [request_id]
        with suppress(OSError, RiffleError):
            self._stream.send_all(data)
        if not self.is_open:
            self._fail_unanswered()

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
        self._reader.join(_PARTING_SECONDS)

    def _look(self) -> None:
        try:
            if self._unanswered:
                self._watchdog.look_for_a_freeze()
        except RiffleError as frozen:
            self._why_closed = str(frozen)
            raise

    def _copy_replies(self) -> None:
        with suppress(OSError, RiffleError), self._socket, io.BufferedReader(self._stream) as lines:
            for line in lines:
                reply = _parsed(line)
                if "method" not in reply:
                    with self._lock, suppress(ValueError):
                        self._unanswered.remove(reply.get("id"))
                if reply and reply.get("id") != _REPLAYED:
                    _write(line)
        self.is_open = False
        with suppress(OSError):
            self._fail_unanswered()

    def _fail_unanswered(self) -> None:
        with self._lock:
            lost, self._unanswered = self._unanswered, []
        error = {"code": _INTERNAL_ERROR, "message": self._why_closed}
        for request_id in lost:
            _write(_encoded({"jsonrpc": "2.0", "id": request_id, "error": error}))


def _server_of_its_own() -> socket.socket:
    """A child process serves when the service cannot, so that each tool can say why."""
    import subprocess

    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-P", "-m", f"{__package__}.mcp_listener"]
        subprocess.Popen(command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL)
    return ours


def _project_folder() -> str:
    named = (os.environ.get(name, "").split(",")[0] for name in _FOLDER_VARIABLES)
    with suppress(FileNotFoundError):
        return next(filter(os.path.isdir, named), None) or os.getcwd()
    return os.path.expanduser("~")


def _is_notification(message: Message) -> bool:
    return "method" in message and "id" not in message


def _parsed(line: bytes) -> Message:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return {}  # the server will say what is wrong with it
    return message if isinstance(message, dict) else {}


def _encoded(message: object) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def _write(line: bytes) -> None:
    sys.stdout.buffer.write(line)  # one buffered write is atomic between threads
    sys.stdout.buffer.flush()
