"""Claude Code: a failed call has an event of its own, and a hook can make the host ask first."""

import os
import re
from pathlib import Path

from .event_factory import HostResult
from .fields import Fields
from .host import HookEvents, HookInvocation, Host, answering, context_reply, ignored
from .program import Program
from .registration import ServerEntry, entries_in, grouped_hooks
from .settings_files import SettingsEdit

MATCHERS = {
    "SessionStart": None,
    "SubagentStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": "Bash|PowerShell",
    "PostToolUse": "Bash|PowerShell|Edit|MultiEdit|NotebookEdit|Write",
    "PostToolUseFailure": None,
}
IGNORED_EVENTS = frozenset(
    """
    Stop StopFailure SubagentStop SessionEnd PreCompact PostCompact Notification PermissionRequest
    """.split()  # noqa: SIM905
)
_EXIT_LINE = re.compile(
    r"(?:Error: )?(?:Exit code|Command exited with non-zero status code) (-?\d{1,10})\b\n?"
)
_INTERRUPTED = "[Request interrupted by user"


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def failure(error: str, *, interrupted: bool = False) -> HostResult:
    """The result in a failed call's text, of which only the first line has a stable form."""
    line = _EXIT_LINE.match(error)
    output = error[line.end() :] if line else error
    stopped = interrupted or output.rstrip().rpartition("\n")[2].startswith(_INTERRUPTED)
    return HostResult(False, output, int(line[1]) if line else None, stopped)


def success(response: Fields, output: str) -> HostResult | None:
    """The result of a call that did not fail, or None if it lives on in the background.

    It has no exit code, because `grep` and its like also end up here when they exit 1.
    """
    if "backgroundTaskId" in response:
        return None
    interrupted = response.flag("interrupted")
    return HostResult(not interrupted, output, None, interrupted)


def _read(hook: HookInvocation) -> HookEvents:
    payload, factory = hook.payload, hook.factory
    event = hook.event
    reply = context_reply(event)
    match event:
        case "SessionStart":
            return answering(reply, factory.session_started(payload.name("source"), hook.id))
        case "SubagentStart":
            return answering(reply, factory.session_started("subagent", factory.agent or hook.id))
        case "UserPromptSubmit":
            return answering(reply, factory.prompt(hook.prompt, payload.name("prompt_id")))
        case "PreToolUse":
            return answering(_warning, factory.started(hook.call))
        case "PostToolUse":
            call, response = hook.call, payload["tool_response"]
            streams = filter(None, (response.text("stdout"), response.text("stderr")))
            output = "\n".join(streams) or payload.text("tool_response")
            result = success(response, output)
            if result is None or payload["tool_input"].flag("run_in_background"):
                return HookEvents()
            return answering(reply, factory.finished(call, result))
        case "PostToolUseFailure":
            failed = failure(payload.text("error"), interrupted=payload.flag("is_interrupt"))
            return answering(reply, factory.finished(hook.call, failed))
    return ignored(event, IGNORED_EVENTS)


def _warning(text: str, ask: bool) -> dict[str, object]:
    output = {"hookEventName": "PreToolUse", "additionalContext": text}
    if ask:
        # The person reads the reason, and has no use for the tags that frame it for the model.
        reason = "\n".join(line for line in text.splitlines() if not line.startswith("<"))
        output |= {"permissionDecision": "ask", "permissionDecisionReason": reason or text}
    return {"hookSpecificOutput": output}


def _edits(program: Program) -> list[SettingsEdit]:
    folder = config_folder()
    state = (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    return [
        entries_in(folder / "settings.json", grouped_hooks(HOST.name, program, MATCHERS)),
        entries_in(state, ServerEntry(program, typed=True)),
    ]


HOST: Host = Host(
    "claude-code",
    "Claude Code",
    _read,
    _edits,
    "Start a new Claude Code session.",
    programs=("claude",),
    history=lambda: [config_folder() / "projects"],
)
