"""The supported hosts, by name."""

import json
import os
import shutil
from pathlib import Path

from . import claude_code, codex, cursor, gemini, opencode, shells
from .fields import Fields, Unreadable
from .host import Host
from .plugins import has_plugin
from .program import Program
from .registration import others_in
from .settings_files import is_installed

AGENTS = (claude_code.HOST, codex.HOST, gemini.HOST, opencode.HOST, cursor.HOST)
HOSTS = {host.name: host for host in (*AGENTS, shells.BASH, shells.ZSH)}

_ANYWHERE = Program(("riffle",), {})


def sender(name: str, payload: Fields) -> Host:
    """The host that sent `payload` to `riffle hook NAME`."""
    if name not in HOSTS:
        raise Unreadable(f"the host is none of {', '.join(HOSTS)}")
    return cursor.HOST if cursor.is_sender(payload) else HOSTS[name]


def installed_hosts() -> list[str]:
    """The hosts that have Riffle's hooks, from any installation or a plug-in. It reads files."""
    return [
        name
        for name, host in HOSTS.items()
        if is_installed(host.edits(_ANYWHERE)[0]) or has_plugin(name)
    ]


def hosts_on_this_machine() -> list[Host]:
    """The agents that are on PATH or have been used, and the person's login shell."""
    agents = [
        agent
        for agent in AGENTS
        if any(map(shutil.which, agent.programs))
        or any(map(Path.exists, [agent.edits(_ANYWHERE)[0].path.parent, *agent.history()]))
    ]
    shell = HOSTS.get(os.path.basename(os.environ.get("SHELL", "")))
    return [*agents, shell] if shell else agents


def missing_hooks(name: str) -> list[str]:
    """What `setup` would write today and an earlier one did not, whichever program it named."""
    first, *others = HOSTS[name].edits(_ANYWHERE)
    if not is_installed(first):
        return []
    content = first.path.read_bytes()
    if first.path.suffix == ".json":
        wanted, present = (_matchers(text, name) for text in (first.install(b""), content))
        return [event for event in wanted | present if wanted.get(event) != present.get(event)]
    if name == opencode.HOST.name:
        texts = set(map(opencode.without_program, (content, first.install(b""))))
        return [first.path.name] if len(texts) > 1 else []
    return [edit.path.name for edit in others if edit.install(b"") and not is_installed(edit)]


def _matchers(settings: bytes, host: str) -> dict[str, object]:
    """The tools for which Riffle's hook runs, by event."""
    return {
        event: entry.get("matcher", "")
        for event, entries in json.loads(settings)["hooks"].items()
        if isinstance(entries, list)
        for entry in entries
        if others_in([entry], host) != [entry]
    }
