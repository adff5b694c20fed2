"""Projects, sessions, search and a memory's own pane, in a browser."""

import json
import subprocess

import pytest
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)> & <b>bold</b>"


@pytest.fixture
def repository(home):
    def make(path):
        subprocess.run(["git", "init", "-q", home / path], check=True)
        return home / path

    return make


def call(session, invocation, tool="Bash", output=None, **given):
    fields = {"session": session, "project": "kiln", "invocation": invocation, "tool": tool}
    ending = {"ok": False, "exit_code": 2, "output": output} if output else {"ok": True}
    return [
        {"type": "tool_started", **fields, "input": given},
        {"type": "tool_finished", **fields, "input": given, **ending},
    ]


def test_a_rule_that_did_not_fit_is_shown_and_pinned_into_the_briefing(page, person, client):
    for number in range(40):
        text = f"Glaze {number} is fired on shelf {chr(97 + number % 26) * 5} after lunch"
        client.remember(text, project="kiln", rule=True)
    before = client.request("brief", project="kiln")
    person.press("4")
    page.locator(".tile", has_text="kiln").click()
    expect(page.locator("#budget")).to_contain_text(f"{len(before['left_out'])} did not fit")
    expect(page.locator(".rows a .line")).to_have_count(len(before["memories"]))
    left_out = before["left_out"][-1]
    page.locator(f"#left-out ~ #row-{left_out} a").click()
    person.click("Pin")
    expect(page.locator(".rows li").first).to_have_id(f"row-{left_out}")
    expect(page.locator(".rows li").first).to_contain_text("pinned")


def test_a_projects_memories_are_filtered_and_paged(page, person, client):
    client.inject({"type": "turn", "text": f"Batch {n}", "project": "kiln"} for n in range(120))
    client.remember("The kiln is electric", project="kiln")
    person.open("/projects", "project=kiln&part=memories")
    expect(page.locator(".filters a")).to_have_text(["all 121", "statement 1", "turn 120"])
    page.get_by_role("link", name="turn 120").click()
    expect(page.locator("#pager")).to_contain_text("of 120")
    page.get_by_role("link", name="Last").click()
    expect(page.locator("#pager")).to_contain_text("101–120 of 120")
    page.fill("#containing", "batch 11")
    expect(page.locator(".rows li")).to_have_count(11)
    expect(page.locator("#containing")).to_be_focused()


def test_every_action_is_done_by_mouse(page, person, client, repository):
    shop = repository("shop")
    id = client.remember("Wedge the clay twice", project=shop, rule=True)["memory"]
    person.open(f"/memories/{id}")

    def rule():
        return client.request("memory_detail", id=id)["memory"]["rule"]

    def done(notice):
        expect(page.locator("#notices")).to_contain_text(notice)

    person.click("Edit")
    page.fill("#edit-text", f"Wedge the clay {MARKUP}")
    person.click("Save")
    expect(page.locator("#memory .lead")).to_have_text(f"Wedge the clay {MARKUP}")
    person.click("Date")
    page.fill("#until", "2099-06-30")
    person.click("Set the date")
    expect(page.locator("#memory .flag")).to_have_text("until 2099-06-30")
    person.click("Retire")
    assert rule()["state"] == "retired"
    person.click("Put in force")
    assert (rule()["state"], rule()["pinned"]) == ("active", False)
    for button, is_shared in (("Share", True), ("Stop sharing", False)):
        person.click("Share")
        person.click(button)
        assert any("Wedge" in file.read_text() for file in shop.glob("*.md")) == is_shared

    person.click("Correct")
    page.fill("#correct-text", "Use the pugmill")
    person.click("Save the correction")
    expect(page.locator("#memory .lead")).to_have_text("Use the pugmill")
    page.get_by_role("link", name="supersedes").click()
    expect(page.locator("#memory .caution")).to_have_text("Superseded by Use the pugmill")
    person.click("Forget")
    person.click("Cancel")
    assert client.status()["memories"] == 2
    person.click("Forget")
    person.click("Forget for good")
    done("Forgot the memory")
    assert [memory["text"] for memory in client.list()["memories"]] == ["Use the pugmill"]


def test_search_follows_changes_made_elsewhere_and_keeps_a_draft(page, person, client):
    id = client.remember("The kiln is gas fired")["memory"]
    person.press("2")
    client.remember("The kiln is electric", correction_of=id)
    expect(page.locator(f"#row-{id}")).to_contain_text("superseded")
    expect(page.locator("#notices")).to_contain_text("changed elsewhere")
    person.press("e")
    page.keyboard.type(", or so")
    client.request("forget", ids=[id])
    expect(page.locator("dialog[open] .problem")).to_contain_text("forgotten elsewhere")
    expect(page.locator(f"#row-{id}")).to_have_count(0)
    page.keyboard.type(" I thought")
    page.keyboard.press("Escape")
    draft = page.locator(".orphan textarea").first
    expect(draft).to_have_value("The kiln is gas fired, or so I thought")


