"""Draws the pictures of the page in docs/, from a store of made-up memories.

Run it with `python -m benchmarks.page_pictures`. It needs Chromium.
"""

import json
import random
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from .harness import MODEL, scratch
from .page import browser, serving

DOCS = Path(__file__).parents[1] / "docs"

RULES = [
    "Use pnpm instead of npm",
    "Never push to main; open a pull request",
    "Prices are stored as integer cents, never as floats",
    "Always run the migrations before seeding the test database",
    "Webhook handlers must be idempotent",
]
CHANGES_OF_MIND = [
    (
        "Deploys go out on Tuesdays after the standup",
        "Deploys go out on Thursdays after the standup",
    ),
    ("Staging runs on Postgres 16", "Staging runs on Postgres 17"),
    ("The checkout API times out after 30 seconds", "The checkout API times out after 10 seconds"),
]
NOTES = [
    "Refunds over 500 EUR need a second approval",
    "The search index is rebuilt every night at 02:00",
    "Gift cards cannot pay for other gift cards",
    "Ask the warehouse before changing a label's size",
]
TASKS = ["Add a discount field to the checkout form", "Why is the cart total a cent off?"]
LESSONS = [
    ("make check", "make: *** No rule to make target 'check'.  Stop.", "make test"),
    ("python scripts/seed.py", "bash: python: command not found", "python3 scripts/seed.py"),
    ("docker-compose up -d", "bash: docker-compose: command not found", "docker compose up -d"),
]


def fill(made):
    shop = made.user_home / "code/shop"
    subprocess.run(["git", "init", "-q", shop], check=True)

    def said(text, days_ago, **fields):
        at = datetime.now(UTC) - timedelta(days=days_ago)
        return {"type": "statement", "text": text, "project": str(shop), "at": at, **fields}

    rules = made.client.inject(said(text, 3 + 4 * n, rule=True) for n, text in enumerate(RULES))
    made.client.request("pin", id=rules[1]["memory"])
    for older, newer in CHANGES_OF_MIND:
        made.client.inject([said(older, 50, session="a"), said(newer, 4, session="b")])
    for number, task in enumerate(TASKS):
        work(made, shop, f"c41e9b07-000{number}", task)
    for number, text in enumerate(NOTES):
        Path(made.client.home.brain, f"raw/note-{number}.md").write_text(text)
    made.client.status(wait=True)


def work(made, folder, session, task):
    def hook(event, **fields):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(folder), **fields}
        made.riffle("hook", "claude-code", input=json.dumps(payload).encode())

    hook("SessionStart", source="startup")
    hook("UserPromptSubmit", prompt=task)
    for number, (command, error, fix) in enumerate(LESSONS):
        for line, event, result in (
            (command, "PostToolUseFailure", {"error": f"Exit code 2\n{error}"}),
            (fix, "PostToolUse", {"tool_response": {"stdout": "ok"}}),
        ):
            call = {"tool_name": "Bash", "tool_input": {"command": line}}
            call["tool_use_id"] = f"{session}-{number}-{event}"
            hook("PreToolUse", **call)
            hook(event, **call, **result)


def make_up_an_hour(database):
    chance, minute = random.Random(4), int(time.time() // 60)
    hour = [
        (minute - ago, chance.choice((1, 2, 4, 9, 20)), chance.choice((3, 8, 25, 60, 160)))
        for ago in range(1, 60)
    ]
    with closing(sqlite3.connect(database)) as db, db:
        db.executemany("REPLACE INTO activity VALUES (?, ?, ?)", hour)


def main():
    with scratch(model__name=MODEL) as made:
        made.start()
        fill(made)
        make_up_an_hour(made.client.home.database)
        with serving(made) as url, browser() as chromium:
            page = chromium.new_page(viewport={"width": 1280, "height": 720})
            page.goto(url("/"))
            page.locator("#queue a", has_text="Deploys go out").click()
            page.locator("#item mark", has_text="Tuesdays").wait_for()
            page.mouse.move(0, 0)
            page.screenshot(path=DOCS / "ui.png")

            page.emulate_media(color_scheme="dark")
            page.goto(url("/projects"))
            page.locator(".tile", has_text="shop").click()
            page.locator(".rows a", has_text="compose").click()
            page.locator("#memory .chain").wait_for()
            page.screenshot(path=DOCS / "ui-project.png")


if __name__ == "__main__":
    main()
