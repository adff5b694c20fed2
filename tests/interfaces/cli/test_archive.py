"""Export, import and restore, through the real commands."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from riffle.client import Client
from riffle.config.home import Home
from riffle.storage.backups import back_up, set_aside_in
from riffle.storage.sqlite.database import open_for_reading

FIXTURE = Path(__file__).parents[2] / "storage/version-1"


def everything(client):
    client.start()
    client.status(wait=True)
    memories = [client.show(memory["id"]) for memory in client.list(limit=0)["memories"]]
    brain = Path(client.home.brain)
    found = {
        "memories": sorted(memories, key=lambda memory: memory["id"]),
        "brain": {str(p.relative_to(brain)): p.read_bytes().hex() for p in brain.rglob("*.md")},
        "exclusions": [
            e for e in client.request("exclusions")["exclusions"] if e["tier"] == "user"
        ],
    }
    return json.loads(json.dumps(found).replace(client.home.root, "HOME"))


@pytest.fixture
def lived_in(riffle, riffle_home):
    client = Client()
    old = client.remember("Deploys go out on Tuesdays")["memory"]
    client.remember("Deploys go out on Fridays", correction_of=old)
    call = {"tool": "Bash", "session": "s", "project": "shop", "input": {"command": "make test"}}
    client.inject(
        [
            {"type": "prompt", "text": "use uv instead of pip", "session": "s", "project": "shop"},
            {"type": "tool_started", "invocation": "t", **call},
            {
                "type": "tool_finished",
                "invocation": "t",
                "ok": False,
                "exit_code": 2,
                "output": "cart.c:3: error: no total",
                **call,
            },
        ]
    )
    client.status(wait=True)
    (riffle_home / "brain/raw/kept.md").write_text("# Replicas\n\nThe replica lags on Mondays.\n")
    (riffle_home / "brain/raw/legacy.md").write_bytes("# Café\r\n".encode("cp1252"))
    client.request("promote", filenames=["kept.md"])
    client.request("exclusions", add=["*.bak"])
    return client


@pytest.fixture
def elsewhere(riffle, tmp_path):
    env = {"RIFFLE_HOME": str(tmp_path / "elsewhere")}
    yield env
    riffle("stop", env=env)


def test_an_export_carries_everything_and_a_second_import_changes_nothing(
    riffle, lived_in, elsewhere
):
    before = everything(lived_in)
    assert {m["kind"] for m in before["memories"]} == {"statement", "correction", "failure", "note"}
    riffle.json("export", "all.jsonl")

    assert riffle.json("import", "all.jsonl", env=elsewhere)["added"]["memory"] == 5
    copy = Client(elsewhere["RIFFLE_HOME"])
    assert everything(copy) == before
    assert [hit["text"] for hit in copy.recall("deploys")["hits"]] == ["Deploys go out on Fridays"]
    for env in (elsewhere, {}):
        assert riffle.json("import", "-", input=riffle("export").stdout, env=env) == {"added": {}}
    assert everything(copy) == everything(lived_in) == before


def test_an_import_does_not_bring_back_what_was_forgotten_since(riffle, lived_in, riffle_home):
    lived_in.status(wait=True)
    riffle.json("export", "all.jsonl")
    [correction] = lived_in.list(kind="correction")["memories"]
    riffle.json("forget", correction["id"])
    riffle.json("import", "all.jsonl")
    lived_in.status(wait=True)
    assert not any(
        b"instead of pip" in p.read_bytes() for p in riffle_home.rglob("*") if p.is_file()
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: lines[1:], "line 1: this is not an export"),
        (lambda lines: [lines[0].replace('"version":1', '"version":99'), *lines[1:]], "upgrade"),
        (lambda lines: [*lines[:3], "{oops", *lines[3:]], "line 4: not JSON"),
        (
            lambda lines: [line.replace('"kind":"statement"', '"kind":"dream"') for line in lines],
            "`kind`",
        ),
        (
            lambda lines: [line.replace('"path":"wiki/', '"path":"../') for line in lines],
            "within the brain",
        ),
    ],
)
def test_a_bad_export_is_refused_whole(riffle, riffle_home, spoil, cause):
    lines = (FIXTURE / "export.jsonl").read_text().splitlines()
    done = riffle("import", "-", input="\n".join(spoil(lines)))
    assert done.returncode == 2
    assert cause in done.stderr
    assert not Path(Home(riffle_home).brain).exists()


def test_an_export_reads_the_same_as_windows_saves_it(riffle, home):
    text = (FIXTURE / "export.jsonl").read_text()
    (home / "all.jsonl").write_bytes(text.replace("\n", "\r\n\r\n").encode("utf-16"))
    assert riffle.json("import", "all.jsonl")["added"]["memory"] == text.count('"record":"memory"')


def test_every_record_of_version_1_comes_out_as_it_went_in(riffle):
    export = FIXTURE / "every-record.jsonl"
    riffle.json("import", export)
    header, *written = map(json.loads, riffle("export").stdout.splitlines())

    assert header["version"] == 2
    given = [json.loads(line) for line in export.read_text().splitlines()[1:]]
    assert len({record["record"] for record in given}) == 19
    for record in given:
        if record.get("kind") != "note":  # whose path moves to the new home
            assert any(record.items() <= other.items() for other in written), record


def test_restore_goes_back_and_keeps_what_it_replaces(riffle):
    client = Client()
    client.remember("Before the backup")
    with closing(open_for_reading(client.home.database)) as database:
        back_up(database, client.home, "daily", 0)
    client.remember("After the backup")

    [name] = riffle.json("restore")["backups"]
    assert riffle.json("restore", name)["set_aside"] == str(set_aside_in(client.home)[0])
    assert [memory["text"] for memory in client.list()["memories"]] == ["Before the backup"]


def opened(riffle, riffle_home, fixture, form):
    """A fixture is what a release wrote. It is never to be made again or edited."""
    expected = (fixture / "expected.json").read_text()
    if form == "home":
        shutil.copytree(fixture / "home", riffle_home)
        riffle("doctor", "--mend")  # git keeps no modes
    else:
        riffle.json("import", fixture / "export.jsonl")
        # Until a clone of it appears here, a project goes by its name.
        expected = expected.replace('"project": "/home/example/shop"', '"project": "shop"')
    return Client(), json.loads(expected)


def assert_whole(found, expected):
    """Later releases may add items and fields."""
    by_id = {item["id"]: item for item in found}
    for was in expected:
        assert {field: by_id[was["id"]][field] for field in was} == was


def assert_opened_whole(riffle, client, found, expected):
    """What the fixture of every version holds."""
    assert_whole(found["memories"], expected["memories"])
    assert expected["brain"].items() <= found["brain"].items()
    assert [entry["pattern"] for entry in found["exclusions"]] == ["*.bak"]
    assert client.recall("replica lags")["hits"][0]["kind"] == "note"
    assert riffle.json("doctor")["ok"]


@pytest.mark.parametrize("form", ["home", "export"])
def test_a_store_of_version_1_opens_whole(riffle, riffle_home, form):
    client, expected = opened(riffle, riffle_home, FIXTURE, form)
    found = everything(client)

    assert len(found["memories"]) == len(expected["memories"])
    assert_opened_whole(riffle, client, found, expected)


@pytest.mark.parametrize("form", ["home", "export"])
def test_a_store_of_version_2_opens_whole(riffle, riffle_home, form):
    client, expected = opened(riffle, riffle_home, FIXTURE.with_name("version-2"), form)
    found = everything(client)
    if form == "export":
        [readme] = [memory for memory in expected["memories"] if memory["kind"] == "document"]
        readme["path"] = "README.md"
        for project in expected["projects"]:
            project["paths"] = []

    assert_opened_whole(riffle, client, found, expected)
    assert_whole(riffle.json("rules", "--all")["rules"], expected["rules"])
    assert_whole(riffle.json("projects")["projects"], expected["projects"])
    known = {memory["id"] for memory in expected["memories"]}
    spooled = [memory["text"] for memory in found["memories"] if memory["id"] not in known]
    assert spooled == (["Use ruff instead of flake8"] if form == "home" else [])
