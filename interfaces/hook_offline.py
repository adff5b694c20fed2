"""What the hook does when the service has not taken its payload. It may import what it needs."""

import json
import os
import time
import zlib
from collections.abc import Callable

from ..adapters import launch
from ..adapters.projects import is_turned_off
from ..base.permissions import private
from ..config.home import Home
from ..storage.spool import Spool

START_SECONDS = 4  # `setup` gives every hook five
_NOTICES = "notices"


class OfflineHook:
    """Spools one payload, starts the service, and knows whether the person has been warned."""

    def __init__(self, home: Home, payload: bytes) -> None:
        self._home = home
        try:
            self._fields = dict(json.loads(payload, strict=False))
        except (ValueError, RecursionError, TypeError):
            self._fields = {}
        session = self._field("session_id", "conversation_id", "session")
        self._notice = os.path.join(home.logs, _NOTICES, f"{zlib.crc32(session.encode()):x}")
        self.starts_session = self._field("hook_event_name").lower() == "sessionstart"

    def is_turned_off(self) -> bool:
        """Whether the project is. Its folder is in the payload, or else is the hook's own."""
        named = (self._field("cwd"), self._field("workspace_roots"))
        try:
            return is_turned_off(next(filter(os.path.isabs, named), None) or os.getcwd())
        except FileNotFoundError:
            return False

    def outlives_uninstall(self) -> bool:
        """Whether its agent was open then. A new session with hooks shows that they are back."""
        if not os.path.exists(self._home.uninstalled_flag):
            return False
        if self.starts_session and self._field("source") in ("startup", ""):
            os.unlink(self._home.uninstalled_flag)
            return False
        return True

    def spool(self, request: bytes) -> bool:
        """False if the spool is full."""
        self._home.create()
        return Spool(self._home.spool).put(request)

    def start_service(self, deliver: Callable[[], bool]) -> str | None:
        """Start the service. Returns why it cannot start, if that is news to this session.

        Two hooks wait for it, calling `deliver` until it listens: a session's first, for the
        briefing, and the first since a start failed, to see whether this one fails too.
        """
        if not launch.autostart_is_on(self._home):
            return None
        has_failed = self._failure() and not os.path.exists(self._notice)
        deadline = time.monotonic() + START_SECONDS
        started = launch.start_in_background(self._home)
        while (self.starts_session or has_failed) and time.monotonic() < deadline:
            if deliver():
                break
            if not launch.is_locked(self._home):
                if started or self._failure():
                    return self._failure() or "the service stopped as it was starting"
                started = launch.start_in_background(self._home)  # the last one was stopping
            time.sleep(0.02)
        return None

    def is_first_notice(self) -> bool:
        """True once in a session. Where nothing can be written, that is at its start."""
        try:
            os.makedirs(os.path.dirname(self._notice), exist_ok=True)
            os.close(private(self._notice, os.O_CREAT | os.O_EXCL))
        except OSError:
            return self.starts_session and not os.path.exists(self._notice)
        return True

    def _failure(self) -> str:
        return launch.last_stderr_line(self._home).partition("riffle: ")[2]

    def _field(self, *keys: str) -> str:
        """The first of `keys` that holds text, or a list that begins with text."""
        values = (self._fields.get(key) for key in keys)
        firsts = (value[0] if value and isinstance(value, list) else value for value in values)
        text = next((value for value in firsts if isinstance(value, str)), "")
        return text.encode(errors="replace").decode()


def notice(host: str, problem: str) -> bytes:
    """What a hook prints so that its host shows `problem` to the person, and not to the model."""
    text = f"Riffle is not working: {problem}"
    if host in ("bash", "zsh"):
        return " ".join("".join(c if c.isprintable() else " " for c in text).split()).encode()
    return json.dumps({"systemMessage": text}).encode()
