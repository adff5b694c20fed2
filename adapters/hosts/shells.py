"""bash and zsh, for people without an agent: commands and exit codes, but no output."""

import dataclasses
import os
import re
import shlex
import signal
from collections.abc import Callable
from pathlib import Path

from ...domain.text.length import truncate
from ...messages.events import moment
from .event_factory import SHELL, EventFactory, HostCall, HostResult
from .fields import Unreadable
from .host import FailedCommand, HookEvents, HookInvocation, Host
from .program import Program
from .settings_files import SettingsEdit

_VERSION = 1
_BEGIN, _END = b"# >>> riffle >>>", b"# <<< riffle <<<"
_BLOCK = re.compile(rb"^%s\r?\n.*?^%s\r?$\n?" % (_BEGIN, _END), re.MULTILINE | re.DOTALL)
_STOPPED = frozenset(128 + number for number in (signal.SIGINT, signal.SIGTSTP))
# Riffle's own commands would come between a failure and `riffle fix`. A background job has no
# exit status yet.
_NOT_CAPTURED = re.compile(r"\A(?:\S*/)?riffle(?:\s|\Z)|&[!|]?\Z")
_READS_BASHRC = re.compile(rb"^[^#\n]*\.bashrc\b", re.MULTILINE)
_READS_PROFILE = re.compile(rb"^[^#\n]*\.profile\b", re.MULTILINE)
_COMMAND_SHOWN = 24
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
    events = factory.started(call), factory.finished(call, result)
    if result.ok or result.interrupted or not factory.cwd:
        return HookEvents(events)
    return HookEvents(events, failed=FailedCommand(command, factory.cwd))


def hint(command: str, fix: str) -> str:
    """The line that a shell shows. It must hold nothing that a terminal would act on."""
    line = f"riffle: `{truncate(command, _COMMAND_SHOWN)}` was fixed before by: {fix}"
    return " ".join("".join(c if c.isprintable() else " " for c in line).split())


def _shell(name: str, edits_of: Callable[[bytes], list[SettingsEdit]]) -> Host:
    def edits(program: Program) -> list[SettingsEdit]:
        script = shlex.quote(str(Path(__file__).with_name(f"capture.{name}")))
        # Other shells read ~/.profile too.
        is_ours = f'[ -n "${{{name.upper()}_VERSION-}}" ]'
        lines = (
            f"# Added by `riffle setup {name}`; `riffle setup {name} --remove` takes it out.",
            f"__riffle_hook() {{ {program.hook(name)}; }}",
            f"if {is_ours} && [ -r {script} ]; then . {script}; fi",
        )
        return edits_of(b"\n".join((_BEGIN, *map(os.fsencode, lines), _END, b"")))

    advice = "Open a new shell. When a command fails, it shows what fixed it before."
    return Host(name, name, _read, edits, advice)


def _edit(path: Path, block: bytes) -> SettingsEdit:
    return SettingsEdit(path, lambda old: _with(old, block), lambda old: _with(old, b""))


def _bash_edits(block: bytes) -> list[SettingsEdit]:
    """A login shell reads the first profile that exists, and .bashrc only if that says to."""
    profiles = [Path.home() / name for name in (".bash_profile", ".bash_login", ".profile")]
    needs_block = None
    for profile in profiles:
        try:
            text = profile.read_bytes()
        except OSError:
            continue
        needs_block = needs_block or profile
        if _READS_BASHRC.search(text):
            needs_block = None
            break
        if not _READS_PROFILE.search(text):
            break
    else:
        needs_block = needs_block or profiles[-1]
    in_profiles = [_edit(one, block if one == needs_block else b"") for one in profiles]
    return [_edit(Path.home() / ".bashrc", block), *in_profiles]


def _zsh_edits(block: bytes) -> list[SettingsEdit]:
    return [_edit(Path(os.environ.get("ZDOTDIR") or Path.home()) / ".zshrc", block)]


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


BASH = _shell("bash", _bash_edits)
ZSH = _shell("zsh", _zsh_edits)
