"""Finds Riffle's native package where a host has installed it, and has the host remove it."""

import json
import shlex
import subprocess
import tomllib
from collections.abc import Callable
from dataclasses import dataclass

from . import claude_code, codex, gemini
from .program import NAME
from .settings_files import SettingsError

_ID = f"{NAME}@{NAME}"


@dataclass(frozen=True)
class Plugin:
    """`removal` has the host's own commands: one for the plug-in, then any for its marketplace."""

    look: Callable[[], bool]
    removal: tuple[str, ...]

    def is_installed(self) -> bool:
        try:
            return self.look()
        except (OSError, ValueError, KeyError, TypeError):
            return False

    def remove(self) -> None:
        for command in self.removal:
            try:
                subprocess.run(
                    shlex.split(command), stdin=subprocess.DEVNULL, capture_output=True, timeout=120
                )
            except (OSError, subprocess.TimeoutExpired):
                break
        if self.is_installed():
            raise SettingsError(f"the plug-in could not be removed; run `{self.removal[0]}`")


def _in_claude_code() -> bool:
    record = claude_code.config_folder() / "plugins/installed_plugins.json"
    return _ID in json.loads(record.read_bytes())["plugins"]


def _in_codex() -> bool:
    settings = (codex.config_folder() / "config.toml").read_text("utf-8-sig")
    return _ID in tomllib.loads(settings)["plugins"]


PLUGINS = {
    claude_code.HOST.name: Plugin(
        _in_claude_code,
        (f"claude plugin uninstall {_ID}", f"claude plugin marketplace remove {NAME}"),
    ),
    codex.HOST.name: Plugin(
        _in_codex, (f"codex plugin remove {_ID}", f"codex plugin marketplace remove {NAME}")
    ),
    gemini.HOST.name: Plugin(
        lambda: (gemini.config_folder() / "extensions" / NAME).exists(),
        (f"gemini extensions uninstall {NAME}",),
    ),
}


def has_plugin(host: str) -> bool:
    return host in PLUGINS and PLUGINS[host].is_installed()
