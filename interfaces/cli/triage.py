"""`pending`, `promote`, `reject`, `undo`, and the commands that open the other interfaces."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from ...base.errors import BadInput
from ...client import Client, Json
from ..review_session import PAST, TYPE_COLOURS
from .output import counted, json_option, one_line, print_json, print_table, printable

F = TypeVar("F", bound=Callable[..., Any])

_filenames = click.argument("filenames", metavar="[FILENAME]...", nargs=-1)
_all_option = click.option("--all", "everything", is_flag=True, help="Every pending item.")


def _filters(command: F) -> F:
    types = click.Choice(list(TYPE_COLOURS))
    command = click.option("--stale", is_flag=True, help="The stale items.")(command)
    return click.option("--type", type=types, help="The items of this type.")(command)


@click.command()
@_filters
@json_option
def pending(type: str | None, stale: bool, as_json: bool) -> None:
    """List the items that wait for your decision.

    \b
    Examples:
      riffle pending
      riffle pending --type conflict
    """
    items = _pending(Client(), type, stale)
    if as_json:
        return print_json({"items": items})
    if not items:
        return click.echo("No pending item matches." if type or stale else "Nothing is pending.")
    print_table(("type", "age", "file", "title"), map(_row, items))
    old = sum(item["stale"] for item in items)
    summary = counted(len(items), "item") + f", {old:,} stale" * bool(old)
    click.secho(f"\n{summary}. `riffle review` goes through them.", dim=True)


@click.command()
@_filenames
@click.option("--keep", metavar="ID", help="The memory to keep, of a conflict or a merge.")
@click.option(
    "--scope",
    type=click.Choice(["project", "global"]),
    help="Keep a note to its project, or tell a rule in every project.",
)
@_all_option
@_filters
@json_option
def promote(
    filenames: Sequence[str], keep: str | None, scope: str | None, as_json: bool, **choice: Any
) -> None:
    """Say yes to pending items.

    \b
    Examples:
      riffle promote note-use-uv-instead-of-pip.md
      riffle promote conflict-deploy-day.md --keep 3f9a
      riffle promote note-use-pnpm.md --scope project
      riffle promote --type link
    """
    _decide("promote", filenames, choice, as_json, keep=keep, scope=scope)


@click.command()
@_filenames
@click.option("--reason", metavar="TEXT", help="Why, for the record.")
@_all_option
@_filters
@json_option
def reject(filenames: Sequence[str], reason: str | None, as_json: bool, **choice: Any) -> None:
    """Say no to pending items, so they never come back.

    \b
    Examples:
      riffle reject note-try-bun.md --reason "only an experiment"
      riffle reject --stale
    """
    _decide("reject", filenames, choice, as_json, reason=reason)


@click.command()
@click.argument("filenames", metavar="FILENAME...", nargs=-1, required=True)
@json_option
def undo(filenames: Sequence[str], as_json: bool) -> None:
    """Take back a promotion or a rejection.

    \b
    Example:
      riffle undo note-try-bun.md
    """
    _report("Pending again:", Client().request("undo", filenames=filenames), as_json)


@click.command()
@_filters
def review(type: str | None, stale: bool) -> None:
    """Decide the pending items, one key each.

    \b
    Examples:
      riffle review
      riffle review --stale
    """
    from ..review import review_items

    client = Client()
    review_items(client, [item["filename"] for item in _pending(client, type, stale)])


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, a free one.")
@click.option("--no-open", is_flag=True, help="Only print the address.")
def ui(port: int, no_open: bool) -> None:
    """See and steer your memory in a browser.

    \b
    Examples:
      riffle ui
      riffle ui --port 7070 --no-open
    """
    import threading
    import webbrowser

    from ..web.server import serve

    def announce(url: str) -> None:
        click.echo(url)
        click.secho("Only this address opens the page. Ctrl-C closes it.", dim=True, err=True)
        if not no_open:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    client = Client()
    client.request("overview")  # starts the service if need be, which the page never does
    serve(client, port, announce)


@click.command()
def mcp() -> int:
    """Serve MCP on standard input and output.

    \b
    An agent runs this itself, once it is registered:
      riffle setup claude-code
    """
    from ..mcp_relay import main

    return main()


def _pending(client: Client, type: str | None, stale: bool) -> list[Json]:
    items = client.request("pending")["items"]
    return [each for each in items if type in (None, each["type"]) and (each["stale"] or not stale)]


def _row(item: Json) -> tuple[str, ...]:
    age = counted(item["age_days"], "day") if item["age_days"] else "today"
    return (
        click.style(item["type"], fg=TYPE_COLOURS[item["type"]]),
        click.style(f"{age}, stale", fg="yellow") if item["stale"] else age,
        printable(item["filename"]).replace("\n", "\\n"),
        click.style(one_line(item["problem"], 200), fg="red")
        if item["problem"]
        else one_line(item["title"], 200),
    )


def _decide(verb: str, names: Sequence[str], choice: Json, as_json: bool, **detail: Any) -> None:
    if bool(names) == any(choice.values()):
        raise BadInput(f"name the files to {verb}, or else choose by --type, --stale or --all")
    client, passed_over = Client(), []
    if not names:
        items = _pending(client, choice["type"], choice["stale"])
        broken = [item for item in items if item["problem"] and verb == "promote"]
        passed_over = [f"{item['filename']} stays pending: {item['problem']}" for item in broken]
        names = [item["filename"] for item in items if not (broken and item["problem"])]
    decided = client.request(verb, filenames=names, **detail) if names else {"paths": []}
    if passed_over:
        decided["warnings"] = [*decided.get("warnings", []), *passed_over]
    _report(f"{PAST[verb]} to", decided, as_json)


def _report(label: str, decided: Json, as_json: bool) -> None:
    if as_json:
        return print_json(decided)
    lines = (f"{label} {printable(path)}" for path in decided["paths"])
    click.echo("\n".join(lines) or "No pending item matches.")
    for warning in decided.get("warnings", []):
        click.secho(printable(warning), fg="yellow", err=True)
