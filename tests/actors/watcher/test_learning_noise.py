"""The three tiers, and every rail."""

import sys
from datetime import UTC, datetime, timedelta

import pytest
import trio

from riffle.base.errors import BadInput
from riffle.client import Client


def noise(folder, count=50, start=None, apart=0):
    start = start or datetime.now(UTC)
    return [
        {
            "type": "file_changed",
            "path": f"{folder}/state/{number}.ldb",
            "at": (start + timedelta(seconds=number * apart)).isoformat(),
        }
        for number in range(count)
    ]


async def patterns(service, tier="learned"):
    listing = await service.request("exclusions")
    return [one["pattern"] for one in listing["exclusions"] if one["tier"] == tier]


@pytest.fixture
def config(home):
    (home / ".config").mkdir()
    return home / ".config"


@pytest.fixture
def yaml(riffle_home):
    return riffle_home / "learned-exclusions.yaml"


@pytest.mark.skipif(sys.platform != "linux", reason="it asks the kernel for its watches")
@pytest.mark.usefixtures("every_backend")
async def test_an_unknown_noisy_application_is_dropped_at_once(watched, config, backend):
    watched.write(config / "NewApp/state/first.json")
    async with watched(config) as service:
        for number in range(50):
            watched.write(config / f"NewApp/state/{number}.json")
        seen = (await service.status(wait=True))["events"]["seen"]
        if backend != "recursive":  # which keeps its one watch on the root, and drops the events
            assert not await watched.holds_watch_on(config / "NewApp")
            assert not await watched.holds_watch_on(config / "NewApp/state")
        watched.write(config / "NewApp/state/later.json")
        assert (await service.status(wait=True))["events"]["seen"] == seen == 50


async def test_the_fiftieth_rejection_is_logged_noted_and_saved(watched, config, yaml):
    events = noise(config / "NewApp", apart=55)
    message = "Auto-excluded noisy path: ~/.config/NewApp/ (50 rejections in 45 minutes)"
    async with watched(config) as service:
        await service.inject(*events[:49])
        assert await patterns(service) == []
        await service.inject(events[49], *noise(config / "NewApp", 200))
        assert message in (await watched.insights())["exclusion_learned"]
        (logged,) = service.logged("exclusion_learned")
        assert (logged["level"], logged["message"]) == ("info", message)
        assert (logged["prefix"], logged["rejections"]) == ("~/.config/NewApp/", 50)
    assert "~/.config/NewApp/" in yaml.read_text()
    async with watched(config) as service:
        note = watched.write(config / "NewApp/notes.md")
        (outcome,) = await service.inject({"type": "file_changed", "path": str(note)})
        assert outcome["reason"].startswith("excluded by the learned pattern ~/.config/NewApp/")
        assert (await watched.why(note))["tier"] == "learned"


async def test_the_first_scan_of_a_base_stores_and_counts_nothing(watched, config):
    for name in ("notes.md", *(f"{number}.json" for number in range(60))):
        watched.write(config / "app" / name)
    for _ in range(2):
        async with watched(config) as service:
            assert (await service.status())["events"]["seen"] == 0


async def test_a_prefix_with_an_accepted_event_is_spared_in_later_runs_too(watched, config):
    async with watched(config) as service:
        note = watched.write(config / "Mixed/notes.md")
        assert await watched.texts() == ["Some text."]
        await service.inject(*noise(config / "Mixed", 120))
        note.unlink()
        assert await watched.texts() == []
    async with watched(config) as service:
        await service.inject(*noise(config / "Mixed", 120))
        assert await patterns(service) == []


async def test_noise_in_a_project_is_only_suggested(watched, config, home):
    watched.git("init", config / "nvim")
    watched.git("init", home)  # dotfiles
    async with watched(config, watched.root) as service:
        await service.inject(*noise(config / "nvim"), *noise(watched.root), *noise(config / "App"))
        await service.status(wait=True)
        assert await patterns(service) == ["~/.config/App/"]
        items = {item["title"]: item for item in (await service.request("pending"))["items"]}
        assert items.keys() == {
            "Stop watching ~/.config/nvim/state/",
            "Stop watching ~/shop/state/",
        }

        name = items["Stop watching ~/shop/state/"]["filename"]
        await service.request("promote", filenames=[name])
        assert await patterns(service, "user") == ["~/shop/state/"]
        watched.write("state/a.md")
        assert await watched.paths() == []
        await service.request("undo", filenames=[name])
        assert await watched.paths() == ["state/a.md"]


async def test_the_cap_holds_over_a_crash_and_lifts_with_the_next_run(watched, config):
    async with watched(config) as service:
        for number in range(22):
            await service.inject(*noise(config / f"App{number}"))
            if number == 10:
                await service.status(wait=True)
                service.crash("tracker")
        assert len(await patterns(service)) == 20
        assert "~/.config/App21/" in (await watched.insights())["exclusion_cap_reached"]
    async with watched(config) as service:
        await service.inject(*noise(config / "App21"))
        assert len(await patterns(service)) == 21


