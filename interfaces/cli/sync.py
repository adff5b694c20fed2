"""`sync` and its commands."""

import os
import sys
from typing import Any

import click

from ...client import Client, Json, project_argument, working_folder
from ...storage.postgres import require_driver
from .output import age, counted, json_option, print_json, printable


@click.group()
@click.pass_context
def sync(context: click.Context) -> None:
    """Sync your machines, and your team, through PostgreSQL.

    \b
    Examples:
      riffle sync init postgresql://owner@db.example.com/team --member ana --member ben
      riffle sync join postgresql://ana@db.example.com/team
      riffle sync status
    """
    if context.invoked_subcommand != "leave":
        require_driver()


@sync.command()
@click.argument("url")
@click.option("--member", "members", multiple=True, metavar="ROLE", help="A role to admit.")
@json_option
def init(url: str, members: tuple[str, ...], as_json: bool) -> None:
    """Make or upgrade the schema, as the database's owner.

    \b
    Example:
      riffle sync init postgresql://owner@db.example.com/team --member ana --member ben
    """
    from ...storage.postgres.setup import initialise

    done: Json = initialise(url, members)
    if as_json:
        return print_json(done)
    was, version = done["previous_version"], done["version"]
    verb = "Kept" if was == version else "Upgraded" if was else "Made"
    click.echo(f"{verb} the schema `riffle`, at version {version}.")
    click.echo(f"Members: {printable(', '.join(done['members']))}.")
    click.secho("Each of them now runs `riffle sync join URL` on each machine.", dim=True)


@sync.command()
@click.argument("url")
@click.option("--exclude", multiple=True, metavar="P", help="A project to leave out.")
@click.option("--dry-run", is_flag=True, help="Only say what would be sent.")
@click.option("--yes", is_flag=True, help="Do not ask, even in a terminal.")
@json_option
def join(url: str, exclude: tuple[str, ...], dry_run: bool, yes: bool, as_json: bool) -> None:
    """Say what would be sent, and start syncing.

    The URL holds no password. Put that in ~/.pgpass, or use any other means of libpq.

    \b
    Example:
      riffle sync join postgresql://ana@db.example.com/team --exclude ~/code/client-work
    """
    fields = {"url": url, "left_out": list(map(project_argument, exclude))}
    plan = _ask("sync_join", dry_run=True, **fields)
    click.echo(_plan(plan), err=as_json)
    if not dry_run:
        if not yes and sys.stdin.isatty() and not click.confirm("Join?", err=as_json):
            raise click.ClickException("nothing was sent")
        plan = _ask("sync_join", **fields)
    if as_json:
        print_json(plan)
    elif not dry_run:
        click.echo("Joined. It syncs in the background; `riffle sync status` shows how far it is.")


@sync.command()
@json_option
def leave(as_json: bool) -> None:
    """Stop syncing this machine.

    Your own memories stay, here and on the server. Teammates' are removed from this machine.

    \b
    Example:
      riffle sync leave
    """
    done = _ask("sync_leave")
    if as_json:
        return print_json(done)
    click.echo(f"Left {printable(done['left'])}." if done["left"] else "No server was joined.")


@sync.command()
@json_option
def status(as_json: bool) -> None:
    """Show the server, what waits to be sent, and any problem.

    \b
    Example:
      riffle sync status
    """
    _report(_ask("sync_status"), as_json)


@sync.command()
@json_option
def now(as_json: bool) -> None:
    """Return once this machine and the server agree.

    \b
    Example:
      riffle sync now
    """
    _report(_ask("sync_now", wait=True), as_json)


@sync.command()
@click.argument("project", metavar="P")
@json_option
def exclude(project: str, as_json: bool) -> None:
    """Leave a project out: this machine neither sends nor receives it.

    What the server has of it stays there until you forget it.

    \b
    Example:
      riffle sync exclude .
    """
    _report(_ask("sync_exclude", project=project_argument(project)), as_json)


@sync.command()
@click.argument("project", metavar="P")
@json_option
def include(project: str, as_json: bool) -> None:
    """Sync a project that was left out.

    \b
    Example:
      riffle sync include .
    """
    _report(_ask("sync_exclude", project=project_argument(project), undo=True), as_json)


def _ask(op: str, **fields: Any) -> Json:
    environment = {name: value for name, value in os.environ.items() if name.startswith("PG")}
    return Client().request(op, cwd=working_folder(), environment=environment, **fields)


def _plan(plan: Json) -> str:
    lines = [
        f"Joining {plan['server']} as {plan['role']} will send {_amounts(plan, every=True)},",
        "and your decisions in triage. No teammate can read them.",
        f"Projects: {', '.join(plan['projects']) or 'none yet'}.",
        f"Left out: {', '.join(plan['left_out']) or 'none; `--exclude P` leaves one out'}.",
        "Turns, events, documents and shell history stay here.",
        "Teammates get only what you share with `riffle share ID --to team`.",
    ]
    return printable("\n".join(lines))


def _amounts(counts: Json, *, every: bool = False) -> str:
    return ", ".join(
        counted(number, kind.replace("_", " ").removesuffix("s"))
        for kind, number in counts["unsent"].items()
        if number or every
    )


def _report(state: Json, as_json: bool) -> None:
    if as_json:
        return print_json(state)
    if not state["joined"]:
        click.echo("No server is joined. `riffle sync join URL` joins one.")
    else:
        when = f"last agreed {age(state['synced_at'])}" if state["synced_at"] else "not agreed yet"
        click.echo(printable(f"Joined {state['server']} as {state['role']}; {when}."))
        click.echo(f"Waiting to be sent: {_amounts(state) or 'nothing'}.")
        click.echo(
            f"You share {state['shared']:,}, and have {state['from_teammates']:,} from teammates."
        )
        if state["left_out"]:
            click.echo(printable(f"Left out: {', '.join(state['left_out'])}."))
    if state["problem"]:
        click.secho(f"Problem: {printable(state['problem'])}.", fg="red")
