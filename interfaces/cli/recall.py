"""`recall`, with its help and its errors. `quick_recall` serves the usual forms first."""

from typing import Any

import click

from ...client import Client
from ..recall_output import print_answer
from .memories import KINDS
from .output import json_option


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
@click.option("--team", is_flag=True, help="Also the team's other projects, on its server.")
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
    print_answer(answer, as_json=as_json, has_budget=flags["budget"] is not None)
