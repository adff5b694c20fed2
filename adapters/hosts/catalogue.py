"""The supported hosts, by name."""

import json

from . import claude_code, codex, cursor, gemini, opencode, shells
from .fields import Fields, Unreadable
from .host import Host
from .program import Program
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
    """The hosts whose settings hold Riffle's hooks, from any installation. It reads files."""
    return [name for name, host in HOSTS.items() if is_installed(host.edits(_ANYWHERE)[0])]


def missing_hooks(name: str) -> list[str]:
    """The events that `setup` would hook today, and that an earlier one left out."""
    edit = HOSTS[name].edits(_ANYWHERE)[0]
    if edit.path.suffix != ".json" or not is_installed(edit):
        return []
    content = edit.path.read_bytes()
    wanted, present, foreign = (
        json.loads(settings or b"{}").get("hooks", {})
        for settings in (edit.install(b""), content, edit.remove(content))
    )
    return [event for event in wanted if present.get(event) == foreign.get(event)]
