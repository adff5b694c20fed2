"""`brief`, `sessions`, `told` and `stats`: what agents are told, and whether it helps."""

import os
from itertools import groupby

import click

from ...base.decoding import escaped
from ...client import Client, project_argument
from .output import (
    age,
    columns,
    counted,
    json_option,
    one_line,
    print_json,
    print_table,
    printable,
    short_path,
)

_project_option = click.option(
    "--project", metavar="P", help="Only this project: a folder or a name."
)
OCCASIONS = {
    "session_start": "at the start",
    "prompt": "with a prompt",
    "before_call": "before a call",
    "after_failure": "after a failure",
}
EVIDENCE = {
    "fix_tried": "the fix was tried, and the command not run again",
    "fix_worked": "the fix was used, and worked",
    "fix_failed": "the fix was used, and the failure stayed",
    "failed_anyway": "the failure came anyway",
    "works_now": "the command that had failed worked as it was",
    "broken": "a later command broke the rule",
}
_COLOURS = {"helped": "green", "ignored": "yellow", "wrong": "red", "unknown": None}


@click.command()
@click.option("--project", metavar="P", help="A folder or a name. By default, this folder.")
@click.option("--host", metavar="HOST", help="Leave out what this host loads by itself.")
@json_option
def brief(project: str | None, host: str | None, as_json: bool) -> None:
    """Show what a session starting here would be told.

    \b
    Examples:
      riffle brief
      riffle brief --project ~/code/shop --host codex
    """
    folder = os.path.abspath(os.path.expanduser(project or "."))
    cwd = escaped(folder) if os.path.isdir(folder) else None
    found = Client().request("brief", project=project_argument(project or "."), cwd=cwd, host=host)
    if as_json:
        return print_json(found)
    click.echo(printable(found["text"]) or "A session here would be told nothing.")
    if found["text"]:
        click.secho(f"About {counted(found['tokens'], 'token')}.", dim=True)
    if left_out := found["left_out"]:
        click.echo(f"{len(left_out):,} did not fit `hooks.session_tokens`: {' '.join(left_out)}")


@click.command()
@_project_option
@click.option(
    "--limit", type=click.IntRange(0), help="0 gives all.  [default: 30, or all with --json]"
)
@json_option
def sessions(project: str | None, limit: int | None, as_json: bool) -> None:
    """List agents' sessions, newest first.

    \b
    Examples:
      riffle sessions --project .
    """
    limit = limit if limit is not None or as_json else 30
    found = Client().request("sessions", project=project_argument(project), limit=limit)
    if as_json:
        return print_json(found)
    if not found["sessions"]:
        return click.echo("No session is known. `riffle setup` connects an agent.")
    print_table(
        ("id", "host", "started", "told", "helped", "tokens", "project"),
        (
            (
                click.style(one_line(session["id"][:13], 13), fg="cyan"),
                one_line(session["host"] or "", 12),
                age(session["started_at"]),
                *(
                    session[name] if session["is_live"] else "-"
                    for name in ("told", "helped", "tokens")
                ),
                short_path(session["project"] or ""),
            )
            for session in found["sessions"]
        ),
    )


@click.command()
@click.option("--session", metavar="S", help="Only this session. The start of its id is enough.")
@_project_option
@click.option("--memory", metavar="ID", help="Only this memory.")
@click.option(
    "--limit", type=click.IntRange(0), help="0 gives all.  [default: 30, or all with --json]"
)
@json_option
def told(
    session: str | None, project: str | None, memory: str | None, limit: int | None, as_json: bool
) -> None:
    """Show what agents were told, why, and what came of it.

    \b
    Examples:
      riffle told --project .
      riffle told --memory 3f9a1c07
    """
    limit = limit if limit is not None or as_json else 30
    wanted = {"session": session, "project": project_argument(project), "memory": memory}
    found = Client().request("told", **wanted, limit=limit)
    if as_json:
        return print_json(found)
    if not found["deliveries"]:
        return click.echo("Nothing was told.")
    for name, run in groupby(found["deliveries"], lambda delivery: delivery["session"]):
        click.secho(f"Session {one_line(name, 60)}", bold=True)
        for delivery in run:
            text = delivery["text"].removeprefix("- ") or f"[{delivery['memory']}]"
            whom = "to a subagent " if delivery["agent"] else ""
            when = f"{age(delivery['at'])}, {whom}{OCCASIONS[delivery['occasion']]}"
            click.echo(f"  {one_line(text, 2 * columns())}")
            click.secho(f"    {when}: {one_line(delivery['reason'], 200)}", dim=True)
            if evidence := EVIDENCE.get(delivery["evidence"]):
                outcome = click.style(delivery["outcome"], fg=_COLOURS[delivery["outcome"]])
                click.echo(f"    {outcome}: {evidence}")


@click.command()
@_project_option
@json_option
def stats(project: str | None, as_json: bool) -> None:
    """Show whether Riffle helps, and what it costs.

    Only what was observed in live sessions is counted. A failure that never came because the agent
    was warned leaves no trace, unless the agent used the fix.
    """
    found = Client().request("stats", project=project_argument(project))
    if as_json:
        return print_json(found)
    period = f"in the last {found['days']:g} days"
    if not found["sessions"]:
        return click.echo(f"No live session {period}. `riffle setup` connects an agent.")
    outcomes, prompts = found["outcomes"], counted(found["prompts"], "prompt")
    memories = counted(found["deliveries"], "memory", "memories")
    click.secho(f"{counted(found['sessions'], 'live session')} {period}", bold=True)
    click.echo(
        f"Cost     {counted(found['tokens'], 'token')}, estimated: a median of "
        f"{found['median_tokens']:,.0f} a session, and at most {found['most_tokens']:,}\n"
        f"         {found['prompts_answered']:,} of {prompts} got context\n"
        f"Told     {memories}: {outcomes['helped']:,} helped, "
        f"{outcomes['ignored']:,} ignored, {outcomes['wrong']:,} wrong, "
        f"{outcomes['unknown']:,} with no sign either way\n"
        f"Repeats  {counted(found['repeats'], 'failure')} that an earlier session had met, "
        f"{found['repeats_forewarned']:,} of them after a warning"
    )
