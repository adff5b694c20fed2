"""The server through which machines sync. Its modules need the `sync` extra."""

from importlib import import_module

from ...base.errors import RiffleError


def require_driver() -> None:
    """Call it before importing any module of this package."""
    try:
        import_module("psycopg")
    except ImportError:
        raise RiffleError(
            "syncing needs the extra riffle-memory[sync]: in Riffle's checkout run "
            "`pip install '.[sync]'`, or for pipx `pipx inject riffle-memory 'psycopg[binary]'`"
        ) from None
