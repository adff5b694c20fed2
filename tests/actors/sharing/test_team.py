"""What teammates get, and what they cannot."""

import re

import pytest

from riffle.base.errors import BadInput

pytestmark = pytest.mark.usefixtures("autojump_clock")


async def shared(machine, text, **fields):
    id = await machine.say(text, **fields)
    await machine.request("share", ids=[id], to="team")
    return id


async def test_a_teammate_gets_only_what_is_shared_with_its_author(team):
    async with team.machines("ana", "ben") as (anas, bens):
        await anas.say("I am thinking of leaving")
        id = await shared(anas, "Use pnpm instead of npm")
        await anas.request("share", ids=[await anas.learn()], to="team")
        await team.agree(anas, bens)
        assert [one["author"] for one in (await bens.list())["memories"]] == ["ana", "ana"]
        assert (await anas.show(id))["author"] is None
        assert f"[{id}] teammate ana's rule" in await bens.told()
        assert "Use pnpm" in await bens.told("npm install")
        assert re.search("ana's lesson: .* Fix: make test", await bens.told("make check"))
        assert await bens.told(cwd=bens.clone("blog")) == ""


async def test_row_level_security_holds_against_another_roles_own_queries(team):
    from psycopg.errors import InsufficientPrivilege

    async with team.machines("ana") as (anas,):
        await anas.say("I am thinking of leaving")
        await shared(anas, "Use pnpm instead of npm")
        await team.agree(anas)
    assert "leaving" in str(team.sql("ana", "SELECT * FROM riffle.records"))
    for role in ("ben", "owner"):
        for table in ("records", "pushes"):
            assert team.sql(role, f"SELECT * FROM riffle.{table}") == []
        assert team.sql(role, "SELECT owner FROM riffle.shared") == [("ana",)]
        for table in ("records", "shared", "feeds"):
            assert team.sql(role, f"UPDATE riffle.{table} SET version = 1") == 0
    for role, statement in [
        ("ben", "INSERT INTO riffle.records VALUES ('ana', 'k', 1, NULL, '{}')"),
        ("ben", "INSERT INTO riffle.pushes VALUES ('ana', 1, 2, 3)"),
        (
            "ben",
            "INSERT INTO riffle.shared VALUES ('ana', 'k', '', 1, NULL, NULL, NULL, '')",
        ),
        ("ben", "DELETE FROM riffle.shared"),
        ("ben", "TRUNCATE riffle.records"),
        ("ana", "UPDATE riffle.shared SET owner = 'ben'"),
        ("eve", "SELECT * FROM riffle.shared"),
    ]:
        with pytest.raises(InsufficientPrivilege):
            team.sql(role, statement)


async def test_edits_retiring_and_unsharing_are_followed(team):
    async with team.machines("ana", "ben") as (anas, bens):
        id = await shared(anas, "Tag releases by hand", rule=True)
        for op, fields, expected in [
            ("edit", {"id": id, "text": "Sign releases"}, ["Sign releases"]),
            ("retire", {"id": id}, []),
            ("pin", {"id": id}, ["Sign releases"]),
            ("edit", {"id": id, "text": "Sign with /home/ana/key"}, []),
            ("edit", {"id": id, "text": "Sign with your key"}, ["Sign with your key"]),
            ("unshare", {"ids": [id]}, []),
        ]:
            await anas.request(op, **fields)
            await team.agree(anas, bens)
            assert await bens.texts() == expected
        assert "Sign" not in str(team.sql("ben", "SELECT * FROM riffle.shared"))


@pytest.mark.parametrize("is_mine_first", [True, False])
@pytest.mark.parametrize("keeps_mine", [True, False])
async def test_a_teammates_rule_raises_a_conflict_with_ones_own(team, is_mine_first, keeps_mine):
    async with team.machines("ana", "ben", "ben") as (anas, bens, bens_other):
        mine = await bens.say("Use npm instead of pnpm") if is_mine_first else None
        theirs = await shared(anas, "Use pnpm instead of npm")
        await team.agree(anas, bens, bens_other)
        mine = mine or await bens.say("Use npm instead of pnpm")
        await team.agree(bens, bens_other)
        assert await bens.rules() == await bens_other.rules() == ["Use npm instead of pnpm"]
        assert await bens.told("npm install") == ""
        every = (await bens.request("rules", all=True))["rules"]
        assert {one["id"]: one["state"] for one in every} == {mine: "active", theirs: "unconfirmed"}
        items = await bens.pending("conflict")
        await bens.request("promote", filenames=items, keep=mine if keeps_mine else theirs)
        await team.agree(bens, bens_other, anas)
        winner = "Use npm instead of pnpm" if keeps_mine else "Use pnpm instead of npm"
        assert await bens.rules() == await bens_other.rules() == [winner]
        assert await bens_other.pending("conflict") == []
        assert await anas.rules() == ["Use pnpm instead of npm"]


