"""Deciding items in a browser, and never by accident."""

import json

import pytest
from playwright.sync_api import expect

SENTENCE = "a proper reason, or our poor rapport"


@pytest.fixture
def title(page):
    return page.locator("#item h1")


def raise_conflict(client, page, person):
    older = client.remember("Use pnpm instead of yarn", project="shop", session="one")["memory"]
    newer = client.remember("Use yarn instead of pnpm", project="shop", session="two")["memory"]
    client.status(wait=True)
    person.open("/", "only=conflict")
    expect(page.locator("#item .side")).to_have_count(2)
    return older, newer


def test_the_queue_is_cleared_by_keyboard(page, person, title, raw, pending, client):
    expect(page.locator("#item pre")).to_contain_text("<img src=x onerror=alert(1)> & <b>bold</b>")
    assert page.locator("#item pre *").count() == 0
    person.press("jp")
    expect(title).to_have_text("Note c")
    assert pending("../wiki") == "b"
    person.press("u")
    expect(title).to_have_text("Note b")
    page.keyboard.type("Rpure junk\n")
    expect(title).to_have_text("Note c")
    assert "reject_reason: pure junk" in (raw / "rejected/b.md").read_text()
    expect(page.locator("#reason")).to_have_value("")

    person.press("xjxr")
    expect(page.locator("#notices")).to_have_text("Rejected 2 items")
    assert pending() == "a"
    client.request("promote", filenames=["a.md"])
    expect(title).to_have_text("Nothing waits for you")
    person.press("u")
    expect(page.locator(".rows li")).to_have_count(2)


def test_text_never_runs_as_keys(page, person, pending):
    for text in (SENTENCE, "please reject", "are"):
        person.mash(text)
        expect(page.locator("#notices")).to_contain_text("looked like typing")
        page.keyboard.press("Escape")
    assert page.locator("[name=marked]:checked").count() == 0

    page.keyboard.type("/kiln\n")
    page.keyboard.type(f" {SENTENCE}", delay=20)
    expect(page.locator("main")).to_have_class("search")
    expect(page.locator("#q")).to_have_value(f"kiln {SENTENCE}")
    assert pending() == "abcd"


def test_a_reason_typed_before_the_next_item_shows_is_kept(page, person, title, raw, pending):
    person.mash(f"jR{SENTENCE}\n")
    expect(title).to_have_text("Note b")
    expect(page.locator("#reason")).to_have_value(SENTENCE)
    assert pending() == "abcd"
    page.keyboard.press("Enter")
    expect(title).to_have_text("Note c")
    assert SENTENCE in (raw / "rejected/b.md").read_text()


def test_only_an_item_that_was_seen_is_decided(page, person, title, pending):
    person.mash("jp")
    expect(title).to_have_text("Note b")
    page.locator("[name=marked]").first.press("Enter")
    person.look()
    assert pending() == "abcd"
    person.mash("pp")
    expect(title).to_have_text("Note c")

    page.locator("#promote").hover()
    for count in (1, 2):  # a double click so slow that the next item is there for its second half
        person.look()
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(title).to_have_text("Note d")
    person.mash(" ")
    assert pending() == "ad"


def test_a_filter_that_has_emptied_stays_empty(page, person, title, client, pending):
    raise_conflict(client, page, person)
    person.press("rrp")
    expect(title).to_have_text("Nothing is left under “conflict”")
    assert (pending("rejected"), pending("../wiki")) == ("c", "")


def test_a_decision_made_elsewhere_is_announced_in_the_same_place(
    page, person, title, client, raw, pending
):
    person.press("j")
    client.request("reject", filenames=["b.md"])
    expect(page.locator("#notices")).to_contain_text("'b.md' was already rejected")
    expect(page.locator(".rows li").nth(1)).to_have_attribute("aria-current", "true")
    person.press("pj")
    expect(title).to_have_text("Note c")
    assert pending() == "acd"
    client.request("reject", filenames=["a.md"])
    expect(page.locator("#notices")).to_contain_text("Decided elsewhere: “Note a”")
    (raw / "c.md").write_text("Note c, reworded")
    expect(page.locator("#notices")).to_contain_text("edited elsewhere")


def test_undo_takes_back_what_is_left_of_the_pages_own(page, person, client, pending):
    person.press("ar")
    expect(page.locator("#notices")).to_have_text("Rejected 4 items")
    client.request("undo", filenames=["a.md", "b.md"])
    client.request("reject", filenames=["b.md"])
    expect(page.locator("#item h1")).to_have_text("Note a")
    person.press("u")
    expect(page.locator("#notices")).to_contain_text("2 items are pending again. 2 had been")
    assert (pending(), pending("rejected")) == ("acd", "b")


