"""`list` and `show`."""

import json
import textwrap
from collections.abc import Sequence
from itertools import chain
from typing import Any

import click

from ...client import Client, Json
from .events import event_summary, event_type_option, importance_options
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

KINDS = ("statement", "correction", "failure", "document", "change", "commit", "turn", "note")


@click.command("list")
@click.option("--kind", type=click.Choice(KINDS), help="Only this kind of memory.")
@click.option("--project", metavar="P", help="Only this project: a folder or a name.")
@event_type_option
@importance_options
@click.option("--limit", type=click.IntRange(0), default=50, show_default=True, help="0 gives all.")
@json_option
def list_(as_json: bool, **flags: Any) -> None:
    """List memories, most important first.

    \b
    Examples:
      riffle list --kind failure --project .
      riffle list --min-importance 70
    """
    pages = Client().list_pages(**flags)
    first = next(pages)  # any error comes before anything is printed
    if as_json:
        click.echo('{"memories": [', nl=False)
        for number, page in enumerate(filter(None, chain([first], pages))):
            click.echo(", " * bool(number) + json.dumps(page)[1:-1], nl=False)
        return click.echo("]}")
    if not first:
        return click.echo('No memories match. `riffle remember "…"` stores one.')
    for page in filter(None, chain([first], pages)):
        print_table(("id", "kind", "importance", "age", "text"), map(_row, page))


def _row(memory: Json) -> tuple[object, ...]:
    return (
        click.style(memory["id"], fg="cyan"),
        memory["kind"],
        memory["importance"],
        age(memory["created_at"]),
        "(superseded) " * memory["superseded"] + one_line(memory["text"], 200),
    )


@click.command()
@click.argument("id")
@json_option
def show(id: str, as_json: bool) -> None:
    """Show one memory, with its chain and relations.

    \b
    Example:
      riffle show 3f9a        (the start of an id is enough)
    """
    memory = Client().show(id)
    if as_json:
        return print_json(memory)
    state = click.style(" · superseded", fg="yellow") * memory["superseded"]
    click.echo(
        f"{click.style(memory['id'], fg='cyan', bold=True)} · {memory['kind']} · "
        f"from {printable(memory['author'] or memory['source'])} · "
        f"{age(memory['created_at'])}{state}\n"
    )
    click.echo(textwrap.indent(printable(memory["text"].strip("\n")), "  ") + "\n")
    for label, value in _details(memory):
        click.echo(f"{click.style(label.ljust(12), dim=True)}{value}")
    if memory["kind"] in ("failure", "correction"):
        _print_chain(memory["chain"])


def _details(memory: Json) -> list[tuple[str, str]]:
    parts = ", ".join(f"{name} {value:g}" for name, value in memory["importance_parts"].items())
    details = [
        ("fix", memory["fix"] and click.style(printable(memory["fix"]), fg="green")),
        ("project", short_path(memory["project"] or "none (global)")),
        ("file", memory["path"] and short_path(memory["path"])),
        *(
            (name, memory[name] and printable(memory[name]))
            for name in ("title", "speaker", "session")
        ),
        ("importance", f"{memory['importance']}{f' ({parts})' if parts else ''}"),
        ("confidence", f"{memory['confidence']:.2f}"),
        ("seen", memory["occurrences"] > 1 and counted(memory["occurrences"], "time")),
        ("restated", memory["recurrence_count"] and counted(memory["recurrence_count"], "time")),
        *((relation["type"], f"→ {relation['to']}") for relation in memory["relations"]),
        *((relation["type"], f"← {relation['from']}") for relation in memory["related_from"]),
    ]
    return [(label, value) for label, value in details if value]


def _print_chain(chain: Sequence[Json]) -> None:
    if chain:
        click.echo()
    for number, event in enumerate(chain, 1):
        branch = "└─" if number == len(chain) else "┌─" if number == 1 else "├─"
        role = event.get("role", "event")
        colour = {"outcome": "red", "fix": "green"}.get(role)
        label = click.style(role.ljust(8), fg=colour, bold=True)
        click.echo(f"{branch} {label} {one_line(event_summary(event), columns() - 12)}")
