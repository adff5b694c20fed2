"""`import-transcripts`: past sessions, through the same pipeline as live ones."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...base.errors import RiffleError
from ...client import Client
from .output import counted, json_option, print_json, printable, short_path

if TYPE_CHECKING:
    from ..history import HistoryImport


@click.command("import-transcripts")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@json_option
def import_transcripts(paths: tuple[Path, ...], as_json: bool) -> None:
    """Learn from past Claude Code and Codex sessions.

    Without a PATH, it reads the history of both from their usual folders. Running it again
    stores only what is new.

    \b
    Examples:
      riffle import-transcripts
      riffle import-transcripts ~/.codex/sessions/2026
    """
    from ...adapters.hosts.transcripts import find, usual_folders
    from ..history import HistoryImport

    client = Client()
    if client.home.paused:
        raise RiffleError("capture is paused, so nothing can be imported; run `riffle resume`")
    places = [path.expanduser() for path in paths] or usual_folders()
    files = find(places if paths else filter(Path.is_dir, places))
    done = HistoryImport(client)
    done.run(files)
    if as_json:
        return print_json(done.counts())
    if files:
        return _print_summary(done)
    looked = ", ".join(short_path(str(place)) for place in places)
    click.echo(f"There are no transcripts (*.jsonl) in {looked}.")


def _print_summary(done: "HistoryImport") -> None:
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
    for place, cause in done.first_skips:
        click.secho(f"{'':11}{short_path(place)}: {printable(cause)}", dim=True)
    if counts["stored"]:
        click.echo("See what went wrong before with: riffle list --kind failure")
