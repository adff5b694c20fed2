import os
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from riffle.client import Client

expect.set_options(timeout=20_000)


@pytest.fixture
def raw(riffle_home):
    folder = riffle_home / "brain/raw"
    folder.mkdir(parents=True)
    for number, name in enumerate(["a", "b", "c", 'd "&#']):
        text = f"Note {name[0]}\n\n<img src=x onerror=alert(1)> & <b>bold</b>"
        (folder / f"{name}.md").write_text(text)
        os.utime(folder / f"{name}.md", (1e9 + number,) * 2)
    return folder


@pytest.fixture
def serving(riffle, raw):
    """Runs `riffle ui`, and gives its address."""

    @contextmanager
    def serve():
        command = [*riffle.argv, "ui", "--no-open"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui:
            try:
                yield ui.stdout.readline().strip()
            finally:
                ui.terminate()
        assert ui.returncode == 0

    return serve


@pytest.fixture
def url(serving):
    with serving() as address:
        yield address


@pytest.fixture
def client(url):
    return Client()


@pytest.fixture(scope="module")
def chromium():
    programs = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    if not (found := next(filter(None, programs), None)):
        give_up = pytest.fail if os.environ.get("RIFFLE_REQUIRE_BROWSER") == "1" else pytest.skip
        give_up("the page is tested in Chromium, and none is on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def tab(chromium):
    page, hosts, errors = chromium.new_page(), set(), []
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.context.close()
    assert (hosts, errors) == ({"127.0.0.1"}, [])


@pytest.fixture
def page(tab, url):
    tab.goto(url)
    return tab


class Person:
    """Uses the page at a person's pace: looks first, and then presses."""

    def __init__(self, page, url):
        self._page, self._url = page, url

    def open(self, path, query=""):
        self._page.goto(self._url.replace("/?", f"{path}?{query}&"))

    def look(self):
        expect(self._page.locator("main")).to_have_attribute("aria-busy", "false")
        self._page.wait_for_timeout(20)

    def press(self, keys):
        for key in keys:
            self.look()
            self._page.keyboard.press(key)
            expect(self._page.locator(".pressed")).to_have_count(0)
        self.look()

    def click(self, name):
        self.look()
        self._page.mouse.move(0, 0)
        within = self._page.locator("dialog[open]")
        within = within if within.count() else self._page
        within.get_by_role("button", name=name, exact=True).click()
        self._page.wait_for_timeout(500)  # or the next click would be half of a double one
        self.look()

    def mash(self, text):
        """Sends keys with no time between them, however busy the machine is."""
        self._page.evaluate(
            """(text) => [...text].forEach((key) => {
                const name = key === "\\n" ? "Enter" : key;
                const init = { key: name, bubbles: true, cancelable: true };
                const event = new KeyboardEvent("keydown", init);
                const passed = document.activeElement.dispatchEvent(event);
                if (passed && key !== "\\n") document.execCommand("insertText", false, key);
            })""",
            text,
        )
        self._page.wait_for_timeout(400)
        self.look()


@pytest.fixture
def person(page, url):
    return Person(page, url)


@pytest.fixture
def pending(raw):
    """The first letters of the names in the queue, or in another folder of the brain."""
    return lambda folder=".": "".join(sorted(path.name[0] for path in (raw / folder).glob("*.md")))
