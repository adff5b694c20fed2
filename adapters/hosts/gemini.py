"""Gemini CLI: nothing pairs a call with its result, so both are read from the result's event."""

import dataclasses
import re
from pathlib import Path

from .event_factory import SHELL, HostResult, digest
from .fields import Fields
from .host import HookEvents, HookInvocation, Host, answering, context_reply, ignored
from .program import NAME, Program
from .registration import TIMEOUT_SECONDS, ServerEntry, entries_in, grouped_hooks
from .settings_files import SettingsEdit

_MATCHERS = {
    "SessionStart": None,
    "BeforeAgent": None,
    "AfterTool": "^(run_shell_command|replace|write_file)$",
}
_IGNORED_EVENTS = frozenset(
    {
        *("BeforeTool", "AfterAgent", "PreCompress", "SessionEnd", "Notification"),
        *("BeforeModel", "AfterModel", "BeforeToolSelection"),
    }
)
# The lines that follow a command's output, in the order in which they are written.
_TRAILER = ("Error", "Exit Code", "Signal", "Background PIDs", "Process Group PGID")
_OUTPUT_LABEL = re.compile(r"^(?:Output|Stdout): ", re.MULTILINE)
_EXIT_CODE = re.compile(r"-?\d{1,10}")


def _read(hook: HookInvocation) -> HookEvents:
    payload, factory = hook.payload, hook.factory
    reply = context_reply(hook.event)
    stamp = payload.name("timestamp") or hook.id
    match hook.event:
        case "SessionStart":
            return answering(reply, factory.session_started(payload.name("source"), stamp))
        case "BeforeAgent":
            return answering(reply, factory.prompt(hook.prompt, stamp))
        case "AfterTool":
            call, response = hook.call, payload["tool_response"]
            text = response.text("llmContent", "returnDisplay")
            invocation = digest(factory.session, stamp, call.tool, repr(call.input), text)
            call = dataclasses.replace(call, invocation=invocation)
            if payload["tool_input"].flag("is_background") or text.startswith("Command moved to"):
                return answering(reply, factory.started(call))
            result = _result(response, text, shell=call.tool == SHELL)
            return answering(reply, factory.started(call), factory.finished(call, result))
    return ignored(hook.event, _IGNORED_EVENTS)


def _result(response: Fields, text: str, *, shell: bool) -> HostResult:
    text = text.strip().removeprefix("<untrusted_context>").removesuffix("</untrusted_context>")
    text = text.strip()
    error = response["error"].text("message") or response.text("error")
    if not shell:
        return HostResult(not error, error or text)
    if text.startswith("Command was cancelled by user"):
        return HostResult(False, text, interrupted=True)
    if text.startswith("Command was automatically cancelled"):
        return HostResult(False, text)
    output, trailer = _split(text)
    if _EXIT_CODE.fullmatch(code := trailer.get("Exit Code", "")):
        return HostResult(int(code) == 0, output, int(code))
    if error or "Signal" in trailer:
        return HostResult(
            False, output or error, interrupted=trailer.get("Signal") in ("2", "SIGINT")
        )
    return HostResult(True, output, 0)


def _split(text: str) -> tuple[str, dict[str, str]]:
    """A command's own output, and the labelled lines after it."""
    trailer = {}
    for label in reversed(_TRAILER):
        rest, _, last = text.rpartition("\n")
        # An `Error:` line is as likely the command's last word as the host's, so it stays.
        if last.startswith(f"{label}: ") and (label != "Error" or last.endswith(": (none)")):
            text, trailer[label] = rest, last.removeprefix(f"{label}: ")
    if text.startswith(("Output: ", "Command: ")) and (start := _OUTPUT_LABEL.search(text)):
        text = text[start.end() :].replace("\nStderr: ", "\n", 1)
    output = text.removeprefix("(empty)").removesuffix("(empty)").strip("\n")
    return output, {label: value for label, value in trailer.items() if value != "(none)"}


def _edits(program: Program) -> list[SettingsEdit]:
    milliseconds = TIMEOUT_SECONDS * 1000
    hooks = grouped_hooks(HOST.name, program, _MATCHERS, name=NAME, timeout=milliseconds)
    return [entries_in(Path.home() / ".gemini/settings.json", hooks, ServerEntry(program))]


HOST: Host = Host(
    "gemini",
    "Gemini CLI",
    _read,
    _edits,
    "Start a new Gemini CLI session. `/hooks panel` there shows whether hooks are turned on.",
)
