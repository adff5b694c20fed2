"""How long each view of the page takes to load, in Chromium, with a large store."""

import random
import shutil
import statistics
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from .harness import RIFFLE, Figure, Report, Table, cpu_seconds, main, scratch

METHOD = """
    The store holds {memories:,} made-up memories, nine in ten of them in one project, with
    {sessions:,} sessions that each met a failure, 200 rules and 200 items in the queue. There is no
    model. Each view is opened {runs} times in Chromium, and timed from the request to the end of
    its `load` event. "CPU" is what the service and the page's server spend on it. The baseline
    opens the page's own icon from the same server, which is what the browser costs with nothing to
    show. A refresh is what an open, unchanged view asks for every 1.5 s.
"""
RUNS = 9
WORDS = """
    cart order refund invoice stock label queue cache index schema deploy staging token price
    coupon parcel supplier ledger export import retry timeout webhook session checkout
""".split()  # noqa: SIM905


@contextmanager
def serving(made):
    """Runs `riffle ui`, and gives a function from a path and a query to an address."""
    command = [RIFFLE, "ui", "--no-open"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=made.env, text=True, **pipes) as ui:
        origin, _, token = ui.stdout.readline().strip().partition("/?")

        def url(path, **query):
            return f"{origin}{path}?{token}&{urlencode(query)}"

        url.pid = ui.pid
        try:
            yield url
        finally:
            ui.terminate()


@contextmanager
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def measure(options):
    memories = 5000 if options.quick else 100_000
    with scratch(model__name="none") as made:
        pid = made.start()
        _fill(made, memories)
        memory = made.client.list(kind="failure", limit=1)["memories"][0]["id"]
        with serving(made) as url, browser() as chromium:
            page = chromium.new_page(viewport={"width": 1280, "height": 800})
            views, pids = _views(url, memory, memories), (pid, url.pid)
            rows = [[name, *_milliseconds(page, address, pids)] for name, address in views.items()]
            bare = _milliseconds(page, url("/static/riffle.svg"), pids)[0]
            idle = _idle_share(page, views["Memories"], pids)
    slowest = max(rows, key=lambda row: row[1])
    figures = [
        Figure(
            f"Slowest view ({slowest[0]}), median",
            slowest[1],
            "ms",
            at_most=300,
            baseline=f"{bare:.0f} ms for the icon",
        ),
        Figure("Refreshing an unchanged view, in the service and the server", idle, "% of a core"),
    ]
    table = Table("Milliseconds", ["View", "Loaded, median", "Loaded, most", "CPU"], rows)
    method = METHOD.format(memories=memories, sessions=memories // 50, runs=RUNS)
    return Report("The page", method, figures, [table])


def _views(url, memory, memories):
    def project(**query):
        return url("/projects", project="shop", **query)

    return {
        "Review": url("/"),
        "Search, empty": url("/search"),
        "Search": url("/search", q="why did the refund webhook time out"),
        "Pipeline": url("/pipeline"),
        "Projects": url("/projects"),
        "Briefing": project(),
        "Rules": project(part="rules"),
        "Lessons": project(part="lessons"),
        "Memories": project(part="memories"),
        "Memories, last page": project(part="memories", offset=memories),
        "Memories, by importance, middle page": project(
            part="memories", order="important", offset=memories // 2
        ),
        "Memories, containing a rare phrase": project(part="memories", containing="Note 4242:"),
        "Memories, containing a common word": project(part="memories", containing="cart"),
        "Sessions": url("/sessions"),
        "A session": url("/sessions", session="session-7"),
        "A memory": url(f"/memories/{memory}"),
    }


def _milliseconds(page, address, pids):
    loaded, served = [], []
    for _ in range(RUNS):
        page.goto("about:blank")
        before = sum(map(cpu_seconds, pids))
        response = page.goto(address)
        served.append((sum(map(cpu_seconds, pids)) - before) * 1000)
        assert response.status == 200, address
        assert not page.locator("[data-trouble]").count(), address
        loaded.append(page.evaluate("performance.getEntriesByType('navigation')[0].duration"))
    return statistics.median(loaded), max(loaded), statistics.median(served)


def _idle_share(page, address, pids, seconds=15):
    page.goto(address)
    before = sum(map(cpu_seconds, pids))
    page.wait_for_timeout(seconds * 1000)
    return 100 * (sum(map(cpu_seconds, pids)) - before) / seconds


def _fill(made, memories):
    chance, client = random.Random(0), made.client
    for number in range(memories // 50):
        client.inject(_session(number, chance))
    client.inject(
        {
            "type": "statement",
            "text": f"Rule {n}: {_words(chance, 8)}",
            "rule": True,
            "project": "shop",
        }
        for n in range(200)
    )
    client.inject(islice(_turns(chance), memories - client.status(wait=True)["memories"]))
    for number in range(200):
        Path(client.home.brain, f"raw/note-{number}.md").write_text(_words(chance, 40))
    assert client.status(wait=True)["memories"] >= memories


def _session(number, chance):
    at = datetime.now(UTC) - timedelta(days=chance.uniform(0, 28))
    common = {"session": f"session-{number}", "project": "shop", "host": "claude-code", "at": at}
    program = "-".join(chance.sample(WORDS, 2))
    call = {**common, "tool": "Bash", "invocation": "1", "input": {"command": f"{program} --all"}}
    output = f"bash: {program}: command not found"
    yield {"type": "prompt", "text": f"Please look at the {_words(chance, 12)}", **common}
    yield {"type": "tool_started", **call}
    yield {"type": "tool_finished", **call, "ok": False, "exit_code": 127, "output": output}


def _turns(chance):
    for number in range(10**9):
        yield {
            "type": "turn",
            "text": f"Note {number}: {_words(chance, chance.randint(10, 70))}",
            "project": "shop" if number % 10 else f"project-{number // 10 % 20}",
            "at": datetime.now(UTC) - timedelta(days=chance.uniform(0, 700)),
        }


def _words(chance, count):
    return " ".join(chance.choices(WORDS, k=count))


if __name__ == "__main__":
    main(measure)
