"""`run`: the service in the foreground."""

import gc
import os
import resource
import signal
import sys
import time
from collections.abc import Sequence

import click

from ...adapters import launch
from ...base.errors import BadInput, RiffleError
from ...config.home import Home

_OPEN_FILES = 1024


def folders_named(given: Sequence[str]) -> list[str]:
    folders = [os.path.abspath(os.path.expanduser(name)) for name in given]
    for folder in folders:
        if not os.path.isdir(folder):
            problem = "is not a folder" if os.path.exists(folder) else "does not exist"
            raise BadInput(f"{folder} {problem}; name a folder to watch")
    return folders


@click.command()
@click.argument("folders", metavar="[DIR]...", nargs=-1)
@click.option("--exclude", metavar="PATTERN", multiple=True, help="Leave out matching paths.")
@click.option("--allow-faults", is_flag=True, help="Let `fault` events crash actors.")
@click.option("--log-level", type=click.Choice(["debug", "info", "warning", "error"]))
@click.option("--lock", type=int, hidden=True, help="A lock that the starter has taken.")
def run(
    folders: tuple[str, ...],
    exclude: tuple[str, ...],
    allow_faults: bool,
    log_level: str | None,
    lock: int | None,
) -> None:
    """Run the service in the foreground, until Ctrl-C.

    \b
    Examples:
      riffle run ~/notes
      riffle run ~/code ~/.config --exclude '*.bak' --exclude vendor
    """
    for early in (signal.SIGINT, signal.SIGTERM):  # until the service handles them
        signal.signal(early, lambda *_: sys.exit(0))
    paths, home = folders_named(folders), Home()

    from msgspec.structs import replace

    from ...config.layers import load_settings

    try:
        flags = {"log": {"level": log_level}} if log_level else {}
        settings = load_settings(home.config, os.environ, flags)
    except BadInput as error:
        from ...adapters.units import is_run_by_launchd

        if not is_run_by_launchd():
            raise
        # launchd starts it again every ten seconds after any status but 0.
        return click.echo(f"riffle: {error}", err=True)
    watch = settings.watch
    watch = replace(watch, paths=(*watch.paths, *paths), exclude=(*watch.exclude, *exclude))
    os.umask(0o077)
    _allow_more_files()
    home.create()
    held = _take_lock(home) if lock is None else lock
    launch.sign_lock(held)
    if lock is not None:
        os.chdir(home.root)  # or the starting folder could not be unmounted

    # numpy reads these on import. Without them idle threads spin, and huge pages waste memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    gc.disable()  # imports make no garbage, and collecting takes a tenth of the start-up time
    from ..process import serve

    def start_again(python: str) -> None:
        os.set_inheritable(held, lock is not None)
        os.execv(python, [python, "-P", "-m", "riffle", *sys.argv[1:]])

    settings = replace(settings, watch=watch)
    serve(home, settings, allow_faults, start_again, detached=lock is not None)


def _allow_more_files() -> None:
    """macOS allows a process 256, which a crowd of hooks and agents would use up."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (hard if 0 <= hard < _OPEN_FILES else _OPEN_FILES, hard)
        )


def _take_lock(home: Home) -> int:
    for _ in range(10):  # a client that looks at the lock holds it for a moment
        if (lock := launch.take_lock(home)) is not None:
            return lock
        time.sleep(0.02)
    holder = launch.lock_holder(home)
    raise RiffleError(
        f"a service is already running in {home.root}{f' (pid {holder})' if holder else ''}; "
        "stop it with `riffle stop`, or give it a folder with `riffle watch add DIR`"
    )
