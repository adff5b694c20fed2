"""Cursor: flat settings and replies. It also runs Claude Code's hooks, with its own payloads."""

import os
import re
from pathlib import Path

from .event_factory import EventFactory, HostResult, exited
from .fields import Fields
from .host import HookEvents, HookInvocation, Host, answering, ignored
from .program import Program
from .registration import (
    TIMEOUT_SECONDS,
    HookEntries,
    RequiredSetting,
    ServerEntry,
    entries_in,
    matching,
)
from .settings_files import SettingsEdit

# No `preToolUse`: it is a permission gate, whose documented answers are all decisions.
_MATCHERS = {
    "sessionStart": None,
    "beforeSubmitPrompt": None,
    "postToolUse": "Shell|Write|StrReplace",
    "postToolUseFailure": None,
}
_IGNORED_EVENTS = frozenset(
    """
    stop sessionEnd preCompact subagentStart subagentStop beforeShellExecution afterShellExecution
    beforeMCPExecution afterMCPExecution beforeReadFile afterFileEdit afterAgentResponse
    afterAgentThought
    """.split()  # noqa: SIM905
)
_EXIT_CODE = re.compile(r"(?:Command failed with exit code|Exit code:?) (-?\d{1,10})\b[:.]?\s*")


def is_sender(payload: Fields) -> bool:
    """Whether Cursor sent `payload`, whichever host the hook's command line names."""
    return "cursor_version" in payload


def _read(hook: HookInvocation) -> HookEvents:
    payload = hook.payload
    roots = Fields({"cwd": payload.strings("workspace_roots")[:1]})
    cwd = os.path.join(roots.folder("cwd"), payload.name("cwd"))
    factory = EventFactory(
        payload.name("conversation_id", "session_id"),
        os.path.normpath(cwd) if os.path.isabs(cwd) else "",
        hook.at,
    )
    # Claude Code's names for the events differ from Cursor's by a capital, and in one case more.
    match event := hook.event[:1].lower() + hook.event[1:]:
        case "sessionStart":
            return answering(_context, factory.session_started("startup", hook.id))
        case "beforeSubmitPrompt" | "userPromptSubmit":
            prompt = factory.prompt(hook.prompt, payload.name("generation_id"))
            return answering(_context_for_prompt, prompt)
        case "preToolUse":
            return HookEvents([factory.started(hook.call)])
        case "postToolUse" | "postToolUseFailure":
            result = _success(payload) if event == "postToolUse" else _failure(payload)
            # Cursor takes no context before a call, so the warning comes with its result.
            call = hook.call
            return answering(_context, factory.started(call), factory.finished(call, result))
    return ignored(event, _IGNORED_EVENTS)


def _success(payload: Fields) -> HostResult:
    response = payload["tool_output"]
    streams = filter(None, (response.text("stdout", "output"), response.text("stderr")))
    output = "\n".join(streams) if response.raw else payload.text("tool_output")
    code = response.number("exitCode")
    return HostResult(True, output) if code is None else exited(code, output)


def _failure(payload: Fields) -> HostResult:
    message = payload.text("error_message")
    stopped = payload.flag("is_interrupt") or payload.name("failure_type") == "permission_denied"
    line = _EXIT_CODE.match(message)
    output = message[line.end() :] if line else message
    return HostResult(False, output, int(line[1]) if line else None, stopped)


def _context(text: str, _ask: bool) -> dict[str, object]:
    return {"additional_context": text}


def _context_for_prompt(text: str, ask: bool) -> dict[str, object]:
    return {"continue": True, **_context(text, ask)}


def _edits(program: Program) -> list[SettingsEdit]:
    folder, command = Path.home() / ".cursor", program.hook(HOST.name)
    entries = {
        event: matching(matcher, command=command, timeout=TIMEOUT_SECONDS)
        for event, matcher in _MATCHERS.items()
    }
    return [
        entries_in(
            folder / "hooks.json", RequiredSetting("version", 1), HookEntries(HOST.name, entries)
        ),
        entries_in(folder / "mcp.json", ServerEntry(program, typed=True)),
    ]


HOST: Host = Host(
    "cursor",
    "Cursor",
    _read,
    _edits,
    "Restart Cursor to load the hooks.",
    programs=("cursor", "cursor-agent"),
)
