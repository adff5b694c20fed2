"""Recall by keywords, through the whole service."""

from datetime import UTC, datetime, timedelta

import pytest
import trio

from riffle.actors.recall.search import Search
from riffle.base.errors import BadInput, RiffleError

MEMORIES = {
    "ssl": "Chrome shows ERR_SSL_PROTOCOL_ERROR when the dev server is opened over https",
    "by id": "getUserById returns null for suspended accounts",
    "by email": "getUserByEmail lowercases its argument",
    "auth": "Cookie settings are in src/auth/session.py",
    "billing": "src/billing/session.py creates the hosted checkout",
    "push": "Push rewritten branches with --force-with-lease",
    "cluster": "Upgrade Kubernetes one minor version at a time",
    "accents": "The résumé parser rejects scans from São Paulo",
    "chinese": "数据库迁移必须先在测试环境执行",
    "japanese": "CSVの文字化けを防ぐためにBOM付きで出力する",
    "c++": "The extension is written in C++",
    "c#": "The desktop client is written in C#",
}


def statement(text, **fields):
    return {"type": "statement", "text": text, **fields}


def turn(speaker, text, **fields):
    return {"type": "turn", "speaker": speaker, "text": text, "session": "s", **fields}


def days_ago(days):
    return datetime.now(UTC) - timedelta(days)


async def texts(service, query, **flags):
    return [hit["text"] for hit in (await service.recall(query, **flags))["hits"]]


async def test_what_developers_type_is_found(service):
    await service.inject(*map(statement, MEMORIES.values()))
    typed = {
        "ERR_SSL_PROTOCOL": "ssl",
        "ssl protocol error": "ssl",
        "get_user_by_id": "by id",
        "user by email": "by email",
        "billing/session.py": "billing",
        "/home/ana/shop/src/auth/session.py": "auth",
        "--force-with-lease": "push",
        "kuberntes": "cluster",
        "k8s": "cluster",
        "lowerCases": "by email",
        "resume sao paulo": "accents",
        "迁移": "chinese",
        "文字化け": "japanese",
        "c#": "c#",
        "c++": "c++",
    }
    found = {query: (await texts(service, query))[:1] for query in typed}
    assert found == {query: [MEMORIES[name]] for query, name in typed.items()}


async def test_an_irrelevant_query_gets_no_hits_unless_the_floor_is_lifted(service):
    await service.inject(*map(statement, MEMORIES.values()))
    query = "how do I renew a passport from Chile in time for the trip"
    assert await texts(service, query) == []
    assert await texts(service, query, min_score=0) != []


async def test_any_query_text_is_safe(service):
    await service.remember("near the end, not AND the start")
    for query in (
        '"',
        "a* OR (",
        "NEAR(a b)",
        "terms:x",
        "'; DROP TABLE x;--",
        "\0",
        "🙂",
        "x" * 10**5,
    ):
        assert isinstance(await texts(service, query), list)
    assert await texts(service, '"NEAR" AND end*') == ["near the end, not AND the start"]
    assert service.logged("actor_crashed") == []
    with pytest.raises(BadInput, match="empty"):
        await service.recall("  ")


async def test_the_superseded_and_the_forgotten_never_appear(service):
    old = await service.remember("The cache holds for ten minutes")
    other = await service.remember("Warm the cache after a deploy")
    assert len(await texts(service, "cache")) == 2
    await service.remember("The cache holds for one hour", correction_of=old["memory"])
    await service.request("forget", ids=[other["memory"]])
    assert await texts(service, "cache", min_score=0) == ["The cache holds for one hour"]


async def test_scope_is_one_project_or_what_is_near_or_everything_with_here_first(
    service, tmp_path
):
    here = str(tmp_path.resolve())
    await service.inject(
        statement("This repository's linter is run by the hook, with every rule on", project=here),
        statement("The linter is eslint", project="other"),
        statement("Never silence the linter"),
    )

    async def projects(**flags):
        return [hit["project"] for hit in (await service.recall("linter", **flags))["hits"]]

    assert await projects(project="other") == ["other"]
    assert await projects(cwd=here, here_only=True) == [here, None]
    assert [(await projects(cwd=here))[0], (await projects())[-1]] == [here, here]
    assert await projects(kind="failure") == []


async def test_among_equals_the_trusted_and_the_recent_come_first(service):
    await service.inject(
        statement("Backups go to bucket alpha"),
        statement("Backups go to bucket gamma", at=days_ago(400)),
        statement("Backups go to bucket delta", at=days_ago(400), source="agent"),
    )
    assert [text[-5:] for text in await texts(service, "backups")] == ["alpha", "gamma", "delta"]


async def test_a_time_in_the_query_counts(service):
    await service.inject(
        statement("We agreed to drop the old gateway", at=days_ago(1)),
        statement("We agreed to hire", at="2023-03-10T12:00:00Z"),
        statement("We agreed to wait"),
    )
    assert (await texts(service, "what was agreed in March 2023"))[0] == "We agreed to hire"
    assert await texts(service, "what happened yesterday") == ["We agreed to drop the old gateway"]


async def test_a_speaker_in_the_query_counts(service):
    await service.inject(turn("Ana Silva", "I live in Porto"), turn("Bo", "I live in Oslo, Ana"))
    assert (await texts(service, "where does Ana live"))[0] == "I live in Porto"
    assert (await texts(service, "where does Bo live"))[0] == "I live in Oslo, Ana"


async def test_an_answer_is_found_by_its_question_in_the_same_session_only(service):
    await service.inject(
        turn("Bo", "Which instrument do you play?"),
        turn("Ana", "Mostly chess, on the train", session="another"),
        turn("Ana", "The cello, since school"),
    )
    found = await texts(service, "what instrument does Ana play")
    assert found[0] == "The cello, since school"
    assert "Mostly chess, on the train" not in found


