"""`forget` and `redact`. Each test reads every byte of the home, so a new table cannot hide."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
import trio

from riffle.actors import eraser
from riffle.base.errors import BadInput, RiffleError
from riffle.config.home import Home
from riffle.storage.backups import backups_of, restore, set_aside_in
from riffle.storage.dead_letters import DeadLetters
from riffle.testing import open_service

DAY = 86400
OTHER_WORK = "$ python docs.py\nModuleNotFoundError: No module named 'sphinx'"
TOKEN = "Zq7x" + "Lm29VbTk84RwYp3N"


def files_holding(folder, *words):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [
        f.name for f in files if any(w.lower().encode() in f.read_bytes().lower() for w in words)
    ]


def filler(count, start=0):
    return [{"type": "turn", "text": f"Filler line {n} " * 9} for n in range(start, start + count)]


def call(command, output=None, session="s", **more):
    fields = {"tool": "Bash", "invocation": os.urandom(4).hex(), "session": session, **more}
    fields |= {"input": {"command": command}, "project": more.get("project", "shop")}
    result = {"ok": False, "exit_code": 1, "output": output} if output else {"ok": True}
    return [{"type": "tool_started", **fields}, {"type": "tool_finished", **fields, **result}]


async def back_up(clock, service):
    clock.jump(DAY)
    await trio.sleep(1)
    await service.status(wait=True)


async def texts(service):
    return sorted(memory["text"] for memory in (await service.list(limit=0))["memories"])


async def park(service, actor):
    while not any(
        one["name"] == actor and one["state"] == "parked"
        for one in (await service.status())["actors"]
    ):
        service.crash(actor)
        await trio.sleep(3)


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"PRAGMA secure_delete = ON; {script}")


async def test_forget_leaves_no_bytes_in_any_file(service, riffle_home, autojump_clock):
    await service.inject(*filler(300))
    said = {"type": "statement", "text": "The vault phrase is quixoticzebra"}
    service.poison("heuristic", "poisoned")
    stored, _ = await service.inject(said, said | {"id": "poisoned"})
    await service.inject(*filler(300, 300))
    await back_up(autojump_clock, service)
    await back_up(autojump_clock, service)
    assert len(files_holding(riffle_home, "quixoticzebr")) >= 4

    assert await service.request("forget", ids=[stored["memory"]]) == {
        "forgotten": [stored["memory"]]
    }
    assert files_holding(riffle_home, "quixoticzebr") == []
    assert DeadLetters(service.home).listing() == []
    assert (await service.recall("quixoticzebra"))["hits"] == []
    assert (await service.status())["memories"] == 600


async def test_forgetting_a_project_takes_all_of_it_and_nothing_else(
    service, riffle_home, autojump_clock
):
    here = {"project": "wombatshop", "session": "s", "branch": "numbat-branch"}
    await service.inject(
        {"type": "statement", "text": "The numbat service owns billing", "project": "wombatshop"},
        {"type": "prompt", "text": "always use numbat instead of quokka here", **here},
        *call("make numbat", "numbat.c:3: error: no", **here),
        {"type": "statement", "text": "Another project's statement", "project": "other"},
    )
    await back_up(autojump_clock, service)
    await service.request("forget", project="wombatshop")

    assert files_holding(riffle_home, "numbat") == []
    assert [memory["project"] for memory in (await service.list())["memories"]] == ["other"]


async def test_a_failure_goes_with_its_repeats_its_fix_and_the_turn_that_tells_of_it(
    service, riffle_home
):
    error = "ModuleNotFoundError: No module named 'dingo'"
    work = {"type": "turn", "speaker": "assistant", "project": "shop", "session": "s1"}
    for session in ("s1", "s2"):
        await service.inject(
            *call("python numbat.py", error, session),
            *call("pip install dingo", None, session),
            *call("python numbat.py", None, session),
        )
    await service.inject(
        work | {"text": f"$ python numbat.py\n{error}\n$ ls"}, work | {"text": OTHER_WORK}
    )
    await service.status(wait=True)
    [failure] = (await service.list(kind="failure"))["memories"]
    assert failure["fix"] == "pip install dingo"

    await service.request("forget", ids=[failure["id"]])
    assert files_holding(riffle_home, "numbat", "dingo") == []
    assert await texts(service) == [OTHER_WORK]


@pytest.mark.parametrize("kind", ["correction", "turn"])
async def test_an_imported_rule_and_its_turn_go_together(service, riffle_home, kind):
    said = {"text": "Use wombat instead of numbat.", "session": "s", "project": "shop"}
    events = [
        {"type": "prompt", "id": "p", **said},
        {"type": "turn", "id": "t", "speaker": "user", **said},
    ]
    await service.inject(*events)
    [memory] = (await service.list(kind=kind))["memories"]
    assert len((await service.request("forget", ids=[memory["id"]]))["forgotten"]) == 2
    await service.inject(*events)
    assert files_holding(riffle_home, "wombat") == []


async def test_another_memory_with_the_same_words_stays_whole_and_is_named(service):
    said = "Always deploy from the release branch"
    first, second = [(await service.remember(said, project=p, rule=True))["memory"] for p in "ab"]
    assert (await service.request("forget", ids=[first]))["same_words"] == [second]
    assert [event["text"] for event in (await service.show(second))["chain"]] == [said]
    assert [rule["id"] for rule in (await service.request("rules", project="b"))["rules"]] == [
        second
    ]


@pytest.mark.parametrize("actor", ["triage", "maintenance", "learner", "embedder", "tracker"])
async def test_no_optional_actor_is_needed(service, riffle_home, autojump_clock, actor):
    prompt = {"type": "prompt", "text": "Use wombat instead of numbat", "session": "s"}
    [outcome] = await service.inject(prompt)
    await service.status(wait=True)
    [item] = (await service.request("pending"))["items"]
    await service.request("promote", filenames=[item["filename"]])
    await back_up(autojump_clock, service)
    await park(service, actor)

    await service.request("forget", ids=[outcome["memory"]])
    assert files_holding(riffle_home, "wombat") + list(riffle_home.rglob("*wombat*")) == []
    assert await texts(service) == []


async def test_what_was_set_aside_is_reached(riffle_home, autojump_clock):
    async with open_service(riffle_home) as service:
        await service.remember("Tabs are for makefiles")
        gone = (await service.remember("The vault phrase is quixoticzebra"))["memory"]
    home = Home(riffle_home)
    sound, damaged = (restore(home, backups_of(home)[0], at) for at in (0, 1))
    damaged.write_bytes(b"junk" * 25 + damaged.read_bytes()[100:])
    (unrelated := riffle_home / "set-aside/other/riffle.db").parent.mkdir()
    unrelated.write_bytes(b"damaged, and without it" * 999)

    async with open_service(riffle_home) as service:
        [notice] = (await service.request("forget", ids=[gone]))["notices"]
    assert str(damaged) in notice
    assert set_aside_in(home) == [sound, unrelated]
    assert files_holding(riffle_home, "quixoticzebr") == []
    assert files_holding(sound.parent, "makefiles") == ["riffle.db"]


@pytest.mark.parametrize("way", ["restore", "by hand"])
async def test_nothing_returns_with_a_copy_that_was_kept_elsewhere(
    riffle_home, tmp_path, autojump_clock, way
):
    async with open_service(riffle_home) as service:
        await service.remember("Tabs are for makefiles")
        gone = (await service.remember("The vault phrase is quixoticzebra"))["memory"]
    [backup] = backups_of(service.home)
    shutil.copy(backup, tmp_path / "kept.db")
    async with open_service(riffle_home) as service:
        await service.request("forget", ids=[gone])
    if way == "restore":
        restore(service.home, shutil.copy(tmp_path / "kept.db", backup), 0)
    else:
        shutil.copy(tmp_path / "kept.db", service.home.database)

    async with open_service(riffle_home) as service:
        assert await texts(service) == ["Tabs are for makefiles"]
        await service.status(wait=True)
        assert files_holding(riffle_home, "quixoticzebr") == []


async def test_a_wipe_that_was_cut_short_is_finished_and_spares_what_came_later(
    riffle_home, autojump_clock, monkeypatch
):
    async with open_service(riffle_home) as service:
        await service.remember("The vault phrase is quixoticzebra")
        await back_up(autojump_clock, service)
        with monkeypatch.context() as broken:
            broken.setattr(eraser, "erase_from_copies", lambda *_: os.mkdir(riffle_home))
            with pytest.raises(RiffleError, match="could not yet be wiped"):
                await service.request("forget", matching="vault phrase")
        await service.remember("The vault phrase is changed")
    async with open_service(riffle_home) as service:
        await service.status(wait=True)
        assert await texts(service) == ["The vault phrase is changed"]
        assert files_holding(riffle_home, "quixoticzebr") == []
        assert list(riffle_home.glob("forgotten/*.unfinished")) == []


async def test_matching_previews_and_then_takes_all_that_holds_the_text(
    service, riffle_home, home, autojump_clock
):
    (note := home / "notes.md").write_text("# Clients\n\nWe bill Quokka\nLtd on Mondays.\n")
    (riffle_home / "brain/wiki/quokka-ltd.md").write_text("Quokka Ltd pays late.\n\nWe do not.\n")
    service.poison("heuristic", "poisoned")
    await service.inject(
        {"type": "file_changed", "path": str(note)},
        {"type": "statement", "text": 'Say "QUOKKA LTD" in full'},
        {"type": "statement", "text": "Ask Quokka Ltd first", "id": "poisoned"},
        {"type": "statement", "text": "Tabs are for makefiles"},
        {"type": "prompt", "text": "look at what quokka ltd sent", "session": "s"},
        {"type": "prompt", "text": "Always write to Quokka Ltd in French", "session": "s"},
        *call("grep -r 'Quokka Ltd' .", None),
        *call("make invoice", "invoice.c:3: error: no Quokka Ltd"),
    )
    execute(
        service.home.database,
        """CREATE TABLE added_later (id INTEGER PRIMARY KEY, body TEXT);
           INSERT INTO added_later (body) VALUES ('{"said": ["Quokka\\nLtd"]}'), ('other');""",
    )
    await back_up(autojump_clock, service)
    before = await texts(service)

    preview = await service.request("forget", matching="quokka ltd", dry_run=True)
    assert {"statement", "document", "failure", "note"} <= {e["kind"] for e in preview["excerpts"]}
    assert preview["rows"]["added_later"] == 1
    assert {name.split("/")[0] for name in preview["files"]} == {"brain", "backups", "dead-letters"}
    assert await texts(service) == before

    await service.request("forget", matching="quokka ltd")
    await service.inject({"type": "file_changed", "path": str(note)})
    await service.status(wait=True)
    assert files_holding(riffle_home, "quokka") + list(riffle_home.rglob("*quokka*")) == []
    assert await texts(service) == [
        "Tabs are for makefiles",
        "[forgotten] pays late.\n\nWe do not.",
    ]


@pytest.mark.parametrize("text", ["statement", "user", "100%", "a_c", "' OR 1 --", "type"])
async def test_a_text_to_match_is_only_text(service, text):
    await service.remember("Tabs abc are for 1000 makefiles")
    assert await service.request("forget", matching=text) == {"forgotten": []}
    assert len((await service.request("events"))["events"]) == 1


@pytest.mark.parametrize("text", ["", "  ", "ab"])
async def test_a_text_that_would_match_everything_is_refused(service, text):
    with pytest.raises(BadInput, match="needs 3 characters"):
        await service.request("forget", matching=text)


@pytest.mark.parametrize(
    ("stored", "typed"), [("ÉCOLE Müller", "école mu\u0308ller"), ("客户张伟", "张伟")]
)
async def test_matching_reads_any_script(service, stored, typed):
    await service.remember(f"The name is {stored}")
    await service.request("forget", matching=typed)
    assert (await texts(service), (await service.request("events"))["events"]) == ([], [])


async def test_redact_shows_secrets_masked_and_then_removes_them_from_every_copy(
    riffle_home, autojump_clock, monkeypatch
):
    with monkeypatch.context() as older_rules:
        older_rules.setattr("riffle.domain.text.redaction._by_shape", lambda text, _: text)
        async with open_service(riffle_home) as service:
            await service.inject(
                {"type": "statement", "text": f"The staging password is {TOKEN}, for now"},
                {"type": "statement", "text": f"I typed {TOKEN} twice"},
                {"type": "prompt", "text": f"Use --token {TOKEN} instead of ssh", "session": "s"},
                *call(f"API_TOKEN={TOKEN} make deploy", f"deploy.c:3: error: bad {TOKEN}"),
            )
            await back_up(autojump_clock, service)
    async with open_service(riffle_home) as service:
        preview = await service.request("redact", dry_run=True)
        assert preview["secrets"] == 1
        assert "password is [redacted], for now" in str(preview)
        assert TOKEN.lower() not in str(preview).lower()
        assert len(files_holding(riffle_home, TOKEN)) >= 3

        await service.request("redact")
        assert files_holding(riffle_home, TOKEN) + list(riffle_home.rglob("*zq7x*")) == []
        assert len(await texts(service)) == 4
        [hit] = (await service.recall("staging password"))["hits"][:1]
        assert hit["text"] == "The staging password is [redacted], for now"
        assert (await service.request("redact", dry_run=True))["excerpts"] == []


async def test_a_wipe_that_version_1_left_undone_is_finished(riffle_home, autojump_clock):
    async with open_service(riffle_home) as service:
        gone = (await service.remember("The vault phrase is quixoticzebra"))["memory"]
    execute(
        service.home.database,
        f"""INSERT INTO tombstones VALUES ('{gone}', NULL);
            REPLACE INTO marks VALUES ('forgetting.memories', '["{gone}"]');""",
    )
    async with open_service(riffle_home) as service:
        await service.status(wait=True)
        assert files_holding(riffle_home, "quixoticzebr") == []


async def test_a_rule_goes_with_what_was_told_tagged_and_shared_of_it(
    service, riffle_home, home, hook
):
    subprocess.run(["git", "init", "-q", shop := str(home / "shop")], check=True)
    said = "Use wombat instead of numbat"
    rule = (await service.remember(said, cwd=shop, rule=True))["memory"]
    assert "wombat" in await hook(service, "SessionStart", session_id="s", cwd=shop)
    await service.status(wait=True)
    execute(
        service.home.database,
        f"""INSERT INTO tagged_pairs (first, second, same, at) VALUES ('{said}', 'Use uv', 0, 0);
            INSERT INTO shares VALUES ('{rule}', 'repo', '- {said}');""",
    )
    assert (await service.request("told"))["deliveries"]

    [notice] = (await service.request("forget", ids=[rule]))["notices"]
    assert "instruction file" in notice
    assert files_holding(riffle_home, "wombat") == []
