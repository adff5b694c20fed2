"""`attention-status`."""

import click

from ...client import Client, Json
from ...domain.recurrence.gates import CANONICALS_TO_JUDGE, MAX_BOOST_RATE, MIN_PRECISION, WINDOW
from .output import age, counted, json_option, one_line, print_json, print_table

_BAR_WIDTH = 30
_BUCKETS = {"0": 0, "1": 1, "2": 2, "3-4": 3, "5-9": 5, "10+": 10}


@click.command("attention-status")
@json_option
def attention_status(as_json: bool) -> None:
    """Show what you keep repeating.

    \b
    Examples:
      riffle attention-status
      riffle attention-status --json
    """
    found = Client().request("attention_status")
    if as_json:
        return print_json(found)
    state = "on." if found["enabled"] else "off: links and boosts are recorded, with no effect."
    click.echo(f"{click.style('Recurrence', bold=True)} is {state}\n")
    print_gates(found)
    if found["top_canonicals"]:
        _print_histogram(found["distribution"])
        _print_lists(found)
    else:
        click.echo(
            "\nNothing has recurred yet: that takes the same thing said in several sessions."
        )
    if is_ready(found):
        click.echo(
            "\nBoth gates hold. To turn recurrence on, set `enabled = true` under [recurrence]\n"
            "in config.toml and restart Riffle. The recorded boosts will then apply."
        )


def is_ready(attention: Json) -> bool:
    gates = attention["gates"]
    return gates["rate_holds"] and gates["precision_holds"] and not attention["enabled"]


def print_gates(attention: Json) -> None:
    gates = attention["gates"]
    activity = f"{counted(gates['boosts'], 'boost')} in {counted(gates['saves'], 'save')}"
    judged = f"{gates['judged']} of {CANONICALS_TO_JUDGE} canonicals judged"
    is_open = gates["judged"] < CANONICALS_TO_JUDGE
    rows = [
        (
            *("boost rate", f"{attention['boost_rate']:.2f}", f"≤ {MAX_BOOST_RATE:.2f}"),
            *(_verdict(gates["rate_holds"]), f"{activity} over {WINDOW.days} days"),
        ),
        (
            *("precision", f"{gates['precision']:.2f}" if gates["judged"] else "-"),
            f"≥ {MIN_PRECISION:.2f}",
            click.style("open", fg="yellow") if is_open else _verdict(gates["precision_holds"]),
            judged + ": riffle calibrate --canonicals" * is_open,
        ),
    ]
    print_table(("gate", "now", "needs", "", ""), rows)


def _verdict(holds: bool) -> str:
    return click.style("holds", fg="green") if holds else click.style("fails", fg="red")


def _print_histogram(distribution: dict[str, int]) -> None:
    buckets = dict.fromkeys(_BUCKETS, 0)
    for times, memories in distribution.items():
        buckets[[name for name, least in _BUCKETS.items() if least <= int(times)][-1]] += memories
    tallest = max(buckets.values())
    bars = {name: "█" * -(-count * _BAR_WIDTH // tallest) for name, count in buckets.items()}
    click.echo()
    print_table(
        ("boosts", "memories", ""),
        ((name, count, click.style(bars[name], fg="cyan")) for name, count in buckets.items()),
    )


def _print_lists(found: Json) -> None:
    click.echo(f"\n{click.style('Top canonicals', bold=True)}")
    print_table(
        ("id", "boosts", "text"),
        (
            (click.style(top["id"], fg="cyan"), top["recurrence_count"], one_line(top["text"], 200))
            for top in found["top_canonicals"]
        ),
    )
    click.echo(f"\n{click.style('Recent restatements', bold=True)}")
    print_table(
        ("restates", "when", "text"),
        (
            (click.style(recent["to"], fg="cyan"), age(recent["at"]), one_line(recent["text"], 200))
            for recent in found["recent_restates"]
        ),
    )
