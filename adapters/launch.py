"""One service per home: its lock, and starting it in the background.

The lock is the kernel's, so it dies with its holder and is never stale. Whoever starts the
service takes the lock first and hands it over, so a crowd of hooks starts one process.
"""

import fcntl
import os
import sys

from ..base.decoding import ascii_lines
from ..base.permissions import private
from ..config.home import Home


def take_lock(home: Home) -> int | None:
    """The descriptor that now holds the home's lock, or None if another process has it."""
    descriptor = private(home.lock, os.O_RDWR | os.O_CREAT)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    os.ftruncate(descriptor, 0)  # any process id in it is a dead service's
    return descriptor


def sign_lock(descriptor: int) -> None:
    """Write this process's id in the lock, and keep child processes from inheriting it."""
    os.set_inheritable(descriptor, False)
    try:  # noqa: SIM105 (contextlib is slow to import)
        os.pwrite(descriptor, b"%-20d" % os.getpid(), 0)
    except OSError:
        pass  # a full disk must not stop the start, and `status` gives the id too


def lock_holder(home: Home) -> int | None:
    """The process id in the lock, which means something only while `is_locked`."""
    try:
        with open(home.lock, "rb") as file:
            return int(file.read())
    except (OSError, ValueError):
        return None


def is_locked(home: Home) -> bool:
    """Whether a service is starting, running or stopping in this home."""
    if not os.path.exists(home.lock):
        return False
    descriptor = take_lock(home)
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is None


def autostart_is_on(home: Home) -> bool:
    """`service.autostart`, read without the cost of loading every setting."""
    if value := os.environ.get("RIFFLE_SERVICE__AUTOSTART"):
        return value.strip().lower() not in ("false", "0", "no", "off")
    try:
        with open(home.config, "rb") as file:
            data = file.read()
    except OSError:
        return True
    settings = (line.partition(b"#")[0].translate(None, b" \t\"'") for line in ascii_lines(data))
    return not any(b"autostart=false" in setting for setting in settings)


def start_in_background(home: Home, *arguments: str) -> bool:
    """Start `riffle run` without waiting for it. False if a service has the home already."""
    home.create()
    lock = take_lock(home)
    if lock is None:
        return False
    if lock <= 2:  # the caller had closed a standard stream, which the child's would replace
        low, lock = lock, fcntl.fcntl(lock, fcntl.F_DUPFD_CLOEXEC, 3)
        os.close(low)

    import subprocess  # slow to import; `os.posix_spawn` lacks `setsid` in conda's and uv's builds

    service = [sys.executable, "-P", "-m", "riffle", "run", f"--lock={lock}", *arguments]
    try:
        with open(_errors_file(home), "wb", opener=private) as errors:
            # The shell exits at once, leaving the service to init and no zombie to the caller.
            # A host waits until its pipes close, so the service inherits nothing but the lock.
            subprocess.run(
                ["/bin/sh", "-c", '"$@" &', "sh", *service],
                env={**os.environ, "RIFFLE_HOME": home.root},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                pass_fds=[lock],
                start_new_session=True,
            )
    finally:
        os.close(lock)
    return True


def last_stderr_line(home: Home) -> str:
    """The last line that a background service wrote to standard error, if any."""
    try:
        with open(_errors_file(home), encoding="utf-8", errors="replace") as file:
            return file.read().strip().rpartition("\n")[2]
    except OSError:
        return ""


def _errors_file(home: Home) -> str:
    return os.path.join(home.logs, "stderr.txt")
