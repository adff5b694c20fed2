"""`events` and `why`: what came in, and what became of it."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from ...base.errors import BadInput
from ...client import Client, Json
from .output import age, json_option, one_line, print_json, print_table, printable, short_path

F = TypeVar("F", bound=Callable[..., Any])

_VERDICT_COLOURS = {"stored": "green", "counted": "green", "accepted": "green", "invalid": "red"}

event_type_option = click.option(
    "--event-type", metavar="T", help="Only this type of event, such as tool_finished."
)


def importance_options(command: F) -> F:
    for bound, side in (("max", "at most"), ("min", "at least")):
        option = click.option(
            f"--{bound}-importance",
            metavar="N",
            type=click.IntRange(0),
            help=f"Only {side} this important.",
        )
        command = option(command)
    return command


def event_summary(event: Json) -> str:
    """What an event was about, in a few words."""
    given = event.get("input") or {}
    about = given.get("command") or given.get("file_path") or event.get("tool")
    if event["type"] != "tool_finished":
        return str(about or event.get("text") or event.get("path") or event.get("actor") or "")
    if event.get("ok") or event.get("exit_code") == 0:
        return f"{about} → succeeded"
    ending = {False: "failed", None: "finished"}[event.get("ok")]
    ending = f"exit {event['exit_code']}" if event.get("exit_code") else ending
    last_line = (event.get("output") or "").strip().rpartition("\n")[2]
    return f"{about} → {ending}{f': {last_line}' if last_line else ''}"


@click.command()
@event_type_option
@click.option("--session", metavar="S", help="Only this session's events.")
@importance_options
@click.option(
    "--limit", type=click.IntRange(0), help="The latest N.  [default: 50; all with --json]"
)
@json_option
def events(as_json: bool, limit: int | None, **flags: Any) -> None:
    """List recent events, with the verdict on each.

    \b
    Examples:
      riffle events --event-type tool_finished --min-importance 30
      riffle events --session s-41
    """
    found = Client().request(
        "events", limit=50 if limit is None and not as_json else limit, **flags
    )
    if as_json:
        return print_json(found)
    if not found["events"]:
        return click.echo("No events match.")
    print_table(
        ("id", "age", "type", "verdict", "importance", "what"),
        (
            (
                click.style(printable(event["id"]), fg="cyan"),
                *(age(event["at"]), event["type"], _coloured(event["verdict"])),
                "" if event["importance"] is None else event["importance"],
                one_line(event_summary(event) or event["reason"] or "", 200),
            )
            for event in found["events"]
        ),
    )


@click.command()
@click.argument("subject", metavar="PATH_OR_EVENT_ID")
@json_option
def why(subject: str, as_json: bool) -> None:
    """Say why a file or an event was kept, or was not.

    \b
    Examples:
      riffle why ~/.config/Code/Cache/data_1
      riffle why 9c1f2e7a40b3d856-1
    """
    client = Client()
    if matching := client.request("events", id=subject)["events"]:
        answer = matching[0]
        answer["reason"] = answer["reason"] or f"it is kept as memory {answer['memory']}"
    else:
        answer = client.request("why_path", path=os.path.abspath(os.path.expanduser(subject)))
        if "/" not in subject and not os.path.lexists(subject) and "pattern" not in answer:
            raise BadInput(f"{subject} is no event's id and no file here; see `riffle events`")
    if as_json:
        return print_json(answer)
    click.echo(f"{_coloured(answer['verdict'])}: {printable(answer['reason'])}")
    details = {name: answer.get(name) for name in ("pattern", "tier", "memory", "importance")}
    if matching:
        details["event"] = one_line(event_summary(answer), 200)
    for label, value in details.items():
        if value not in (None, ""):
            click.echo(f"  {click.style(label.ljust(12), dim=True)}{short_path(str(value))}")


def _coloured(verdict: str) -> str:
    return click.style(verdict, fg=_VERDICT_COLOURS.get(verdict, "yellow"))
