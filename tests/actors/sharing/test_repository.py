import itertools
import json
import os
import subprocess

import pytest

from riffle.base.errors import BadInput
from riffle.domain.sharing.block import BEGIN, END, entries_in

NUMBERS = itertools.count()


def git(folder, *arguments):
    command = ["git", "-C", folder, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def shop(home):
    git(home, "init", "-q", "-b", "main", "shop")
    git(home / "shop", "commit", "-q", "--allow-empty", "-m", "Start")
    return home / "shop"


@pytest.fixture
def share(service):
    async def share(folder, text):
        id = (await service.remember(text, project=str(folder), rule=True))["memory"]
        await service.request("share", ids=[id], cwd=str(folder))
        return id

    return share


@pytest.fixture
def told(service, hook):
    async def told(folder, command=None, session=None):
        await service.status(wait=True)
        fields = {"session_id": session or f"s{next(NUMBERS)}", "cwd": str(folder)}
        if command is None:
            return await hook(service, "SessionStart", source="startup", **fields)
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return await hook(service, "PreToolUse", tool_use_id=f"c{next(NUMBERS)}", **call, **fields)

    return told


def block(*lines):
    return "\n".join([BEGIN, *(f"- {line}" for line in lines), END, ""])


@pytest.mark.parametrize(
    "saved",
    [
        b"# Shop\n\nNo last line end",
        b"\xef\xbb\xbf# Shop\r\n\r\nCaf\xc3\xa9\r\n",
        b"# Caf\xe9 \x93shop\x94\n",
        "\ufeff# Café\r\n".encode("utf-16-be"),
        "\ufeff# Café\r\n".encode("utf-16-le"),
    ],
)
async def test_the_rest_of_the_file_is_kept_byte_for_byte(service, shop, share, told, saved):
    (file := shop / "CLAUDE.md").write_bytes(saved)
    file.chmod(0o664)
    id = await share(shop, "Menus say café")
    assert file.read_bytes().startswith(saved)
    assert "café" not in await told(shop)  # the host reads it there
    await service.request("unshare", ids=[id])
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (saved, 0o664)
    assert sorted(os.listdir(shop)) == [".git", "CLAUDE.md"]


async def test_nothing_is_staged_or_committed(shop, share):
    await share(shop, "Use pnpm instead of npm")
    assert git(shop, "status", "--porcelain") == "?? AGENTS.md\n"
    assert git(shop, "rev-list", "--count", "HEAD") == "1\n"


async def test_a_file_that_was_committed_empty_stays(service, shop, share):
    (shop / "AGENTS.md").touch()
    git(shop, "add", ".")
    git(shop, "commit", "-qm", "Add instructions")
    await service.request("unshare", ids=[await share(shop, "Use pnpm instead of npm")])
    assert git(shop, "status", "--porcelain") == ""


async def test_a_file_that_git_ignores_is_passed_over(shop, share):
    (shop / ".gitignore").write_text("CLAUDE.md\n")
    (shop / "CLAUDE.md").write_text("Mine\n")
    await share(shop, "Use pnpm instead of npm")
    assert entries_in((shop / "AGENTS.md").read_text()) == ["Use pnpm instead of npm"]


async def test_a_link_out_of_the_project_is_not_written_through(home, shop, share):
    (home / "elsewhere.md").write_text("Mine\n")
    (shop / "AGENTS.md").symlink_to(home / "elsewhere.md")
    with pytest.raises(BadInput, match="leads out"):
        await share(shop, "Use pnpm instead of npm")
    assert (home / "elsewhere.md").read_text() == "Mine\n"


async def test_sharing_again_after_an_edit_replaces_the_line(service, shop, share):
    id = await share(shop, "Tag releases by hand")
    await service.request("edit", id=id, text="Tag and sign releases by hand")
    await service.request("share", ids=[id])
    assert entries_in((shop / "AGENTS.md").read_text()) == ["Tag and sign releases by hand"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [("Log in with DB_PASSWORD=hunter2hunter2", "secret"), ("Build in {}/out", "path of this")],
)
async def test_one_refusal_blocks_the_whole_write(service, shop, text, reason):
    said = ("Use pnpm instead of npm", text.format(shop))
    ids = [(await service.remember(one, project=str(shop), rule=True))["memory"] for one in said]
    with pytest.raises(BadInput, match=reason):
        await service.request("share", ids=ids)
    assert not (shop / "AGENTS.md").exists()


@pytest.mark.parametrize("at_first", [None, "# Shop\n", f"# Shop\n\n{block('Tag by hand')}"])
async def test_two_peoples_additions_merge(home, shop, share, at_first):
    if at_first:
        (shop / "AGENTS.md").write_text(at_first)
        git(shop, "add", ".")
        git(shop, "commit", "-qm", "Add instructions")
    git(home, "clone", "-q", "shop", "second")
    added = {shop: ["Use pnpm", "Sign commits"], home / "second": ["Squash merges", "Use tabs"]}
    for folder, lines in added.items():
        for line in lines:
            await share(folder, line)
        git(folder, "add", ".")
        git(folder, "commit", "-qm", "Share")
    git(home / "second", "pull", "-q", "--no-rebase", "--no-edit")
    merged = entries_in((home / "second/AGENTS.md").read_text())
    assert {*merged} - {"Tag by hand"} == {*itertools.chain(*added.values())}


async def test_a_teammate_is_told_and_warned_and_follows_the_file(shop, told):
    (file := shop / "AGENTS.md").write_text(block("Use pnpm instead of npm", "Etiketten per Hand"))
    assert "Etiketten per Hand" in await told(shop)
    assert "Use pnpm instead of npm" in await told(shop, "npm install")
    file.write_text(block("Use yarn instead of npm"))
    assert "Etiketten" not in await told(shop)
    assert "Use yarn" in await told(shop, "npm install")
    file.unlink()
    assert await told(shop, "npm install") == ""


async def test_a_host_that_loads_the_file_is_not_told_it_again(shop, told):
    (shop / "CLAUDE.md").write_text(block("Use pnpm instead of npm", "`make a` fails: no. Fix: b"))
    assert await told(shop) == ""


async def test_a_shared_lesson_warns_once_in_a_session(service, shop, told):
    call = {"type": "tool_finished", "tool": "Bash", "session": "s", "cwd": str(shop)}
    error = "make: *** No rule to make target 'check'.  Stop."
    failed, _ = await service.inject(
        call | {"input": {"command": "make check"}, "ok": False, "exit_code": 2, "output": error},
        call | {"input": {"command": "make test"}, "ok": True, "exit_code": 0},
    )
    await service.request("share", ids=[failed["memory"]])
    assert (await told(shop)).count("make check") == 1
    await service.request("forget", ids=[failed["memory"]])
    assert "Fix: make test" in await told(shop, "make check -j2", "later")
    assert await told(shop, "make check", "later") == ""
    assert await told(shop, "make build") == ""


async def test_a_line_never_overrules_the_person(service, shop, told):
    (shop / "AGENTS.md").write_text(block("Use npm instead of pnpm"))
    await service.remember("Use pnpm instead of npm", project=str(shop), rule=True)
    assert "Use npm" not in await told(shop)
    assert await told(shop, "pnpm install") == ""
    assert [item["type"] for item in (await service.request("pending"))["items"]] == ["conflict"]


async def test_a_line_stays_in_its_project(shop, told):
    (shop / "AGENTS.md").write_text(block("Tag releases by hand"))
    git(shop, "init", "-q", "vendored")
    assert await told(shop / "vendored") == ""


async def test_a_dated_line_lapses(shop, told):
    (shop / "AGENTS.md").write_text(block("Never use npm. (until 2020-01-31)"))
    assert (await told(shop), await told(shop, "npm install")) == ("", "")


def test_the_commands_say_what_they_did(riffle, shop):
    id = riffle.json("remember", "Use pnpm instead of npm", cwd=shop)["memory"]
    assert f"Shared {id} in ~/shop/AGENTS.md: Use pnpm" in riffle("share", id, cwd=shop).stdout
    assert not json.loads(riffle("share", id, "--json").stdout)["shared"][0]["changed"]
    assert "out of ~/shop/AGENTS.md" in riffle("unshare", id).stdout
    assert not (shop / "AGENTS.md").exists()
    assert riffle("share", "ffffff").returncode == 2
