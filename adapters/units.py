"""Runs Riffle at login: a systemd user unit on Linux, a launchd agent on macOS."""

import contextlib
import os
import plistlib
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import RiffleError
from .hosts.program import Program

_SYSTEMD_NAME = "riffle.service"
_LAUNCHD_LABEL = "local.riffle"

Command = tuple[str, ...]


class UnitError(RiffleError):
    """systemd or launchd refused to install or remove the unit."""


@dataclass(frozen=True)
class Unit:
    """A unit file, and the commands that have the system notice, start and stop it."""

    path: Path
    content: bytes
    refresh: Command
    start: Command
    stop: Command


def unit_for(program: Program, platform: str = sys.platform) -> Unit:
    """The unit that keeps `program` running on `platform`."""
    return _launchd_agent(program) if platform == "darwin" else _systemd_unit(program)


def is_run_by_launchd() -> bool:
    return os.environ.get("XPC_SERVICE_NAME") == _LAUNCHD_LABEL


def install(unit: Unit, make_way: Callable[[], object]) -> None:
    """Write and start `unit`. If the system refuses, the file goes back to what it was.

    `make_way` stops a service that was started by hand, once the system is known to answer.
    """
    previous = unit.path.read_bytes() if unit.path.exists() else None
    if previous is not None:
        _stop(unit)
    unit.path.parent.mkdir(parents=True, exist_ok=True)
    unit.path.write_bytes(unit.content)
    unit.path.chmod(0o644)
    try:
        _run(unit.refresh)
        make_way()
        _run(unit.start)
    except UnitError:
        if previous is None:
            unit.path.unlink()
        else:
            unit.path.write_bytes(previous)
        raise


def uninstall(unit: Unit) -> bool:
    """Stop and delete `unit`; False if it was not installed."""
    if not unit.path.exists():
        return False
    _stop(unit)
    unit.path.unlink()
    with contextlib.suppress(UnitError):  # a system that does not answer holds no unit
        _run(unit.refresh)
    return True


def _systemd_unit(program: Program) -> Unit:
    # systemd expands $ in arguments, but neither in the program's path nor in Environment.
    executable, *arguments = program.words
    words = [executable, *(word.replace("$", "$$") for word in arguments), "run"]
    lines = [
        "[Unit]",
        "Description=Riffle, a memory for a developer and their coding agents",
        "",
        "[Service]",
        f"ExecStart={' '.join(map(_quoted, words))}",
        *(f"Environment={_quoted(f'{key}={value}')}" for key, value in program.environment.items()),
        "Restart=on-failure",
        "RestartSec=5",
        "RestartPreventExitStatus=2",
        "UMask=0077",
        "",
        "[Install]",
        "WantedBy=default.target",
        "",
    ]
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    systemctl = ("systemctl", "--user")
    return Unit(
        config / "systemd/user" / _SYSTEMD_NAME,
        os.fsencode("\n".join(lines)),
        refresh=(*systemctl, "daemon-reload"),
        start=(*systemctl, "enable", "--now", _SYSTEMD_NAME),
        stop=(*systemctl, "disable", "--now", _SYSTEMD_NAME),
    )


def _launchd_agent(program: Program) -> Unit:
    agent = {
        "Label": _LAUNCHD_LABEL,
        "ProgramArguments": [*program.words, "run"],
        "EnvironmentVariables": program.environment,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "Umask": 0o077,
    }
    path = Path.home() / "Library/LaunchAgents" / f"{_LAUNCHD_LABEL}.plist"
    domain = f"gui/{os.getuid()}"
    return Unit(
        path,
        plistlib.dumps(agent),
        refresh=("launchctl", "enable", f"{domain}/{_LAUNCHD_LABEL}"),
        start=("launchctl", "bootstrap", domain, str(path)),
        stop=("launchctl", "bootout", f"{domain}/{_LAUNCHD_LABEL}"),
    )


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w/.=-]+", word):
        return word
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"}
    return f'"{word.translate(str.maketrans(escapes))}"'


def _stop(unit: Unit) -> None:
    # Stopping a unit that is not loaded fails, and is just as good.
    with contextlib.suppress(UnitError):
        _run(unit.stop)


def _run(command: Command) -> None:
    remedy = "Riffle still starts by itself when it is needed, or with `riffle start`"
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = "is not installed" if isinstance(error, FileNotFoundError) else f"failed ({error})"
        raise UnitError(f"{command[0]} {cause}; {remedy}") from error
    if done.returncode:
        cause = " ".join(done.stderr.split()) or f"exit status {done.returncode}"
        raise UnitError(f"`{' '.join(command)}` failed ({cause}); {remedy}")
