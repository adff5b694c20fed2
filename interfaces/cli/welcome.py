"""The end of a first `setup`: it imports the person's history, and shows what that taught."""

import os
import re
from pathlib import Path

import click

from ...adapters.hosts.transcripts import find, usual_places
from ...client import Client
from .output import columns, counted, one_line
from .questions import agrees
from .transcripts import import_history, print_summary

_FIRST_BYTES = 200_000_000
_PROJECTS, _LINES = 3, 6
_TOLD = re.compile(r"^- \[\w+\] (.+)", re.MULTILINE)


def offer_history(yes: bool, as_json: bool) -> dict[str, int] | None:
    """Returns the counts of the import, if there was one."""
    files = find(filter(Path.exists, usual_places()))
    if not files:
        return None
    size = sum(map(os.path.getsize, files)) / 1e6
    question = f"\nLearn from your past sessions ({counted(len(files), 'file')}, {size:,.0f} MB)?"
    if not (yes or agrees(f"{question} Nothing leaves this machine.", default=True)):
        click.echo("`riffle import-transcripts` does that at any time.", err=as_json)
        return None
    newest = _newest(files)
    done = import_history(newest)
    if not as_json:
        print_summary(done)
        _show_what_was_learned(Client())
        if older := len(files) - len(newest):
            click.echo(f"\n`riffle import-transcripts` reads the {counted(older, 'older file')}.")
    return done.counts()


def _newest(files: list[Path]) -> list[Path]:
    """As many as are read in about a minute, oldest first."""
    room, count = _FIRST_BYTES, 0
    while count < len(files) and room > 0:
        count += 1
        room -= os.path.getsize(files[-count])
    return files[-count:]


def _show_what_was_learned(client: Client) -> None:
    """The top of the briefing in the largest projects. What holds in them all is shown once."""
    projects = sorted(client.request("projects")["projects"], key=lambda one: -one["memories"])
    seen: set[str] = set()
    shown = 0
    for project in projects:
        briefing = client.request("brief", project=project["id"])["text"]
        lines = [line for line in _TOLD.findall(briefing) if line not in seen][:_LINES]
        if lines:
            seen.update(lines)
            click.secho(f"\nIn {one_line(project['name'], 40)}, an agent is now told:", bold=True)
            click.echo("\n".join(f"  {one_line(line, columns() - 2)}" for line in lines))
            if (shown := shown + 1) == _PROJECTS:
                break
    if shown:
        click.echo("\n`riffle brief` in a project shows it all, and `riffle rules` your rules.")
    else:
        click.echo("\nThey hold no rule or lesson yet. `riffle recall` searches what was said.")
