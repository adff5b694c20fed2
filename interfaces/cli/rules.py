"""`rules`, `edit`, `pin`, `unpin` and `retire`."""

import os
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Any

import click

from ...base.errors import BadInput
from ...client import Client, Json, project_argument
from .output import age, counted, json_option, one_line, print_json, print_table, printable

_WHOSE = {"prompt": "said", "remembered": "remembered", "proposed": "proposed", "agent": "agent"}
_COLOURS = {"active": "green", "unconfirmed": "yellow"}


def end_of(given: str) -> str:
    """`--until` as an RFC 3339 time. A date lasts to the end of that day, in local time."""
    try:
        try:
            end = datetime.combine(date.fromisoformat(given.strip()), time(23, 59, 59))
        except ValueError:
            end = datetime.fromisoformat(given.strip())
        return end.astimezone().isoformat()
    except (ValueError, OverflowError):
        raise BadInput(f"--until {given[:40]!r} is no date; write it like 2030-06-30") from None


@click.command()
@click.option("--project", metavar="P", help="Only what holds in this project: a folder or a name.")
@click.option("--all", "everything", is_flag=True, help="Also those that are not in force.")
@json_option
def rules(project: str | None, everything: bool, as_json: bool) -> None:
    """List the standing rules that agents are told.

    \b
    Examples:
      riffle rules --project .
      riffle rules --all
    """
    client, project = Client(), project_argument(project)
    every = client.request("rules", project=project, all=True)["rules"]
    shown = every if everything else client.request("rules", project=project)["rules"]
    left_out = _left_out(client, project, shown)
    listed = [{**rule, "left_out": rule["id"] in left_out} for rule in shown]
    if as_json:
        return print_json({"rules": listed})
    if listed:
        print_table(("id", "state", "from", "project", "age", "rule"), map(_row, listed))
    else:
        click.echo('No rule is in force. `riffle remember "…" --rule` stores one.')
    if cut := sum(rule["left_out"] for rule in listed):
        advice = "`riffle pin ID` puts one first, and `riffle retire ID` makes room"
        click.secho(f"\n{counted(cut, 'rule')} did not fit the briefing. {advice}.", fg="yellow")
    others = Counter(rule["state"] for rule in every if rule["state"] != "active")
    if others and not everything:
        counts = ", ".join(f"{number:,} {state}" for state, number in others.items())
        click.secho(f"\nNot in force: {counts}. `riffle rules --all` lists them.", dim=True)
    elif others["unconfirmed"]:
        click.secho("\n`riffle pin ID` or `riffle edit ID` confirms a rule.", dim=True)


@click.command()
@click.argument("id")
@click.option("--text", metavar="TEXT", help="The new wording of a rule or statement.")
@click.option("--fix", metavar="TEXT", help="The right fix for a failure.")
@click.option("--until", metavar="DATE", help="The last day that a rule holds, or `never`.")
@json_option
def edit(id: str, text: str | None, fix: str | None, until: str | None, as_json: bool) -> None:
    """Reword a rule or statement, or correct a failure's fix.

    Without an option, it opens your editor.

    \b
    Examples:
      riffle edit 3f9a --text "Use pnpm, not npm or yarn"
      riffle edit 3f9a --until 2030-06-30
      riffle edit b41e --fix "make test"
    """
    client = Client()
    changes: dict[str, Any] = {"text": text, "fix": fix}
    if until is not None:
        changes |= {"undated": True} if until == "never" else {"until": end_of(until)}
    elif text is None and fix is None:
        memory: Json = client.show(id)
        field = "fix" if memory["kind"] == "failure" else "text"
        before = memory[field] or ""
        after = (click.edit(f"{before}\n", require_save=False) or "").lstrip("\ufeff").strip()
        if after == before.strip():
            return print_json(memory) if as_json else click.echo("Nothing was changed.")
        changes[field] = after
    _report("Edited", client.request("edit", id=id, **changes), as_json)


@click.command()
@click.argument("id")
@json_option
def pin(id: str, as_json: bool) -> None:
    """Tell a rule first in every briefing.

    It also confirms a rule that is not in force, and makes a rule of a statement.

    \b
    Example:
      riffle pin 3f9a
    """
    _report("Pinned", Client().request("pin", id=id), as_json)


@click.command()
@click.argument("id")
@json_option
def unpin(id: str, as_json: bool) -> None:
    """Let a pinned rule take its turn again.

    \b
    Example:
      riffle unpin 3f9a
    """
    _report("Unpinned", Client().request("unpin", id=id), as_json)


@click.command()
@click.argument("id")
@json_option
def retire(id: str, as_json: bool) -> None:
    """Stop telling a rule, and keep it on record.

    \b
    Example:
      riffle retire 3f9a        (`riffle pin 3f9a` brings it back)
    """
    _report("Retired", Client().request("retire", id=id), as_json)


def _left_out(client: Client, project: str | None, listed: Sequence[Json]) -> set[str]:
    """The ids of the rules that are in force and do not fit their project's briefing."""
    active = (rule["project"] for rule in listed if rule["state"] == "active")
    briefings = (
        client.request("brief", project=one) for one in ({project} if project else {*active})
    )
    return {id for briefing in briefings for id in briefing["left_out"]}


def _row(rule: Json) -> tuple[str, ...]:
    state = "left out" if rule["left_out"] else "pinned" if rule["pinned"] else rule["state"]
    state = state if rule["state"] == "active" else rule["state"]
    until = (
        rule["until"] and f" until {datetime.fromisoformat(rule['until']).astimezone():%Y-%m-%d}"
    )
    colour = "yellow" if rule["left_out"] else _COLOURS.get(rule["state"])
    place = "all" if rule["scope"] == "global" else os.path.basename(rule["project"])
    return (
        click.style(rule["id"], fg="cyan"),
        click.style(state + (until or ""), fg=colour),
        one_line(rule["author"] or _WHOSE[rule["origin"]], 24)
        + f" ×{rule['times_said']}" * (rule["times_said"] > 1),
        one_line(place, 24),
        age(rule["created_at"]),
        one_line(rule["text"], 200),
    )


def _report(verb: str, memory: Json, as_json: bool) -> None:
    if as_json:
        return print_json(memory)
    state = memory.get("state", "active")
    note = f" ({state})" if state not in ("active", verb.lower()) else ""
    said = memory["fix"] if memory["kind"] == "failure" else memory["text"]
    click.echo(
        f"{verb} {click.style(memory['id'], bold=True)}{note}: {printable(said or 'no fix')}"
    )
