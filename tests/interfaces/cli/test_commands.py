"""What the core commands print."""

import json
import subprocess

from click.testing import CliRunner

from riffle.client import Client
from riffle.interfaces import cli
from riffle.topology import TOPOLOGY

LINES = '{"type": "statement", "text": "Café – €5"}\n\n{"type": "turn", "text": "naïve"}\n'


def test_every_command_has_help():
    listing = CliRunner().invoke(cli.riffle, ["--help"]).output
    for name in cli.riffle.list_commands(None):
        assert f"\n  {name} " in listing
        assert CliRunner().invoke(cli.riffle, [name, "--help"]).exit_code == 0
    assert "..." not in listing.partition("Options")[2]


def test_inject_prints_an_outcome_a_line_and_exits_2_for_a_bad_one(riffle):
    huge = '{"type": "prompt", "text": "' + "x" * 17_000_000 + '"}\n'
    done = riffle(
        "inject", input=LINES + huge + '{"type": "fault", "actor": "memory"}\n' + LINES.strip()
    )
    outcomes = [json.loads(line) for line in done.stdout.splitlines()]
    assert [o["verdict"] for o in outcomes] == ["stored"] * 2 + ["invalid"] * 2 + ["stored"] * 2
    assert outcomes[2]["reason"] == "line 4: it is over the limit of 16 MB"
    assert "--allow-faults" in outcomes[3]["reason"]
    assert done.returncode == 2
    assert riffle.json("why", outcomes[2]["event"])["reason"] == outcomes[2]["reason"]


def test_inject_answers_while_its_input_is_still_open(riffle):
    with subprocess.Popen(
        [*riffle.argv, "inject"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        for _ in range(2):
            process.stdin.write(b'{"type": "turn", "text": "hello"}\n')
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["verdict"] == "stored"


def test_remember_belongs_to_the_repository_that_it_is_run_in(riffle, home):
    shop = home / "shop"
    subprocess.run(["git", "init", "-q", shop], check=True)
    ids = [
        riffle.json("remember", "Tabs are for makefiles", *flags, cwd=cwd)["memory"]
        for cwd, flags in [
            (shop, []),
            (home, ["--project", "shop"]),
            (shop, ["--global"]),
            (home, []),
        ]
    ]
    assert [Client().show(id)["project"] for id in ids] == [str(shop), str(shop), None, None]


def test_stored_text_cannot_drive_the_terminal(riffle):
    said = "Clear \x1b]0;title\x07 [bold]the[/bold] \u202escreen"
    outcome = Client().remember(said)
    for arguments in (["list"], ["show", outcome["memory"]], ["events"], ["why", outcome["event"]]):
        assert (
            "Clear \\x1b]0;title\\x07 [bold]" in riffle(*arguments, env={"COLUMNS": "140"}).stdout
        )
    assert riffle.json("show", outcome["memory"])["text"] == said


def test_an_argument_that_is_not_utf_8_is_kept_escaped():
    outcome = Client().remember(b"caf\xe9 au lait".decode(errors="surrogateescape"))
    assert Client().show(outcome["memory"])["text"] == "caf\\xe9 au lait"


def test_status_shows_the_actors_as_a_table(riffle):
    riffle("start")
    rows = [line.split() for line in riffle("status", "--wait").stdout.splitlines()]
    table = rows[rows.index(["actor", "state", "restarts", "mailbox", "processed"]) + 1 :]
    assert [row[1:4] for row in table] == [["running", "0", "0"]] * len(TOPOLOGY)


def test_logs_are_filtered_and_followed(riffle):
    Client().start()
    with subprocess.Popen(
        [*riffle.argv, "logs", "--follow", "--actor", "memory"], stdout=subprocess.PIPE
    ) as follower:
        try:
            outcome = Client().remember("Tabs are for makefiles")
            record = json.loads(follower.stdout.readline())
        finally:
            follower.terminate()
    assert (record["event"], record["event_id"]) == ("memory_stored", outcome["event"])
    assert riffle("logs", "--level", "ERROR").stdout == ""
