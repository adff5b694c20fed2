from riffle.client import Client


def texts():
    client = Client()
    client.status(wait=True)
    return sorted(memory["text"] for memory in client.list()["memories"])


def test_added_folders_and_patterns_outlast_a_restart(riffle, home, riffle_home):
    notes = home / "my notes"
    (notes / "old").mkdir(parents=True)
    (notes / "old/a.md").write_text("Left out.")
    riffle_home.mkdir(parents=True)
    (riffle_home / "config.toml").write_text("# mine\n[watch]\ndebounce_ms = 20  # quick\n")
    assert "old" in riffle("exclusions", "add", "./old/").stdout
    assert riffle.json("watch", "add", "my notes")["paths"] == [str(notes)]
    riffle("stop")
    (notes / "b.md").write_text("Kept.")
    assert riffle("watch").stdout == "Watching ~/my notes\n"
    assert texts() == ["Kept."]

    assert riffle.json("watch", "remove", notes)["paths"] == []
    (notes / "c.md").write_text("Not watched.")
    assert texts() == ["Kept."]
    config = (riffle_home / "config.toml").read_text()
    assert config == "# mine\n[watch]\ndebounce_ms = 20  # quick\npaths = []\n"
    for verb in ("add", "remove"):
        refused = riffle("watch", verb, "nowhere")
        assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)


def test_after_a_pause_documents_catch_up_and_saves_do_not(riffle, home):
    notes = home / "notes"
    notes.mkdir()
    riffle("start", notes)
    assert texts() == []
    assert riffle.json("pause") == {"paused": True}
    (notes / "a.md").write_text("Written in the pause.")
    (notes / "during.py").write_text("x = 1")
    assert texts() == []
    assert riffle.json("resume") == {"paused": False}
    assert texts() == ["Written in the pause."]
    (notes / "after.py").write_text("x = 2")
    assert texts() == ["Changed after.py", "Written in the pause."]
