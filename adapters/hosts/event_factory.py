"""Builds host-neutral events, with ids that come out the same however a fact reaches us.

A tool call can arrive from a hook, from its retry, from the spool, from Cursor running Claude
Code's hooks as well as its own, and from a transcript. Its id therefore rests only on what all
of those know, and never on the host's name or the time of arrival.
"""

import hashlib
import os
import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ...domain.text.shape import own_words
from ...messages.events import Prompt, SessionStarted, ToolFinished, ToolStarted, Turn
from .fields import Fields, strip_surrogates

SHELL = "Bash"
EDIT = "Edit"
WRITE = "Write"

_TOOLS = {
    **dict.fromkeys(("Bash", "PowerShell", "Shell", "run_shell_command", "bash"), SHELL),
    **dict.fromkeys(("Edit", "MultiEdit", "NotebookEdit", "StrReplace", "replace"), EDIT),
    **dict.fromkeys(("edit", "multiedit"), EDIT),
    **dict.fromkeys(("Write", "write_file", "write"), WRITE),
}
_RANDOM_ID = re.compile(r"[A-Za-z0-9]{22}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LONGEST_ARGUMENT = 1000


@dataclass(frozen=True)
class HostCall:
    """A tool call under the names that every host's tools are given."""

    invocation: str
    tool: str
    input: dict[str, Any] = field(default_factory=dict)
    folder: str = ""  # where it ran, if the host says; may be relative to the session's folder

    @property
    def acts(self) -> bool:
        """Whether it runs or changes something. Other calls matter only when they fail."""
        return self.tool in (SHELL, EDIT, WRITE)


@dataclass(frozen=True)
class HostResult:
    """How a call ended. `ok` is None where the host does not say."""

    ok: bool | None
    output: str = ""
    exit_code: int | None = None
    interrupted: bool = False


def exited(code: int, output: str) -> HostResult:
    return HostResult(code == 0, output, code)


def call_of(invocation: str, tool: str, arguments: Fields) -> HostCall:
    """A host's call under neutral names. File contents are left out: the watcher sees those."""
    neutral = _TOOLS.get(tool)
    if neutral == SHELL:
        folder = arguments.name("working_directory", "dir_path", "directory", "workdir")
        return HostCall(invocation, SHELL, {"command": arguments.text("command")}, folder)
    if neutral:
        path = arguments.name("file_path", "filePath", "notebook_path", "path")
        return HostCall(invocation, neutral, {"file_path": path})
    brief = {
        strip_surrogates(key): strip_surrogates(value)
        for key, value in arguments.raw.items()
        if isinstance(value, str) and len(value) <= _LONGEST_ARGUMENT
    }
    return HostCall(invocation, tool, brief)


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=12).hexdigest()


@dataclass(frozen=True)
class EventFactory:
    """Makes the events of one session, folder and time."""

    session: str
    cwd: str
    at: datetime
    branch: str = ""
    host: str = ""
    agent: str = ""  # a subagent's id

    def session_started(self, source: str, occasion: str) -> SessionStarted:
        """A session starts up once, but resumes and compacts on any number of occasions."""
        once = self.session and source in ("", "startup")
        key = digest("session", self.session, "" if once else occasion)
        return SessionStarted(**self._common(key), source=source or "startup")

    def prompt(self, text: str, mark: str = "") -> Prompt:
        """`mark` is the host's id for the prompt, where hook and transcript share one."""
        key = self._key("prompt", mark, " ".join(own_words(text).split()))
        return Prompt(**self._common(key), text=text)

    def turn(self, speaker: str, text: str, mark: str) -> Turn:
        return Turn(
            id=self._key("turn", mark, speaker, text),
            at=self.at,
            session=self.session or None,
            project=self.cwd or None,
            speaker=speaker,
            text=text,
        )

    def started(self, call: HostCall) -> ToolStarted:
        return ToolStarted(**self._about(call, "started"))

    def finished(self, call: HostCall, result: HostResult) -> ToolFinished:
        # An unknown outcome gets another id, so that the known one is not taken for a duplicate.
        return ToolFinished(
            **self._about(call, "returned" if result.ok is None else "finished"),
            ok=result.ok,
            exit_code=result.exit_code,
            output="" if result.ok and call.tool != SHELL else result.output,
            interrupted=result.interrupted,
        )

    def _about(self, call: HostCall, stage: str) -> dict[str, Any]:
        common = self._common(self._key(stage, call.invocation))
        if os.path.isabs(folder := os.path.join(self.cwd, call.folder)) and call.folder:
            common["cwd"] = os.path.normpath(folder)
        return {**common, "invocation": call.invocation, "tool": call.tool, "input": call.input}

    def _common(self, key: str) -> dict[str, Any]:
        named = {"session": self.session, "cwd": self.cwd, "branch": self.branch, "host": self.host}
        named["agent"] = self.agent
        return {"id": key, "at": self.at, **{name: text for name, text in named.items() if text}}

    def _key(self, kind: str, mark: str, *content: str) -> str:
        # A resumed or forked session copies its history under a new session id. A random mark
        # is unique by itself, so leaving the session out makes the copy a duplicate.
        scope = "" if _RANDOM_ID.search(mark) else self.session or self.cwd
        return digest(kind, scope, mark, *content)
