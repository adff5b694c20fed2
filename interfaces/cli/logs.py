"""`logs`: the log, read from its files, so the service need not be running."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from ...adapters.logs import log_files
from ...config.home import Home

_LEVELS = ("debug", "info", "warning", "error")


@click.command()
@click.option("--follow", "-f", is_flag=True, help="Keep printing as more is logged.")
@click.option("--actor", metavar="NAME", help="Only this actor's lines.")
@click.option(
    "--level",
    type=click.Choice(_LEVELS, case_sensitive=False),
    default="debug",
    help="Only this level and above.",
)
@click.option("--event-id", metavar="ID", help="Only the lines about this event.")
@click.option("--json", is_flag=True, expose_value=False, help="The output is always JSON Lines.")
def logs(follow: bool, actor: str | None, level: str, event_id: str | None) -> None:
    """Print the log as JSON Lines.

    \b
    Examples:
      riffle logs --follow
      riffle logs --actor watcher --level warning
    """
    levels = _LEVELS[_LEVELS.index(level) :]
    for line in _lines(Home(), follow):
        try:
            record = json.loads(line)
            wanted = (
                record["level"] in levels
                and actor in (None, record.get("actor"))
                and event_id in (None, record.get("event_id"))
            )
        except (ValueError, KeyError, TypeError):
            continue  # cut short by a kill
        if wanted:
            click.echo(line, nl=False)


def _lines(home: Home, follow: bool) -> Iterator[bytes]:
    *older, current = log_files(home)
    for path in (*older, current):
        with suppress(FileNotFoundError):
            yield from _lines_of(path, follow and path is current)
    while follow:
        with suppress(FileNotFoundError):
            yield from _lines_of(current, follow)
        time.sleep(0.1)


def _lines_of(path: Path, follow: bool) -> Iterator[bytes]:
    """The file's complete lines. With `follow`, new ones too, until the log is rotated."""
    with path.open("rb") as file:
        while True:
            is_last_look = not (follow and _is_same_file(path, file.fileno()))
            while (line := file.readline()).endswith(b"\n"):
                yield line
            if is_last_look:
                return
            file.seek(-len(line), os.SEEK_CUR)
            time.sleep(0.1)


def _is_same_file(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except FileNotFoundError:
        return False
