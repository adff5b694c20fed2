"""`calibrate` and `attention-status`, as real processes with the real model."""

import json
import sqlite3
from contextlib import closing

import pytest

TOPICS = """
    billing search login export backup upload invoice report avatar session
    webhook catalog checkout shipping refund coupon audit calendar payroll inventory
"""


@pytest.fixture
def real_model(monkeypatch, model_name):
    monkeypatch.setenv("RIFFLE_MODEL__NAME", model_name)


def state(riffle, *sayings):
    events = (
        {"type": "statement", "text": text, "project": project, "session": f"s{n}"}
        for n, (project, text) in enumerate(sayings)
    )
    assert riffle("inject", input="\n".join(map(json.dumps, events))).returncode == 0
    riffle("status", "--wait")


def test_tagged_pairs_are_read_from_a_file_that_a_spreadsheet_saved(riffle, real_model, tmp_path):
    rows = [
        "first;second;same",
        "Deploys go out on Tuesdays;Deploys go out every Tuesday;yes",
        "Use uv instead of pip;Use pip instead of uv;no",
        "Keep the café's build green;The printer is upstairs;yes",
    ]
    (tmp_path / "pairs.csv").write_bytes("\r\n".join(rows).encode("utf-16"))
    result = riffle.json("calibrate", "--pairs", tmp_path / "pairs.csv")
    assert [(t["threshold"], t["precision"], t["recall"]) for t in result["thresholds"]] == [
        (threshold, 1.0, 0.5) for threshold in (0.7, 0.75, 0.8, 0.85, 0.9)
    ]
    assert result["recommended"] == 0.9


def test_a_bad_tag_is_named_with_its_file_and_line(riffle, tmp_path):
    (tmp_path / "pairs.csv").write_text("Use uv,Prefer uv,yes\nUse tabs,Use spaces,perhaps\n")
    done = riffle("calibrate", "--pairs", tmp_path / "pairs.csv")
    assert done.returncode == 2
    assert "pairs.csv: line 2 has 'perhaps'" in done.stderr


def test_an_empty_store_has_nothing_to_show_or_tag(riffle):
    found = riffle.json("attention-status")
    assert (found["boost_rate"], found["top_canonicals"], found["recent_restates"]) == (0, [], [])
    assert "Nothing has recurred yet" in riffle("attention-status").stdout
    assert "--pairs FILE" in riffle("calibrate").stderr


def test_pairs_from_the_store_are_tagged_one_by_one(riffle, real_model):
    state(riffle, ("shop", "Deploys go out on Tuesdays"), ("shop", "Deploys go out every Tuesday"))
    done = riffle("calibrate", "--json", input="what?\nY\n")
    assert "Deploys go out every Tuesday" in done.stderr
    assert {trial["recall"] for trial in json.loads(done.stdout)["thresholds"]} == {1.0}


def test_tags_are_kept_and_a_later_release_is_scored_on_them(riffle, real_model, riffle_home):
    state(riffle, ("shop", "Deploys go out on Tuesdays"), ("shop", "Deploys go out every Tuesday"))
    riffle.json("calibrate", input="y\n")
    riffle.json("calibrate", "--pairs", "-", input="Use tabs,The printer is upstairs,yes\n")
    assert "The same?" not in riffle("calibrate", input="n\n").stderr
    riffle("stop")
    with closing(sqlite3.connect(riffle_home / "riffle.db")) as database, database:
        database.execute("UPDATE calibration_scores SET version = '0.0.9', recall = 0.25")

    scores = riffle.json("calibrate", "--kept")["scores"]
    assert [(score["pairs"], score["recall"]) for score in scores] == [(2, 0.25), (2, 0.5)]
    assert "0.0.9" in riffle("calibrate", "--kept").stdout
    assert riffle("export").stdout.count('"record":"tagged_pair"') == 2

    riffle.json("forget", riffle.json("list")["memories"][0]["id"])
    assert riffle.json("calibrate", "--kept")["pairs"] == 1
    assert riffle.json("calibrate", "--clear") == {"cleared": 1}
    assert riffle("calibrate", "--kept").returncode == 2


def test_when_both_gates_hold_recurrence_can_be_turned_on(riffle, real_model, riffle_home):
    riffle_home.mkdir(parents=True)
    (riffle_home / "config.toml").write_text("# mine\n[recurrence]\nmin_sessions = 2\n")
    sayings = ["The {} job is retried once"] * 3 + ["Nobody reads the {} page"]
    state(riffle, *((topic, text.format(topic)) for topic in TOPICS.split() for text in sayings))
    found = riffle.json("attention-status")
    assert (found["boost_rate"], found["distribution"]) == (0.25, {"0": 60, "1": 20})

    failed = riffle("calibrate", "--canonicals", input="n\n" * 5 + "y\n" * 16)
    assert "fails" in failed.stdout
    assert "Turn recurrence on?" not in failed.stderr

    gate = riffle.json("calibrate", "--canonicals", input="y\n" * 16 + "n\n" * 4)
    assert (gate["precision"], gate["ready"]) == (0.8, True)
    assert "recurrence_ready" in [o["type"] for o in riffle.json("insights")["observations"]]
    assert "Both gates hold" in riffle("attention-status").stdout
    canonical = found["top_canonicals"][0]["id"]
    assert riffle.json("show", canonical)["recurrence_count"] == 0

    riffle("calibrate", "--canonicals", input="q\ny\n")
    assert riffle.json("show", canonical)["recurrence_count"] == 1
    assert "recurrence_ready" not in [o["type"] for o in riffle.json("insights")["observations"]]
    assert (riffle_home / "config.toml").read_text() == (
        "# mine\n[recurrence]\nmin_sessions = 2\nenabled = true\n"
    )
