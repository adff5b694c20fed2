"""`setup`: Riffle's hooks and MCP server, in a host's own settings."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from ...base.errors import BadInput, RiffleError
from ...client import Json
from ...config.home import Home
from .output import json_option, print_json, printable, short_path
from .questions import agrees

if TYPE_CHECKING:
    from ...adapters.hosts.host import Host
    from ...adapters.hosts.settings_files import SettingsChange

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


class SetupPlan(NamedTuple):
    host: "Host"
    changes: "list[SettingsChange]"
    remark: str = ""  # why there are no changes


@click.command()
@click.argument("name", metavar="[HOST]", required=False)
@click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and make none.")
@click.option("--remove", is_flag=True, help="Take out what setup put in.")
@click.option("--yes", "-y", is_flag=True, help="Without a HOST: do not ask, and import history.")
@json_option
def setup(name: str | None, dry_run: bool, remove: bool, yes: bool, as_json: bool) -> None:
    """Connect your coding agents and your shell to Riffle.

    Without a HOST, it finds those that are installed, asks before it changes anything, and offers
    to learn from your past sessions. HOST is claude-code, codex, gemini, opencode, cursor, bash or
    zsh. Every other setting is kept, and each file is backed up before it is changed.

    \b
    Examples:
      riffle setup
      riffle setup codex --dry-run
      riffle setup zsh --remove
    """
    from ...adapters.hosts.catalogue import HOSTS
    from ...base.spelling import did_you_mean

    if name is None:
        if remove:
            raise BadInput("name the host to remove, or run `riffle uninstall` for them all")
        return _set_up_all(dry_run, yes, as_json)
    if name not in HOSTS:
        hint = did_you_mean(name, HOSTS) or f"; use one of {', '.join(HOSTS)}"
        raise BadInput(f"there is no host {name!r}{hint}")
    planned = _plan(HOSTS[name], remove)
    result = _carry_out(planned, dry_run, remove, as_json)
    if as_json:
        print_json(result)
    elif not planned.changes:
        click.echo(f"Riffle is {'not' if remove else 'already'} set up for {planned.host.title}.")
    elif dry_run:
        click.echo("This was a dry run: nothing was changed.")
    elif remove:
        click.echo(f"Riffle is removed from {planned.host.title}. Your memories are kept.")
    else:
        click.echo(f"Riffle is set up for {planned.host.title}. {planned.host.next_step}")
        if any(map(Path.exists, planned.host.history())):
            click.echo("To learn from your past sessions, run: riffle import-transcripts")


def _set_up_all(dry_run: bool, yes: bool, as_json: bool) -> None:
    from ...adapters.hosts.catalogue import HOSTS, hosts_on_this_machine
    from .welcome import offer_history

    if not (plans := list(map(_plan_if_possible, hosts_on_this_machine()))):
        raise RiffleError(f"no agent or shell was found; name one of {', '.join(HOSTS)}")
    _show(plans, err=as_json)
    due = [planned for planned in plans if planned.changes]
    if due and not (dry_run or yes or agrees("Make these changes?", default=True)):
        raise RiffleError("nothing was changed; answer y, give --yes, or name one host")
    results = [_carry_out(planned, dry_run, False, as_json) for planned in plans]
    imported = None if dry_run else offer_history(yes, as_json)
    if as_json:
        print_json({"hosts": results, "dry_run": dry_run, "imported": imported})
    elif dry_run:
        click.echo("This was a dry run: nothing was changed.")
    elif due:
        click.secho("\nRiffle is set up.", bold=True)
        for planned in due:
            click.echo(f"  {planned.host.next_step}")


def _plan(host: "Host", remove: bool) -> SetupPlan:
    """Every file is planned before any is written, so one that cannot be parsed stops them all."""
    from ...adapters.hosts.program import this_program
    from ...adapters.hosts.settings_files import plan

    changes = [plan(edit, remove=remove) for edit in host.edits(this_program(Home().root))]
    return SetupPlan(host, [change for change in changes if change])


def _plan_if_possible(host: "Host") -> SetupPlan:
    from ...adapters.hosts.plugins import has_plugin

    if has_plugin(host.name):
        return SetupPlan(host, [], "has Riffle's plug-in")
    try:
        planned = _plan(host, remove=False)
    except RiffleError as error:
        return SetupPlan(host, [], f"is left out: {error}")
    return planned if planned.changes else SetupPlan(host, [], "is set up already")


def _show(plans: list[SetupPlan], err: bool) -> None:
    click.echo("Found on this machine:\n", err=err)
    for host, changes, remark in plans:
        files = (
            f"{'create' if change.before is None else 'edit'} {short_path(str(change.path))}"
            for change in changes
        )
        title = click.style(host.title.ljust(13), bold=True)
        click.echo(f"  {title}{printable(remark) or ', '.join(files)}", err=err)
    if any(planned.changes for planned in plans):
        click.echo(
            "\nAn agent gets Riffle's hooks and MCP server, and a shell reports its commands.\n"
            "Each file is backed up. `--dry-run` shows every line; `riffle uninstall` undoes it.\n",
            err=err,
        )


def _carry_out(planned: SetupPlan, dry_run: bool, remove: bool, as_json: bool) -> Json:
    from ...adapters.hosts.settings_files import apply

    files = []
    for change in planned.changes:
        backup = None if dry_run else apply(change)
        files.append(
            {"path": str(change.path), "backup": backup and str(backup), "diff": change.diff()}
        )
        if dry_run and not as_json:
            _print_diff(change)
        elif not as_json:
            kept = f" (backup: {printable(backup.name)})" if backup else ""
            click.echo(f"{_verb(change)} {short_path(str(change.path))}{kept}")
    if not (dry_run or remove):
        Path(Home().uninstalled_flag).unlink(missing_ok=True)
    result = {"host": planned.host.name, "dry_run": dry_run, "changed": bool(files), "files": files}
    return result | ({"remark": planned.remark} if planned.remark else {})


def _verb(change: "SettingsChange") -> str:
    return "Created" if change.before is None else "Deleted" if change.after is None else "Updated"


def _print_diff(change: "SettingsChange") -> None:
    for line in change.diff().split("\n"):
        click.secho(printable(line), fg=_DIFF_COLOURS.get(line[:1]))
    click.echo()
