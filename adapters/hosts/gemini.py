"""Gemini CLI: its hooks name no call, subagent or compression, so its chat file is asked."""

import dataclasses
import os
import re
from contextlib import suppress
from pathlib import Path

from ...domain.text.shape import CONTEXT_TAG
from ...messages.events import AgentEvent
from .event_factory import digest
from .fields import Fields, Unreadable, parse
from .gemini_transcript import AFTER_SUMMARY, is_finished, result_of, typed_part
from .host import HookEvents, HookInvocation, Host, answering, context_reply, ignored
from .program import NAME, Program
from .records import last_bytes, last_records
from .registration import TIMEOUT_SECONDS, ServerEntry, entries_in, grouped_hooks
from .settings_files import SettingsEdit

_DELEGATE = "invoke_agent"
_MATCHERS = {
    "SessionStart": None,
    "BeforeAgent": None,
    "BeforeTool": f"^{_DELEGATE}$",
    "AfterTool": "^(run_shell_command|replace|write_file)$",
}
_IGNORED_EVENTS = frozenset(
    """
    BeforeTool AfterAgent PreCompress SessionEnd Notification BeforeModel AfterModel
    BeforeToolSelection
    """.split()  # noqa: SIM905
)
_CALL_TAIL_BYTES = 256 * 1024
_SUMMARY_TAIL_BYTES = 4 * 1024 * 1024
_MOST_SUBAGENTS = 4
_SUMMARY_OR_RESUME = re.compile(
    rb'^\{"\$set":\{"sessionId"|^\{"id":[^\n]{0,120}"text":"%b"\}\]\}$'
    % re.escape(AFTER_SUMMARY.encode()),
    re.MULTILINE,
)
_BRIEFING = f'"content":[{{"text":"<hook_context>&lt;{CONTEXT_TAG}'.encode()


def config_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or "~").expanduser() / ".gemini"


def _read(hook: HookInvocation) -> HookEvents:
    payload, factory = hook.payload, hook.factory
    reply = context_reply(hook.event)
    match hook.event, payload.name("source", "tool_name"):
        case "SessionStart", "clear":  # the host throws this answer away
            return HookEvents([factory.session_started("clear", _stamp(hook))])
        case "SessionStart", "resume":  # a resumed history leaves out what hooks said at its start
            return answering(reply, factory.session_started("compact", _stamp(hook)))
        case "SessionStart", source:
            return answering(reply, factory.session_started(source, _stamp(hook)))
        case "BeforeAgent", _:
            return answering(reply, *_compression(hook), factory.prompt(typed_part(hook.prompt)))
        case "BeforeTool", tool if tool == _DELEGATE:
            return _before_delegating(hook)
        case "AfterTool", _:
            return answering(reply, *_after_tool(hook))
    return ignored(hook.event, _IGNORED_EVENTS)


def _before_delegating(hook: HookInvocation) -> HookEvents:
    """No hook fires as a subagent starts, so its briefing is added to the task that it is given."""
    task = hook.payload["tool_input"].text("prompt")
    agent = _id_in(_calls_in(hook.payload.folder("transcript_path"), hook), hook) or _stamp(hook)

    def reply(text: str, _ask: bool) -> dict[str, object]:
        changed = {**hook.payload["tool_input"].raw, "prompt": f"{task}\n\n{text}"}
        return {"hookSpecificOutput": {"hookEventName": hook.event, "tool_input": changed}}

    factory = dataclasses.replace(hook.factory, agent=agent)
    return answering(reply, factory.session_started("subagent", agent))


def _after_tool(hook: HookInvocation) -> list[AgentEvent]:
    call, response = hook.call, hook.payload["tool_response"]
    text = response.text("llmContent", "returnDisplay")
    invocation, agent = _recorded_call(hook)
    unrecorded = digest(hook.factory.session, _stamp(hook), call.tool, repr(call.input), text)
    call = dataclasses.replace(call, invocation=invocation or unrecorded)
    factory = dataclasses.replace(hook.factory, agent=agent)
    error = response["error"].text("message") or response.text("error")
    events = [*([] if agent else _compression(hook)), factory.started(call)]
    result = result_of(call, hook.payload["tool_input"], text, error)
    return [*events, factory.finished(call, result)] if result else events


def _recorded_call(hook: HookInvocation) -> tuple[str, str]:
    """The id that the chat file gives the call, and that of the delegation it belongs to."""
    path = hook.payload.folder("transcript_path")
    calls = _calls_in(path, hook)
    delegations = [
        call.name("id")
        for call in calls
        if call.name("name") == _DELEGATE and not is_finished(call)
    ]
    if delegations:
        with suppress(OSError):
            files = Path(path).with_name(Path(hook.factory.session).name).glob("*.jsonl")
            for file in sorted(files, key=os.path.getmtime, reverse=True)[:_MOST_SUBAGENTS]:
                if invocation := _id_in(_calls_in(str(file), hook), hook):
                    return invocation, delegations[-1]
    return _id_in(calls, hook), ""


def _calls_in(path: str, hook: HookInvocation) -> list[Fields]:
    """The newest calls, each as it stood when the hook fired. A spooled hook is read late."""
    fired, calls = hook.payload.time("timestamp") or hook.at, {}
    for message in last_records(path, _CALL_TAIL_BYTES):
        for call in message.objects("toolCalls"):
            if (time := call.time("timestamp")) and time <= fired:
                calls[call.name("id")] = call
    return list(calls.values())


def _id_in(calls: list[Fields], hook: HookInvocation) -> str:
    wanted = hook.payload.name("tool_name"), hook.payload["tool_input"].raw
    running = (call for call in calls if not is_finished(call))
    return next((c.name("id") for c in running if (c.name("name"), c["args"].raw) == wanted), "")


def _compression(hook: HookInvocation) -> list[AgentEvent]:
    """The last compression since the session started or resumed, always under the same id.

    `PreCompress` cannot tell: it fires before every request, whether or not anything is compressed.
    The newest messages are kept, and written again after the summary. If the briefing is among
    them, the agent has lost nothing that it was told.
    """
    tail = last_bytes(hook.payload.folder("transcript_path"), _SUMMARY_TAIL_BYTES)
    if (place := tail.rfind(AFTER_SUMMARY.encode())) >= 0 and tail.find(_BRIEFING, place) < 0:
        marks = _SUMMARY_OR_RESUME.findall(tail, tail.rfind(b"\n", 0, place) + 1)
        with suppress(Unreadable, IndexError):
            if at := (summary := parse(marks[-1])).time("timestamp"):
                factory = dataclasses.replace(hook.factory, at=at)
                return [factory.session_started("compact", summary.name("id"))]
    return []


def _stamp(hook: HookInvocation) -> str:
    return hook.payload.name("timestamp") or hook.id


def _edits(program: Program) -> list[SettingsEdit]:
    milliseconds = TIMEOUT_SECONDS * 1000
    hooks = grouped_hooks(HOST.name, program, _MATCHERS, name=NAME, timeout=milliseconds)
    return [entries_in(config_folder() / "settings.json", hooks, ServerEntry(program))]


HOST: Host = Host(
    "gemini",
    "Gemini CLI",
    _read,
    _edits,
    "Start a new Gemini CLI session. `/hooks panel` there shows whether hooks are turned on.",
    programs=("gemini",),
    history=lambda: [config_folder() / "tmp"],
)
