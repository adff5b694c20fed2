import shutil
import sqlite3
from contextlib import closing

import pytest

from riffle.base.errors import BadInput
from riffle.testing import open_service

SHOP = "git@github.com:acme/shop.git"


@pytest.mark.parametrize(("remote", "commits"), [(SHOP, 1), (None, 1), (None, 0)])
async def test_a_moved_repository_keeps_its_rules_and_its_successor_gets_none(
    service, repos, home, remote, commits
):
    shop = repos.init("shop", remote, commits)
    await repos.say(service, shop)
    (before,) = (await service.list())["memories"]
    shop.rename(home / "store")
    assert await repos.told(service, repos.init("shop", None, commits)) == ""
    assert "pnpm" in await repos.told(service, home / "store")
    (after,) = (await service.list(project=home / "store"))["memories"]
    assert (before["project"], after["project"]) == (str(shop), str(home / "store"))
    assert before["project_id"] == after["project_id"]
    assert await repos.questions(service) == []


async def test_a_move_to_another_disk_is_known_by_its_history(service, repos, home):
    shop = repos.init("shop", commits=2)
    await repos.say(service, shop)
    repos.commit(shop)
    shutil.copytree(shop, home / "store")
    shutil.rmtree(shop)
    assert "pnpm" in await repos.told(service, home / "store")


@pytest.mark.parametrize("origin", [None, SHOP])
@pytest.mark.parametrize("how", ["clone", "shallow", "clone of a clone", "worktree", "bare"])
async def test_every_kind_of_checkout_shares_the_project(service, repos, home, how, origin):
    shop = repos.init("shop", origin, commits=3)
    await repos.say(service, shop)
    https = origin and "https://ana:hunter2secret@GitHub.com:443/acme/shop/"
    if how == "worktree":
        repos.git(shop, "worktree", "add", home / "other")
    elif how == "bare":
        bare = repos.clone(shop, "shop.git", https, "--bare")
        repos.git(bare, "worktree", "add", home / "other", "main")
    elif how == "shallow":
        repos.clone(f"file://{shop}", "other", https, "--depth=1")
    else:
        source = shop if how == "clone" else repos.clone(shop, "middle")
        repos.clone(source, "other", https if how == "clone" else None)
    assert "pnpm" in await repos.told(service, home / "other")
    (project,) = await repos.projects(service)
    assert {str(shop), str(home / "other")} <= set(project["paths"])
    assert not any(b"hunter2" in f.read_bytes() for f in home.glob(".local/share/riffle/*.db*"))


async def test_a_submodule_is_a_project_of_its_own(service, repos):
    shop, lib = repos.init("shop"), repos.init("code/lib")
    repos.git(shop, "submodule", "add", lib, "lib")
    await repos.say(service, shop / "lib")
    assert [one["name"] for one in await repos.projects(service)] == ["lib"]
    assert (await service.list())["memories"][0]["project"] == str(shop / "lib")
    assert await repos.told(service, shop) == ""
    assert "pnpm" in await repos.told(service, lib)


async def test_a_folder_keeps_its_project_as_it_gains_git_a_commit_and_remotes(
    service, repos, home
):
    (home / "shop").mkdir()
    await repos.say(service, shop := home / "shop")
    for step in (
        ["init"],
        ["commit", "--allow-empty", "-m", "Begin"],
        ["remote", "add", "origin", SHOP],
        ["remote", "set-url", "origin", "https://gitlab.com/newco/store"],
    ):
        repos.git(shop, *step)
        assert "pnpm" in await repos.told(service, shop), step
    for name, remote in (("old", SHOP), ("new", "ssh://git@gitlab.com/newco/store.git")):
        assert "pnpm" in await repos.told(service, repos.clone(shop, name, remote))
    assert len(await repos.projects(service)) == 1


async def test_an_empty_repository_joins_the_project_whose_remote_it_is_given(service, repos):
    await repos.say(service, repos.init("shop", SHOP))
    await repos.say(service, fresh := repos.init("fresh", commits=0), "use uv instead of pip")
    repos.git(fresh, "remote", "add", "origin", SHOP)
    assert "pnpm" in await repos.told(service, fresh)
    assert [one["memories"] for one in await repos.projects(service)] == [2]


async def test_a_fork_with_its_upstream_is_the_same_project(service, repos):
    await repos.say(service, shop := repos.init("shop", SHOP))
    fork = repos.clone(shop, "fork", "git@github.com:ana/shop.git")
    repos.git(fork, "remote", "add", "upstream", SHOP)
    assert "pnpm" in await repos.told(service, fork)


async def test_a_fork_without_one_is_asked_about_and_the_answer_can_be_undone(service, repos):
    await repos.say(service, shop := repos.init("shop", SHOP))
    fork = repos.clone(shop, "ana/shop", "git@github.com:ana/shop.git")
    await repos.say(service, fork, "use uv instead of pip")
    assert "pnpm" not in await repos.told(service, fork)
    (item,) = await repos.questions(service)
    assert item["title"] == "Is github.com/ana/shop the same project as github.com/acme/shop?"

    await service.request("promote", filenames=[item["filename"]])
    assert "pnpm" in await repos.told(service, fork)
    assert "uv" in await repos.told(service, shop)

    await service.request("undo", filenames=[item["filename"]])
    told = [await repos.told(service, folder) for folder in (shop, fork)]
    assert [("pnpm" in one, "pip" in one) for one in told] == [(True, False), (False, True)]

    await service.request("reject", filenames=[item["filename"]])
    await repos.told(service, fork)
    assert await repos.questions(service) == []


