"""`dead-letters`: the messages that crashed an actor twice."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from ...base.errors import BadInput
from ...client import Client, Json
from ...config.home import Home
from .output import age, counted, json_option, one_line, print_json, print_table, printable

if TYPE_CHECKING:
    from ...storage.dead_letters import DeadLetter


@click.command("dead-letters")
@click.argument("action", type=click.Choice(["list", "retry", "drop"]), default="list")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Retry or drop every one.")
@json_option
def dead_letters(action: str, ids: tuple[str, ...], every: bool, as_json: bool) -> int:
    """List, retry or drop what crashed an actor twice.

    \b
    Examples:
      riffle dead-letters
      riffle dead-letters retry --all
      riffle dead-letters drop 5b1e09aa
    """
    from ...storage.dead_letters import DeadLetters

    kept = DeadLetters(Home())
    if action == "list":
        _print_letters(kept.listing(), as_json)
        return 0
    chosen = kept.listing() if every else _named(ids, kept.listing())
    if action == "drop":
        for letter in chosen:
            kept.drop(letter)
        if as_json:
            print_json({"dropped": [letter.id for letter in chosen]})
        else:
            click.echo(f"Dropped {counted(len(chosen), 'dead letter')}.")
        return 0

    outcomes = []
    for letter in chosen:
        outcome: Json = {"verdict": "invalid", "reason": "only an event can be retried; drop it"}
        if letter.event:
            [outcome] = Client().inject([letter.event])
        if outcome["verdict"] != "invalid":
            kept.drop(letter)  # one that crashed again has a new letter
        outcomes.append({"letter": letter.id, **outcome})
        if not as_json:
            click.echo(printable(f"{letter.id}  {outcome['verdict']}  {outcome['reason'] or ''}"))
    if as_json:
        print_json({"outcomes": outcomes})
    return int(any(outcome["verdict"] in ("invalid", "dead_letter") for outcome in outcomes))


def _named(ids: Sequence[str], letters: "list[DeadLetter]") -> "list[DeadLetter]":
    by_id = {letter.id: letter for letter in letters}
    if not ids:
        raise BadInput("no dead letter is named; give its id, or --all")
    if unknown := [id for id in ids if id not in by_id]:
        raise BadInput(f"no dead letter has the id {unknown[0]!r}; see `riffle dead-letters`")
    return [by_id[id] for id in dict.fromkeys(ids)]


def _print_letters(letters: "list[DeadLetter]", as_json: bool) -> None:
    import msgspec

    if as_json:
        print_json({"dead_letters": msgspec.to_builtins(letters)})
    elif not letters:
        click.echo("There are no dead letters.")
    else:
        print_table(
            ("id", "age", "actor", "message", "error"),
            (
                (one.id, age(one.at.isoformat()), one.actor, one.type, one_line(one.error, 200))
                for one in letters
            ),
        )
