"""The processes that serve a home beside the service: `riffle mcp` and `riffle ui`.

Each holds a shared lock on one file. The kernel names a holder, and forgets one that has ended.
"""

import fcntl
import os
import signal
import struct
import sys
import time
from contextlib import suppress

from ..base.permissions import private
from ..config.home import Home

_KILL_SECONDS = 5
# `struct flock`, which is laid out differently on macOS.
_LAYOUT, _TYPE, _PID = ("qqihh", 3, 2) if sys.platform == "darwin" else ("hhqqi4x", 0, 4)


def enrol(home: Home) -> None:
    """Have `stop_all` find this process, for as long as it lives."""
    with suppress(OSError):
        home.create()
        fcntl.lockf(private(home.companions, os.O_RDWR | os.O_CREAT), fcntl.LOCK_SH)


def stop_all(home: Home) -> int:
    """End them, and return how many there were."""
    signalled: dict[int, float] = {}
    with suppress(FileNotFoundError), open(home.companions, "r+b") as file:
        while pid := _holder(file.fileno()):
            is_new = pid not in signalled
            waited = time.monotonic() - signalled.setdefault(pid, time.monotonic())
            if waited > 2 * _KILL_SECONDS:
                break
            if is_new or waited > _KILL_SECONDS:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGTERM if is_new else signal.SIGKILL)
            time.sleep(0.01)
    return len(signalled)


def _holder(descriptor: int) -> int:
    """Zero if there is none, or if it is in a container whose processes cannot be named."""
    question = [0] * 5
    question[_TYPE] = fcntl.F_WRLCK
    packed = fcntl.fcntl(descriptor, fcntl.F_GETLK, struct.pack(_LAYOUT, *question))
    answer = struct.unpack(_LAYOUT, packed)
    return 0 if answer[_TYPE] == fcntl.F_UNLCK else max(int(answer[_PID]), 0)
