"""One person's memory on several machines."""

import subprocess
from pathlib import Path

import pytest
import trio

pytestmark = pytest.mark.usefixtures("autojump_clock")


async def test_rules_statements_lessons_and_notes_reach_another_machine(team):
    async with team.machines("ana", "ana") as (laptop, desk):
        rule = await laptop.say("Use pnpm instead of npm")
        await laptop.remember("Deploys go out on Tuesdays \0 'at' 9 ☕")
        await laptop.learn()
        (laptop.wiki / "ops").mkdir()
        (laptop.wiki / "ops/backups.md").write_text("# Backups\n\nThey run at three.\n")
        await trio.sleep(3)  # nobody asks for a sync
        assert await desk.texts() == await laptop.texts()
        assert desk.pages() == laptop.pages()
        assert (await desk.show(rule))["project"] == desk.shop
        assert f"[{rule}] the user's rule" in await desk.told("npm install")
        assert "Fix: make test" in await desk.told("make check")


async def test_turns_events_documents_and_shell_history_stay(team):
    async with team.machines("ana") as (laptop,):
        Path(laptop.shop, "notes.md").write_text("# Notes\n\nA walrus wrote this document.\n")
        here = {"cwd": laptop.shop, "session": "s"}
        failed = {"type": "tool_finished", "tool": "Bash", "ok": False, "exit_code": 1, **here}
        await laptop.inject(
            {"type": "turn", "text": "A walrus said this", "project": laptop.shop},
            {"type": "prompt", "text": "Review the walrus. Do not modify walrus files.", **here},
            {"type": "file_changed", "path": f"{laptop.shop}/notes.md", "change": "added"},
            failed | {"input": {"command": "pytest walrus"}, "output": "FAILED walrus.py::test_a"},
        )
        await laptop.say("An otter stated this")
        await team.agree(laptop)
        kinds = {
            one["kind"] for one in (await laptop.list())["memories"] if "walrus" in one["text"]
        }
        assert kinds >= {"turn", "document", "failure"}
        assert "otter" in team.everything()
        assert "walrus" not in team.everything()
        assert str(laptop.folder) not in team.everything()


async def test_machines_that_agree_fall_silent(team):
    async with team.machines("ana", "ana") as machines:
        await machines[0].say("Use pnpm instead of npm")
        await machines[1].learn()
        (machines[1].wiki / "a.md").write_text("Log in with DB_PASSWORD=hunter2hunter2\n")
        await team.agree(*machines)
        pushes = team.sql("ana", "SELECT count(*) FROM riffle.pushes")
        await team.agree(*machines)
        assert team.sql("ana", "SELECT count(*) FROM riffle.pushes") == pushes
        assert "hunter2" not in team.everything()


async def test_a_project_is_left_out_both_ways_until_it_is_included(team):
    async with team.machines("ana", "ana", join=False) as (laptop, desk):
        await laptop.say("The client pays late")
        await laptop.remember("A global fact")
        (laptop.wiki / "a.md").write_text(f"---\nproject: {laptop.shop}\n---\nThe client's page\n")
        plan = await laptop.join(left_out=[laptop.shop], dry_run=True)
        assert (plan["unsent"]["statements"], plan["left_out"]) == (1, ["shop"])
        assert team.sql("ana", "SELECT * FROM riffle.records") == []
        await laptop.join(left_out=[laptop.shop])
        await desk.join()
        await desk.say("Said at the desk")
        await team.agree(laptop, desk)
        assert "client" not in team.everything()
        assert "Said at the desk" not in await laptop.texts()
        await laptop.request("sync_exclude", project=laptop.shop, undo=True)
        await team.agree(laptop, desk)
        assert len(await desk.texts()) == 4
        assert await laptop.texts() == await desk.texts()


async def test_a_repository_without_a_remote_is_one_project_on_both(team):
    async with team.machines("ana", "ana") as (laptop, desk):
        first, second = laptop.folder / "tool", desk.folder / "tool"
        subprocess.run(["git", "init", "-q", first], check=True)
        subprocess.run(["git", "-C", first, "commit", "-qm", "A", "--allow-empty"], check=True)
        subprocess.run(["git", "clone", "-q", first, second], check=True)
        await laptop.say("Use uv instead of pip", project=str(first))
        await desk.say("Use rg instead of grep", project=str(second))
        await team.agree(laptop, desk)
        assert "Use uv" in await desk.told(cwd=str(second))
        assert "Use rg" in await laptop.told(cwd=str(first))


async def apart(team, *machines):
    await team.agree(*machines)
    for machine in machines:
        machine.cable.state = "cut"


