"""The command line. A command's module is imported only when it is run."""

import io
import os
import sys
from importlib import import_module

import click

from ... import __version__
from ...base.errors import BadInput, RiffleError
from .output import printable

# Each heading of `--help`, with its commands and the module that holds each.
_COMMANDS = {
    "The service": {
        "run": "run",
        **dict.fromkeys(("start", "stop", "status"), "lifecycle"),
        "logs": "logs",
        "service": "service",
    },
    "Memories": {
        "remember": "inject",
        "recall": "recall",
        **dict.fromkeys(("list", "show"), "memories"),
        "forget": "forgetting",
        "projects": "projects",
        "inject": "inject",
        **dict.fromkeys(("events", "why"), "events"),
    },
    "Watching": dict.fromkeys(("watch", "exclusions", "pause", "resume"), "watching"),
    "Agents and shells": {
        "setup": "setup",
        "uninstall": "uninstall",
        "import-transcripts": "transcripts",
        "relearn": "relearn",
        "fix": "fix",
        **dict.fromkeys(("brief", "sessions", "told", "stats"), "deliveries"),
        "mcp": "triage",
        "hook": "hook",
    },
    "Curation": {
        **dict.fromkeys(("pending", "review", "promote", "reject", "undo", "ui"), "triage"),
        **dict.fromkeys(("rules", "edit", "pin", "unpin", "retire"), "rules"),
        **dict.fromkeys(("reflect", "propose"), "reflect"),
        "attention-status": "attention",
        "calibrate": "calibrate",
    },
    "Sharing": {**dict.fromkeys(("share", "unshare"), "sharing"), "sync": "sync"},
    "Upkeep": {
        "insights": "insights",
        "doctor": "doctor",
        "redact": "forgetting",
        "dead-letters": "dead_letters",
        **dict.fromkeys(("export", "import", "restore"), "archive"),
    },
}
_MODULES = {name: module for group in _COMMANDS.values() for name, module in group.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _MODULES:
            from ...base.spelling import did_you_mean

            hint = did_you_mean(cmd_name, _MODULES) or "; see `riffle --help`"
            raise BadInput(f"there is no command {cmd_name!r}{hint}")
        module = import_module(f".{_MODULES[cmd_name]}", __package__)
        commands = (value for value in vars(module).values() if isinstance(value, click.Command))
        named = [command for command in commands if command.name == cmd_name]
        return max(named, key=lambda command: isinstance(command, click.Group))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for heading, names in _COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        (name.ljust(width), self.get_command(ctx, name).get_short_help_str(56))
                        for name in names
                    ]
                )


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="riffle %(version)s")
def riffle() -> None:
    """A memory for you and your coding agents that stays clean by itself.

    \b
    Examples:
      riffle watch add ~/notes
      riffle remember "Deploys go out on Tuesdays"
      riffle recall "when do we deploy?"
      riffle setup
    """


def main(arguments: list[str]) -> int:
    """Run one command, and return its exit status. Any failure is one line, with no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = riffle.main(arguments or ["--help"], "riffle", standalone_mode=False)
    except RiffleError as error:
        return _failed(str(error), error.status)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "riffle"
        return _failed(f"{error.format_message().rstrip('.')}; see `{command} --help`", 2)
    except click.ClickException as error:
        return _failed(error.format_message(), error.exit_code)
    except click.Abort:
        return 130
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str) else ""
        return _failed(f"{place}{error.strerror or error}; mend that and try again", 1)
    return status if isinstance(status, int) else 0


def _failed(message: str, status: int) -> int:
    click.echo(f"riffle: {' '.join(printable(message).split())}", err=True)
    return status
