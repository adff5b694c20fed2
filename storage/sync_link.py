"""`sync.json`: the server that this machine has joined.

It is not in the database, so that going back to a backup joins no server that was left, and sends
no project that was left out.
"""

from pathlib import Path

import msgspec

from ..base.atomic import remove_durably, write_durably
from ..base.decoding import decode
from ..base.errors import RiffleError
from ..config.home import Home
from ..messages.sync import SyncLink

_NAME = "sync.json"


def load_link(home: Home) -> SyncLink | None:
    path = Path(home.path(_NAME))
    try:
        return msgspec.json.decode(decode(path.read_bytes()), type=SyncLink)
    except FileNotFoundError:
        return None
    except (OSError, msgspec.DecodeError) as error:
        raise RiffleError(
            f"{path} cannot be read ({error}); run `riffle sync join` again"
        ) from None


def save_link(home: Home, link: SyncLink | None) -> None:
    path = Path(home.path(_NAME))
    try:
        write_durably(path, msgspec.json.encode(link)) if link else remove_durably(path)
    except OSError as error:
        raise RiffleError(f"{path} cannot be written: {error.strerror}") from None
