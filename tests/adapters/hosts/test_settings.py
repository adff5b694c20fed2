import json
import tomllib

import pytest

from riffle.adapters.hosts.catalogue import HOSTS, installed_hosts, missing_hooks
from riffle.adapters.hosts.program import Program
from riffle.adapters.hosts.settings_files import SettingsError, apply, plan

PROGRAM = Program(("/opt/my tools/riffle",), {})
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo riffle hook"}]}


def setup(host, program=PROGRAM, remove=False):
    changes = [plan(edit, remove=remove) for edit in HOSTS[host].edits(program)]
    for change in filter(None, changes):
        apply(change)
    return any(changes)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("host", HOSTS)
def test_setup_is_idempotent_and_leaves_no_file_behind(home, host):
    assert setup(host)
    assert installed_hosts() == [host]
    assert not setup(host)
    assert setup(host, remove=True)
    assert [path for path in home.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize(
    ("host", "name", "content"),
    [
        ("claude-code", ".claude/settings.json", '{"hooks":{"Stop":[],"PreToolUse":[]},"é":1.50}'),
        ("claude-code", ".claude.json", '\ufeff{\r\n\t"cut": "\\ud83d"\r\n}'),
        ("gemini", ".gemini/settings.json", "{}"),
        ("gemini", ".gemini/settings.json", ""),
        ("cursor", ".cursor/hooks.json", '{"version": 1, "hooks": {}}'),
        ("codex", ".codex/config.toml", '# mine\nmodel = "m"\n[mcp_servers.a]\ncommand = "a"'),
        ("codex", ".codex/config.toml", 'mcp_servers = { a = { command = "a" } }\n'),
        ("codex", ".codex/config.toml", "[mcp_servers.a]\nx=1\n[tui]\ny=1\n[mcp_servers.b]\nx=1\n"),
        ("bash", ".bashrc", b"alias caf\xe9=true"),
    ],
)
def test_removing_gives_back_the_very_bytes(home, host, name, content):
    path = write(home / name, content)
    original = path.read_bytes()
    setup(host, Program(PROGRAM.words, {"RIFFLE_HOME": "/data"}))
    assert b"riffle" in path.read_bytes()
    assert path.with_name(f"{path.name}.riffle-1.bak").read_bytes() == original
    setup(host, remove=True)
    assert path.read_bytes() == original


def test_other_entries_survive_even_those_added_to_riffles_group(home):
    path = write(home / ".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [THEIRS]}}))
    setup("claude-code")
    settings = json.loads(path.read_text())
    settings["hooks"]["SessionStart"][0]["hooks"].append({"command": "date"})
    path.write_text(json.dumps({**settings, "model": "m"}))
    setup("claude-code", remove=True)
    assert json.loads(path.read_text()) == {
        "hooks": {"PreToolUse": [THEIRS], "SessionStart": [{"hooks": [{"command": "date"}]}]},
        "model": "m",
    }


def test_a_moved_installation_replaces_the_old_one(home):
    setup("cursor")
    setup("cursor", Program(("/new/riffle",), {"RIFFLE_HOME": "/my data"}))
    hooks = json.loads((home / ".cursor/hooks.json").read_text())["hooks"]
    assert [entry["command"] for entry in hooks["postToolUse"]] == [
        "/usr/bin/env 'RIFFLE_HOME=/my data' /new/riffle hook cursor"
    ]


def test_each_host_gets_its_own_units_and_server_table(home):
    setup("gemini")
    setup("codex")
    gemini = json.loads((home / ".gemini/settings.json").read_text())
    codex = tomllib.loads((home / ".codex/config.toml").read_text())
    server = {"command": "/opt/my tools/riffle", "args": ["mcp"]}
    assert gemini["hooks"]["AfterTool"][0]["hooks"][0]["timeout"] == 5000
    assert gemini["mcpServers"]["riffle"] == codex["mcp_servers"]["riffle"] == server


def test_a_linked_file_stays_linked_and_keeps_its_mode(home):
    real = write(home / "dotfiles/gemini.json", '{"theme": "dark"}')
    real.chmod(0o640)
    link = home / ".gemini/settings.json"
    link.parent.mkdir()
    link.symlink_to(real)
    setup("gemini")
    assert link.is_symlink()
    assert "riffle" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640
    assert list(real.parent.iterdir()) == [real]


@pytest.mark.parametrize(
    ("host", "name", "content"),
    [
        ("claude-code", ".claude.json", '{"a": 1,}'),
        ("gemini", ".gemini/settings.json", '{\n// mine\n"a": 1}'),
        ("gemini", ".gemini/settings.json", '{"a": 1, "a": 2}'),
        ("cursor", ".cursor/hooks.json", '{"hooks": []}'),
        ("cursor", ".cursor/hooks.json", '{"hooks": {"postToolUse": "x"}}'),
        ("codex", ".codex/config.toml", "[open"),
        ("zsh", ".zshrc", "# >>> riffle >>>\nalias mine=true\n"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_named_and_nothing_is_written(home, host, name, content):
    path = write(home / name, content)
    with pytest.raises(SettingsError, match=name):
        setup(host)
    assert {file: file.read_text() for file in home.rglob("*") if file.is_file()} == {path: content}


def test_an_edit_that_would_change_the_meaning_of_other_keys_is_refused(home):
    write(home / ".codex/config.toml", 'mcp_servers.a.command = "a"\nmodel = "m"\n')
    with pytest.raises(SettingsError, match="dotted keys"):
        setup("codex", Program(PROGRAM.words, {"RIFFLE_HOME": "/data"}))


def test_a_change_that_the_host_makes_meanwhile_is_not_overwritten(home):
    (edit,) = HOSTS["gemini"].edits(PROGRAM)
    change = plan(edit, remove=False)
    write(edit.path, '{"theme": "dark"}')
    with pytest.raises(SettingsError, match="another program"):
        apply(change)


@pytest.mark.parametrize(
    ("host", "file", "now", "then", "outdated"),
    [
        ("codex", ".codex/hooks.json", '"SubagentStart"', '"Other"', ["SubagentStart", "Other"]),
        ("claude-code", ".claude/settings.json", "|Write", "", ["PostToolUse"]),
        ("gemini", ".gemini/settings.json", '"timeout": 5000', '"timeout": 9000', []),
        ("opencode", ".config/opencode/plugins/riffle.js", "5000", "4000", ["riffle.js"]),
        ("bash", ".profile", "riffle", "other", [".profile"]),
    ],
)
def test_what_an_earlier_setup_wrote_is_out_of_date(home, host, file, now, then, outdated):
    setup(host)
    assert missing_hooks(host) == []
    write(home / file, (home / file).read_text().replace(now, then))
    assert missing_hooks(host) == outdated
    setup(host)
    assert missing_hooks(host) == []
