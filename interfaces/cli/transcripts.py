"""`import-transcripts`: past sessions, through the same pipeline as live ones."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...base.errors import RiffleError
from ...client import Client
from .output import counted, json_option, print_json, printable, short_path

if TYPE_CHECKING:
    from ..history import HistoryImport

_PLACES_SHOWN = 3


@click.command("import-transcripts")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@json_option
def import_transcripts(paths: tuple[Path, ...], as_json: bool) -> None:
    """Learn from your past sessions with coding agents.

    Without a PATH, it reads the history of Claude Code, Codex, Gemini CLI and OpenCode from their
    usual places. Running it again stores only what is new.

    \b
    Examples:
      riffle import-transcripts
      riffle import-transcripts ~/.codex/sessions/2026
    """
    from msgspec import to_builtins

    from ...adapters.hosts.transcripts import find, usual_places

    places = [path.expanduser() for path in paths] or usual_places()
    files = find(places if paths else filter(Path.exists, places))
    done = import_history(files)
    if as_json:
        return print_json({**done.counts(), "skips": to_builtins(done.skips())})
    if not files:
        looked = ", ".join(short_path(str(place)) for place in places)
        return click.echo(f"There are no transcripts in {looked}.")
    print_summary(done)
    if done.counts()["stored"]:
        click.echo("See what went wrong before with: riffle list --kind failure")


def import_history(files: list[Path]) -> "HistoryImport":
    from ..history import HistoryImport

    client = Client()
    if client.home.paused:
        raise RiffleError("capture is paused, so nothing can be imported; run `riffle resume`")
    done = HistoryImport(client)
    done.run(files)
    return done


def print_summary(done: "HistoryImport") -> None:
    counts = done.counts()
    click.echo(
        f"Read {counted(counts['events'], 'event')} from {counted(counts['sessions'], 'session')}."
    )
    lines = {
        "stored": counts["stored"],
        "repeats of a known failure": counts["counted"],
        "events seen before": counts["duplicates"],
        "skipped": counts["skipped"],
    }
    for label, number in lines.items():
        if number or label == "stored":
            click.echo(f"{number:>9,}  {label}")
    for skip in done.skips():
        click.echo(f"{'':11}{skip.count:,}: {printable(skip.cause)}")
        for place in skip.places[:_PLACES_SHOWN]:
            click.secho(f"{'':13}{short_path(place)}", dim=True)
