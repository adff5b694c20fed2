"""`recall`. People wait for this one, so it imports as little as it can."""

import re
import textwrap
from typing import Any

import click

from ...client import Client, HitDict
from ...domain.search.excerpts import excerpt, pattern_of
from .memories import KINDS
from .output import age, columns, counted, json_option, one_line, print_json, printable, short_path

_INDENT = "   "
_LINES = 3
_HEADING_MARKS = re.compile(r"([-=~^*#`])\1{2,}|^#+ ", re.MULTILINE)


class _RecallCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            cause = error.format_message().rstrip(".")
            raise click.UsageError(f"{cause}; to search for it, put `--` first", ctx) from error


@click.command(cls=_RecallCommand)
@click.argument("query", nargs=-1, required=True, metavar="QUERY")
@click.option("--limit", type=click.IntRange(0), default=10, show_default=True, help="Most hits.")
@click.option("--project", metavar="P", help="Only this project: a folder or a name.")
@click.option("--kind", type=click.Choice(KINDS), help="Only this kind of memory.")
@click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    metavar="X",
    help="The least score, from 0 to 1, in place of the relevance floor of 0.5.",
)
@click.option("--budget", type=click.IntRange(0), metavar="TOKENS", help="Most text in all hits.")
@click.option("--explain", is_flag=True, help="Show what each stage of ranking gave a hit.")
@json_option
def recall(query: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Find memories by their words and their meaning.

    \b
    Examples:
      riffle recall "when do we deploy?"
      riffle recall ERR_SSL_PROTOCOL --kind failure
      riffle recall "what did I decide last week" --project . --explain
      riffle recall -- --force-with-lease
    """
    answer = Client().recall(" ".join(query), **flags)
    if as_json:
        print_json(answer)
        return
    for typed, meant in answer["corrected"].items():
        _remark(f"Searched for “{printable(meant)}” in place of “{printable(typed)}”.")
    if answer["hits"]:
        click.echo("\n\n".join(_format_hit(hit, n) for n, hit in enumerate(answer["hits"], 1)))
    elif flags["budget"] is not None:
        click.echo("Nothing relevant fits the budget.")
    elif not answer["nearest"]:
        click.echo("Nothing found.")
    else:
        click.echo("Nothing relevant. These come nearest, but may not answer it:\n")
        click.echo("\n".join(map(_format_nearest, answer["nearest"])))
    if answer["keywords_only"]:
        _remark("Searched by keywords only, without the embedding model.")


def _remark(text: str) -> None:
    click.secho(text, dim=True, err=True)


def _format_hit(hit: HitDict, number: int) -> str:
    width = columns() - len(_INDENT)
    facts = [hit["kind"], age(hit["created_at"]), f"{hit['score']:.2f}", hit["id"]]
    source, room = _source(hit), max(width - len(" · ".join(["", *facts])), 30)
    if len(source) > room:
        source = f"…{source[1 - room :]}"
    heading = click.style(source, fg="cyan") + click.style(f" · {' · '.join(facts)}", dim=True)
    lines = []
    if hit["title"]:
        lines.append(click.style(one_line(hit["title"], width), bold=True))
    lines += _highlighted(_body(hit), hit["matched"], width, _LINES)
    if hit["fix"]:
        lines.append(click.style(one_line(f"fix: {hit['fix']}", width), fg="green"))
    if times := max(hit["restatements"], hit["recurrence_count"]):
        lines.append(click.style(f"restated {counted(times, 'time')}", dim=True))
    if hit["occurrences"] > 1:
        lines.append(click.style(f"seen {hit['occurrences']} times", dim=True))
    if hit["contradicts"]:
        lines.append(click.style(f"contradicts {', '.join(hit['contradicts'])}", fg="red"))
    if "explain" in hit:
        lines += [
            click.style(line, fg="magenta") for line in _format_explanation(hit["explain"], width)
        ]
    return "\n".join([f"{f'{number}.':<2} {heading}", *(_INDENT + line for line in lines)])


def _format_nearest(hit: HitDict) -> str:
    facts = f"{hit['score']:.2f} · {hit['id']} · {_source(hit)[-40:]} · "
    words = one_line(hit["title"] or hit["text"], max(columns() - len(_INDENT + facts), 30))
    return _INDENT + click.style(facts, dim=True) + words


def _source(hit: HitDict) -> str:
    if hit["path"] and hit["kind"] != "commit":
        return short_path(hit["path"])
    who = one_line(hit["speaker"] or hit["source"], 40)
    return f"{who} in {short_path(hit['project'])}" if hit["project"] else who


def _body(hit: HitDict) -> str:
    """The text on one line, without heading marks or a title that is already shown."""
    if not hit["title"]:
        return " ".join(hit["text"].split())
    text = " ".join(_HEADING_MARKS.sub("", hit["text"]).split())
    return text.removeprefix(f"{hit['title'].rpartition(' › ')[2]} ")


def _highlighted(text: str, words: list[str], width: int, lines: int) -> list[str]:
    """The lines of the text where the matching words are, with those words highlighted."""
    shown = printable(excerpt(text, words, (width - 8) * lines))
    pattern = pattern_of(words)
    return [
        pattern.sub(lambda match: click.style(match[0], fg="yellow", bold=True), line)
        for line in textwrap.wrap(shown, width, break_on_hyphens=False)
    ]


def _format_explanation(parts: dict[str, float], width: int) -> list[str]:
    totals = ("points", "relevance")
    stages = [
        f"{name}={value:+.2f}"
        for name, value in parts.items()
        if name not in totals and abs(value) >= 0.005
    ]
    line = (
        f"{'  '.join(stages)}  → {parts['points']:.2f} points, relevance={parts['relevance']:.2f}"
    )
    return [each.replace("=", " ") for each in textwrap.wrap(line, width)]