def test_marked_items_that_are_out_of_view_are_shown_first(page, person, raw, pending):
    for number in range(40):
        (raw / f"x{number}.md").write_text(f"Extra {number}")
    expect(page.locator(".rows li")).to_have_count(44)
    person.press("ar")
    expect(page.locator("#batch li")).to_have_count(44)
    assert len(pending()) == 44
    person.click("Reject 44 items")
    expect(page.locator("#item h1")).to_have_text("Nothing waits for you")


def test_marks_and_typing_outlast_a_restart_of_the_service(page, person, riffle, pending):
    person.press("xjxR")
    page.keyboard.type("not ")
    riffle("stop")
    expect(page.locator("#trouble")).to_contain_text("not running")
    page.keyboard.type("proper\n")
    expect(page.locator("#notices")).to_contain_text("not running")
    riffle("start")
    expect(page.locator("#health")).to_have_text("Live")
    for _ in ("as it is", "reloaded"):
        expect(page.locator("#reason")).to_be_focused()
        expect(page.locator("#reason")).to_have_value("not proper")
        expect(page.locator("[name=marked]:checked")).to_have_count(2)
        page.reload()
    assert pending() == "abcd"


def test_a_draft_outlasts_a_restart_of_the_page(tab, serving):
    with serving() as url:
        tab.goto(url)
        tab.keyboard.type("e, and more")
    expect(tab.locator("#trouble")).to_contain_text("lost its server")
    with serving() as url:
        tab.goto(url)
        expect(tab.locator("#wording")).to_be_focused()
        assert tab.input_value("#wording").endswith("</b>, and more")


def test_a_side_of_a_conflict_is_chosen_by_pointing_at_it(page, person, client):
    older, newer = raise_conflict(client, page, person)
    sides = page.locator("#item .side")
    expect(sides.locator(".relation")).to_have_text(["newer", "older"])
    expect(sides.last).to_contain_text("Use pnpm instead of yarn")
    person.click("Keep older")
    expect(page.locator("#notices")).to_have_text("Kept “Use pnpm instead of yarn”")
    assert [client.show(id)["superseded"] for id in (older, newer)] == [False, True]


def test_a_proposed_rule_is_reworded_and_promoted_for_all_projects(page, person, title, client):
    said = "the linter keeps tripping you up, look at it before you tell me it is done"
    client.inject([{"type": "prompt", "session": "s", "project": "shop", "text": said}])
    queued = client.request("propose", text="Run the linter", quote=said, project="shop")
    person.open("/", f"item={queued['filename']}")
    expect(page.locator("#item article blockquote")).to_contain_text(said)
    person.click("Edit")
    page.fill("#wording", "Run the linter before saying that work is done")
    person.click("Save")
    expect(title).to_have_text("Run the linter before saying that work is done")
    expect(page.locator("#item article blockquote")).to_contain_text(said)
    page.get_by_label("All projects").check()
    person.click("Promote")
    expect(page.locator("#notices")).to_contain_text("for all projects")
    told = client.request("brief", project="elsewhere")["text"]
    assert "Run the linter before saying that work is done" in told


def test_a_long_note_is_paged_through_and_keeps_its_place(page, person, raw):
    (raw / "long.md").write_text("\n".join(f"Line {n}" for n in range(500)))
    person.open("/", "item=long.md")
    person.press(["PageDown", "PageDown"])
    article = page.locator("#item article")
    scrolled = article.evaluate("article => article.scrollTop")
    assert scrolled > 400
    (raw / "new.md").write_text("Another")
    expect(page.locator("#notices")).to_contain_text("New in the queue")
    page.reload()
    assert article.evaluate("article => article.scrollTop") == scrolled


def test_a_merges_keeper_is_chosen_by_pointing_at_it(page, person, client, raw):
    texts = ["Trim on Fridays", "Trimming is on Fridays", "Fridays are for trimming"]
    ids = [client.remember(text, project="kiln")["memory"] for text in texts]
    evidence = "".join(f"- `{id}` statement\n  > {client.show(id)['text']}\n\n" for id in ids)
    head = f"---\nriffle: 1\ntype: merge\ntitle: Trim\nmemories: {json.dumps(ids)}\n---\n"
    (raw / "merge.md").write_text(f"{head}## Evidence\n\n{evidence}")
    person.open("/", "item=merge.md")
    page.locator(".side", has_text=texts[1]).get_by_role("button").click()
    expect(page.locator("#notices")).to_have_text(f"Kept “{texts[1]}”")
    assert [client.show(id)["superseded"] for id in ids] == [True, False, True]
