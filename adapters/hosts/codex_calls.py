"""Codex's commands, patches and results, in the forms that its versions have written."""

import re
import shlex
from pathlib import PurePosixPath
from urllib.parse import unquote

from .event_factory import EDIT, SHELL, HostCall, HostResult, exited
from .fields import Fields

PATCH = "apply_patch"

_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "fish"})
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Exit code|Process|Original token|Total output)\b.*\n){1,8}Output:\n?"
)
_EXIT_LINE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_RUNNING_LINE = re.compile(r"^Process running with session ID (\d{1,15})$", re.MULTILINE)
_STOPPED = re.compile(r"(?:Wall time: .*\n)?(?:aborted|.{0,60}rejected by user)")
_VERDICTS = {"Success. Updated the following files": True, f"{PATCH} verification failed": False}


def command_call(invocation: str, arguments: Fields) -> HostCall:
    """A command given as a line, or as the words of a process such as `bash -lc LINE`."""
    folder = arguments.name("workdir", "cwd", "working_directory")
    if folder.startswith("file://"):
        folder = unquote(folder.removeprefix("file://"))
    match arguments.strings("command"):
        case []:
            line = arguments.text("cmd", "command")
        case [program, patch] if program == PATCH:
            return patch_call(invocation, patch)
        case [shell, "-c" | "-lc", line] if PurePosixPath(shell).name in _SHELLS:
            pass
        case words:
            line = shlex.join(words)
    return HostCall(invocation, SHELL, {"command": line}, folder)


def patch_call(invocation: str, patch: str) -> HostCall:
    return edit_call(invocation, [path.strip() for path in _PATCHED_FILE.findall(patch)])


def edit_call(invocation: str, paths: list[str]) -> HostCall:
    return HostCall(invocation, EDIT, {"file_paths": list(dict.fromkeys(paths))})


def result_in(record: Fields, key: str) -> HostResult:
    """The result at `key`: an object, text under a header, or bare text that tells nothing."""
    wrapped = record[key]
    if (code := wrapped["metadata"].number("exit_code")) is not None:
        return exited(code, wrapped.text("output"))
    text = record.text(key) or wrapped.text("content", "output")
    if header := _HEADER.match(text):
        output = text[header.end() :]
        line = _EXIT_LINE.search(header[0])
        return exited(int(line[1]), output) if line else HostResult(None, output)
    if _STOPPED.match(text):
        return HostResult(False, text, interrupted=True)
    return HostResult(
        next((ok for start, ok in _VERDICTS.items() if text.startswith(start)), None), text
    )


def running_process(text: str) -> int | None:
    """The id under which a command that has not finished goes on reporting."""
    header = _HEADER.match(text)
    line = _RUNNING_LINE.search(header[0]) if header else None
    return int(line[1]) if line else None
