"""Every view at phone width, and its contrast in both colour schemes."""

import pytest
from playwright.sync_api import expect

# The WCAG contrast of each piece of text with the backgrounds below it, where it is under 4.5.
FAINT_TEXT = """() => {
    const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    function luminance(colours) {
        for (const colour of colours) {
            pixel.fillStyle = colour;
            pixel.fillRect(0, 0, 1, 1);
        }
        const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data].map((value) => value / 255)
            .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    }
    const hasText = (each) => [...each.childNodes].some((node) => node.data?.trim());
    return [...document.querySelectorAll("body *:not(:disabled, :disabled *)")]
        .filter((each) => each.checkVisibility() && hasText(each))
        .filter((each) => {
            const below = [];
            for (let at = each; at; at = at.parentElement) {
                below.unshift(getComputedStyle(at).backgroundColor);
            }
            const ratio = luminance(below) / luminance([...below, getComputedStyle(each).color]);
            return Math.max(ratio, 1 / ratio) < 4.5;
        })
        .map((each) => each.outerHTML.slice(0, 100));
}"""


@pytest.fixture
def views(client):
    call = {"session": "s", "project": "kiln", "tool": "Bash", "input": {"command": "make check"}}
    output = f"make: *** No rule to make target 'check'. {'x' * 300}"
    client.inject([{"type": "tool_finished", **call, "ok": False, "output": output}])
    client.remember("Use pnpm instead of yarn", project="kiln", session="s")
    id = client.remember("Use yarn instead of pnpm", project="kiln", session="t")["memory"]
    client.request("pin", id=id)
    client.status(wait=True)
    return [
        ("/", "only=conflict"),
        ("/search", "q=yarn"),
        ("/pipeline", ""),
        ("/projects", ""),
        *(("/projects", f"project=kiln&part={part}") for part in ("briefing", "rules", "memories")),
        ("/sessions", ""),
        ("/sessions", "session=s"),
        (f"/memories/{id}", ""),
    ]


def test_text_has_aa_contrast_in_both_schemes(page, person, views):
    for view in views:
        person.open(*view)
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(FAINT_TEXT) == [], (view, scheme)


def test_nothing_overflows_or_moves_at_phone_width(page, person, views):
    page.set_viewport_size({"width": 340, "height": 700})
    for view in views:
        person.open(*view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, view
        fits = "tabs => tabs.every(tab => tab.scrollWidth <= tab.clientWidth)"
        assert page.locator("header nav a, .segments a").evaluate_all(fits), view

    places = []
    for query in ("only=conflict", "only=note"):
        person.open("/", query)
        places.append([button.bounding_box() for button in page.locator("footer button").all()])
    assert places[0] == places[1]
    person.click("Reject")
    notice, tabs = (page.locator(each).bounding_box() for each in ("#notices p", "header"))
    assert notice["y"] > tabs["height"]
    assert notice["y"] + notice["height"] < page.locator("footer").bounding_box()["y"]

    person.open("/search", "q=yarn")
    page.locator(".rows a").first.click()
    expect(page.get_by_role("button", name="Forget")).to_be_in_viewport()
    page.get_by_role("link", name="Back to the list").click()
    expect(page.locator(".rows a").first).to_be_visible()
