"""`forget` and `redact`."""

from collections.abc import Callable

import click

from ...base.errors import BadInput, RiffleError
from ...client import Client, Json, project_argument
from .output import counted, json_option, one_line, print_json, print_table, printable
from .questions import agrees

_MOST_FILES = 12

_dry_run_option = click.option("--dry-run", is_flag=True, help="Only show what would be removed.")
_yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--project", metavar="P", help="Forget everything of this project.")
@click.option("--matching", metavar="TEXT", help="Forget everything that holds this text.")
@_dry_run_option
@_yes_option
@json_option
def forget(
    ids: tuple[str, ...],
    project: str | None,
    matching: str | None,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Remove memories for good, from the backups too.

    With --matching, it shows what holds the text, in any case, and asks first.

    \b
    Examples:
      riffle forget 3f9a0c12d4e5
      riffle forget --project ~/code/old-shop
      riffle forget --matching 'Acme Holdings'
    """
    if not ids and not project and matching is None:
        raise BadInput("nothing to forget; give a memory's id, --project or --matching")
    client = Client()
    fields = {"ids": ids, "project": project_argument(project), "matching": matching}
    if dry_run or (matching is not None and not yes):
        found = client.request("forget", **fields, dry_run=True)
        if dry_run:
            return print_json(found) if as_json else _show_holders(found, False)
        _confirm(found, _show_holders, "Forget all this, for good?", as_json)
    result = client.request("forget", **fields)
    if as_json:
        return print_json(result)
    if matching is None or _is_any(result):
        memories = counted(len(result["forgotten"]), "memory", "memories")
        click.echo(f"Forgot {memories}{', and all else that held the text' * bool(matching)}.")
    else:
        click.echo("Nothing holds that text.")
    if same := result.get("same_words"):
        others = counted(len(same), "other memory has", "other memories have")
        click.echo(f"{others} the same words. To remove: riffle forget {' '.join(same)}")
    _show_notices(result, False)


@click.command()
@_dry_run_option
@_yes_option
@json_option
def redact(dry_run: bool, yes: bool, as_json: bool) -> None:
    """Remove stored secrets, from the backups too.

    It shows each one masked, and asks first. The text around a secret stays.
    """
    client = Client()
    if dry_run or not yes:
        found = client.request("redact", dry_run=True)
        if dry_run or not _is_any(found):
            return print_json(found) if as_json else _show_secrets(found, False)
        _confirm(found, _show_secrets, "Remove these secrets, for good?", as_json)
    result = client.request("redact")
    if as_json:
        return print_json(result)
    if _is_any(result):
        click.echo("The secrets are removed. Change any that still work: they were on this disk.")
    else:
        click.echo("No secret is stored.")
    _show_notices(result, False)


def _is_any(found: Json) -> bool:
    return any(found.get(name) for name in ("forgotten", "excerpts", "rows", "files"))


def _confirm(found: Json, show: Callable[[Json, bool], None], question: str, as_json: bool) -> None:
    """With --json, the preview goes to standard error, and standard output stays one object."""
    if not _is_any(found):
        return
    show(found, as_json)
    if not agrees(f"\n{question}", default=False):
        raise RiffleError("nothing was removed; answer y, or give --yes")


def _show_holders(found: Json, err: bool) -> None:
    if not _is_any(found):
        click.echo("Nothing holds that text.", err=err)
    excerpts = _show_excerpts(found, "memory", err)
    if (more := len(found["forgotten"]) - excerpts) > 0:
        click.echo(f"and {counted(more, 'more memory', 'more memories')}", err=err)
    if rows := found.get("rows"):
        counts = (f"{count:,} in {table.replace('_', ' ')}" for table, count in rows.items())
        click.echo(f"Other records: {', '.join(counts)}", err=err)
    _show_files(found, err)


def _show_secrets(found: Json, err: bool) -> None:
    if not _is_any(found):
        click.echo("No secret is stored.", err=err)
    elif count := found["secrets"]:
        click.echo(f"{counted(count, 'secret')}, shown here as [redacted]:\n", err=err)
    _show_excerpts(found, "where", err)
    _show_files(found, err)


def _show_excerpts(found: Json, heading: str, err: bool) -> int:
    rows = [
        (click.style(printable(one["place"]), fg="cyan"), one["kind"], one_line(one["text"], 200))
        for one in found.get("excerpts", ())
    ]
    if rows:
        print_table((heading, "kind", "text"), rows, err=err)
    return len(rows)


def _show_files(found: Json, err: bool) -> None:
    if files := found.get("files"):
        more = f" and {len(files) - _MOST_FILES:,} more" * (len(files) > _MOST_FILES)
        click.echo(f"Files: {printable(', '.join(files[:_MOST_FILES]))}{more}", err=err)
    _show_notices(found, err)


def _show_notices(found: Json, err: bool) -> None:
    for notice in found.get("notices", ()):
        click.secho(printable(notice), fg="yellow", err=err)
