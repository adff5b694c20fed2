"""Deletes a home."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from ..base.atomic import DRAFT_PREFIX
from ..config.home import MCP_SOCKET, Home, default_root

_OTHER_NAMES = frozenset(
    f"""
    {MCP_SOCKET} index set-aside spare-link damaged last-stored forgotten hook-counts.json sync.json
    .learned-exclusions.last-good
    """.split()
)


def purge(home: Home) -> list[str]:
    """Returns the names that were left: `RIFFLE_HOME` may name a folder that holds other things."""
    root = Path(os.path.realpath(home.root))
    if not root.is_dir():
        return []
    is_default = home.root == os.path.abspath(os.path.expanduser(default_root()))
    ours = _OTHER_NAMES | {Path(path).name for path in vars(home).values() if path != home.root}
    prefixes = Path(home.database).name, DRAFT_PREFIX
    for entry in list(root.iterdir()):
        if is_default or entry.name in ours or entry.name.startswith(prefixes):
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
    if not (left := sorted(os.listdir(root))):
        with suppress(OSError):  # a mount point stays
            root.rmdir()
            Path(home.root).unlink(missing_ok=True)  # a link to it
    return left
