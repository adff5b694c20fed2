"""OpenCode has no command hooks. Riffle's plug-in, `opencode.js`, runs the hook in their place."""

import json
import os
import re
from pathlib import Path

from .fields import Unreadable
from .host import HookEvents, HookInvocation, Host, answering, ignored
from .opencode_transcript import PATCH_TOOLS, call_in, result_in, typed_text
from .program import Program
from .settings_files import SettingsEdit

_TOOLS = ("bash", "edit", "multiedit", "write", *PATCH_TOOLS)
_FIRST_WORDS = b"// Riffle's plug-in for OpenCode."


def _read(hook: HookInvocation) -> HookEvents:
    payload, factory = hook.payload, hook.factory
    match hook.event:
        case "SessionStart":
            # The briefing is in the system prompt, which a resumed session does not keep.
            source = "compact" if payload.name("source") == "resume" else payload.name("source")
            if factory.agent and source == "startup":
                source = "subagent"
            return answering(_context, factory.session_started(source, hook.id))
        case "Prompt":
            if factory.agent or not (text := typed_text(payload.objects("parts"))):
                return HookEvents()
            return answering(_context, factory.prompt(text, payload.name("message_id")))
        case "ToolResult" | "ToolError":
            call = call_in(payload["part"])
            result = result_in(call, payload["part"]["state"])
            if not (call.invocation and call.tool and result):
                raise Unreadable("it holds no finished call")
            events = factory.started(call), factory.finished(call, result)
            return (
                answering(_context, *events) if hook.event == "ToolResult" else HookEvents(events)
            )
    return ignored(hook.event, frozenset())


def _context(text: str, _ask: bool) -> dict[str, object]:
    return {"context": text}


def _edits(program: Program) -> list[SettingsEdit]:
    settings = {
        "hook": [*(program.hook_words or program.words), "hook", HOST.name],
        "mcp": [*program.words, "mcp"],
        "environment": program.environment,
        "tools": _TOOLS,
    }

    def install(old: bytes) -> bytes:
        if remove(old):
            raise ValueError("it is not Riffle's plug-in")
        template = Path(__file__).with_suffix(".js").read_bytes()
        return template.replace(b"__RIFFLE__", json.dumps(settings).encode())

    def remove(old: bytes) -> bytes:
        return b"" if _FIRST_WORDS in old[:80] else old

    folder = _xdg_folder("XDG_CONFIG_HOME", ".config")
    return [SettingsEdit(folder / "plugins/riffle.js", install, remove)]


def without_program(plugin: bytes) -> bytes:
    """The plug-in, less the settings that differ from one installation to the next."""
    return re.sub(rb'const riffle = .*"tools":', b"", plugin)


def _history() -> list[Path]:
    folder = _xdg_folder("XDG_DATA_HOME", ".local/share")
    # Each release channel has a database of its own.
    return [
        *(sorted(folder.glob("opencode*.db")) or [folder / "opencode.db"]),
        folder / "storage/session",
    ]


def _xdg_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "opencode"


HOST: Host = Host(
    "opencode",
    "OpenCode",
    _read,
    _edits,
    "Restart OpenCode to load the plug-in.",
    programs=("opencode",),
    history=_history,
)