async def test_what_one_does_to_a_teammates_memory_holds_for_oneself_alone(team):
    async with team.machines("ana", "ben", "ben") as (anas, bens, bens_other):
        retired, forgotten = [await shared(anas, text, rule=True) for text in ("Tag", "Sign")]
        await team.agree(anas, bens)
        with pytest.raises(BadInput, match="ana's to edit"):
            await bens.request("edit", id=retired, text="Mine now")
        await bens.request("retire", id=retired)
        await bens.request("forget", ids=[forgotten])
        await anas.request("edit", id=retired, text="Tag by hand")
        await anas.request("edit", id=forgotten, text="Sign by hand")
        await team.agree(anas, bens, bens_other)
        assert await bens.rules() == await bens_other.rules() == []
        assert await anas.rules() == ["Sign by hand", "Tag by hand"]


async def test_a_teammates_row_cannot_change_ones_own_memory_or_stop_the_sync(team):
    async with team.machines("ana", "ben") as (anas, bens):
        own = await bens.say("Mine, and staying so")
        for text in ("One", "Two", "Three", "Four"):
            await shared(anas, text)
        await team.agree(anas)
        for change, old in [
            (f"id = '{own}'", "One"),
            ("body = 'not JSON'", "Two"),
            ("""body = replace(body, '"text"', '"approved":true,"pinned":true,"text"')""", "Three"),
        ]:
            team.sql("ana", f"UPDATE riffle.shared SET {change} WHERE body LIKE '%{old}%'")
        async with team.machines("ben") as (new,):
            await team.agree(bens, new)
            assert await new.texts() == ["Four", "Mine, and staying so", "Three"]
            assert await new.rules() == []


async def test_recall_team_searches_projects_that_are_not_cloned(team):
    async with team.machines("ana", "ben") as (anas, bens):
        billing = anas.clone("billing")
        await shared(anas, "Invoices are rendered by the pdf worker", project=billing)
        await anas.say("Invoices are rendered badly, I think", project=billing)
        await bens.say("Invoices go to the accountant")
        await team.agree(anas, bens)

        async def found(op, query="who renders invoices?", **flags):
            hits = (await bens.request(op, query=query, **flags))["hits"]
            return [(hit["author"], hit["project"]) for hit in hits if hit["author"]]

        assert await found("recall", min_score=0) == []
        assert await found("recall_team") == [("ana", "billing")]
        assert await found("recall_team", project="billing") == [("ana", "billing")]
        assert await found("recall_team", kind="failure") == []
        for query in ("kubernetes ingress", "the", "a' & !(b:* | \\ \0 http://x/'y'&z"):
            assert await found("recall_team", query) == []

        await bens.told(cwd=(clone := bens.clone("billing")))
        await team.agree(bens)
        assert await found("recall") == await found("recall_team") == [("ana", clone)]

        bens.cable.state = "cut"
        offline = await bens.request("recall_team", query="invoices accountant")
        assert offline["hits"]
        assert "cannot connect" in offline["team_problem"]


async def test_leaving_removes_teammates_memories(team):
    async with team.machines("ana", "ben") as (anas, bens):
        await shared(anas, "Use pnpm instead of npm", project=None)
        await team.agree(anas, bens)
        assert await bens.rules() == ["Use pnpm instead of npm"]
        await bens.request("sync_leave")
        assert await bens.texts() == []
        with pytest.raises(BadInput, match="joined no server"):
            await shared(bens, "Sign releases")


async def test_recall_team_finds_by_meaning_once_the_authors_vector_has_followed(team, model_name):
    async with team.machines("ana", "ben", settings={"model": {"name": model_name}}) as both:
        anas, bens = both
        billing = anas.clone("billing")
        for text in (
            "Customers get their money back within a week",
            "The office plants need water",
        ):
            await shared(anas, text, project=billing)
        await team.agree(anas)
        found = await bens.request("recall_team", query="how long do refunds take?", min_score=0.3)
        assert [hit["text"] for hit in found["hits"]] == [
            "Customers get their money back within a week"
        ]
