"""The end of a first `setup`: it imports the person's history, and shows what that taught."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from ...adapters.hosts.transcripts import find, usual_places
from ...client import Client
from .output import columns, counted, one_line
from .questions import agrees
from .transcripts import import_history, print_summary

_FIRST_BYTES = 200_000_000
_SHOWN = 5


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
    rules = client.request("rules")["rules"]
    lessons = [one for one in client.list(kind="failure", limit=0)["memories"] if one["lesson"]]
    lessons.sort(key=lambda one: (not one["fix"], -one["occurrences"]))
    for memories, noun, command in (
        (rules, "rule", "riffle rules"),
        (lessons, "lesson", "riffle list --kind failure"),
    ):
        if memories:
            click.echo(f"\n{click.style(counted(len(memories), noun), bold=True)} (`{command}`):")
            for memory in memories[:_SHOWN]:
                click.echo("\n".join(_lines(memory)))
    if not (rules or lessons):
        click.echo("\nThey hold no rule or lesson yet. `riffle recall` searches what was said.")


def _lines(memory: Mapping[str, Any]) -> Iterator[str]:
    project = one_line(os.path.basename(memory["project"] or "") or "all", 16).ljust(18)
    width = max(40, columns() - 22)
    yield f"  {click.style(project, dim=True)}{one_line(memory['text'], width)}"
    if memory["fix"]:
        yield click.style(f"{'':20}fix: {one_line(memory['fix'], width - 5)}", fg="green")
