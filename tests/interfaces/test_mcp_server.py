import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import mcp
import pytest
import trio
from mcp.types import ElicitResult, ListRootsResult, Root

from riffle.client import Client
from riffle.interfaces import mcp_recording, mcp_relay


@pytest.fixture
def raw(riffle_home):
    (riffle_home / "brain/raw").mkdir(parents=True)
    for name in ("kiln.md", "glaze.md"):
        (riffle_home / "brain/raw" / name).write_text(f"About the {name[:-3]}")
    return riffle_home / "brain/raw"


@pytest.fixture
def agent(riffle, home):
    @asynccontextmanager
    async def connect(folder=home, **options):
        command, *arguments = riffle.argv
        server = mcp.StdioServerParameters(
            command=command, args=[*arguments, "mcp"], env=dict(os.environ), cwd=folder
        )
        async with mcp.Client(server, **options) as client:
            yield client

    return connect


async def call(client, tool, **arguments):
    result = await client.call_tool(f"brain_{tool}", arguments)
    assert not result.is_error, result.content
    return json.loads(result.content[0].text)


async def refusal(client, tool, **arguments):
    result = await client.call_tool(f"brain_{tool}", arguments)
    assert result.is_error
    return result.content[0].text


async def test_every_tool_works_for_a_client_that_cannot_confirm(agent, raw):
    async with agent() as client:
        listing = await client.list_tools()
        assert len(listing.model_dump_json(by_alias=True, exclude_none=True)) < 5000
        tools = {tool.name.removeprefix("brain_"): tool for tool in listing.tools}
        assert " ".join(tools) == "remember recall pending promote reject status propose reflect"
        for name in ("promote", "reject"):
            assert tools[name].annotations.destructive_hint
            assert "Only the person decides" in tools[name].description

        assert (await call(client, "status"))["pending"] == 2
        saved = await call(client, "remember", text="Cones bend at heat")
        (hit,) = (await call(client, "recall", query="cones", limit=1))["hits"]
        assert (hit["id"], hit["source"]) == (saved["memory"], "agent")
        pending = await call(client, "pending")
        assert {item["filename"] for item in pending["items"]} == {"kiln.md", "glaze.md"}
        assert await call(client, "promote", filename="kiln.md") == {
            "paths": ["brain/wiki/kiln.md"]
        }
        assert "did you mean glaze.md" in await refusal(client, "reject", filename="../glaze.md")
        await call(client, "reject", filename="glaze.md", reason="null")
        assert 'reject_reason: "null"' in (raw / "rejected/glaze.md").read_text()
        assert "correction_of" in await refusal(client, "remember", text="No", correction_of="zzzz")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_client_that_can_confirm_asks_the_person_first(agent, raw, mode):
    questions = []
    answers = [("decline", None), ("accept", {"yes": False}), *[("accept", {"yes": True})] * 2]

    async def person(context, params):
        questions.append(params.message)
        action, content = answers.pop(0)
        return ElicitResult(action=action, content=content)

    async with agent(mode=mode, elicitation_callback=person) as client:
        assert "did you mean kiln.md" in await refusal(client, "promote", filename="kilm.md")
        assert "still pending" in await refusal(client, "promote", filename="kiln.md")
        assert "still pending" in await refusal(client, "reject", filename="kiln.md")
        assert (raw / "kiln.md").exists()
        await call(client, "promote", filename="kiln.md")
        await call(client, "reject", filename="glaze.md")
    assert questions[-1] == "Reject the note “About the glaze” (glaze.md)?"
    assert (len(questions), list(raw.glob("*.md"))) == (4, [])


async def test_two_agents_share_the_service_and_each_sees_its_own_project(agent, home):
    for name in ("shop", "blog"):
        subprocess.run(["git", "init", "-q", home / name], check=True)
    Client().remember("Cones come in packs", global_=True)
    found = {}

    async def work(name, saved, other_saved):
        async with agent(home / name) as client:
            await call(client, "remember", text=f"The {name} sells cones")
            saved.set()
            await other_saved.wait()
            found[name] = {
                hit["text"] for hit in (await call(client, "recall", query="cones"))["hits"]
            }

    events = trio.Event(), trio.Event()
    async with trio.open_nursery() as agents:
        agents.start_soon(work, "shop", *events)
        agents.start_soon(work, "blog", *reversed(events))
    assert found == {name: {f"The {name} sells cones", "Cones come in packs"} for name in found}


