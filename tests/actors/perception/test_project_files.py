import pytest
import trio

from riffle.testing import open_service

README = "# Setup\nRun make.\n\n# Deploy\nShip on Fridays.\n"


@pytest.fixture
def clones(repos, home):
    shop = repos.init("code/shop", commits=0)
    (shop / "README.md").write_text(README)
    repos.commit(shop, "Explain the setup")
    repos.git(shop, "worktree", "add", home / "code/branch")
    return shop, repos.clone(shop, "code/second"), home / "code/branch"


@pytest.fixture
async def watching(clones, home, riffle_home, autojump_clock):
    async with open_service(riffle_home, {"watch": {"paths": [str(home / "code")]}}) as service:
        yield service


async def stored(service, kind="document", **flags):
    await trio.sleep(3)
    await service.status(wait=True)
    return (await service.list(kind=kind, **flags))["memories"]


async def last_lines(service):
    return sorted(memory["text"].splitlines()[-1] for memory in await stored(service))


async def test_three_checkouts_give_one_memory_shown_in_the_one_at_hand(watching, clones):
    assert [one["text"] for one in await stored(watching, "commit")] == ["Explain the setup"]
    for folder in clones:
        found = await stored(watching, project=folder)
        assert [one["path"] for one in found] == [str(folder / "README.md")] * 2
        why = await watching.request("why_path", path=str(folder / "README.md"))
        assert why["reason"] == "sections kept: 2"


async def test_a_section_stays_for_as_long_as_any_checkout_has_it(watching, clones):
    await stored(watching)
    shop, second, branch = (folder / "README.md" for folder in clones)
    shop.write_text(README.replace("Fridays", "Mondays"))
    assert await last_lines(watching) == ["Run make.", "Ship on Fridays.", "Ship on Mondays."]
    second.unlink()
    assert len(await last_lines(watching)) == 3
    branch.unlink()
    assert await last_lines(watching) == ["Run make.", "Ship on Mondays."]


async def test_a_move_stores_nothing_twice(watching, clones, home):
    before = {one["id"] for one in await stored(watching, None)}
    clones[1].rename(home / "code/store")
    assert {one["id"] for one in await stored(watching, None)} == before


async def test_two_projects_keep_their_own_copy_of_a_file(watching, repos):
    (repos.init("code/blog") / "README.md").write_text(README)
    assert len(await stored(watching)) == 4


async def test_a_fix_holds_in_any_checkout(service, repos, home):
    shop = repos.init("shop")
    call = {"tool": "Bash", "session": "s", "cwd": str(shop)}
    failed = {"ok": False, "exit_code": 2, "output": "make: *** No rule to make target 'check'."}
    await service.inject(
        {"type": "tool_finished", "input": {"command": f"make -C {shop}/api check"}}
        | call
        | failed,
        {"type": "tool_finished", "input": {"command": f"make -C {shop}/api test"}, "ok": True}
        | call,
    )
    shop.rename(store := home / "store")
    await repos.told(service, store)
    assert (await service.list(kind="failure", project=store))["memories"][0][
        "fix"
    ] == "make -C api test"


async def test_a_wiki_note_follows_its_project(service, repos, home):
    await repos.say(service, shop := repos.init("shop"))
    (item,) = (await service.request("pending"))["items"]
    shop.rename(home / "store")
    await repos.told(service, repos.init("shop"))
    await service.request("promote", filenames=[item["filename"]])
    assert len(await stored(service, "note", project=home / "store")) == 1


async def test_a_merge_keeps_one_copy_of_a_file_with_all_its_sections(watching, repos):
    for name in ("blog", "wiki"):
        (repos.init(f"code/{name}") / "log.md").write_text("# Day\nNothing new.\n\n" * 2)
    await stored(watching)
    await watching.request("merge_projects", project="blog", into="wiki")
    assert len(await stored(watching, project="wiki")) == 2
