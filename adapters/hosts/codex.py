"""Codex CLI: its hooks never say whether a command failed, so that is read from its transcript."""

import os
from pathlib import Path

from ...messages.events import Prompt, ToolFinished
from .claude_code import IGNORED_EVENTS
from .codex_transcript import PATCH, CodexTranscript, patch_call, result_in
from .codex_trust import TrustRecords
from .event_factory import HostCall, HostResult
from .host import HookEvents, HookInvocation, Host, answering, context_reply, ignored
from .program import Program
from .records import last_records
from .registration import ServerEntry, entries_in, grouped_hooks
from .settings_files import SettingsEdit

_MATCHERS = {
    "SessionStart": None,
    "SubagentStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": "^Bash$",
    "PostToolUse": f"^(Bash|{PATCH})$",
    "Stop": None,
}
_CALL_TAIL_BYTES = 128 * 1024
_TURN_TAIL_BYTES = 2 * 1024 * 1024


def config_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()


def _read(hook: HookInvocation) -> HookEvents:
    payload, factory = hook.payload, hook.factory
    reply = context_reply(hook.event)
    match hook.event:
        case "SessionStart":
            return answering(reply, factory.session_started(payload.name("source"), hook.id))
        case "SubagentStart":
            return answering(reply, factory.session_started("subagent", factory.agent or hook.id))
        case "UserPromptSubmit" if factory.agent:  # its parent wrote this, not the person
            return HookEvents()
        case "UserPromptSubmit":
            return answering(reply, factory.prompt(hook.prompt))
        case "PreToolUse":
            return answering(reply, factory.started(_call(hook)))
        case "PostToolUse":
            return answering(reply, factory.finished(_call(hook), _result(hook)))
        case "Stop":
            return HookEvents(_outcomes_of_the_turn(hook, _TURN_TAIL_BYTES))
    return ignored(hook.event, IGNORED_EVENTS)


def _call(hook: HookInvocation) -> HostCall:
    call = hook.call
    patch = hook.payload["tool_input"].text("command")
    return patch_call(call.invocation, patch) if call.tool == PATCH else call


def _result(hook: HookInvocation) -> HostResult:
    result = result_in(hook.payload, "tool_response")
    if result.ok is not None:
        return result
    invocation = hook.call.invocation
    for event in _outcomes_of_the_turn(hook, _CALL_TAIL_BYTES):
        if event.invocation == invocation:
            return HostResult(event.ok, result.output, event.exit_code, event.interrupted)
    return result


def _outcomes_of_the_turn(hook: HookInvocation, tail_bytes: int) -> list[ToolFinished]:
    """The outcomes that the transcript shows between the last prompt and this hook."""
    transcript = CodexTranscript(hook.factory)
    outcomes: list[ToolFinished] = []
    for record in last_records(hook.payload.folder("transcript_path"), tail_bytes):
        # A spooled hook is read late, when the transcript has moved on to other turns.
        if (time := record.time("timestamp")) and time > hook.at:
            break
        for event in transcript.read(record):
            if isinstance(event, Prompt):
                outcomes.clear()
            elif isinstance(event, ToolFinished):
                outcomes.append(event)
    return outcomes


def _edits(program: Program) -> list[SettingsEdit]:
    file, hooks = config_folder() / "hooks.json", grouped_hooks(HOST.name, program, _MATCHERS)
    server = ServerEntry(program, "mcp_servers")
    return [
        entries_in(file, hooks),
        entries_in(config_folder() / "config.toml", server, TrustRecords(file, hooks)),
    ]


HOST: Host = Host(
    "codex",
    "Codex CLI",
    _read,
    _edits,
    "Codex skips new hooks until you trust them: start Codex and approve them in /hooks.",
    programs=("codex",),
    history=lambda: [config_folder() / "sessions", config_folder() / "archived_sessions"],
)
