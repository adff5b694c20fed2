"""Recurrence through the whole service, with the real model."""

from contextlib import asynccontextmanager

import pytest

from riffle.domain.recurrence.claims import MOST_RESTATED
from riffle.testing import open_service

RULE = "Always run the full test suite before pushing to main"
REWORDED = "Run the full test suite before you push to main"
PORT, OTHER_PORT = "The API server listens on port 8080", "The API server listens on port 9090"


@pytest.fixture
def running(riffle_home, model_name):
    @asynccontextmanager
    async def running(enabled=True, model=model_name, home=riffle_home):
        settings = {"model": {"name": model}, "recurrence": {"enabled": enabled}}
        async with open_service(home, settings) as service:
            yield service
            assert not service.logged("actor_crashed")

    return running


def said(text, session, project="shop", **fields):
    return {"type": "statement", "text": text, "session": session, "project": project, **fields}


def repeated(text, times, **fields):
    return [said(text, f"s{n}", **fields) for n in range(times)]


async def state(service, *events):
    """The ids of the events' memories, once they are settled."""
    outcomes = await service.inject(*events)
    await service.status(wait=True)
    return [outcome["memory"] for outcome in outcomes]


async def related(service, memory, type):
    return {r["to"] for r in (await service.show(memory))["relations"] if r["type"] == type}


async def standing(service, memory):
    shown = await service.show(memory)
    return shown["confidence"], shown["recurrence_count"]


async def summary(service, ids):
    """What recurrence did to each memory, with places in `ids` for ids."""
    shown = [await service.show(memory) for memory in ids]
    return [
        (
            m["confidence"],
            m["recurrence_count"],
            {(r["type"], ids.index(r["to"])) for r in m["relations"]},
        )
        for m in shown
    ]


async def pending(service):
    await service.status(wait=True)
    return (await service.request("pending"))["items"]


async def pending_types(service):
    return sorted(item["type"] for item in await pending(service))


async def test_a_third_session_is_kept_related_and_boosts_the_oldest(running):
    async with running() as service:
        first, second, third = await state(service, *repeated(RULE, 2), said(REWORDED, "s2"))
        assert await related(service, second, "restates") == set()
        assert await related(service, third, "restates") == {first, second}
        assert [await standing(service, m) for m in (first, second, third)] == [
            (0.85, 1),
            (0.8, 0),
            (0.8, 0),
        ]
        assert await pending_types(service) == ["merge", "note"]


async def test_what_does_not_count_as_recurring(running):
    cases = [
        [
            said(RULE, "s0", "one session"),
            said(RULE, "s0", "one session"),
            said(RULE, "s1", "one session"),
        ],
        [said(RULE, None, "no session", at=f"2026-03-02T10:0{n}:00Z") for n in range(3)],
        [said(RULE, f"s{n}", f"project {n}") for n in range(3)],
        repeated("yes, go ahead", 3, project="no substance", source="hook"),
    ]
    async with running() as service:
        for events in cases:
            assert await summary(service, await state(service, *events)) in (
                [(0.8, 0, set())] * 3,
                [(0.3, 0, set())] * 3,
            )


async def test_outside_sessions_each_day_is_an_occasion(running):
    async with running() as service:
        days = [said(RULE, None, None, at=f"2026-03-0{n}T10:00:00Z") for n in (1, 2, 3)]
        assert await standing(service, (await state(service, *days))[0]) == (0.85, 1)


async def test_the_most_trusted_is_the_canonical_and_a_session_boosts_it_once(running):
    async with running() as service:
        ids = await state(
            service, said(RULE, "s0", source="agent"), said(RULE, "s1"), *[said(RULE, "s2")] * 3
        )
        assert [await standing(service, memory) for memory in ids[:2]] == [(0.6, 0), (0.85, 1)]
        assert await related(service, ids[-1], "restates") == set(ids[:-1])


async def test_a_hook_never_rises_past_its_ceiling(running):
    async with running() as service:
        ids = await state(service, *repeated(RULE, 9, source="hook"))
        assert await standing(service, ids[0]) == (0.5, 7)


async def test_a_short_correction_in_prompts_recurs_and_is_one_note(running):
    prompts = [said("use uv instead of pip", f"s{n}", type="prompt") for n in range(3)]
    async with running() as service:
        ids = await state(service, *prompts)
        assert await standing(service, ids[0]) == (0.35, 1)
        assert await pending_types(service) == ["merge", "note"]


async def test_a_correction_of_a_memory_is_not_a_restatement(running):
    async with running() as service:
        ids = await state(service, *repeated(RULE, 3))
        [correction] = await state(service, said(REWORDED, "s9", correction_of=ids[2]))
        assert await related(service, correction, "restates") == set()
        assert await standing(service, ids[0]) == (0.85, 1)


@pytest.mark.parametrize("enabled", [True, False])
async def test_a_contradiction_is_raised_once_and_never_boosts(running, enabled):
    async with running(enabled) as service:
        *older, newer, _ = await state(
            service,
            *repeated("use uv instead of pip", 2),
            *(said("use pip instead of uv", session) for session in ("s2", "s3")),
        )
        assert await related(service, newer, "contradicts") == set(older)
        assert await related(service, newer, "restates") == set()
        assert await standing(service, older[0]) == (0.8, 0)
        assert await pending_types(service) == ["conflict"]