async def test_changes_to_different_things_both_stand(team):
    async with team.machines("ana", "ana") as (laptop, desk):
        id = await laptop.say("Tag releases by hand", rule=True)
        await apart(team, laptop, desk)
        await laptop.request("edit", id=id, text="Tag and sign releases by hand")
        await desk.request("pin", id=id)
        await team.agree(laptop, desk)
        for machine in (laptop, desk):
            [rule] = (await machine.request("rules"))["rules"]
            assert (rule["text"], rule["pinned"]) == ("Tag and sign releases by hand", True)


async def test_two_rewordings_are_both_kept_and_one_decision_settles_both_machines(team):
    async with team.machines("ana", "ana") as (laptop, desk):
        id = await laptop.say("Backups run nightly")
        await apart(team, laptop, desk)
        await laptop.request("edit", id=id, text="Backups run at three")
        await desk.request("edit", id=id, text="Backups go to tape")
        await team.agree(laptop, desk)
        both = ["Backups go to tape", "Backups run at three"]
        assert await laptop.texts() == await desk.texts() == both
        await desk.request("promote", filenames=await desk.pending("conflict"), keep=id)
        await team.agree(desk, laptop)
        hits = (await laptop.recall("backups", min_score=0))["hits"]
        assert [hit["text"] for hit in hits] == ["Backups run at three"]


async def test_two_given_fixes_are_both_kept(team):
    async with team.machines("ana", "ana") as (laptop, desk):
        id = await laptop.learn()
        await apart(team, laptop, desk)
        await laptop.request("edit", id=id, fix="make verify")
        await desk.request("edit", id=id, fix="just check")
        await team.agree(laptop, desk)
        fixes = {one["fix"] for one in (await laptop.list())["memories"]}
        assert fixes == {"make verify", "just check"}


async def test_a_lesson_learned_on_both_machines_becomes_one(team):
    async with team.machines("ana", "ana") as (laptop, desk):
        await apart(team, laptop, desk)
        await laptop.learn()
        await desk.learn()
        await team.agree(laptop, desk)
        for machine in (laptop, desk):
            assert [one["occurrences"] for one in (await machine.list())["memories"]] == [2]


@pytest.mark.parametrize("at", [None, "2001-01-01T00:00:00Z", "2090-01-01T00:00:00Z"])
async def test_opposite_rules_said_apart_leave_the_same_one_in_force(team, at):
    async with team.machines("ana", "ana") as (laptop, desk):
        await apart(team, laptop, desk)
        await laptop.say("Use pnpm instead of npm")
        await desk.say("Use npm instead of pnpm", at=at)
        await team.agree(laptop, desk)
        assert len(await laptop.rules()) == 1
        assert await laptop.rules() == await desk.rules()
        assert len(await laptop.texts()) == 2
        assert await desk.pending("conflict")


async def test_opposite_decisions_do_not_cancel_both_sides(team):
    async with team.machines("ana", "ana") as (laptop, desk):
        ids = [await laptop.say(f"Redis runs on port {port}") for port in (6379, 6380)]
        await apart(team, laptop, desk)
        for machine, kept in zip((laptop, desk), ids, strict=True):
            item = f"---\ntype: conflict\nmemories: [{', '.join(map(repr, ids))}]\n---\nPort?\n"
            Path(machine.home.brain, "raw/port.md").write_text(item)
            await machine.request("promote", filenames=["port.md"], keep=kept)
        await team.agree(laptop, desk)
        for machine in (laptop, desk):
            assert [(await machine.show(id))["superseded"] for id in ids] == [False, True]


async def test_an_item_decided_on_one_machine_leaves_the_others_queue(team):
    async with team.machines("ana", "ana") as (laptop, desk):
        await apart(team, laptop, desk)
        for machine in (laptop, desk):
            await machine.inject({"type": "prompt", "text": "Use uv, not pip", "cwd": machine.shop})
            assert await machine.pending("note")
        await laptop.request("reject", filenames=await laptop.pending("note"))
        await team.agree(laptop, desk)
        assert await desk.pending("note") == []


async def test_a_correction_of_a_wiki_note_holds_on_every_machine(team):
    async with team.machines("ana", "ana") as (laptop, desk):
        (laptop.wiki / "port.md").write_text("Redis runs on port 6379\n")
        await laptop.status(wait=True)
        [note] = (await laptop.list(kind="note"))["memories"]
        await laptop.say("Redis has moved to port 6380", correction_of=note["id"])
        await team.agree(laptop, desk)
        hits = (await desk.recall("redis port", min_score=0))["hits"]
        assert [hit["text"] for hit in hits] == ["Redis has moved to port 6380"]


