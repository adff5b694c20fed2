"""`share` and `unshare`."""

import click

from ...client import Client, Json, working_folder
from .output import json_option, one_line, print_json, printable, short_path

_AUDIENCES = click.Choice(["repo", "team"])


@click.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option(
    "--to",
    type=_AUDIENCES,
    default="repo",
    show_default=True,
    help="The repository's instruction file, or the team's server.",
)
@json_option
def share(ids: tuple[str, ...], to: str, as_json: bool) -> None:
    """Share rules or lessons with your team.

    Each becomes one line of the project's AGENTS.md, or of the instruction file that it has.
    Nothing is committed for you.

    \b
    Examples:
      riffle share 3f9a b41e
      riffle share 3f9a --to team        (after `riffle sync join`)
    """
    result = Client().request("share", ids=ids, to=to, cwd=working_folder())
    if as_json:
        return print_json(result)
    for one in result["shared"]:
        _report("Shared" if one["changed"] else "Already shared", one, f"in {_place(one)}")
    for note in result["notes"]:
        click.secho(printable(note), dim=True)
    if any(one["changed"] and one["path"] for one in result["shared"]):
        click.secho("Your team gets it once you commit and push that file.", dim=True)


@click.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--to", type=_AUDIENCES, help="Take it back from there alone.")
@json_option
def unshare(ids: tuple[str, ...], to: str | None, as_json: bool) -> None:
    """Take shared rules or lessons back. You keep your own.

    \b
    Example:
      riffle unshare 3f9a
    """
    result = Client().request("unshare", ids=ids, to=to, cwd=working_folder())
    if as_json:
        return print_json(result)
    for one in result["shared"]:
        if one["changed"]:
            _report("Took", one, f"out of {_place(one)}")
        else:
            _report("Found no shared copy of", one, "to take back")


def _place(shared: Json) -> str:
    return short_path(shared["path"]) if shared["path"] else "the team's memory"


def _report(verb: str, shared: Json, where: str) -> None:
    id = click.style(shared["id"], bold=True)
    click.echo(f"{verb} {id} {where}: {one_line(shared['line'], 200)}")
