"""How a host, a shell or the system's service runner should start this copy of Riffle."""

import os
import shlex
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

NAME = "riffle"

# The trailing name is ignored by the code. It lets `runs_hook` and `ps` recognise the command.
_DIRECT_HOOK = ("-P", "-c", "import sys,riffle.interfaces.hook as h;h.main(sys.argv[3:])", NAME)


@dataclass(frozen=True)
class Program:
    """The words that run Riffle from any folder, and the environment that they need."""

    words: tuple[str, ...]
    environment: dict[str, str]
    hook_words: tuple[str, ...] = ()

    def hook(self, host: str) -> str:
        """The shell command of `host`'s hooks. Codex trusts its hash, so it must stay the same."""
        settings = [f"{name}={value}" for name, value in self.environment.items()]
        prefix = ["/usr/bin/env", *settings] if settings else []
        return shlex.join([*prefix, *(self.hook_words or self.words), "hook", host])


def this_program(home: str) -> Program:
    """The running installation, tied to `home` when that was chosen through the environment.

    An editor started from the desktop, or an MCP server under Codex, never sees the shell's
    variables, and would otherwise use a second home.
    """
    chosen = os.environ.get("RIFFLE_HOME") or os.environ.get("XDG_DATA_HOME")
    environment = {"RIFFLE_HOME": home} if chosen else {}
    # Never `python some/file.py`: once that file is gone Python exits 2, which blocks the agent.
    direct = (sys.executable, *_DIRECT_HOOK)
    if (script := _console_script()) is None:
        return Program((sys.executable, "-P", "-m", NAME), environment, direct)
    # Older installers write a script that imports `re`, which costs half a Python start-up.
    is_slow = b"import re" in script.read_bytes().splitlines()
    return Program((os.path.abspath(script),), environment, direct if is_slow else ())


def _console_script() -> Path | None:
    for script in Path(sys.argv[0]), Path(sysconfig.get_path("scripts"), NAME):
        if script.name == NAME and script.is_file() and os.access(script, os.X_OK):
            return script
    return None


def runs_hook(command: object, host: str) -> bool:
    """Whether `command` is the hook of any installation of Riffle for `host`."""
    try:
        words = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return False
    return len(words) >= 3 and words[-2:] == ["hook", host] and Path(words[-3]).name == NAME