async def test_contradicting_one_of_a_cluster_is_no_boost_for_the_rest(running):
    rule = "Pull requests need {}two approvals"
    async with running() as service:
        ids = await state(
            service,
            *repeated(rule.format(""), 2),
            said(rule.format("at least "), "s2"),
            said(rule.format("at most "), "s3"),
        )
        assert (await summary(service, ids))[-1] == (0.8, 0, {("contradicts", 2)})
        assert await standing(service, ids[0]) == (0.85, 1)


async def test_promoting_a_conflict_supersedes_every_telling_of_the_older_side(running):
    async with running() as service:
        *older, newer = await state(service, *repeated(PORT, 2), said(OTHER_PORT, "s2"))
        await service.request("promote", filenames=[(await pending(service))[0]["filename"]])
        assert await related(service, newer, "supersedes") == set(older)


async def test_a_merged_cluster_goes_on_recurring(running):
    async with running() as service:
        ids = await state(service, *repeated(RULE, 3))
        [merge] = [item for item in await pending(service) if item["type"] == "merge"]
        await service.request("promote", filenames=[merge["filename"]])
        [later] = await state(service, said(REWORDED, "s9"))
        assert await related(service, later, "restates") == {ids[0]}
        assert await standing(service, ids[0]) == (0.9, 2)


async def test_a_rejected_proposal_stays_rejected_as_its_cluster_grows(running):
    async with running() as service:
        await state(service, *repeated(RULE, 3, source="agent"))
        await service.request("reject", filenames=[i["filename"] for i in await pending(service)])
        await state(service, said(REWORDED, "s8"), said(REWORDED, "s9"))
        assert await pending(service) == []


async def test_related_memories_of_two_projects_are_proposed_as_a_link(running):
    async with running() as service:
        await state(
            service,
            said("Retry failed webhooks with exponential backoff", "s0", "shop"),
            said("The office plants are watered on Mondays", "s1", "blog"),
            said("Failed webhook deliveries are retried with backoff and jitter", "s2", "blog"),
        )
        assert await pending_types(service) == ["link"]


async def test_a_wiki_page_is_linked_to_a_memory_of_another_project(running, riffle_home):
    page = riffle_home / "brain/wiki/webhooks.md"
    page.parent.mkdir(parents=True)
    page.write_text("---\nproject: blog\n---\nFailed webhooks are retried with backoff.\n")
    async with running() as service:
        await state(service, said("Retry failed webhooks with exponential backoff", "s0"))
        assert await pending_types(service) == ["link"]


MIXED = [
    *repeated(RULE, 9, source="agent"),
    said(PORT, "s0"),
    said(REWORDED, "s9"),
    said(OTHER_PORT, "s1"),
    *[said(RULE, "s10")] * 2,
    *repeated(PORT, 3),
]


async def test_the_result_is_the_same_singly_in_a_batch_and_with_late_vectors(running, tmp_path):
    async def with_correction(service, ids):
        return ids + await state(service, said(REWORDED, "s11", correction_of=ids[0]))

    async with running(home=tmp_path / "singly") as service:
        ids = [(await state(service, event))[0] for event in MIXED]
        singly = await summary(service, await with_correction(service, ids))
    async with running(model="none") as service:
        ids = await with_correction(service, await state(service, *MIXED))
    async with running() as service:
        await service.status(wait=True)
        assert await summary(service, ids) == singly
    assert singly[0][:2] == (1.0, 9)


async def test_a_soak_changes_nothing_until_it_is_turned_on(running, tmp_path):
    async with running(home=tmp_path / "live") as service:
        live = await summary(service, await state(service, *MIXED))
    async with running(enabled=False) as service:
        ids = await state(service, *MIXED)
        for confidence, count, relations in await summary(service, ids):
            assert (confidence, count) in ((0.6, 0), (0.8, 0))
            assert {type for type, _ in relations} <= {"contradicts"}
        attention = await service.request("attention_status")
        assert attention["top_canonicals"][0]["id"] == ids[0]
        assert attention["top_canonicals"][0]["recurrence_count"] == live[0][1]
    for _ in range(2):
        async with running(model="none") as service:
            assert await summary(service, ids) == live


async def test_what_was_forgotten_in_a_soak_is_left_out_afterwards(running):
    async with running(enabled=False) as service:
        first, second, third = await state(service, *repeated(RULE, 3))
        await service.request("forget", ids=[second])
        await service.request("enable_recurrence")
        assert await related(service, third, "restates") == {first}


async def test_many_repeats_keep_one_canonical_and_few_relations(running):
    async with running() as service:
        ids = await state(service, *repeated(RULE, 350))
        assert await standing(service, ids[0]) == (1.0, 348)
        restated = await related(service, ids[-1], "restates")
        assert ids[0] in restated
        assert len(restated) == MOST_RESTATED


async def test_an_old_statement_is_found_behind_many_with_the_same_words(running):
    crowd = [
        said(f"Run the full test suite of service {n} before pushing", "s5") for n in range(80)
    ]
    async with running() as service:
        ids = await state(service, *repeated(RULE, 2), *crowd, said(REWORDED, "s9"))
        assert await related(service, ids[-1], "restates") == set(ids[:2])


async def test_a_boost_rate_over_its_gate_is_an_insight_while_it_lasts(running):
    async def insights(service):
        return [o["type"] for o in (await service.request("insights"))["observations"]]

    async with running(enabled=False) as service:
        await state(service, *repeated(PORT, 30, at="2020-01-01T00:00:00Z"), *repeated(RULE, 20))
        assert (await service.request("attention_status"))["boost_rate"] == 18 / 20
        assert (await insights(service)).count("boost_rate") == 1
        await state(service, *(said(f"Ticket {n} is closed", "s0") for n in range(52)))
        assert "boost_rate" not in await insights(service)
