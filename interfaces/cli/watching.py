"""`watch`, `exclusions`, `pause` and `resume`."""

import os
from collections.abc import Sequence
from contextlib import suppress

import click

from ...base.decoding import escaped
from ...base.errors import BadInput
from ...base.permissions import private
from ...client import Client, Json
from .output import counted, json_option, print_json, print_table, printable, short_path
from .run import folders_named

_TIERS = ("user", "learned", "detected")


def add_roots(client: Client, paths: Sequence[str]) -> None:
    """Have the running service watch `paths` until it stops."""
    client.request("roots", add=list(paths))


def add_patterns(client: Client, patterns: Sequence[str]) -> None:
    """Have the running service leave `patterns` out until it stops."""
    client.request("exclusions", for_this_run=list(patterns))


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def watch(context: click.Context, as_json: bool) -> None:
    """Add, remove or list watched folders.

    \b
    Examples:
      riffle watch add ~/notes ~/code ~/.config
      riffle watch remove ~/code
    """
    if context.invoked_subcommand is None:
        context.invoke(list_folders, as_json=as_json)


@watch.command("list")
@json_option
def list_folders(as_json: bool) -> None:
    """List the watched folders."""
    _print_roots(Client().request("roots"), as_json)


@watch.command("add")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True)
@json_option
def add_folders(folders: tuple[str, ...], as_json: bool) -> None:
    """Watch folders, now and at every start."""
    from ...config.editing import edit_watched_paths

    client, paths = Client(), folders_named(folders)
    client.home.create()
    edit_watched_paths(client.home.config, add=paths)
    _print_roots(client.request("roots", add=paths), as_json)
    if not as_json:
        click.echo("\nRiffle is reading your files: `riffle status --wait` follows its progress.")


@watch.command("remove")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True)
@json_option
def remove_folders(folders: tuple[str, ...], as_json: bool) -> None:
    """Stop watching folders. Their memories stay."""
    from ...base.spelling import did_you_mean
    from ...config.editing import edit_watched_paths

    client = Client()
    paths = [escaped(os.path.realpath(os.path.expanduser(folder))) for folder in folders]
    watched = client.request("roots")["paths"]
    for path in paths:
        if path not in watched:
            hint = did_you_mean(path, watched, cutoff=0.8) or "; see `riffle watch list`"
            raise BadInput(f"{path} is not watched{hint}")
    edit_watched_paths(client.home.config, remove=paths)
    _print_roots(client.request("roots", remove=paths), as_json)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def exclusions(context: click.Context, as_json: bool) -> None:
    """List or change what is left out as noise.

    \b
    Examples:
      riffle exclusions
      riffle exclusions add '*.generated.md' docs/archive
      riffle exclusions remove ~/.config/NewApp/
    """
    if context.invoked_subcommand is None:
        context.invoke(list_exclusions, as_json=as_json)


@exclusions.command("list")
@click.option("--all", "with_defaults", is_flag=True, help="Show each default pattern too.")
@json_option
def list_exclusions(with_defaults: bool, as_json: bool) -> None:
    """List the exclusions of every tier."""
    _print_exclusions(Client().request("exclusions"), as_json, with_defaults)


@exclusions.command("add")
@click.argument("patterns", metavar="PATTERN...", nargs=-1, required=True)
@json_option
def add_exclusions(patterns: tuple[str, ...], as_json: bool) -> None:
    """Leave out a name, a glob or a path."""
    _print_exclusions(Client().request("exclusions", add=list(patterns)), as_json)


@exclusions.command("remove")
@click.argument("patterns", metavar="PATTERN...", nargs=-1, required=True)
@json_option
def remove_exclusions(patterns: tuple[str, ...], as_json: bool) -> None:
    """Lift an exclusion, of whichever tier."""
    _print_exclusions(Client().request("exclusions", remove=list(patterns)), as_json)


@exclusions.command()
@json_option
def detect(as_json: bool) -> None:
    """Look again for noisy applications."""
    _print_exclusions(Client().request("exclusions", detect=True), as_json)


@click.command()
@json_option
def pause(as_json: bool) -> None:
    """Stop capturing files and hooks, until `resume`.

    \b
    Example:
      riffle pause && ./rotate-keys.sh; riffle resume
    """
    client = Client()
    client.home.create()
    open(client.home.pause_flag, "w", opener=private).close()
    _notify_service(
        client, as_json, "Capture is paused, until `riffle resume`. Recall still works."
    )


@click.command()
@json_option
def resume(as_json: bool) -> None:
    """Capture again, and catch up on documents."""
    client = Client()
    with suppress(FileNotFoundError):
        os.utime(client.home.pause_flag)
        os.replace(client.home.pause_flag, client.home.resumed_flag)
    _notify_service(client, as_json, "Capture is on.")


def _notify_service(client: Client, as_json: bool, news: str) -> None:
    if client.status()["running"]:
        client.request("pause_changed")
    if as_json:
        print_json({"paused": client.home.paused})
    else:
        click.echo(news)


def _print_roots(answer: Json, as_json: bool) -> None:
    if as_json:
        return print_json(answer)
    for path in answer["paths"]:
        missing = click.style("  (missing)", fg="yellow") if path in answer["missing"] else ""
        click.echo(f"Watching {short_path(path)}{missing}")
    if not answer["paths"]:
        click.echo("No folder is watched. Add one with `riffle watch add DIR`.")


def _print_exclusions(answer: Json, as_json: bool, with_defaults: bool = False) -> None:
    if as_json:
        return print_json(answer)
    tiers = (*_TIERS, "default") if with_defaults else _TIERS
    rows = [
        (tier, short_path(one["pattern"]), printable(_exclusion_note(one)))
        for tier in tiers
        for one in answer["exclusions"]
        if one["tier"] == tier
    ]
    rows += [("never", short_path(pattern), "always watched") for pattern in answer["never"]]
    if rows:
        print_table(("tier", "pattern", "why"), rows)
    if not with_defaults:
        defaults = counted(sum(one["tier"] == "default" for one in answer["exclusions"]), "default")
        click.echo(f"{'And' if rows else 'Only the'} {defaults}: `riffle exclusions list --all`.")
    if answer["problem"]:
        problem = printable(answer["problem"])
        click.secho(f"learned-exclusions.yaml needs mending: {problem}", fg="yellow", err=True)


def _exclusion_note(exclusion: Json) -> str:
    lapses = exclusion["lapses"] and f"until {exclusion['lapses'][:10]}"
    return ", ".join(filter(None, (exclusion["note"], lapses)))