@pytest.mark.parametrize("remotes", [True, False])
async def test_two_repositories_from_one_template_stay_apart(service, repos, home, remotes):
    template = repos.init("template")
    for name in ("blog", "shop"):
        shutil.copytree(template, home / name)
        repos.commit(home / name)
        if remotes:
            repos.git(home / name, "remote", "add", "origin", f"git@github.com:acme/{name}.git")
            repos.git(home / name, "remote", "add", "upstream", "git@github.com:acme/template.git")
    await repos.say(service, home / "shop")
    shutil.rmtree(home / "shop")
    assert await repos.told(service, home / "blog") == ""


async def test_clones_of_a_template_part_when_each_gets_its_own_remote(service, repos):
    template = repos.init("template", origin := "git@github.com:acme/template.git")
    for name in ("shop", "blog"):
        folder = repos.clone(template, name, origin)
        assert await repos.told(service, folder) == ""
        repos.git(folder, "remote", "set-url", "origin", f"git@github.com:acme/{name}.git")
        await repos.say(service, folder)
    assert [one["memories"] for one in await repos.projects(service)] == [1, 1]


async def test_a_repository_that_git_cannot_read_is_a_project_by_its_path(service, repos):
    shop = repos.init("shop", SHOP)
    config = (shop / ".git/config").read_text()
    (shop / ".git/config").write_text("[broken")

    async def insights():
        found = (await service.request("insights"))["observations"]
        return [one["message"] for one in found if one["type"] == "repository_unreadable"]

    await repos.say(service, shop)
    assert "pnpm" in await repos.told(service, shop)
    assert ["bad config line" in message for message in await insights()] == [True]
    (shop / ".git/config").write_text(config)
    assert "pnpm" in await repos.told(service, shop)
    assert await insights() == []


async def test_outside_git_the_project_is_where_the_host_was_started(
    repos, hook, home, riffle_home, autojump_clock
):
    for name in ("notes/deep", "elsewhere"):
        (home / name).mkdir(parents=True)

    async def say(service, folder, text):
        await hook(service, "UserPromptSubmit", session_id="s", cwd=str(home / folder), prompt=text)

    async with open_service(riffle_home) as service:
        await hook(service, "SessionStart", session_id="s", cwd=str(home / "notes"))
        await say(service, "notes/deep", "use pnpm instead of npm")
    async with open_service(riffle_home) as service:
        await say(service, "elsewhere", "use uv instead of pip")
        found = [(one["name"], one["memories"]) for one in await repos.projects(service)]
        assert found == [("notes", 2)]
        (home / "notes").rename(home / "journal")
        assert "pnpm" in await repos.told(service, home / "journal")
        (home / "notes").mkdir()
        assert await repos.told(service, home / "notes") == ""


async def test_a_project_that_is_turned_off_is_not_recorded(service, repos):
    (repos.init("shop", SHOP) / ".riffleignore").write_text("*")
    await service.inject({"type": "prompt", "text": "hi", "cwd": str(repos.init("shop"))})
    assert await repos.projects(service) == []


async def test_a_name_leads_to_its_repository_unless_it_was_a_project_first(service, repos):
    await service.remember("Posts are in Markdown", project="blog")
    for name in ("shop", "blog", "a/api", "b/api"):
        await repos.say(service, repos.init(name))

    async def texts(name):
        return [one["text"] for one in (await service.list(project=name))["memories"]]

    assert await texts("shop") == ["use pnpm instead of npm"]
    assert await texts("blog") == ["Posts are in Markdown"]
    with pytest.raises(BadInput, match="2 projects are named api"):
        await texts("api")


async def test_a_merge_leaves_no_row_under_the_old_id(service, repos, riffle_home):
    for name in ("shop", "blog"):
        await repos.say(service, repos.init(name))
    blog, shop = await repos.projects(service)
    merged = await service.request("merge_projects", project="blog", into="shop")
    assert (merged["id"], merged["memories"]) == (shop["id"], 2)
    assert len((await service.list(project=blog["id"]))["memories"]) == 2
    with closing(sqlite3.connect(riffle_home / "riffle.db")) as database:
        rows = [row for row in database.iterdump() if blog["id"] in row]
    assert [row.split('"')[1] for row in rows] == ["project_merges"]


async def test_forgetting_a_project_forgets_its_paths_and_remotes(service, repos, riffle_home):
    await repos.say(service, shop := repos.init("shop", SHOP))
    await service.request("forget", project=str(shop))
    assert await repos.projects(service) == []
    assert not any(b"acme" in file.read_bytes() for file in riffle_home.rglob("*.db*"))


async def test_in_a_plain_project_only_an_agents_statement_belongs_to_it(service, repos, home):
    (notes := home / "notes").mkdir()
    for folder in (notes, home):
        await repos.told(service, folder)
    for source, cwd in (("agent", notes), ("user", notes), ("agent", home)):
        await service.remember(f"The {source} in {cwd.name}", source=source, cwd=str(cwd))
    found = {one["text"]: one["project"] for one in (await service.list())["memories"]}
    assert found.pop("The agent in notes") == str(notes)
    assert list(found.values()) == [None, None]


async def test_a_hook_in_a_known_repository_starts_no_process(service, repos, monkeypatch):
    await repos.say(service, shop := repos.init("shop"))
    monkeypatch.setattr("subprocess.Popen", None)
    assert "pnpm" in await repos.told(service, shop)
    assert service.logged("actor_crashed") == []