async def test_pages_follow_edits_and_deletions_and_lose_no_words(team):
    async with team.machines("ana", "ana") as (laptop, desk):
        for name in ("both", "gone", "revived"):
            (laptop.wiki / f"{name}.md").write_text(f"The first {name}\n")
        (laptop.wiki / "private.md").write_text("Open <private>and hidden</private>\n")
        await apart(team, laptop, desk)
        (laptop.wiki / "gone.md").unlink()
        (laptop.wiki / "revived.md").unlink()
        (laptop.wiki / "both.md").write_text("At the laptop\n")
        for name in ("both", "revived", "private"):
            (desk.wiki / f"{name}.md").write_text(f"At the desk: {name}\n")
        await team.agree(laptop, desk)
        assert laptop.pages() == desk.pages()
        assert desk.pages() == {
            "both.md": "At the laptop\n",
            "both (other version).md": "At the desk: both\n",
            "revived.md": "At the desk: revived\n",
            "private.md": "At the desk: private\n",
        }
        assert "and hidden" in Path(laptop.home.brain, "raw/private.md").read_text()


async def test_three_versions_of_a_page_are_all_kept(team):
    async with team.machines("ana", "ana", "ana") as machines:
        await apart(team, *machines)
        for number, machine in enumerate(machines):
            (machine.wiki / "page.md").write_text(f"Version {number}")
        await team.agree(*machines)
        assert sorted(machines[0].pages().values()) == ["Version 0", "Version 1", "Version 2"]


async def test_forgetting_reaches_all_and_a_machine_that_was_away_does_not_bring_it_back(team):
    async with team.machines("ana", "ana", "ben") as (laptop, desk, bens):
        id = await laptop.say("The walrus contract ends in May")
        await laptop.request("share", ids=[id], to="team")
        (laptop.wiki / "page.md").write_text("A narwhal wrote this page\n")
        await team.agree(laptop, desk, bens)
        assert await bens.texts() == ["The walrus contract ends in May"]
        desk.cable.state = "cut"
        await desk.request("edit", id=id, text="The walrus contract ends in June")
        [note] = (await laptop.list(kind="note"))["memories"]
        await laptop.request("forget", ids=[id, note["id"]])
        await team.agree(laptop, bens)
        await team.agree(desk, laptop, bens)
        assert "walrus" not in team.everything()
        for machine in (laptop, desk, bens):
            assert await machine.texts() == []
            files = (path for path in Path(machine.home.root).rglob("*") if path.is_file())
            assert not [path for path in files if b"walrus" in path.read_bytes()]


@pytest.mark.parametrize("fault", ["lose the answer", "lose the commit"])
async def test_a_push_that_is_cut_off_makes_no_conflict_with_itself(team, fault):
    async with team.machines("ana", "ana") as (laptop, desk):
        id = await laptop.say("First wording")
        await team.agree(laptop, desk)
        laptop.cable.state = fault
        await laptop.request("edit", id=id, text="Second wording")
        await trio.sleep(3)
        assert laptop.cable.state == "cut"
        assert ("Second wording" in team.everything()) == (fault == "lose the answer")
        await laptop.request("edit", id=id, text="Third wording")
        await team.agree(laptop, desk)
        assert await laptop.texts() == await desk.texts() == ["Third wording"]


async def test_a_server_restored_from_a_backup_is_filled_again(team):
    async with team.machines("ana", "ana") as (laptop, desk):
        edited, forgotten = await laptop.say("Before"), await laptop.say("A walrus")
        await team.agree(laptop, desk)
        team.sql("admin", "CREATE TABLE r AS TABLE riffle.records")
        team.sql("admin", "CREATE TABLE p AS TABLE riffle.pushes")
        await laptop.request("edit", id=edited, text="After")
        await laptop.request("forget", ids=[forgotten])
        await laptop.say("Only after")
        await apart(team, laptop, desk)
        team.sql(
            "admin",
            """TRUNCATE riffle.records, riffle.pushes;
               INSERT INTO riffle.records TABLE r; INSERT INTO riffle.pushes TABLE p""",
        )
        async with team.machines("ana") as (new,):
            await new.say("From a new machine")
            await team.agree(new, laptop, desk)
            for machine in (new, laptop, desk):
                assert await machine.texts() == ["After", "From a new machine", "Only after"]
        assert "walrus" not in team.everything()


async def test_leaving_keeps_ones_own_and_joining_again_catches_up(team):
    async with team.machines("ana", "ana") as (laptop, desk):
        id = await laptop.say("Before leaving")
        await team.agree(laptop, desk)
        await desk.request("sync_leave")
        await desk.say("While away")
        await laptop.request("edit", id=id, text="Edited meanwhile")
        await trio.sleep(5)
        assert "While away" not in team.everything()
        assert await desk.texts() == ["Before leaving", "While away"]
        await desk.join()
        await team.agree(desk, laptop)
        assert await laptop.texts() == await desk.texts() == ["Edited meanwhile", "While away"]
