"""Documents, changes and commits."""

import os
import shutil
import subprocess
import time

import pytest
import trio

GUIDE = "# Deploys\n\nOn Tuesdays.\n\n# Backups\n\nEvery night, to the café's NAS.\n"
SECTIONS = ["# Backups\n\nEvery night, to the café's NAS.", "# Deploys\n\nOn Tuesdays."]


def changed(path, **fields):
    return {"type": "file_changed", "path": str(path), **fields}


async def test_an_edit_replaces_only_its_own_section(watched):
    watched.write("guide.md", GUIDE)
    async with watched():
        before = {memory["title"]: memory["id"] for memory in await watched.memories()}
        watched.write("guide.md", "# New\n\nFirst.\n\n" + GUIDE.replace("Tuesdays", "Mondays"))
        after = {memory["title"]: memory["id"] for memory in await watched.memories()}
    assert after.keys() == {"New", "Deploys", "Backups"}
    assert (after["Backups"] == before["Backups"], after["Deploys"] == before["Deploys"]) == (1, 0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
async def test_prose_reads_the_same_however_it_was_saved(watched, encoding):
    watched.write("guide.md", GUIDE.replace("\n", "\r\n").encode(encoding))
    async with watched():
        assert await watched.texts() == SECTIONS


@pytest.mark.parametrize("style", ["backup first", "temporary first"])
async def test_a_save_by_rename_is_one_edit(watched, style):
    guide = watched.write("guide.md", GUIDE)
    async with watched() as service:
        before = (await service.status())["events"]["accepted"]
        if style == "backup first":
            guide.rename(f"{guide}~")
            await trio.sleep(0.05)
            watched.write("guide.md", GUIDE + "\n# More\n\nText.")
            os.unlink(f"{guide}~")
        else:
            draft = watched.write("guide.new.md", GUIDE + "\n# More\n\nText.")
            await trio.sleep(0.05)
            draft.rename(guide)
        assert await watched.paths() == ["guide.md"]
        assert (await service.status())["events"]["accepted"] == before + 1
        assert len(service.logged("memory_stored")) == 3


async def test_a_restart_finds_what_happened_meanwhile_and_reads_nothing_else(watched):
    for name in ("same.md", "edited.md", "moved.md", "deleted.md", "same.py", "edited.py"):
        os.utime(watched.write(name, name), (0, time.time() - 60))
    async with watched():
        ids = {memory["text"]: memory["id"] for memory in await watched.memories()}
    watched.write("edited.md", "new text")
    os.utime(watched.write("edited.py", "x = 1"), (0, time.time() + 60))
    (watched.root / "moved.md").rename(watched.root / "there.md")
    (watched.root / "deleted.md").unlink()
    async with watched() as service:
        assert await watched.paths() == ["edited.md", "same.md", "there.md"]
        assert await watched.paths("change") == ["edited.py"]
        assert (await service.show(ids["moved.md"]))["path"].endswith("there.md")
        assert (await service.status())["events"]["seen"] == 4


async def test_a_root_that_is_missing_or_empty_at_a_start_keeps_its_memories(watched, home):
    watched.write("a.md")
    async with watched():
        watched.root.rename(home / "away")
    async with watched():
        assert await watched.paths() == ["a.md"]
    watched.root.mkdir()
    async with watched():
        assert await watched.paths() == ["a.md"]


async def test_a_forgotten_section_does_not_come_back(watched):
    watched.write("guide.md", GUIDE)
    async with watched() as service:
        (deploys,) = (one for one in await watched.memories() if one["title"] == "Deploys")
        await service.request("forget", ids=[deploys["id"]])
        watched.write("guide.md", GUIDE + "\n")
        assert await watched.texts() == SECTIONS[:1]


async def test_each_rejection_names_its_reason(watched):
    files = {
        "binary file": watched.write("a.md", b"\x89PNG\r\n\x1a\n\0\0\0\r" * 9),
        "too large: over 5 MB": watched.write("b.md", "word " * 1_100_000),
        "unchanged content": watched.write("c.md"),
        "credential file": watched.write(".env", "A=1"),
        "missing: the file vanished before it was read": watched.root / "d.md",
        "not an absolute path of at most 4096 characters": "e.md",
    }
    async with watched() as service:
        outcomes = await service.inject(*map(changed, files.values()))
        assert [outcome["reason"] for outcome in outcomes] == list(files)
        assert await watched.paths() == ["c.md"]


async def test_a_file_that_vanishes_on_its_way_to_being_read(watched):
    async with watched() as service:
        with service.stalled("perception"):
            path = watched.write("a.md")
            await trio.sleep(1)
            path.unlink()
        watched.write("b.md")
        assert await watched.paths() == ["b.md"]
        assert "vanished" in service.logged("event_rejected")[0]["reason"]


@pytest.mark.parametrize("pause", [0.02, 0.25])
async def test_a_file_rewritten_at_machine_speed_ends_in_step(watched, pause):
    async with watched() as service:
        for number in range(200):
            watched.write("status.md", f"Step {number}")
            await trio.sleep(pause)
        assert await watched.texts() == ["Step 199"]
        assert len(service.logged("memory_stored")) <= 41
        assert "machine speed" in service.logged("event_rejected")[0]["reason"]


@pytest.mark.parametrize(("saves", "verdict"), [(20, "stored"), (100, "rejected")])
async def test_a_flurry_of_saves_is_a_change_but_a_long_rattle_is_none(watched, saves, verdict):
    async with watched():
        for number in range(saves):
            watched.write("state.json", f"[{number}]")
            await trio.sleep(0.03)
        assert len(await watched.texts("change")) == (verdict == "stored")
        why = await watched.why("state.json")
        assert (why["verdict"], "machine speed" in why["reason"]) == (verdict, saves == 100)
        await trio.sleep(60)
        watched.write("state.json", "[]")
        assert await watched.texts("change") == ["Changed state.json"]


async def test_a_file_that_never_rests_does_not_hold_up_a_wait(watched):
    async def chatter():
        while True:
            watched.write("app.log", str(trio.current_time()))
            await trio.sleep(0.03)

    async with watched() as service, trio.open_nursery() as nursery:
        nursery.start_soon(chatter)
        await trio.sleep(1)
        with trio.fail_after(3):
            assert (await service.status(wait=True))["events"]["rejected"] > 0
        nursery.cancel_scope.cancel()


async def test_saves_of_a_source_file_make_one_change_an_hour(watched):
    watched.write("src/app.py", "PORT = 80\nHOST = 'a'\n")
    watched.commit("Start")
    async with watched():
        assert await watched.texts("change") == []
        watched.write("src/app.py", "PORT = 81\nHOST = 'a'\n")
        await trio.sleep(600)
        watched.write("src/app.py", "PORT = 8080\nHOST = 'a'\n")
        (change,) = await watched.memories("change")
        assert change["text"] == "Changed src/app.py\n- PORT = 80\n+ PORT = 8080"
        assert change["project"] == str(watched.root)
        later = changed(watched.write("src/app.py", "PORT = 90\n"), at="2099-01-01T00:00:00Z")
        assert (await watched.service.inject(later))[0]["verdict"] == "stored"


async def test_secrets_reach_no_document_change_or_commit(watched):
    token = "ghp_" + "a1B2" * 9
    watched.write("app.py", "x = 1\n")
    watched.commit(f"Drop {token}")
    async with watched():
        watched.write("app.py", f"x = '{token}'\n")
        watched.write("a.md", f"Use {token}.\n\n<private>\n\n# My salary\n\n</private>")
        for kind in ("document", "change", "commit"):
            (text,) = await watched.texts(kind)
            assert "[redacted]" in text
    stored = b"".join(path.read_bytes() for path in watched.riffle_home.glob("riffle.db*"))
    assert token.encode() not in stored
    assert b"salary" not in stored


@pytest.mark.parametrize("count", [5, 1500])
async def test_a_checkout_stores_no_changes(watched, count):
    watched.commit("Start")
    watched.git("switch", "-c", "other")
    for number in range(count):
        watched.write(f"src/{number % 30}/m{number}.py", f"x = {number}\n")
    watched.commit("Add modules")
    watched.git("switch", "main")
    async with watched() as service:
        watched.git("switch", "other")
        assert await watched.texts("change") == []
        assert await watched.texts("commit") == ["Add modules", "Start"]
        assert (await service.request("pending"))["items"] == []


async def test_a_stash_that_is_applied_is_no_change_but_an_edit_that_is_staged_is(watched):
    watched.write("stashed.py", "x = 1\n")
    watched.commit("Start")
    watched.write("stashed.py", "x = 2\n")
    watched.git("stash")
    async with watched():
        watched.git("stash", "pop")
        os.utime(watched.write("staged.py", "y = 1\n"), (1, 1))
        watched.git("add", "staged.py")
        assert await watched.paths("change") == ["staged.py"]


async def test_files_that_git_wrote_before_it_moved_head_are_no_changes(watched):
    watched.write("a.py", "x = 1\n")
    watched.commit("Start")
    watched.git("switch", "-c", "other")
    watched.write("a.py", "x = 2\n")
    watched.write("b.py", "y = 2\r\n")
    watched.commit("Other")
    watched.git("switch", "main")
    async with watched():
        watched.git("read-tree", "-m", "-u", "other")  # the first half of a checkout
        assert await watched.paths("change") == []


async def test_a_root_that_is_deleted_slowly_leaves_none_of_its_documents(watched):
    files = [watched.write(f"{number}.md", f"Note {number}.") for number in range(8)]
    async with watched():
        for file in files[:4]:
            file.unlink()
            await trio.sleep(2)
        shutil.rmtree(watched.root)
        await trio.sleep(10)
        assert await watched.paths() == []


async def test_a_note_with_a_stray_nul_is_kept(watched):
    watched.write("a.md", "Deploys go out\0 on Tuesdays.")
    async with watched():
        assert await watched.texts() == ["Deploys go out on Tuesdays."]


async def test_a_tool_that_rewrites_everything_stores_no_changes_then_or_later(watched):
    async with watched():
        for number in range(500):
            watched.write(f"m{number}.py", f"x = {number}\n")
        assert await watched.texts("change") == []
        await trio.sleep(5)
        watched.write("m1.py", "x = 'by hand'\n")
        assert await watched.paths("change") == ["m1.py"]
    async with watched():
        assert await watched.paths("change") == ["m1.py"]


async def test_commits_arrive_unprompted_and_a_rebase_doubles_none(watched, home):
    watched.commit("First")
    async with watched(home):
        watched.commit("Second\n\nWith a body.")
        await watched.until(["First", "Second\n\nWith a body."], watched.texts, "commit")
        watched.git("-c", "user.name=other", "commit", "--amend", "--allow-empty", "-C", "HEAD")
        watched.git("worktree", "add", "-b", "side", home / "side")
        assert [one["project"] for one in await watched.memories("commit")] == [
            str(watched.root)
        ] * 2


async def test_documents_are_global_until_their_folder_becomes_a_repository(watched):
    watched.write("docs/a.md")
    async with watched():
        assert [memory["project"] for memory in await watched.memories()] == [None]
        watched.commit("Start")
        assert [memory["project"] for memory in await watched.memories()] == [str(watched.root)]


async def test_a_lone_star_turns_a_project_off(watched):
    path = watched.write("a.md")
    watched.write(".riffleignore", "*\n")
    watched.commit("Start")
    async with watched() as service:
        assert (await service.inject(changed(path)))[0]["verdict"] == "rejected"
        assert (await service.status(wait=True))["memories"] == 0
        (watched.root / ".riffleignore").unlink()
        assert (await watched.paths(), await watched.texts("commit")) == (["a.md"], ["Start"])


@pytest.mark.parametrize("actor", ["watcher", "perception", "heuristic", "tracker", "memory"])
async def test_a_crash_in_a_stream_of_saves_loses_and_doubles_nothing(watched, actor):
    async with watched() as service:
        for number in range(60):
            watched.write(f"{number}.md", f"Note {number}")
            await trio.sleep(0.01)
            if number in (25, 45):
                service.crash(actor)
        assert await watched.texts() == sorted(f"Note {number}" for number in range(60))
        assert service.logged("actor_restarted")


async def test_why_tells_of_any_path(watched):
    for name in ("a.md", "a.py", "a.log", "dist/b.md", "c.md"):
        watched.write(name)
    watched.write(".gitignore", "c.md\n")
    watched.write("../b.md")
    watched.write("../picture.md", b"\0\1" * 3 + b"\0" * 99)
    async with watched():
        assert (await watched.why("../picture.md"))["reason"] == "binary file"
        assert (await watched.why("a.md"))["verdict"] == "stored"
        assert (await watched.why("a.py"))["verdict"] == "observed"
        assert await watched.why("a.log") == {"verdict": "rejected", "reason": "log file"}
        assert (await watched.why("b.md"))["reason"] == "there is no such file"
        assert "not in a watched folder" in (await watched.why("../b.md"))["reason"]
        excluded = [await watched.why(name) for name in ("dist", "dist/b.md", "c.md")]
    assert [(one["pattern"], one["tier"]) for one in excluded] == [
        ("dist", "default"),
        ("dist", "default"),
        ("c.md", "user"),
    ]


async def test_why_knows_a_page_of_the_wiki(watched, riffle_home):
    async with watched() as service:
        page = watched.write(riffle_home / "brain/wiki/deploys.md")
        await service.status(wait=True)
        assert (await watched.why(page))["verdict"] == "stored"


async def test_a_repository_that_git_refuses_is_reported_until_it_is_mended(watched):
    watched.commit("Start")
    good = (watched.root / ".git/config").read_text()
    watched.write(".git/config", "[core")
    watched.write("a.md")
    async with watched():
        assert "bad config line" in (await watched.insights())["repository_unreadable"]
        assert await watched.paths() == ["a.md"]
        watched.write(".git/config", good)
        watched.commit("Mend")
        assert await watched.insights() == {}
        assert await watched.texts("commit") == ["Mend", "Start"]


async def test_without_git_a_change_is_kept_and_an_insight_says_what_is_not(watched, monkeypatch):
    watched.commit("Start")
    monkeypatch.setenv("PATH", str(watched.root))
    async with watched():
        watched.write("app.py", "PORT = 80")
        assert await watched.texts("change") == ["Changed app.py"]
        assert "Install git" in (await watched.insights())["git_missing"]


async def test_riffles_own_home_is_never_watched(watched, home, riffle_home):
    async with watched(home, riffle_home / "brain"):
        watched.write(riffle_home / "brain/raw/a.md")
        watched.write("b.md")
        assert await watched.paths() == ["b.md"]
        assert "all of it is excluded" in (await watched.insights())["root_excluded"]


async def test_the_first_scan_keeps_the_last_thousand_commits_and_shows_its_progress(watched):
    watched.git("init", "-b", "main")
    commit = "commit refs/heads/main\ncommitter t <t@example.invalid> {0} +0000\ndata 4\n{0}\n"
    history = "".join(map(commit.format, range(1000, 2005)))
    subprocess.run(["git", "-C", watched.root, "fast-import", "--quiet"], input=history.encode())
    async with watched(watched.root) as service:
        assert await watched.texts("commit") == [str(number) for number in range(1005, 2005)]
        for number in range(40):
            watched.write(f"../notes/{number}.md")
        with service.stalled("perception"):
            await service.request("roots", add=["~/notes"])
            await trio.sleep(1)
            assert (await service.status())["scan"] == {"done": 0, "total": 40}
        assert "scan" not in await service.status(wait=True)


async def test_any_injected_path_gets_a_verdict(watched):
    paths = ["", "/", "//", "~", "/..", "/a\0b.md", "/a" * 100_000, "/" + "n" * 300 + ".md"]
    paths += ["/a" * 2000 + ".md", f"{watched.root}/", f"{watched.root}/\ud800.md"]
    async with watched() as service:
        outcomes = await service.inject(*map(changed, paths))
    assert {outcome["verdict"] for outcome in outcomes} <= {"rejected", "invalid"}


async def test_a_worktree_ignores_what_its_repository_excludes(watched, home):
    watched.commit("Begin")
    watched.write(".git/info/exclude", "scratch.md\n")
    watched.git("worktree", "add", home / "branch")
    for name in ("scratch.md", "plan.md"):
        watched.write(f"../branch/{name}", f"In {name}")
    async with watched(home / "branch"):
        assert await watched.texts() == ["In plan.md"]


async def test_a_tracked_file_is_kept_although_it_is_ignored(watched):
    for name in ("top.md", "gen/deep/kept.md", "gen/deep/made.md", "gen/late.md", "docs/a.md"):
        watched.write(name, f"In {name}")
    watched.write(".gitignore", "/top.md\ngen/\n")
    watched.commit("Begin")
    watched.git("add", "-f", "top.md", "gen/deep/kept.md")
    async with watched():
        assert await watched.paths() == ["docs/a.md", "gen/deep/kept.md", "top.md"]
        watched.git("add", "-f", "gen/late.md")
        watched.write("docs/.gitignore", "*.md\n")
        watched.write(".riffleignore", "top.md\n")
        await trio.sleep(5)
        assert await watched.paths() == ["docs/a.md", "gen/deep/kept.md", "gen/late.md"]
