import fcntl
import os
import sys

import pytest
import trio

from riffle.adapters.notification import mounts, portable
from riffle.adapters.notification.recursive import Recursive
from riffle.base.atomic import write_durably
from riffle.storage.spool import Spool
from riffle.testing import open_service

WSL = r"""/dev/sdc / ext4 rw,relatime 0 0
C:\134 /mnt/c 9p rw,noatime,aname=drvfs;path=C:\ 0 0
/dev/sdd /mnt/c/disk ext4 rw 0 0
nas:/export /mnt/team\040files nfs4 rw 0 0
me@box: /mnt/box fuse.sshfs rw 0 0
portal /mnt/docs fuse.portal rw 0 0
"""
MACOS = """/dev/disk3s1s1 on / (apfs, sealed, local, read-only, journaled)
//me@nas/share on /Volumes/team (old) (smbfs, nodev, nosuid, mounted by me)
"""


@pytest.mark.parametrize(
    ("table", "remote", "local"),
    [
        (
            mounts.linux_mounts(WSL),
            ["/mnt/c", "/mnt/c/Users", "/mnt/team files/a", "/mnt/box"],
            ["/home", "/mnt/code", "/mnt/c/disk/a", "/mnt/docs"],
        ),
        (mounts.macos_mounts(MACOS), ["/Volumes/team (old)/a"], ["/Users/me", "/Volumes/team"]),
    ],
)
def test_the_innermost_mount_says_whether_a_folder_is_remote(table, remote, local):
    assert [path for path in remote + local if mounts.is_remote(path, table)] == remote


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for /proc")
async def test_a_windows_drive_is_polled_and_an_insight_says_why(
    home, riffle_home, monkeypatch, autojump_clock
):
    (home / "c/notes").mkdir(parents=True)
    (home / "mounts").write_text("C: / 9p rw 0 0\n")
    monkeypatch.setattr(mounts, "LINUX_TABLE", home / "mounts")
    async with open_service(riffle_home, {"watch": {"paths": [str(home / "c")]}}) as service:
        status = await service.status(wait=True)
        assert (status["watched_directories"], status["polled_directories"]) == (0, 2)
        (home / "c/notes/a.md").write_text("Saved from the other side.")
        await trio.sleep(5)
        assert len((await service.list(kind="document"))["memories"]) == 1
        observations = (await service.request("insights"))["observations"]
        assert [one["type"] for one in observations] == ["remote_mount"]


def test_with_fsevents_a_root_is_watched_once_and_pruned_folders_are_not_reported(
    home, monkeypatch
):
    built, real = [], portable.RustNotify
    monkeypatch.setattr(portable, "RustNotify", lambda *given: built.append(given) or real(*given))
    for name in ("docs", "later", "node_modules"):
        (home / name).mkdir()
    backend, heard = Recursive(), set()
    for directory in (home, home / "docs", home / "later"):
        backend.watch(str(directory))
        backend.apply()
    for name in ("node_modules/a.md", "later/a.md"):
        (home / name).touch()
    while str(home / "later/a.md") not in heard:
        heard |= backend.read().paths
    backend.close()
    assert [paths for paths, *_ in built] == [[str(home)]]
    assert str(home / "node_modules/a.md") not in heard


def test_where_there_is_a_full_sync_files_and_their_folders_get_one(home, monkeypatch):
    synced = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda file, _: synced.append(os.fstat(file).st_ino))
    write_durably(home / "note", b"text")
    Spool(str(home)).put(b"payload")
    assert set(synced) == {path.stat().st_ino for path in (home, *home.iterdir())}
