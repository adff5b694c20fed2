import json
import os
import subprocess

import pytest


def test_the_installed_command_reaches_this_home_from_a_bare_environment(riffle, riffle_home, home):
    assert riffle.json("setup", "claude-code")["changed"]
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    bare = {"HOME": str(home / "elsewhere"), "RIFFLE_SERVICE__AUTOSTART": "false"}
    subprocess.run(command, shell=True, input=b"{}", env=bare, check=True)
    assert len(os.listdir(riffle_home / "spool")) == 1
    server = json.loads((home / ".claude.json").read_text())["mcpServers"]["riffle"]
    assert (server["args"][-1], server["env"]) == ("mcp", {"RIFFLE_HOME": str(riffle_home)})


def test_a_dry_run_shows_a_diff_without_secrets_and_writes_nothing(riffle, home):
    token = "ghp" + "_" + "aB3x" * 9
    settings = home / ".gemini/settings.json"
    settings.parent.mkdir()
    settings.write_text(before := json.dumps({"key": token}))
    shown = riffle("setup", "gemini", "--dry-run").stdout
    assert '+    "AfterTool": [' in shown
    assert token not in shown
    assert {file: file.read_text() for file in settings.parent.iterdir()} == {settings: before}


def test_one_broken_file_stops_the_whole_setup(riffle, home):
    (home / ".claude.json").write_text("{broken")
    done = riffle("setup", "claude-code")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert ".claude.json" in done.stderr
    assert not (home / ".claude").exists()


def test_an_unknown_host_gets_the_right_spelling(riffle):
    done = riffle("setup", "claude")
    assert done.returncode == 2
    assert "claude-code" in done.stderr


@pytest.fixture
def newcomer(home):
    """The environment of someone with Codex on their PATH, a history in Claude Code, and zsh."""
    (home / "bin").mkdir()
    (home / "bin/codex").touch(0o755)
    said = {"role": "user", "content": "Use pnpm instead of npm"}
    record = {"type": "user", "sessionId": "s", "cwd": str(home / "shop"), "message": said}
    (home / ".claude/projects/shop").mkdir(parents=True)
    (home / ".claude/projects/shop/s.jsonl").write_text(json.dumps(record))
    return {"PATH": str(home / "bin"), "SHELL": "/bin/zsh"}


def written(home):
    names = ".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json", ".zshrc"
    return [name for name in names if (home / name).exists()]


def test_without_a_host_it_finds_them_asks_and_shows_what_history_taught(riffle, home, newcomer):
    done = riffle("setup", input="y\ny\n", env=newcomer)
    assert written(home) == [".claude/settings.json", ".codex/hooks.json", ".zshrc"]
    assert done.stderr.count("[Y/n]") == 2
    assert "create ~/.codex/hooks.json" in done.stdout
    assert "Use pnpm instead of npm" in done.stdout
    assert riffle("setup", input="n\n", env=newcomer).stdout.count("is set up already") == 3


@pytest.mark.parametrize(("flags", "answer"), [((), "n\n"), ((), ""), (("--dry-run",), "y\ny\n")])
def test_without_consent_nothing_is_changed(riffle, riffle_home, home, newcomer, flags, answer):
    done = riffle("setup", *flags, input=answer, env=newcomer)
    assert "nothing was changed" in done.stdout + done.stderr
    assert (written(home), riffle_home.exists()) == ([], False)


def test_history_can_be_declined_and_one_broken_host_spares_the_rest(riffle, home, newcomer):
    (home / ".claude.json").write_text("{broken")
    result = riffle.json("setup", input="y\nn\n", env=newcomer)
    assert (written(home), result["imported"]) == ([".codex/hooks.json", ".zshrc"], None)
    assert "cannot parse" in result["hosts"][0]["remark"]