def test_it_exits_when_its_client_does(riffle):
    done = riffle("mcp", input="")
    assert (done.returncode, done.stdout) == (0, "")


async def test_the_relay_holds_what_the_sdk_answers():
    recorded = json.loads(Path(mcp_relay.ANSWERS).read_text())
    assert recorded == await mcp_recording.record(), "run python -m riffle.interfaces.mcp_recording"


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_tools_are_listed_without_the_service(agent, riffle, mode):
    async with agent(mode=mode) as client:
        assert "brain_recall" in [tool.name for tool in (await client.list_tools()).tools]
    assert riffle("logs").stdout == ""  # no service has run


def test_the_relay_never_loads_the_sdk():
    script = "import sys, riffle.client, riffle.interfaces.mcp_relay; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", script], text=True).split()
    assert {"mcp", "pydantic", "trio", "click"}.isdisjoint(loaded)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_session_outlives_the_service(agent, riffle, mode):
    async with agent(mode=mode) as client:
        await call(client, "remember", text="Cones bend at heat")
        assert riffle.json("stop")["stopped"]
        assert len((await call(client, "recall", query="cones"))["hits"]) == 1


async def test_with_autostart_off_the_tools_say_that_the_service_is_down(agent, monkeypatch):
    monkeypatch.setenv("RIFFLE_SERVICE__AUTOSTART", "false")
    async with agent() as client:
        assert (await call(client, "status"))["running"] is False
        assert "riffle start" in await refusal(client, "recall", query="cones")


@pytest.mark.parametrize("way", ["legacy", "auto", "variable"])
async def test_a_server_started_elsewhere_finds_the_workspace(agent, home, monkeypatch, way):
    shop = home / "my shop"
    subprocess.run(["git", "init", "-q", shop], check=True)

    async def roots(context):
        return ListRootsResult(roots=[Root(uri=shop.as_uri())])

    options = {} if way == "variable" else {"mode": way, "list_roots_callback": roots}
    monkeypatch.setenv("WORKSPACE_FOLDER_PATHS", "" if options else f"{shop},{home}")
    async with agent(**options) as client:
        saved = await call(client, "remember", text="Cones bend at heat")
        assert len((await call(client, "recall", query="cones"))["hits"]) == 1
    assert Client().show(saved["memory"])["project"] == str(shop)


async def test_an_agent_reads_the_persons_words_and_proposes_a_rule_from_them(agent, home):
    subprocess.run(["git", "init", "-q", home / "shop"], check=True)
    said = [
        "Tickets go to the Harbour board",
        *(f"Task {n}: " + "tidy it " * 180 for n in range(20)),
    ]
    Client().inject(
        {"type": "prompt", "text": text, "session": "a", "cwd": str(home / "shop")} for text in said
    )
    async with agent(home / "shop") as client:
        assert "brain_propose(text, quote)" in client.instructions
        first = await call(client, "reflect")
        assert first["passages"][0]["text"] == said[0]
        assert first["left"] > 0
    async with agent(home / "shop") as client:
        assert await call(client, "reflect") == first  # nothing showed that it was read
        rule = {"text": "File tickets on the Harbour board"}
        assert "did not say" in await refusal(client, "propose", **rule, quote="go to the Dock")
        queued = await call(client, "propose", **rule, quote="tickets go to the Harbour board")
        [item] = (await call(client, "pending"))["items"]
        assert item["filename"] == queued["filename"]
        second = await call(client, "reflect")
        assert len(first["passages"]) + len(second["passages"]) == len(said)
        assert rule["text"] in second["instructions"]
        assert await call(client, "reflect") == {"passages": [], "left": 0}
