import subprocess

import pytest

from riffle.base.errors import BadInput


async def test_a_statement_is_stored_as_it_was_said(service):
    said = "Do NOT deploy on Fridays;\n'); DROP TABLE memories; -- 金曜日"
    outcome = await service.remember(said, session="s1", at="2026-03-02T10:00:00+01:00")
    memory = await service.show(outcome["memory"])
    assert memory["text"] == said
    assert (memory["kind"], memory["source"], memory["session"]) == ("statement", "user", "s1")
    assert (memory["created_at"], memory["event"]) == ("2026-03-02T09:00:00Z", outcome["event"])
    assert (memory["recurrence_count"], memory["occurrences"], memory["project"]) == (0, 1, None)


@pytest.mark.parametrize(("source", "confidence"), [("user", 0.8), ("agent", 0.6), ("hook", 0.3)])
async def test_confidence_starts_from_the_source(service, source, confidence):
    outcome = await service.remember("The staging database is read-only", source=source)
    assert (await service.show(outcome["memory"]))["confidence"] == confidence


async def test_an_id_seen_before_changes_nothing(service):
    event = {"type": "statement", "id": "once", "text": "Tabs are for makefiles"}
    first, second = await service.inject(event, event | {"text": "Something else"})
    [third] = await service.inject(event)
    assert [o["verdict"] for o in (first, second, third)] == ["stored", "duplicate", "duplicate"]
    assert [m["text"] for m in (await service.list())["memories"]] == [event["text"]]


async def test_the_same_words_under_a_new_id_are_a_new_memory(service):
    outcomes = [await service.remember("Tabs are for makefiles") for _ in range(2)]
    assert len({outcome["memory"] for outcome in outcomes}) == 2


async def test_a_bad_line_is_named_and_the_others_go_through(service):
    good = {"type": "statement", "text": "Tabs are for makefiles"}
    outcomes = await service.inject(good, "", "{oops", {"type": "statment"}, good)
    assert [o["verdict"] for o in outcomes] == ["stored", "invalid", "invalid", "stored"]
    assert outcomes[1]["reason"].startswith("line 3: not JSON")
    assert outcomes[2]["reason"] == "line 4: unknown event type 'statment'; did you mean statement?"
    assert (await service.status())["events"] == {"seen": 4, "accepted": 2, "rejected": 2}


async def test_an_invalid_line_does_not_use_up_its_id(service):
    [bad] = await service.inject({"type": "statement", "id": "x"})
    [good] = await service.inject({"type": "statement", "id": "x", "text": "Now with its text"})
    assert (bad["event"], bad["verdict"], good["verdict"]) == ("x", "invalid", "stored")


async def test_a_correction_supersedes_and_recall_leaves_the_old_one_out(service):
    old = (await service.remember("Deploys go out on Tuesdays"))["memory"]
    new = (await service.remember("Deploys go out on Fridays", correction_of=old))["memory"]
    assert (await service.show(new))["relations"] == [{"type": "supersedes", "to": old}]
    assert [hit["id"] for hit in (await service.recall("deploys"))["hits"]] == [new]


async def test_an_agent_cannot_supersede_a_person(service):
    old = (await service.remember("Deploys go out on Tuesdays"))["memory"]
    await service.remember("Deploys go out on Fridays", correction_of=old, source="agent")
    await service.status(wait=True)
    assert old in [hit["id"] for hit in (await service.recall("deploys"))["hits"]]
    assert [item["type"] for item in (await service.request("pending"))["items"]] == ["conflict"]


async def test_a_correction_of_nothing_stores_nothing(service):
    outcome = await service.remember("Deploys go out on Fridays", correction_of="feedbeef")
    assert outcome["verdict"] == "invalid"
    assert "no memory has the id 'feedbeef'" in outcome["reason"]
    assert (await service.list())["memories"] == []


async def test_worktrees_share_a_project_and_namesakes_do_not(service, home):
    main, other, tree = home / "a/shop", home / "b/shop", home / "elsewhere"
    for repository in (main, other):
        subprocess.run(["git", "init", "-q", repository], check=True)
    subprocess.run(["git", "commit", "-q", "--allow-empty", "-m", "Begin"], cwd=main, check=True)
    subprocess.run(["git", "worktree", "add", "-q", tree], cwd=main, check=True)
    (tree / "src").mkdir()
    for folder in (main, tree / "src", other, home):
        await service.remember(f"Said in {folder.name}", cwd=str(folder))

    listed = (await service.list())["memories"]
    assert [m["project"] for m in reversed(listed)] == [str(main), str(main), str(other), None]
    assert len((await service.list(project=tree))["memories"]) == 2


async def test_lists_are_filtered_and_most_important_first(service):
    await service.inject(
        {"type": "turn", "text": "I moved to Porto in May", "speaker": "A"},
        {"type": "statement", "text": "From a person"},
        {"type": "statement", "text": "From an agent", "source": "agent"},
    )

    async def listed(**flags):
        return [memory["source"] for memory in (await service.list(**flags))["memories"]]

    assert await listed() == ["user", "agent", "import"]
    assert await listed(limit=1) == await listed(min_importance=55) == ["user"]
    assert await listed(kind="turn") == await listed(event_type="turn") == ["import"]
    assert await listed(min_importance=30, max_importance=55) == ["agent"]


async def test_the_start_of_an_id_is_enough(service):
    memory = (await service.remember("Tabs are for makefiles"))["memory"]
    assert (await service.show(memory[:5]))["id"] == memory
    with pytest.raises(BadInput, match="no memory has the id"):
        await service.show("%")


async def test_one_event_can_be_followed_through_the_log_which_holds_no_text(service):
    outcome = await service.remember("Zebras cross at noon")
    trail = [r["actor"] for r in service.log if r.get("event_id") == outcome["event"]]
    assert trail == ["gateway", "perception", "heuristic", "memory"]
    assert "Zebras" not in repr(service.log)


async def test_a_secret_reaches_no_file(service, riffle_home):
    token = "ghp" + "_" + "a1B2" * 9
    outcome = await service.remember(f"CI uses {token} <private>and my diary</private>daily")
    assert (await service.show(outcome["memory"]))["text"] == "CI uses [redacted] daily"
    everything = b"".join(path.read_bytes() for path in riffle_home.rglob("*") if path.is_file())
    assert b"CI uses" in everything
    assert token.encode() not in everything
    assert b"diary" not in everything


async def test_a_rejected_event_is_logged_at_debug_only(service, home):
    (home / "note.md").write_text("# Backups\n\nThe backup runs at three.\n")
    saved = {"type": "file_changed", "path": str(home / "note.md")}
    _, *rejected = await service.inject(saved, saved, saved | {"path": str(home / "a.tmp")})
    assert [outcome["verdict"] for outcome in rejected] == ["rejected"] * 2
    trails = [r for r in service.log if r.get("event_id") in {o["event"] for o in rejected}]
    assert {record["level"] for record in trails} == {"debug"}
    assert [r["reason"] for r in trails if "reason" in r] == [o["reason"] for o in rejected]
