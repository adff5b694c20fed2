"""`riffle fix`: what worked last time."""

import os
import shlex
import textwrap

import click

from ...base.decoding import escaped
from ...client import Client
from .output import age, columns, counted, json_option, one_line, print_json, printable


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("words", metavar="[COMMAND]...", nargs=-1)
@json_option
def fix(words: tuple[str, ...], as_json: bool) -> None:
    """Show what fixed the command that just failed.

    It shows the fix and never runs it. Commands are known from agents' hooks, and from your own
    shell after `riffle setup bash` or `riffle setup zsh`.

    \b
    Examples:
      riffle fix               the last command that failed here
      riffle fix make check    any command
    """
    if words[-1:] == ("--json",):
        words, as_json = words[:-1], True
    client = Client()
    if _holds_files(client.home.spool):  # the failure itself may still be waiting there
        client.request("list", limit=1)
        client.status(wait=True)
    command = words[0] if len(words) == 1 else shlex.join(words)
    answer = client.request(
        "fix",
        cwd=escaped(os.getcwd()),
        session=os.environ.get("RIFFLE_SESSION"),
        command=escaped(command) or None,
    )
    if as_json:
        return print_json(answer)
    if answer["command"] is None:
        click.echo("No command is known to have failed here.")
        return click.echo("To capture your own shell's commands, run: riffle setup bash (or zsh)")
    failed = click.style(one_line(answer["command"], columns() - 30), bold=True)
    if not answer["fixes"]:
        reason = f" It was not learned ({printable(answer['reason'])})." if answer["reason"] else ""
        return click.echo(f"No fix is known yet for {failed}.{reason}")
    click.echo(f"What worked when {failed} failed:")
    for memory in answer["fixes"]:
        click.secho("\n" + textwrap.indent(printable(memory["fix"]), "  "), fg="green", bold=True)
        error = one_line(memory["text"].partition("\n")[2], columns() - 11)
        seen = f"{counted(memory['occurrences'], 'time')}, learned {age(memory['created_at'])}"
        click.secho(f"    after: {error}\n    {memory['id']} · failed {seen}", dim=True)


def _holds_files(folder: str) -> bool:
    return os.path.isdir(folder) and bool(os.listdir(folder))
