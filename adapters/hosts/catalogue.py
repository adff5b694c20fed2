"""The supported hosts, by name."""

from . import claude_code, codex, cursor, gemini, shells
from .fields import Fields, Unreadable
from .host import Host
from .program import Program
from .settings_files import is_installed

HOSTS = {
    host.name: host
    for host in (claude_code.HOST, codex.HOST, gemini.HOST, cursor.HOST, shells.BASH, shells.ZSH)
}


def sender(name: str, payload: Fields) -> Host:
    """The host that sent `payload` to `riffle hook NAME`."""
    if name not in HOSTS:
        raise Unreadable(f"the host is none of {', '.join(HOSTS)}")
    return cursor.HOST if cursor.is_sender(payload) else HOSTS[name]


def installed_hosts() -> list[str]:
    """The hosts whose settings hold Riffle's hooks, from any installation. It reads files."""
    anywhere = Program(("riffle",), {})
    return [name for name, host in HOSTS.items() if is_installed(host.edits(anywhere)[0])]
