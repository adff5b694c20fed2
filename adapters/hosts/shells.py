"""bash and zsh, for people without an agent: commands and exit codes, but no output."""

import dataclasses
import os
import re
import shlex
import signal
from collections.abc import Callable
from pathlib import Path

from ...messages.events import moment
from .event_factory import SHELL, EventFactory, HostCall, HostResult
from .fields import Unreadable
from .host import HookEvents, HookInvocation, Host
from .program import Program
from .settings_files import SettingsEdit

_VERSION = 1
_BEGIN, _END = b"# >>> riffle >>>", b"# <<< riffle <<<"
_BLOCK = re.compile(rb"^%s\r?\n.*?^%s\r?$\n?" % (_BEGIN, _END), re.MULTILINE | re.DOTALL)
_STOPPED = frozenset(128 + number for number in (signal.SIGINT, signal.SIGTSTP))
# Riffle's own commands would come between a failure and `riffle fix`. A background job has no
# exit status yet.
_NOT_CAPTURED = re.compile(r"\A(?:\S*/)?riffle(?:\s|\Z)|&[!|]?\Z")
_SECONDS = re.compile(r"\d{1,11}[.,]\d{1,12}")


def _read(hook: HookInvocation) -> HookEvents:
    payload = hook.payload
    command, status = payload.text("command").strip(), payload.number("status")
    if payload.number("version") != _VERSION or not command or status is None:
        raise Unreadable("it is not a command with its exit status")
    if _NOT_CAPTURED.search(command):
        return HookEvents()
    factory = EventFactory(payload.name("session"), payload.folder("cwd"), hook.at)
    # Hooks in the background can overtake one another, so the shell's clock gives the order.
    if _SECONDS.fullmatch(seconds := payload.text("time")):
        factory = dataclasses.replace(factory, at=moment(float(seconds.replace(",", "."))))
    call = HostCall(hook.id, SHELL, {"command": command})
    result = HostResult(status == 0, "", status, interrupted=status in _STOPPED)
    return HookEvents([factory.started(call), factory.finished(call, result)])


def _shell(name: str, startup_file: Callable[[], Path]) -> Host:
    def edits(program: Program) -> list[SettingsEdit]:
        script = shlex.quote(str(Path(__file__).with_name(f"capture.{name}")))
        lines = (
            f"# Added by `riffle setup {name}`; `riffle setup {name} --remove` takes it out.",
            f"__riffle_hook() {{ {program.hook(name)}; }}",
            f"if [ -r {script} ]; then . {script}; fi",
        )
        block = b"\n".join((_BEGIN, *map(os.fsencode, lines), _END, b""))
        return [
            SettingsEdit(startup_file(), lambda old: _with(old, block), lambda old: _with(old, b""))
        ]

    advice = "Open a new shell. After a command fails, `riffle fix` shows what worked last time."
    return Host(name, name, _read, edits, advice)


def _with(content: bytes, block: bytes) -> bytes:
    """`content` with `block` in the place of Riffle's marked lines, or else at its end."""
    if b"\0" in content:
        raise ValueError("it is in UTF-16, which a shell cannot read")
    found = list(_BLOCK.finditer(content))
    if len(found) > 1 or not content.count(_BEGIN) == content.count(_END) == len(found):
        raise ValueError(f"the lines {_BEGIN.decode()!r} and {_END.decode()!r} do not pair up")
    if found:
        return content[: found[0].start()] + block + content[found[0].end() :]
    unfinished = block and content and not content.endswith(b"\n")
    return content + (b"\n" if unfinished else b"") + block


BASH = _shell("bash", lambda: Path.home() / ".bashrc")
ZSH = _shell("zsh", lambda: Path(os.environ.get("ZDOTDIR") or Path.home()) / ".zshrc")
