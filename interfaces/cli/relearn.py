"""`riffle relearn`: today's rules, applied to what was captured under older ones."""

from itertools import islice

import click

from ...base.errors import RiffleError
from ...client import Client
from .output import counted, json_option, print_json


@click.command()
@json_option
def relearn(as_json: bool) -> None:
    """Derive lessons and rules again from past sessions.

    It reads the events that are kept, and the transcripts of those sessions that are still on
    disk. No memory is lost, and what you edited, approved or forgot stays so.

    \b
    Example:
      riffle relearn
    """
    from ...adapters.hosts.transcripts import events_in, find, usual_places
    from .transcripts import import_history

    client = Client()
    if client.home.paused:
        raise RiffleError("capture is paused, so nothing can be learned; run `riffle resume`")
    page = client.request("relearn")
    before, results = page["lessons"], page["results"]
    while page["results"]:
        page = client.request("relearn", after=page["last"])
        results += page["results"]

    on_disk = find(place for place in usual_places() if place.exists())
    known = set(client.request("known_sessions")["sessions"])
    files = [
        file
        for file in on_disk
        if any(getattr(event, "session", None) in known for event in islice(events_in(file), 5))
    ]
    import_history(files)
    client.status(wait=True)
    after = client.request("relearn_rules")
    lessons = after["lessons"]

    if as_json:
        counts = {"results": results, "transcripts": len(files), "lessons": lessons}
        return print_json(counts | {"lessons_before": before, "rules_changed": after["rules"]})
    click.echo(f"Read {counted(results, 'stored call')} and {counted(len(files), 'transcript')}.")
    click.echo(f"Riffle now holds {counted(lessons, 'lesson')}; it held {before:,}.")
    if after["rules"]:
        click.echo(f"{counted(after['rules'], 'rule')} changed. See them with: riffle rules --all")
    if unread := len(on_disk) - len(files):
        click.echo(
            f"{counted(unread, 'transcript')} of sessions that Riffle never saw went unread. "
            "To learn from those too, run: riffle import-transcripts"
        )