async def test_near_duplicates_do_not_fill_the_answer(service):
    copies = [f"The nightly backup of the orders database ran well, run {n}" for n in range(150)]
    other = "Restoring a backup needs the key from the vault, and takes about an hour in all"
    await service.inject(statement(other), *map(statement, copies))
    assert other in await texts(service, "backup", limit=3)


async def test_hits_keep_to_a_budget_and_the_best_is_cut_rather_than_lost(service):
    await service.remember("padding " * 200 + "the zebra is here " + "padding " * 200)
    [hit] = (await service.recall("zebra", budget=20))["hits"]
    assert hit["is_cut"]
    assert "zebra" in hit["text"]
    assert len(hit["text"]) <= 80


async def test_the_stages_of_an_explanation_add_up(service):
    await service.inject(*map(statement, MEMORIES.values()))
    for hit in (await service.recall("session.py", explain=True))["hits"]:
        parts = hit["explain"]
        total, relevance = parts.pop("points"), parts.pop("relevance")
        assert sum(parts.values()) == pytest.approx(total, abs=0.01)
        assert 0.5 <= relevance <= hit["score"] + 0.001


async def test_recall_answers_while_memory_is_stalled_and_after_a_quiet_spell(service):
    await service.remember("The staging password rotates monthly")
    with service.stalled("memory"), service.stalled("embedder"):
        assert await texts(service, "staging") != []
    await trio.sleep(1000)
    await service.remember("Staging is rebuilt from scratch each night")
    assert len(await texts(service, "staging")) == 2


async def test_jargon_finds_the_kind_of_thing_but_not_its_rival(service):
    await service.inject(statement("Events flow through Kafka"), statement("We cache in Redis"))
    [best, *_] = (await service.recall("which broker", min_score=0, explain=True))["hits"]
    assert best["text"] == "Events flow through Kafka"
    assert best["explain"]["jargon"] > 0
    assert await texts(service, "rabbitmq", min_score=0) == []


async def test_jargon_does_not_apply_to_everyday_talk(service):
    await service.inject(turn("Ana", "I have been reading Kafka"))
    hits = (await service.recall("reading about a broker", min_score=0, explain=True))["hits"]
    assert [hit["explain"]["jargon"] for hit in hits] == [0]


async def test_a_word_is_found_in_the_middle_of_a_very_long_text(service):
    filler = "The planning meeting covered staffing and office moves. " * 500
    long = f"{filler}The annex has a geothermal pump. {filler}".strip()
    await service.inject(*map(statement, [long, *MEMORIES.values()] + ["Lunch is at noon"] * 100))
    assert await texts(service, "geothermal") == [long]


async def test_what_changes_during_a_quiet_spell_is_seen_after_it(service):
    old = await service.remember("The cache holds for ten minutes")
    assert await texts(service, "cache") == ["The cache holds for ten minutes"]
    await trio.sleep(1000)
    await service.request("forget", ids=[old["memory"]])
    await service.remember("Warm the cache after a deploy")
    assert await texts(service, "cache") == ["Warm the cache after a deploy"]


async def test_a_query_that_crashes_recall_is_set_aside_and_those_beside_it_are_answered(
    service, monkeypatch
):
    search, answers = Search.search, {}

    async def fragile(self, request):
        await trio.sleep(1)
        assert request.query != "poison"
        return await search(self, request)

    async def ask(query):
        try:
            answers[query] = len((await service.recall(query))["hits"])
        except RiffleError as error:
            answers[query] = "crashed the recall actor twice" in str(error)

    monkeypatch.setattr(Search, "search", fragile)
    await service.remember("Deploys go out on Tuesdays")
    async with trio.open_nursery() as nursery:
        for query in ("deploys", "poison", "tuesdays"):
            nursery.start_soon(ask, query)
    assert answers == {"deploys": 1, "poison": True, "tuesdays": 1}
    assert len(service.logged("dead_letter")) == 1


async def test_without_a_hit_the_nearest_are_shown_apart(service):
    await service.inject(*map(statement, MEMORIES.values()))
    found = await service.recall("how do I renew a passport from Chile in time for the trip")
    assert found["hits"] == []
    assert [hit["text"] for hit in found["nearest"]] == [MEMORIES["cluster"]]
    assert found["nearest"][0]["score"] < 0.5
    assert (await service.recall("kubernetes"))["nearest"] == []


async def test_look_alikes_neither_conflict_nor_push_the_exact_match_off(service):
    said = [f"Service {n} deploys from branch release-{n}" for n in range(300)]
    await service.inject(*map(statement, said))
    await service.status(wait=True)
    for query in ("which branch does service 12 deploy from?", "release-12", "service 12"):
        best = (await service.recall(query, limit=5))["hits"][0]
        assert (best["text"], best["contradicts"]) == (said[12], [])


async def test_one_file_does_not_fill_the_list(service, home):
    releases = [f"## 1.{n}\n\nProxy fix {'abcdefghij'[n] * 5} for {n} hosts." for n in range(10)]
    files = {"CHANGELOG.md": "\n\n".join(releases), "guide.md": "# Guide\n\nSet a proxy. "}
    for name, text in files.items():
        (home / name).write_text(text)
        await service.inject({"type": "file_changed", "path": str(home / name)})

    async def names(**flags):
        hits = (await service.recall("proxy", **flags))["hits"]
        return sorted(hit["path"].rpartition("/")[2] for hit in hits)

    assert await names(limit=5) == ["CHANGELOG.md", "CHANGELOG.md", "guide.md"]
    assert len(await names(limit=0)) == 11
