import json
import subprocess

import pytest

from riffle.adapters import units
from riffle.adapters.hosts.catalogue import HOSTS
from riffle.adapters.hosts.program import Program
from riffle.adapters.hosts.settings_files import apply, plan

ELSEWHERE = Program(("/gone/bin/riffle",), {})
OWN = {".claude/settings.json": '{\n\t"model": "opus"\n}', ".bashrc": "alias l=ls\n"}


@pytest.fixture
def installed(home, monkeypatch):
    """Every host and the unit, as another installation left them. No real unit is touched."""
    for name, text in OWN.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)
    for host in HOSTS.values():
        for change in filter(None, [plan(edit, remove=False) for edit in host.edits(ELSEWHERE)]):
            apply(change)
    monkeypatch.setenv("PATH", str(home / "no-programs"))
    unit = units.unit_for(ELSEWHERE)
    unit.path.parent.mkdir(parents=True)
    unit.path.write_bytes(unit.content)


def files_in(home):
    found = (path for path in home.rglob("*") if not path.is_dir())
    return {str(p.relative_to(home)): p.read_text() for p in found if ".local" not in p.parts}


def test_every_hook_unit_and_process_goes_and_the_memories_stay(riffle, home, installed):
    riffle.json("remember", "Deploys go out on Tuesdays")
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with (
        subprocess.Popen([*riffle.argv, "mcp"], **pipes) as relay,
        subprocess.Popen([*riffle.argv, "ui", "--no-open"], **pipes) as page,
    ):
        try:
            relay.stdin.write(b'{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n')
            relay.stdin.flush()
            assert relay.stdout.readline()
            assert page.stdout.readline()
            assert riffle.json("uninstall")["problems"] == []
            assert (relay.wait(60), page.wait(60)) == (-15, 0)
        finally:
            page.kill()
    assert files_in(home) == OWN
    assert riffle("status").returncode == 1
    assert len(riffle.json("list")["memories"]) == 1


def test_an_agent_that_was_open_does_not_bring_it_back_but_a_new_session_does(riffle, riffle_home):
    def spooled_after(**payload):
        off = {"RIFFLE_SERVICE__AUTOSTART": "false"}
        riffle("hook", "codex", input=json.dumps(payload), env=off)
        return len(list(riffle_home.glob("spool/*")))

    riffle_home.mkdir(parents=True)
    riffle.json("uninstall")
    assert spooled_after(hook_event_name="PreToolUse") == 0
    assert spooled_after(hook_event_name="SessionStart", source="startup") == 1
    assert spooled_after(hook_event_name="PreToolUse") == 2


@pytest.mark.parametrize("answer", ["", "\n", "no\n"])
def test_a_purge_that_is_not_confirmed_removes_nothing(riffle, home, installed, answer):
    before = files_in(home)
    assert riffle("uninstall", "--purge", input=answer).returncode == 1
    assert files_in(home) == before


def test_a_purge_leaves_what_is_not_riffles(riffle, home):
    chosen = {"RIFFLE_HOME": str(home / "notes")}
    (home / "vault").mkdir()
    (home / "notes").mkdir()
    (home / "notes/brain").symlink_to(home / "vault")
    for name in ("notes/diary.md", "vault/idea.md"):
        (home / name).write_text("Mine.")
    try:
        riffle.json("remember", "Deploys go out on Tuesdays", env=chosen)
        riffle.json("recall", "deploys", env=chosen)
    finally:
        done = riffle("uninstall", "--purge", input="y\n", env=chosen)
    assert "not its own: diary.md\n" in done.stdout
    assert (home / "vault/idea.md").exists()


def test_a_purge_of_the_usual_home_leaves_nothing(riffle, riffle_home):
    riffle.json("remember", "Deploys go out on Tuesdays")
    assert riffle.json("uninstall", "--purge", "--yes")["purged"]
    assert not riffle_home.exists()


def test_a_file_that_cannot_be_parsed_is_named_and_the_rest_still_goes(riffle, home, installed):
    hooks = home / ".codex/hooks.json"
    hooks.write_text("// mine\n" + hooks.read_text())
    (home / ".cursor/mcp.json").write_text("// broken too, but no concern of ours")
    done = riffle("uninstall")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert ".codex/hooks.json" in done.stderr
    assert not (home / ".gemini/settings.json").exists()
