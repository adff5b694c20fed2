"""One suite, on the real file system, that every back end must pass."""

import os
import shutil
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("every_backend")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs what only Linux has")


async def test_a_save_arrives_unprompted(watched):
    watched.write("old.md", "Before the start.")
    async with watched():
        watched.write("new.md", "After the start.")
        await watched.until(["Before the start.", "After the start."], watched.texts)
        watched.write("old.md", "Edited.")
        (watched.root / "new.md").unlink()
        await watched.until(["Edited."], watched.texts)


@on_linux
async def test_excluded_directories_hold_no_watch_however_they_come(watched, backend):
    if backend == "recursive":
        pytest.skip("only FSEvents follows a tree without a watch for each directory")
    for name in ("node_modules/a/README.md", "drafts/deep/a.md", "docs/a.md"):
        watched.write(name)
    async with watched() as service:
        assert await watched.paths() == ["docs/a.md", "drafts/deep/a.md"]
        watched.write("docs/build/html/a.md")
        watched.write("py311/share/a.md")
        watched.write("py311/pyvenv.cfg")
        await service.request("exclusions", add=["drafts"])
        assert await watched.paths() == ["docs/a.md"]
        for folder in ("node_modules", "docs/build", "py311", "drafts", "drafts/deep"):
            assert not await watched.holds_watch_on(folder), folder
        assert await watched.holds_watch_on("docs") == (watched.backend != "poll")
        assert (await service.status())["watched_directories"] == 2


async def test_ignore_files_are_reloaded(watched):
    watched.write("a/private/b.md")
    watched.write("a/c.md")
    watched.write(".gitignore", "private/\n")
    async with watched():
        assert await watched.paths() == ["a/c.md"]
        watched.write(".gitignore", "# nothing\n")
        watched.write("a/.riffleignore", "c.md\n")
        await watched.until(["a/private/b.md"])


async def test_two_hundred_nested_directories_made_and_filled_at_once(watched):
    names = ["d/" * depth + "a.md" for depth in range(1, 201)]
    async with watched():
        for name in names:
            watched.write(name)
        await watched.until(names)


async def test_a_directory_renamed_and_then_written_in(watched):
    watched.write("old/deep/a.md")
    async with watched():
        (before,) = await watched.memories()
        (watched.root / "old").rename(watched.root / "new")
        watched.write("new/deep/b.md", "Written at once.")
        await watched.until(["new/deep/a.md", "new/deep/b.md"])
        watched.write("new/deep/c.md", "Written later.")
        await watched.until(["new/deep/a.md", "new/deep/b.md", "new/deep/c.md"])
        assert (await watched.service.show(before["id"]))["path"].endswith("new/deep/a.md")


async def test_a_directory_replaced_under_the_same_name_is_still_watched(watched):
    watched.write("docs/a.md")
    async with watched():
        shutil.rmtree(watched.root / "docs")
        watched.write("docs/a.md", "Again.")
        await watched.until(["Again."], watched.texts)
        watched.write("docs/b.md")
        await watched.until(["docs/a.md", "docs/b.md"])


async def test_a_root_deleted_and_made_again_loses_no_memory(watched):
    watched.write("docs/a.md")
    async with watched():
        shutil.rmtree(watched.root)
        assert await watched.paths() == ["docs/a.md"]
        assert str(watched.root) in (await watched.insights())["root_missing"]
        watched.write("b.md")
        await watched.until(["b.md", "docs/a.md"])
        assert await watched.insights() == {}


@on_linux
async def test_names_that_are_not_utf8_or_hold_newlines(watched, backend):
    if backend == "recursive":
        pytest.skip("macOS allows no such name")
    watched.write("caf\udce9/a.md")
    async with watched():
        watched.write("caf\udce9/b.md")
        watched.write("na\udcefve.md")
        watched.write("two\nlines.md")
        await watched.until(["caf\\xe9/a.md", "caf\\xe9/b.md", "na\\xefve.md", "two\nlines.md"])
        assert (await watched.why("caf\\xe9/b.md"))["verdict"] == "stored"
        watched.write("after.md")
        assert "after.md" in await watched.paths()


async def test_links_and_pipes_are_passed_over(watched, home):
    (home / "outside").mkdir()
    (home / "outside/secret.md").write_text("Not in the root.")

    def clutter(folder):
        folder.mkdir()
        (folder / "loop").symlink_to(folder)
        (folder / "self.md").symlink_to("self.md")
        (folder / "out").symlink_to(home / "outside")
        (folder / "out.md").symlink_to(home / "outside/secret.md")
        os.mkfifo(folder / "pipe.md")

    clutter(watched.root / "before")
    async with watched() as service:
        clutter(watched.root / "after")
        watched.write("after/a.md")
        await watched.until(["after/a.md"])
        names = ("pipe.md", "self.md", "out.md", "out/secret.md")
        outcomes = await service.inject(
            *({"type": "file_changed", "path": f"{watched.root}/after/{name}"} for name in names)
        )
    assert [outcome["verdict"] for outcome in outcomes] == ["rejected"] * 4
    assert outcomes[0]["reason"] == "not a regular file"


async def test_past_the_budget_the_rest_is_polled_and_status_says_so(watched):
    names = [f"{number}/a.md" for number in range(6)]
    for name in names:
        (watched.root / name).parent.mkdir()
    async with watched(max_directories=3) as service:
        for name in names:
            watched.write(name)
        await watched.until(names)
        if watched.backend != "poll":
            status = await service.status()
            assert (status["watched_directories"], status["polled_directories"]) == (3, 4)
            assert "max_directories" in (await watched.insights())["watch_budget_spent"]


async def test_a_burst_larger_than_the_kernels_queue_loses_nothing(watched):
    limit = Path("/proc/sys/fs/inotify/max_queued_events")
    if not limit.exists() or int(limit.read_text()) > 100_000:
        pytest.skip("the kernel's queue cannot be filled in a moment")
    watched.write("gone.md")
    logs = [watched.write(name).open("ab", buffering=0) for name in ("a.log", "b.log")]
    async with watched():
        # With no await in between nothing reads the queue, and only repeats would be merged.
        for number in range(int(limit.read_text()) + 10):
            logs[number % 2].write(b".")
        watched.write("late/a.md")
        (watched.root / "gone.md").unlink()
        await watched.until(["late/a.md"])
    for log in logs:
        log.close()
