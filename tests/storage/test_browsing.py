from datetime import UTC, datetime, timedelta

import trio

from riffle.adapters.runtime import now
from riffle.testing import open_service

ERROR = "glaze.c:3:1: error: unknown type name 'cobalt'\nmake: *** [glaze] Error 1"


def turns(count, project):
    start = datetime(2024, 1, 1, tzinfo=UTC)
    for n in range(count):
        at = start + timedelta(hours=n)
        yield {"type": "turn", "text": f"Batch {n} was 100% fired", "project": project, "at": at}


def failure(session):
    call = {"session": session, "project": "kiln", "invocation": session, "tool": "Bash"}
    call |= {"input": {"command": "make glaze"}, "host": "claude-code"}
    return (
        {"type": "tool_started", **call},
        {"type": "tool_finished", **call, "ok": False, "exit_code": 2, "output": ERROR},
    )


async def test_pages_hold_every_memory_of_a_project_once_with_totals(service):
    await service.inject(*turns(25, "kiln"), *turns(3, "wheel"))
    old = await service.remember("The kiln is gas fired", project="kiln")
    await service.remember("The kiln is electric", project="kiln", correction_of=old["memory"])

    async def browse(**filters):
        return await service.request("browse", project="kiln", limit=10, **filters)

    pages = [await browse(facet="turn", offset=offset) for offset in (0, 10, 999)]
    assert [page["offset"] for page in pages] == [0, 10, 20]
    assert [memory["text"].split()[1] for page in pages for memory in page["memories"]] == [
        str(n) for n in reversed(range(25))
    ]
    assert (pages[0]["total"], pages[0]["facets"]) == (25, {"turn": 25, "statement": 2})
    assert [m["id"] for m in (await browse(currency="superseded"))["memories"]] == [old["memory"]]
    assert (await browse(containing="h 2 WAS 100%"))["total"] == 1
    assert (await browse(containing="_"))["total"] == 0
    totals = {one["id"]: one["memories"] for one in await service.request("project_totals")}
    assert totals == {"kiln": 27, "wheel": 3, None: 0}


async def test_a_rule_is_listed_once_and_a_pinned_one_first(service):
    pinned = await service.remember("Always wedge the clay", project="kiln", rule=True)
    for _ in range(3):
        await service.remember("Use uv instead of pip", project="kiln")
    await service.remember("Label every test tile", rule=True)
    await service.remember("Trim on Fridays", project="wheel", rule=True)
    await service.request("pin", id=pinned["memory"])
    listed = await service.request("browse", project="kiln", group="rules")
    assert listed["memories"][0]["id"] == pinned["memory"]
    assert {m["text"]: m["rule"]["times_said"] for m in listed["memories"]} == {
        "Always wedge the clay": 1,
        "Use uv instead of pip": 3,
        "Label every test tile": 1,
    }
    assert listed["facets"] == {"active": 3}


async def test_a_session_shows_what_it_taught_and_what_it_met_again(service):
    await service.inject(*failure("first"), *failure("second"))
    await service.status(wait=True)
    found = [await service.request("session_detail", session=id) for id in ("first", "second")]
    assert [one["facets"] for one in found] == [{"learned": 1}, {"repeated": 1}]
    trends = await service.request("trends", project="kiln")
    assert (trends["live"]["repeats"], trends["with_imported"]["repeats"]) == (0, 1)


async def test_queries_are_answered_while_memory_is_stalled(service):
    stored = await service.remember("The kiln is electric")
    with service.stalled("memory"), trio.fail_after(1):
        detail = await service.request("memory_detail", id=stored["memory"])
    assert detail["memory"]["text"] == "The kiln is electric"


async def test_signal_and_noise_outlast_a_restart(riffle_home, autojump_clock):
    async with open_service(riffle_home) as service:
        await service.remember("The kiln is electric")
        await service.inject(*({"type": "file_changed", "path": f"/x/{n}.tmp"} for n in range(7)))
        since = datetime.fromtimestamp(now() - 600, UTC)
    async with open_service(riffle_home) as service:
        [counts] = await service.request("activity", since=since, minutes=10**6)
    assert (counts["accepted"], counts["rejected"]) == (1, 7)


async def test_the_insight_on_noisy_files_names_their_folder(service):
    paths = [*(f"/x/app/cache/{n}/a.tmp" for n in range(2500)), "/x/other/b.tmp"]
    await service.inject(*({"type": "file_changed", "path": path} for path in paths))
    await trio.sleep(1000)
    [noticed] = [o for o in await service.request("stored_insights") if o["type"] == "noisy_source"]
    assert "`riffle exclusions add /x/app/cache`" in noticed["action"]