def test_search_takes_an_id_or_a_huge_query_and_back_stays_in_it(page, person, client):
    kiln = client.remember("The kiln is electric")["memory"]
    client.remember("The wheel turns left")
    lead = page.locator("#memory .lead")
    for query, found in (("wheel", "wheel"), (kiln, "kiln"), ("wheel " * 12_500, "wheel")):
        page.fill("#q", query)
        page.keyboard.press("Enter")
        expect(lead).to_contain_text(found)
    expect(page.locator("#hits")).to_contain_text("Only the first 2,000 characters")
    page.go_back()
    expect(page.locator("#q")).to_have_value(kiln)
    expect(lead).to_contain_text("kiln")


def test_an_origin_tells_like_things_apart(page, person, client, riffle, repository):
    for folder in ("work/shop", "play/shop"):
        for name in ("README.md", "docs/README.md"):
            file = repository(folder) / name
            file.parent.mkdir(exist_ok=True)
            file.write_text(f"# 窑炉\n\n{'窑炉温度必须缓慢上升' * 40}{folder}{name}")
        riffle("watch", "add", file.parents[1])
    turn = {"speaker": "Potter", "session": "monday", "at": "2024-03-04T12:00:00Z"}
    said = client.inject([{"type": "turn", "text": "It cracked", **turn}])[0]["memory"]
    client.status(wait=True)
    person.open("/search", "kind=document")
    origins = page.locator(".rows .meta").all_inner_texts()
    assert len({origin.rpartition("·")[0] for origin in origins}) == 4
    expect(page.locator(".rows .title").first).to_contain_text("窑炉温度必须缓慢上升")
    person.open(f"/memories/{said}")
    for fact in ("Potter", "monday", "2024-03-0"):
        expect(page.locator(".facts")).to_contain_text(fact)


def test_a_chain_is_readable(page, person, client):
    output = "\x1b[1;31mglaze.c:3:1: error:\x1b[0m unknown type name 'cobalt'"
    edits = (call("s", f"e{n}", "Edit", file_path="glaze.c", new_string="{}") for n in range(22))
    client.inject(
        [
            {"type": "prompt", "session": "s", "project": "kiln", "text": "Get the mixer building"},
            *call("s", "1", output=output, command="make glaze"),
            *(event for edit in edits for event in edit),
            *call("s", "2", command="make glaze"),
        ]
    )
    client.status(wait=True)
    person.open("/search", "q=cobalt&kind=failure")
    expect(page.locator(".chain b")).to_contain_text(["intent", "action", "outcome", "fix"])
    chain = page.locator(".chain").inner_text()
    assert "glaze.c:3:1: error: unknown type name 'cobalt'" in chain
    assert ("{" in chain, page.locator(".chain li").count() <= 5) == (False, True)


def test_a_session_shows_what_was_told_and_learned(page, person, client, riffle, repository):
    shop = repository("shop")
    client.remember("Use uv instead of pip", project=shop)
    pip = {"tool_name": "Bash", "tool_input": {"command": "pip install x"}, "tool_use_id": "1"}
    for event, fields, is_told in (
        ("SessionStart", {"source": "startup"}, True),
        ("UserPromptSubmit", {"prompt": "From now on, always squash before merging"}, False),
        ("PreToolUse", pip, True),
    ):
        payload = {"hook_event_name": event, "session_id": "first", "cwd": str(shop), **fields}
        for _ in range(20):  # on a busy machine a hook may give up before it is answered
            if riffle("hook", "claude-code", input=json.dumps(payload)).stdout or not is_told:
                break
    client.status(wait=True)
    person.press("5")
    expect(page.locator(".trend.signal g")).to_have_count(1)
    page.get_by_role("link", name="always squash").click()
    rows = page.locator("#session li")
    expect(rows.first).to_contain_text("Told at the start: a standing rule")
    expect(rows.first).to_contain_text("ignored a later command broke the rule")
    expect(rows.filter(has_text="Learned")).to_contain_text("squash before merging")
    expect(rows.last).to_contain_text("before a call: the command breaks it")
    expect(page.locator("#memory .told li").last).to_contain_text("at the start")


def test_a_memory_is_found_changed_and_forgotten_by_keyboard(page, person, client):
    id = client.remember("Wedge the clay twice", project="kiln", rule=True)["memory"]

    def tab_to(selector):
        person.look()
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return person.press(["Enter"])
        pytest.fail(f"Tab never reaches {selector}")

    person.press("4")
    tab_to(".tile")
    person.press("e")
    page.keyboard.type(", or thrice")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#memory .lead")).to_have_text("Wedge the clay twice, or thrice")
    tab_to("#pin")
    expect(page.locator("#pin")).to_have_text("Unpin")
    expect(page.locator("#pin")).to_be_focused()
    tab_to("#open-forget")
    person.press(["Enter"])  # Cancel has the focus
    assert client.show(id)
    person.press(["Enter"])
    tab_to("#do-forget")
    expect(page.locator("#notices")).to_have_text("Forgot the memory")
    assert client.status()["memories"] == 0