async def test_an_entry_lapses_by_the_clock(service, config, autojump_clock):
    await service.inject(
        *noise(config / "App", start=datetime.now(UTC) - timedelta(days=30, minutes=-70))
    )
    await trio.sleep(3700)
    assert await patterns(service) == ["~/.config/App/"]
    await trio.sleep(3700)
    assert await patterns(service) == []
    assert "exclusion_learned" not in str(await service.request("insights"))


async def test_in_replayed_history_an_entry_lapses_and_is_earned_again(service, config):
    start = datetime(2020, 1, 1, tzinfo=UTC)
    await service.inject(*noise(config / "App", start=start))
    await service.inject(*noise(config / "App", 60, start + timedelta(days=29)))
    assert await patterns(service) == ["~/.config/App/"]
    await service.inject(*noise(config / "App", 49, start + timedelta(days=31)))
    assert await patterns(service) == []
    await service.inject(*noise(config / "App", 1, start + timedelta(days=31)))
    assert await patterns(service) == ["~/.config/App/"]
    assert len(service.logged("exclusion_learned")) == 2


async def test_a_person_edits_the_file_while_the_service_runs(watched, config, yaml):
    (config / "App").mkdir()
    async with watched(config) as service:
        await service.inject(*noise(config / "App"))
        assert (await service.status(wait=True))["watched_directories"] == 1
        good = yaml.read_text()

        yaml.write_text(good + "never: [~/.config/App\n")
        await trio.sleep(2)
        line = good.count("\n") + 1
        assert f"line {line}:" in (await watched.insights())["exclusions_file_broken"]
        assert await patterns(service) == ["~/.config/App/"]

        kept = "".join(line for line in good.splitlines(True) if "App" not in line)
        yaml.write_text(kept + "never:\n  - ~/.config/App  # mine\n")
        await trio.sleep(2)
        assert (await service.status())["watched_directories"] == 2
        assert await watched.insights() == {}
        await service.inject(*noise(config / "App"), *noise(config / "Other"))
        assert await patterns(service) == ["~/.config/Other/"]
        assert "# mine" in yaml.read_text()


def test_an_exclusion_is_in_force_once_its_events_are_answered(riffle, config):
    """In a process of its own, where memory answers sooner than the tracker saves its file."""
    client = Client()
    for name in "ABC":
        client.inject(noise(config / name))
        (outcome,) = client.inject([{"type": "file_changed", "path": f"{config}/{name}/note.md"}])
        assert "learned" in outcome["reason"]


async def test_a_wait_takes_in_an_edit_of_the_file(watched, config, yaml):
    (config / "App").mkdir()
    async with watched(config) as service:
        await service.inject(*noise(config / "App"))
        await service.status(wait=True)
        yaml.write_text("version: 1\n")
        assert (await service.status(wait=True))["watched_directories"] == 2


async def test_an_accepted_event_lifts_what_was_learned_of_its_prefix(watched, config):
    (config / "App/notes").mkdir(parents=True)
    async with watched(config, config / "App/notes") as service:
        await service.inject(*noise(config / "App"))
        assert await patterns(service) == ["~/.config/App/"]
        watched.write(config / "App/notes/a.md")
        assert len(await watched.memories()) == 1
        assert await patterns(service) == []


async def test_an_exclusion_item_that_a_person_wrote_may_hold_a_glob(watched, riffle_home):
    watched.write("a.md")
    watched.write("b.draft.md")
    async with watched() as service:
        item = "---\ntype: exclusion\npattern: '*.draft.md'\n---\n"
        watched.write(riffle_home / "brain/raw/drafts.md", item)
        await service.request("promote", filenames=["drafts.md"])
        assert await watched.paths() == ["a.md"]


async def test_applications_are_detected_at_the_first_start_and_on_request(watched, config):
    watched.write(config / "Slack/a.json")
    async with watched(config) as service:
        assert await patterns(service, "detected") == ["~/.config/Slack/"]
        assert (await service.status())["watched_directories"] == 1
    watched.write(config / "discord/a.json")
    async with watched(config) as service:
        assert await patterns(service, "detected") == ["~/.config/Slack/"]
        await service.request("exclusions", detect=True)
        assert await patterns(service, "detected") == ["~/.config/Slack/", "~/.config/discord/"]


async def test_any_tier_can_be_lifted_except_what_configuration_asks_for(watched):
    watched.write("build/a.md")
    watched.write("drafts/a.md")
    async with watched(exclude=[" ./drafts/ "]) as service:
        await service.request("exclusions", remove=["build"])
        assert await watched.paths() == ["build/a.md"]
        with pytest.raises(BadInput, match="remove it there"):
            await service.request("exclusions", remove=["drafts"])
        with pytest.raises(BadInput, match="did you mean node_modules"):
            await service.request("exclusions", remove=["node_module"])
