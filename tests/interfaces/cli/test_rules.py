"""The rule commands, and rules that an earlier release stored."""

import json
import shutil
import sys
from pathlib import Path

VERSION_1 = Path(__file__).parents[2] / "storage/version-1"


def states(riffle, **options):
    return {r["text"]: r["state"] for r in riffle.json("rules", "--all", **options)["rules"]}


def test_a_rule_is_dated_edited_pinned_and_retired(riffle, tmp_path):
    assert "No rule is in force" in riffle("rules").stdout
    rule = riffle.json("remember", "Freitags nie", "--rule", "--until", "2999-01-31")["memory"]
    assert "active until 2999-01-31" in riffle("rules").stdout
    assert riffle.json("edit", rule[:6], "--until", "never")["until"] is None
    editor = tmp_path / "editor.py"
    editor.write_text("import sys; open(sys.argv[1], 'a').write('deployen\\n')")
    edited = riffle.json("edit", rule, env={"VISUAL": f"{sys.executable} {editor}"})
    assert edited["text"] == "Freitags nie\ndeployen"
    assert riffle.json("pin", rule)["pinned"]
    assert riffle.json("retire", rule)["state"] == "retired"
    assert riffle.json("rules") == {"rules": []}
    assert "1 retired" in riffle("rules").stdout

    refused = riffle("remember", "Never on Fridays", "--until", "soon")
    assert (refused.returncode, "'soon' is no date" in refused.stderr) == (2, True)
    assert riffle("edit", rule, "--text", " ").returncode == 2


def test_the_rules_that_do_not_fit_the_briefing_are_named(riffle):
    event = {"type": "statement", "project": "shop", "rule": True}
    events = ({**event, "text": f"Shelf {n} takes crates of one colour only"} for n in range(33))
    riffle("inject", input="\n".join(map(json.dumps, events)))
    listed = riffle.json("rules", "--project", "shop")["rules"]
    told = {memory["id"] for memory in riffle.json("brief", "--project", "shop")["memories"]}
    assert {rule["id"] for rule in listed if not rule["left_out"]} == told
    assert f"{33 - len(told)} rules did not fit" in riffle("rules").stdout


def test_rules_and_own_words_travel_in_an_export_and_forgetting_takes_both(riffle, tmp_path):
    prompt = {"type": "prompt", "project": "shop", "text": "Fix it. Do not touch the zeppelin."}
    rule = json.loads(riffle("inject", input=json.dumps(prompt)).stdout)["memory"]
    riffle.json("retire", riffle.json("remember", "Always rebase first")["memory"])
    exported, elsewhere = riffle("export").stdout, {"RIFFLE_HOME": str(tmp_path / "elsewhere")}
    try:
        assert riffle.json("import", "-", input=exported, env=elsewhere)["added"]["passage"] == 1
        assert states(riffle, env=elsewhere) == states(riffle)
        assert riffle.json("recall", "rebase", env=elsewhere)["hits"] == []
    finally:
        riffle("stop", env=elsewhere)
    riffle.json("forget", rule)
    riffle.json("import", "-", input=exported)
    assert "zeppelin" not in riffle("export").stdout


def test_the_rule_of_a_version_1_store_stays_in_force(riffle, riffle_home):
    shutil.copytree(VERSION_1 / "home", riffle_home)
    assert states(riffle)["use uv instead of pip"] == "active"


def test_what_version_1_took_for_rules_is_judged_again(riffle):
    lines = list(map(json.loads, (VERSION_1 / "export.jsonl").read_text().splitlines()))
    memory = next(line for line in lines if line.get("kind") == "correction")
    event = next(line for line in lines if line.get("id") == memory["event"])
    cases = {
        "Do NOT push anything.": ("Review it. Do NOT push anything.", {}, "unconfirmed"),
        "Use vite instead of webpack": ("Implement the following plan:\n{}", {}, "unconfirmed"),
        "Use rg instead of grep": ("{}", {}, "active"),
        "avoid mocks in tests": ("{}", {"approved": 1}, "active"),
        "don't add comments": ("", {"source": "user", "kind": "statement"}, "active"),
    }
    for number, (text, (prompt, fields, _)) in enumerate(cases.items()):
        payload = event["payload"] | {"text": prompt.format(text)}
        lines[-1:-1] = [
            memory | {"id": f"{number:012}", "event": f"e{number}", "text": text} | fields,
            event | {"id": f"e{number}", "payload": payload},
        ]
    riffle.json("import", "-", input="\n".join(map(json.dumps, lines)))
    assert states(riffle).items() >= {text: state for text, (*_, state) in cases.items()}.items()
