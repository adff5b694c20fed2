"""The page says how the service truly stands, and stays usable while part of it is in trouble."""

import os
import signal
import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from riffle.client import Client


def test_live_means_that_the_service_answered_just_now(page, person, client, riffle, pending):
    health, pid = page.locator("#health"), client.status()["pid"]
    page.locator("#item pre").select_text()
    os.kill(pid, signal.SIGSTOP)
    try:
        expect(health).to_have_text("No answer")
        person.press("p")
        expect(page.locator("#notices")).to_contain_text("did not answer")
    finally:
        os.kill(pid, signal.SIGCONT)
    expect(health).to_have_text("Live")
    assert "Note a" in page.evaluate("getSelection().toString()")
    assert pending() == "abcd"

    riffle("stop")
    expect(page.locator("#trouble")).to_contain_text("not running")
    assert not client.status()["running"]


def test_a_locked_database_leaves_every_view_of_the_store(page, person, client):
    client.remember("The kiln is electric", project="kiln")
    with closing(sqlite3.connect(client.home.database)) as other:
        other.execute("BEGIN IMMEDIATE")
        person.open("/projects", "project=kiln&part=memories")
        page.locator("#pin").click()
        person.open("/pipeline")
        expect(page.locator("#actors")).to_contain_text("memory degraded")
        expect(page.locator("#health")).to_have_text("Memory is degraded")
        expect(page.locator("#insights")).to_contain_text("4 items have waited")
        person.open("/projects", "project=kiln&part=memories")
        expect(page.locator("#memory .lead")).to_have_text("The kiln is electric")


def test_a_parked_actor_takes_only_its_own_panel(tab, serving):
    client = Client()
    client.start("--allow-faults")
    with serving() as url:
        tab.goto(url.replace("/?", "/pipeline?"))
        expect(tab.locator("#exclusions")).to_contain_text("node_modules")
        while not any(actor["state"] == "parked" for actor in client.status()["actors"]):
            client.inject([{"type": "fault", "actor": "tracker"}])
            tab.wait_for_timeout(200)
        expect(tab.locator("#actors")).to_contain_text("tracker parked")
        expect(tab.locator("#exclusions")).to_contain_text("cannot be shown")
        expect(tab.locator("[data-trouble]")).to_have_count(1)


def test_the_pipelines_history_outlasts_a_restart(page, person, client, riffle):
    client.remember("The kiln is electric")
    client.inject({"type": "file_changed", "path": f"/x/{n}.tmp"} for n in range(7))
    riffle("stop")
    riffle("start")
    person.open("/pipeline")
    expect(page.locator("#pulse dd")).to_have_text(["1", "1", "7"])
    assert page.locator('#pulse rect.noise:not([height="0"])').count() > 0
