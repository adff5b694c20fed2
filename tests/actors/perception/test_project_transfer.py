"""Projects on their way to another machine, and up from version 1."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from riffle.config.home import Home
from riffle.interfaces.cli.lifecycle import stop_service
from riffle.storage.sqlite.migrations import MIGRATIONS
from riffle.testing import open_service

SHOP = "git@github.com:acme/shop.git"


@pytest.mark.parametrize("remote", [SHOP, None])
def test_one_project_goes_to_a_machine_with_other_paths(riffle, repos, home, remote):
    shop, blog = repos.init("a/shop", remote, commits=2), repos.init("a/blog")
    riffle.json("remember", "Prices are integer cents", cwd=shop)
    riffle.json("remember", "Posts are in Markdown", cwd=blog)
    riffle.json("remember", "Lunch is at noon", "--global")
    riffle.json("export", "--project", ".", home / "shop.jsonl", cwd=shop)
    exported = (home / "shop.jsonl").read_text()
    assert [word in exported for word in ("cents", "blog", "Posts", "Lunch")] == [1, 0, 0, 0]

    shutil.copytree(shop, home / "hidden")
    shutil.rmtree(home / "a")
    other = {"env": {"RIFFLE_HOME": str(home / "other")}}
    try:
        assert riffle.json("import", home / "shop.jsonl", **other)["added"]["memory"] == 1
        assert riffle.json("import", home / "shop.jsonl", **other)["added"] == {}
        (waiting,) = riffle.json("list", **other)["memories"]
        assert waiting["project"] == "shop"
        assert "not on this machine" in riffle("projects", **other).stdout
        assert not riffle.json("list", "--project", repos.init("a/shop"), **other)["memories"]

        (home / "hidden").rename(store := home / "store")
        (attached,) = riffle.json("list", "--project", store, **other)["memories"]
        assert (attached["project"], attached["project_id"]) == (str(store), waiting["project_id"])
    finally:
        stop_service(Home(home / "other"))


def test_projects_are_listed_renamed_and_merged(riffle, repos):
    shop, blog = repos.init("shop", SHOP), repos.init("blog")
    for folder in (shop, blog):
        riffle.json("remember", f"This is the {folder.name}", cwd=folder)
    riffle.json("projects", "rename", ".", "store", cwd=shop)
    for arguments, cause in (
        (("rename", "store", "blog"), "another project is named blog"),
        (("rename", "store", " "), "a name is one line"),
        (("merge", "stor", "blog"), "did you mean"),
        (("merge", shop, "store"), "nothing to merge"),
    ):
        refused = riffle("projects", *arguments)
        assert (refused.returncode, cause in refused.stderr) == (2, True), refused.stderr
    assert "2 memories" in riffle("projects", "merge", blog, "store").stdout
    (project,) = riffle.json("projects")["projects"]
    assert (project["name"], project["remotes"]) == ("store", ["github.com/acme/shop"])
    assert project["paths"] == [str(shop), str(blog)]


def test_a_hook_takes_the_workspace_from_its_hosts_variable(riffle, home):
    (deep := home / 'my "notes"/deep').mkdir(parents=True)
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(deep)}
    payload = json.dumps(prompt | {"prompt": "use pnpm instead of npm"})
    riffle("start")
    riffle("hook", "claude-code", input=payload, env={"CLAUDE_PROJECT_DIR": str(deep.parent)})
    riffle("status", "--wait")
    assert [one["project"] for one in riffle.json("list")["memories"]] == [str(deep.parent)]


def write_version_1(riffle_home, memories, events=()):
    riffle_home.mkdir(parents=True)
    with closing(sqlite3.connect(riffle_home / "riffle.db")) as database, database:
        database.executescript(f"{MIGRATIONS[0]}; PRAGMA user_version = 1")
        for number, (project, kind, text, path, at) in enumerate(memories):
            database.execute(
                """INSERT INTO memories (id, kind, text, project, source, path, created_at,
                       importance, confidence) VALUES (?, ?, ?, ?, 'user', ?, ?, 50, 0.8)""",
                (f"{number:012x}", kind, text, str(project), path and str(path), at),
            )
        database.execute("UPDATE totals SET memories = ?", (len(memories),))
        for number, project in enumerate(events):
            database.execute(
                """INSERT INTO events (id, type, at, received_at, session, project, verdict,
                       payload)
                   VALUES (?1, 'prompt', ?1, ?1, 's', ?2, 'stored', ?3)""",
                (number, str(project), json.dumps({"project": str(project)})),
            )


async def test_version_1_is_joined_where_it_was_split_by_path(
    repos, home, riffle_home, autojump_clock
):
    store, lib = repos.init("store", commits=0), repos.init("lib")
    repos.commit(store, "Add the cart")
    at = int(repos.git(store, "log", "-1", "--format=%at"))
    second, reused = repos.clone(store, "second"), repos.init("reused")
    repos.git(second, "submodule", "add", lib, "lib")
    (home / "notes/deep").mkdir(parents=True)
    moved = home / "shop"
    write_version_1(
        riffle_home,
        [
            *((p, "statement", f"Said in {p.name}", None, 1) for p in (moved, second, reused)),
            *((p, "commit", "Add the cart", None, at) for p in (moved, second)),
            *((p, "document", "Run make.", p / "docs/a.md", 1) for p in (moved, second)),
            (reused, "commit", "Begin something else", None, 1),
            (second / ".git/modules/lib", "statement", "Said in lib", None, 1),
            (home / "notes", "statement", "Said in notes", None, 1),
            ("diary", "statement", "Said by name", None, 1),
        ],
        events=[home / "notes", home / "notes/deep"],
    )
    async with open_service(riffle_home) as service:

        async def texts(project):
            return sorted(one["text"] for one in (await service.list(project=project))["memories"])

        assert await texts(store) == ["Add the cart", "Run make.", "Said in second", "Said in shop"]
        (document,) = (await service.list(kind="document", project=store))["memories"]
        assert document["path"] == str(store / "docs/a.md")
        assert await texts(second / "lib") == ["Said in lib"]
        assert await texts("diary") == ["Said by name"]
        assert await texts(reused) == []
        assert await texts("reused.before") == ["Begin something else", "Said in reused"]
        names = [one["name"] for one in await repos.projects(service)]
        assert names == ["diary", "lib", "notes", "reused.before", "second"]
