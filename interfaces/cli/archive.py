"""`export`, `import` and `restore`."""

import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import click
import msgspec

from ...adapters import launch
from ...base.atomic import replacing
from ...base.errors import BadInput, RiffleError
from ...base.spelling import did_you_mean
from ...client import Client, project_argument, working_folder
from ...config.home import Home
from ...storage import backups
from ...storage.export.files import add_brain_files, file_records
from ...storage.export.projects import of_project
from ...storage.export.records import BrainFileRecord, ExclusionsRecord, ExportRecord
from ...storage.export.stream import read_records, write_records
from ...storage.export.tables import table_records
from ...storage.sqlite.database import open_for_reading
from ...storage.sqlite.migrations import MIGRATIONS, version_of
from ...storage.sqlite.store import Store
from .lifecycle import stop_service
from .output import counted, json_option, print_json, print_table, short_path


@click.command()
@click.argument("file", default="-", type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--project", metavar="P", help="Only this project: a folder or a name.")
@json_option
def export(file: str, project: str | None, as_json: bool) -> None:
    """Write all that Riffle holds as JSON Lines.

    \b
    Examples:
      riffle export riffle.jsonl
      riffle export --project . shop.jsonl
      riffle export | gzip > riffle.jsonl.gz
    """
    client, counts = Client(), Counter[str]()

    def counting(written: Iterable[ExportRecord]) -> Iterator[ExportRecord]:
        for record in written:
            counts[record.tag] += 1
            yield record

    home = client.home
    only = project and client.request("project", project=project_argument(project))["id"]
    with _reading(client) as store, store.transaction(), _writing(file) as output:
        everything: Iterable[ExportRecord]
        everything = chain(table_records(store.database), file_records(home))
        if only:
            everything = of_project(everything, store, only)
        write_records(output, home.root, counting(everything), time.time())
    if file == "-":
        return
    if as_json:
        return print_json({"path": os.path.abspath(file), "records": counts})
    click.echo(f"Exported {_summary(counts)} to {short_path(file)}.")


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@json_option
def import_(file: str, as_json: bool) -> None:
    """Add what an export holds. Twice is the same as once.

    \b
    Examples:
      riffle import riffle.jsonl
      gunzip -c riffle.jsonl.gz | riffle import -
    """
    client = Client()
    with _on_disk(file, client.home) as path:
        # Reading to the end checks every record, before anything is changed.
        found = [r for r in read_records(path) if isinstance(r, BrainFileRecord | ExclusionsRecord)]
        client.list(limit=1)  # fail now if the service cannot start
        with _reading(client) as store:
            pages = [one for one in found if isinstance(one, BrainFileRecord)]
            added = {
                "brain_file": add_brain_files(client.home, pages, store.forgetting.is_forgotten)
            }
        for saved in (one for one in found if isinstance(one, ExclusionsRecord)):
            client.request("exclusions", merge=msgspec.to_builtins(saved))
        counts = +Counter(added | client.request("import", path=path, cwd=working_folder()))
    if as_json:
        return print_json({"added": counts})
    click.echo(f"Imported {_summary(counts)}." if counts else "All of it is here already.")


@click.command()
@click.argument("backup", required=False)
@json_option
def restore(backup: str | None, as_json: bool) -> None:
    """List the backups, or go back to one.

    The service is stopped first. The present database is set aside, not overwritten.

    \b
    Examples:
      riffle restore
      riffle restore 20260302T090000Z-daily.db
    """
    home = Home()
    kept = {path.name: path for path in backups.backups_of(home)}
    if backup is None:
        if as_json:
            return print_json({"backups": list(kept)})
        if not kept:
            return click.echo("There is no backup yet. The running service makes one a day.")
        sizes = ((name, f"{path.stat().st_size / 1e6:.1f} MB") for name, path in kept.items())
        return print_table(("backup", "size"), sizes)
    if (name := os.path.basename(backup)) not in kept:
        hint = did_you_mean(name, kept) or "; `riffle restore` lists them"
        raise BadInput(f"there is no backup named {name}{hint}")
    stop_service(home)
    if (lock := launch.take_lock(home)) is None:
        raise RiffleError("the service has started again; pause your agents, and try again")
    try:
        replaced = backups.restore(home, kept[name], time.time())
    finally:
        os.close(lock)
    if as_json:
        return print_json({"restored": name, "set_aside": replaced and str(replaced)})
    click.echo(f"Went back to {name}.")
    if replaced:
        click.echo(f"The database that it replaced is now {short_path(str(replaced))}.")


@contextmanager
def _reading(client: Client) -> Iterator[Store]:
    """A connection of this process's own, so that an export holds up nothing in the service."""
    path = client.home.database
    if os.path.exists(path):
        with closing(open_for_reading(path)) as database:
            if version_of(database) == len(MIGRATIONS):
                yield Store(database)
                return
    client.list(limit=1)  # the service makes the database, or brings it up to date
    with closing(open_for_reading(path)) as database:
        yield Store(database)


@contextmanager
def _writing(file: str) -> Iterator[BinaryIO]:
    """The output. An existing file is replaced only once the new export is complete."""
    if file == "-":
        yield sys.stdout.buffer
    elif os.path.exists(file) and not os.path.isfile(file):
        with open(file, "wb") as device:
            yield device
    else:
        target = Path(file).resolve()
        if not target.parent.is_dir():
            raise BadInput(f"the folder {target.parent} does not exist; name another file")
        with replacing(target) as output:
            yield output


@contextmanager
def _on_disk(file: str, home: Home) -> Iterator[str]:
    """A path that can be read twice, and by the service."""
    path = os.path.realpath(file)
    if file != "-" and os.path.isfile(path) and path.isprintable():
        yield path
        return
    home.create()
    with click.open_file(file, "rb") as source, tempfile.NamedTemporaryFile(dir=home.root) as copy:
        shutil.copyfileobj(source, copy)
        copy.flush()
        yield copy.name


def _summary(counts: Counter[str]) -> str:
    memories = counted(counts["memory"], "memory", "memories")
    relations, events, pages = (
        counted(counts[kind], kind.replace("_", " "))
        for kind in ("relation", "event", "brain_file")
    )
    return f"{memories}, {relations}, {events} and {pages}"
