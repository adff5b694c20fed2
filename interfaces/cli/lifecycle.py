"""`start`, `stop` and `status`."""

import os
import signal
import sys
import time
from contextlib import suppress

import click

from ...adapters import launch
from ...base.errors import RiffleError
from ...client import Client, Json
from ...config.home import Home
from .output import (
    age,
    counted,
    duration,
    json_option,
    print_json,
    print_table,
    printable,
    short_path,
)
from .run import folders_named

_STOP_SECONDS = 60
_STATE_COLOURS = {"running": "green", "degraded": "yellow", "restarting": "yellow"}


@click.command()
@click.argument("folders", metavar="[DIR]...", nargs=-1)
@click.option("--exclude", metavar="PATTERN", multiple=True, help="Leave out matching paths.")
@json_option
def start(folders: tuple[str, ...], exclude: tuple[str, ...], as_json: bool) -> None:
    """Start the service in the background.

    \b
    Examples:
      riffle start
      riffle start ~/notes && riffle status --wait
    """
    client, paths = Client(), folders_named(folders)
    was_running = client.status()["running"]
    if was_running:
        from .watching import add_patterns, add_roots

        add_patterns(client, exclude)
        add_roots(client, paths)
    else:
        client.start(*(f"--exclude={pattern}" for pattern in exclude), *paths)
    status = client.status()
    if as_json:
        return print_json(status)
    click.echo(f"Riffle is {'already ' * was_running}running (pid {status['pid']}).")
    if paths:
        click.echo("It is reading your files: `riffle status --wait` follows its progress.")


@click.command()
@json_option
def stop(as_json: bool) -> None:
    """Stop the service, once it has finished what it holds."""
    stopped = stop_service(Home())
    if as_json:
        return print_json({"running": False, "stopped": stopped})
    click.echo("Riffle has stopped." if stopped else "Riffle was not running.")


def stop_service(home: Home) -> bool:
    """Stop the service and wait until it is gone. Returns whether one was running."""
    deadline, signalled = time.monotonic() + _STOP_SECONDS, None
    while launch.is_locked(home):
        if not signalled and (
            signalled := launch.lock_holder(home) or Client(home.root).status()["pid"]
        ):
            with suppress(ProcessLookupError):
                os.kill(signalled, signal.SIGTERM)
                os.kill(signalled, signal.SIGCONT)  # a stopped process handles no signal
        if signalled and launch.lock_holder(home) not in (signalled, None):
            break  # a hook has started the next one already
        if time.monotonic() > deadline:
            raise RiffleError(f"the service did not stop; end it with `kill -9 {signalled}`")
        time.sleep(0.01)
    return bool(signalled)


@click.command()
@click.option("--wait", is_flag=True, help="Return once scans, spool and vectors are all done.")
@json_option
def status(wait: bool, as_json: bool) -> int:
    """Show the service and its actors.

    \b
    Examples:
      riffle status
      riffle status --wait --json
    """
    client = Client()
    if wait and not as_json and sys.stderr.isatty():
        _show_progress(client)
    found = client.status(wait)
    if as_json:
        print_json(found)
    elif found["running"]:
        _print_status(found)
    else:
        click.echo("riffle: the service is not running; start it with `riffle start`", err=True)
    return 0 if found["running"] else 1


def _show_progress(client: Client) -> None:
    from rich.console import Console

    from ..progress import ProgressBars

    with ProgressBars(Console(stderr=True)) as bars:
        while (found := client.status())["running"] and not found["idle"]:
            if any(actor["state"] == "degraded" for actor in found["actors"][-1:]):
                return  # memory cannot commit, and the wait itself will say why
            bars.show(found)
            time.sleep(0.1)


def _print_status(status: Json) -> None:
    events = status["events"]
    state = click.style("paused", fg="yellow") if status["paused"] else "running"
    click.echo(
        f"{click.style('Riffle', bold=True)} {status['version']} is {state} (pid {status['pid']})\n"
    )
    watching = counted(status["watched_directories"], "directory", "directories")
    if polled := status.get("polled_directories"):
        watching += f", and polling {polled:,} more"
    lines = {
        "home": short_path(status["home"]),
        "memories": f"{status['memories']:,}",
        "pending": f"{status['pending']:,}" + " (`riffle review`)" * bool(status["pending"]),
        "watching": watching,
        "model": printable(status["model"] or "none, so recall is by keywords only"),
        "events": f"{events['seen']:,} seen, {events['accepted']:,} accepted, "
        f"{events['rejected']:,} rejected",
    }
    for work in ("download", "scan", "embedding"):
        if progress := status.get(work):
            lines[work] = f"{progress['done']:,} of {progress['total'] or 0:,}"
            if seconds := progress.get("seconds_left"):
                lines[work] += f", about {duration(seconds)} left"
    for host, hooks in status.get("hooks", {}).items():
        last = f", last {age(hooks['last_fired'])}" if hooks["last_fired"] else ""
        lines[host] = f"{counted(hooks['fired'], 'hook')}, {hooks['bad']:,} unreadable{last}"
    if spooled := status.get("spooled"):
        lines["spool"] = f"{spooled:,} waiting"
    for label, value in lines.items():
        click.echo(f"{click.style(printable(label).ljust(13), dim=True)}{value}")
    click.echo()
    print_table(
        ("actor", "state", "restarts", "mailbox", "processed"),
        (
            (
                actor["name"],
                click.style(actor["state"], fg=_STATE_COLOURS.get(actor["state"], "red")),
                actor["restarts"],
                actor["mailbox"],
                actor["processed"],
            )
            for actor in status["actors"]
        ),
    )
    for actor in status["actors"]:
        if actor["problem"]:
            click.secho(f"\n{actor['name']}: {printable(actor['problem'])}", fg="yellow")
