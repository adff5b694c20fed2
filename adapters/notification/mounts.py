"""Finds the mounts on which the kernel does not hear of changes made from the other side."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

LINUX_TABLE = Path("/proc/self/mounts")

# WSL's Windows drives (9p, drvfs), network file systems, and a virtual machine's shared folders.
_REMOTE_TYPES = frozenset(
    """
    9p drvfs virtiofs vboxsf vmhgfs prl_fs fakeowner grpcfuse
    nfs nfs4 cifs smb3 smbfs afs ceph ceph-fuse glusterfs lustre gpfs beegfs davfs
    sshfs rclone s3fs gcsfuse juicefs gvfsd-fuse vmhgfs-fuse
    """.split()  # noqa: SIM905
)
_OCTAL = re.compile(r"\\([0-7]{3})")
_MACOS_LINE = re.compile(r"^.+? on (/.*) \((.*)\)$", re.MULTILINE)
_FRESH_SECONDS = 60  # a device's number is used again after it is unmounted


class RemoteMounts:
    """Tells whether a directory is on one. The table is read once for each device."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[bool, float]] = {}

    def hold(self, directory: str) -> bool:
        try:
            device, now = os.stat(directory).st_dev, time.monotonic()
            if device not in self._known or now > self._known[device][1] + _FRESH_SECONDS:
                self._known[device] = is_remote(os.path.realpath(directory), _table()), now
        except (OSError, subprocess.SubprocessError):
            return False
        return self._known[device][0]


def is_remote(path: str, table: dict[str, bool]) -> bool:
    """What `table` says of the innermost mount point above `path`."""
    above = (point for point in table if Path(path).is_relative_to(point))
    return table.get(max(above, key=len, default=""), False)


def linux_mounts(text: str) -> dict[str, bool]:
    """Each mount point in /proc's table, and whether it is remote. The last mount there counts."""
    rows = (row for line in text.split("\n") if len(row := line.split(" ")) > 2)
    return {
        _OCTAL.sub(lambda code: chr(int(code[1], 8)), point): kind.removeprefix("fuse.")
        in _REMOTE_TYPES
        for _, point, kind, *_ in rows
    }


def macos_mounts(text: str) -> dict[str, bool]:
    """The same from the output of `mount`, which marks the others `local`."""
    return {point: "local" not in flags.split(", ") for point, flags in _MACOS_LINE.findall(text)}


def _table() -> dict[str, bool]:
    if sys.platform == "darwin":
        return macos_mounts(os.fsdecode(subprocess.check_output(["/sbin/mount"], timeout=10)))
    return linux_mounts(os.fsdecode(LINUX_TABLE.read_bytes()))
