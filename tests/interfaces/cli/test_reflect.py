import json
import os
import subprocess
import sys

import pytest

KEY = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"
READER = """\
import json, os, subprocess, sys, time
prompt = sys.stdin.read()
with open(os.path.expanduser("~/prompts.jsonl"), "a") as log:
    print(json.dumps(prompt), file=log)
def answer(*rules):
    found = [{"text": text, "quote": quote} for text, quote in rules]
    print("Here they are:\\n```json", json.dumps({"rules": found}), "```", sep="\\n")
"""
FINDS = """
if "belongs on" in prompt:
    answer(("Tickets go to Harbour", "it belongs on Harbour"), ("Be brief", "keep it brief"))
else:
    answer()
"""


@pytest.fixture
def shop(riffle, home):
    subprocess.run(["git", "init", "-q", home / "shop"], check=True)
    said = [
        {"text": f"Log it with {KEY}; it belongs on Harbour, see @notes.md"},
        {"text": "not like that", "occasion": "refusal", "context": "git push --force"},
        *({"text": f"Task {n}: " + "tidy the cart " * 100, "session": "b"} for n in range(20)),
    ]
    common = {"type": "prompt", "session": "a", "cwd": str(home / "shop")}
    riffle("inject", input="\n".join(json.dumps(common | one) for one in said))
    return home / "shop"


@pytest.fixture
def reflect(riffle, home):
    def run(script, *options):
        program = home / "bin/claude"
        program.parent.mkdir(exist_ok=True)
        program.write_text(f"#!{sys.executable}\n{READER}{script}")
        program.chmod(0o755)
        path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
        return riffle("reflect", "--with", "claude", *options, env={"PATH": path})

    return run


def prompts(home):
    return [json.loads(line) for line in (home / "prompts.jsonl").read_text().splitlines()]


def test_a_reader_gets_each_word_once_and_its_true_proposals_are_queued(
    riffle, home, shop, reflect
):
    done = reflect(FINDS)
    assert done.returncode == 0, done.stderr
    assert done.stderr.index("This sends about") < done.stderr.index("batch 1 of 2")
    assert "found 1 rule" in done.stdout
    assert "Refused 1 proposal" in done.stdout
    first, second = prompts(home)
    assert KEY not in first
    assert "@" not in first  # which would attach a file
    assert '(refusing "git push --force") "not like that"' in first
    assert '"Tickets go to Harbour"' in second
    assert [item["title"] for item in riffle.json("pending")["items"]] == ["Tickets go to Harbour"]
    assert "nothing that is unread" in reflect(FINDS).stdout
    assert len(prompts(home)) == 2


def test_a_reader_that_fails_says_why_and_loses_nothing(riffle, home, shop, reflect):
    for script, cause in [
        ("subprocess.Popen(['sleep', '100']); time.sleep(100)", "gave no answer in 3 s"),
        ("print('I like \\x1b[2Jturtles')", "gave no list of rules, but “I like \\x1b[2Jturtles"),
        ("", "gave no list of rules, but nothing"),
        ("print(prompt)", "gave no list of rules"),
        ('print(\'{"rules": [{"text": 1}]}\')', "gave no list of rules"),
        ("answer(('A', 'made up'), ('B', 'also made up'))", "words that you never said"),
        ("while True: print('x' * 9999)", "over a megabyte"),
        ("sys.exit('Please log in')", "exited with 1: Please log in"),
    ]:
        done = reflect(script, "--timeout", 3 if "sleep" in script else 60)
        assert done.returncode == 1
        assert cause in done.stderr.splitlines()[-1]
    missing = riffle("reflect", "--with", "codex", env={"PATH": str(home / "bin")})
    assert (missing.returncode, "`codex` is not on PATH" in missing.stderr) == (1, True)
    assert len(riffle.json("reflect", "--print")["passages"]) == 22


def test_a_run_that_is_cut_short_goes_on_where_it_stopped(riffle, home, shop, reflect):
    done = reflect("answer() if 'Harbour' in prompt else sys.exit('over quota')")
    assert "the 1 batch left" in done.stderr
    assert json.loads(reflect(FINDS, "--json").stdout)["read"] < 22
    assert ["Harbour" in prompt for prompt in prompts(home)] == [True, False, False]


def test_any_other_reader_can_print_propose_and_finish(riffle, home, shop):
    passages = riffle.json("reflect", "--print", "--project", shop)["passages"]
    assert {"id", "session", "text"} <= passages[0].keys()
    assert riffle.json("reflect", "--print", "--project", "elsewhere")["passages"] == []
    printed = riffle("reflect", "--print").stdout
    assert f"riffle reflect --done 22 --project {shop}" in printed

    proposal = "propose", "Tickets go to Harbour", "--quote", "it belongs on Harbour"
    assert riffle(*proposal).returncode == 2  # outside the project
    filename = riffle.json(*proposal, cwd=shop)["filename"]
    assert f"Added to {filename}" in riffle(*proposal, "--project", shop).stdout
    assert riffle.json("reflect", "--done", 21, "--project", shop) == {"read": 21}
    assert riffle.json("reflect", "--print")["passages"] == passages[-1:]
