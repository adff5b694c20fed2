"""`uninstall`: every hook, unit and process, and on request the data."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click

from ...adapters import companions, units
from ...adapters.hosts.catalogue import HOSTS
from ...adapters.hosts.host import Host
from ...adapters.hosts.plugins import PLUGINS, has_plugin
from ...adapters.hosts.program import Program, this_program
from ...adapters.hosts.settings_files import apply, discard_backups, holds_riffle, plan
from ...base.errors import RiffleError
from ...config.home import Home
from .lifecycle import stop_service
from .output import counted, json_option, print_json, printable, short_path
from .questions import agrees


@click.command()
@click.option("--purge", is_flag=True, help="Also delete your memories, brain and settings.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before purging.")
@json_option
def uninstall(purge: bool, yes: bool, as_json: bool) -> int:
    """Take Riffle out of your agents and shells, and stop it.

    Your memories are kept, unless you give --purge. Run it before you remove the program.

    \b
    Examples:
      riffle uninstall && pipx uninstall riffle-memory
      riffle uninstall --purge
    """
    home = Home()
    place = short_path(home.root)
    question = f"Delete every memory, note, backup and setting in {place}, for good?"
    if purge and not yes and not agrees(question, default=False):
        raise RiffleError("nothing was removed; answer y, or give --yes")
    program = this_program(home.root)
    steps: list[Callable[[], Iterator[str]]] = [
        *(partial(_remove_hooks, host, program, purge) for host in HOSTS.values()),
        *(partial(_remove_plugin, host) for host in HOSTS.values()),
        partial(_remove_unit, program),
        partial(_stop, home),
    ]
    removed, problems = [], []
    for step in steps:  # one broken file must not leave everything else in place
        try:
            for done in step():
                removed.append(done)
                if not as_json:
                    click.echo(done)
        except RiffleError as error:
            problems.append(str(error))
            click.echo(f"riffle: {printable(str(error))}", err=True)
    is_purged = purge and not problems
    last_words = _purge(home) if is_purged else f"Your memories are kept in {place}."
    if as_json:
        print_json({"removed": removed, "problems": problems, "purged": is_purged})
    elif problems:
        click.echo(f"{last_words} Mend what is named above, and run this again.")
    else:
        click.echo(f"{last_words}\nRestart any agent that is open. To remove the program too, run:")
        click.echo("  pipx uninstall riffle-memory    # or: uv tool uninstall riffle-memory")
    return 1 if problems else 0


def _remove_hooks(host: Host, program: Program, purge: bool) -> Iterator[str]:
    edits = host.edits(program)
    changes = [plan(edit, remove=True) for edit in edits if holds_riffle(edit.path)]
    for change in filter(None, changes):
        apply(change)
        yield f"Removed from {host.title}: {short_path(str(change.path))}"
    for edit in edits:
        for kept in discard_backups(edit, every=purge):
            yield f"Kept an earlier copy of your settings: {short_path(str(kept))}"


def _remove_plugin(host: Host) -> Iterator[str]:
    if has_plugin(host.name):
        PLUGINS[host.name].remove()
        yield f"Removed the plug-in from {host.title}."


def _remove_unit(program: Program) -> Iterator[str]:
    if units.uninstall(unit := units.unit_for(program)):
        yield f"Removed {short_path(str(unit.path))}"


def _stop(home: Home) -> Iterator[str]:
    if os.path.isdir(home.root):  # an open agent still runs its hooks, which would start it again
        Path(home.uninstalled_flag).touch(0o600)
    if count := companions.stop_all(home):
        yield f"Stopped {counted(count, 'process', 'processes')} of `riffle mcp` and `riffle ui`."
    if stop_service(home):
        yield "Stopped the service."


def _purge(home: Home) -> str:
    from ...storage.purge import purge

    if left := purge(home):
        names = printable(", ".join(left))
        return f"Deleted Riffle's files in {short_path(home.root)}. These are not its own: {names}"
    return f"Deleted {short_path(home.root)}."
