"""`setup`: Riffle's hooks and MCP server, in a host's own settings."""

from typing import TYPE_CHECKING

import click

from ...base.errors import BadInput
from ...config.home import Home
from .output import json_option, print_json, printable, short_path

if TYPE_CHECKING:
    from ...adapters.hosts.settings_files import SettingsChange

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@click.argument("name", metavar="HOST")
@click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and make none.")
@click.option("--remove", is_flag=True, help="Take out what setup put in.")
@json_option
def setup(name: str, dry_run: bool, remove: bool, as_json: bool) -> None:
    """Connect a coding agent or a shell to Riffle.

    HOST is claude-code, codex, gemini, cursor, bash or zsh. Every other setting is kept, and
    each file is backed up before it is changed.

    \b
    Examples:
      riffle setup claude-code
      riffle setup codex --dry-run
      riffle setup zsh --remove
    """
    from ...adapters.hosts.catalogue import HOSTS
    from ...adapters.hosts.program import this_program
    from ...adapters.hosts.settings_files import apply, plan
    from ...base.spelling import did_you_mean

    if name not in HOSTS:
        hint = did_you_mean(name, HOSTS) or f"; use one of {', '.join(HOSTS)}"
        raise BadInput(f"there is no host {name!r}{hint}")
    host = HOSTS[name]
    # Every file is planned before any is written, so one that cannot be parsed stops them all.
    plans = [plan(edit, remove=remove) for edit in host.edits(this_program(Home().root))]
    changes = [change for change in plans if change]
    backups = [None if dry_run else apply(change) for change in changes]

    if as_json:
        files = [
            {"path": str(change.path), "backup": backup and str(backup), "diff": change.diff()}
            for change, backup in zip(changes, backups, strict=True)
        ]
        print_json({"host": name, "dry_run": dry_run, "changed": bool(files), "files": files})
    elif not changes:
        click.echo(f"Riffle is {'not' if remove else 'already'} set up for {host.title}.")
    elif dry_run:
        for change in changes:
            _print_diff(change)
        click.echo("This was a dry run: nothing was changed.")
    else:
        for change, backup in zip(changes, backups, strict=True):
            kept = f" (backup: {printable(backup.name)})" if backup else ""
            click.echo(f"{_verb(change)} {short_path(str(change.path))}{kept}")
        done = f"Riffle is set up for {host.title}. {host.next_step}"
        click.echo(
            f"Riffle is removed from {host.title}. Your memories are kept." if remove else done
        )


def _verb(change: "SettingsChange") -> str:
    return "Created" if change.before is None else "Deleted" if change.after is None else "Updated"


def _print_diff(change: "SettingsChange") -> None:
    for line in change.diff().split("\n"):
        click.secho(printable(line), fg=_DIFF_COLOURS.get(line[:1]))
    click.echo()
