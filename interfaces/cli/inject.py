"""`inject` and `remember`: events in, outcomes out."""

import sys
from contextlib import nullcontext

import click

from ...base.errors import BadInput, RiffleError
from ...base.lines import batches_of_lines
from ...client import Client
from ...config import limits
from .output import counted, json_option, print_json, printable
from .rules import end_of


@click.command()
@click.argument("file", default="-", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@click.option("--json", is_flag=True, expose_value=False, help="The output is always JSON Lines.")
def inject(file: str) -> None:
    """Send events as JSON Lines, and print each outcome.

    \b
    Examples:
      echo '{"type": "statement", "text": "Deploys go out on Tuesdays"}' | riffle inject
      riffle inject events.jsonl
    """
    invalid = 0
    with nullcontext(sys.stdin) if file == "-" else open(file, "rb") as source:
        for outcomes in Client().inject_lines(batches_of_lines(source.fileno(), limits.LINE_BYTES)):
            click.echo(outcomes, nl=False)
            invalid += outcomes.count(b'"verdict":"invalid"')
    if invalid:
        raise BadInput(f"{counted(invalid, 'line')} could not be read; each outcome says why")


@click.command()
@click.argument("text")
@click.option("--session", metavar="S", help="The session that it is said in.")
@click.option("--project", metavar="P", help="A folder or a name. Default: this repository.")
@click.option("--global", "global_", is_flag=True, help="Belong to no project.")
@click.option("--correction-of", metavar="ID", help="The memory that this one replaces.")
@click.option("--rule", is_flag=True, help="A standing rule, however it is worded.")
@click.option("--until", metavar="DATE", help="The last day that the rule holds.")
@json_option
def remember(
    text: str,
    session: str | None,
    project: str | None,
    global_: bool,
    correction_of: str | None,
    rule: bool,
    until: str | None,
    as_json: bool,
) -> None:
    """Store a statement, word for word.

    \b
    Examples:
      riffle remember "Deploys go out on Tuesdays"
      riffle remember "Deploys go out on Fridays" --correction-of 3f9a
      riffle remember "No deploys during the audit" --rule --until 2030-06-30
    """
    if project and global_:
        raise BadInput("--project and --global contradict each other; give one")
    outcome = Client().remember(
        text,
        session=session,
        project=project,
        correction_of=correction_of,
        global_=global_,
        rule=rule,
        until=None if until is None else end_of(until),
    )
    if as_json:
        print_json(outcome)
    verdict, reason = outcome["verdict"], (outcome["reason"] or "").removeprefix("line 1: ")
    if verdict in ("invalid", "dead_letter"):
        raise (BadInput if verdict == "invalid" else RiffleError)(f"not remembered: {reason}")
    if as_json:
        return
    if verdict == "stored":
        note = f" ({printable(reason)})" if reason else ""
        click.echo(f"Remembered as {click.style(outcome['memory'], bold=True)}{note}.")
    else:
        click.echo(f"Not remembered: {printable(reason)}.")
