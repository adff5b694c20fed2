import json
import os
import re
import subprocess

import pytest

from riffle.adapters.instructions import read_instructions

HOSTS = ("claude-code", "codex", "gemini", "cursor", "opencode")
TEXT = "Run `make test` before a commit.\n\n- Never use npm\n"


@pytest.fixture
def shop(home):
    subprocess.run(["git", "init", "-q", home / "shop"], check=True)
    (home / "shop/api").mkdir()
    return home / "shop"


def write(path, text=TEXT, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))


def loaders(folder):
    return {h for h in HOSTS if read_instructions(str(folder), h).gives_command("make test")}


def bans(folder):
    return [line.parsed.avoid for line in read_instructions(str(folder)).rules]


@pytest.mark.parametrize(
    ("name", "opening", "hosts"),
    [
        ("shop/CLAUDE.md", "", {"claude-code", "opencode"}),
        ("CLAUDE.md", "", {"claude-code"}),
        ("shop/AGENTS.md", "", {"codex", "cursor", "opencode"}),
        (".codex/AGENTS.md", "", {"codex"}),
        ("shop/api/GEMINI.md", "", {"gemini"}),
        ("shop/.cursor/rules/a.mdc", "---\nglobs: *.ts\nalwaysApply: true\n---\n", {"cursor"}),
        ("shop/.cursor/rules/a.mdc", "---\nalwaysApply: false\n---\n", set()),
        ("shop/.claude/rules/a.md", "---\npaths:\n  - src/**\n---\n", set()),
    ],
)
def test_each_host_loads_its_own_files_and_their_rules_hold_for_all(
    home, shop, name, opening, hosts
):
    write(home / name, opening + TEXT)
    assert loaders(shop / "api") == hosts
    assert bans(shop / "api") == ["npm"]


def test_the_hosts_own_memory_files_are_known(home, shop):
    write(home / ".claude/projects" / re.sub(r"\W|_", "-", str(shop)) / "memory/MEMORY.md")
    write(home / ".gemini/projects.json", json.dumps({"projects": {str(shop): "shop"}}))
    write(home / ".gemini/tmp/shop/memory/MEMORY.md")
    assert loaders(shop) == {"claude-code", "gemini"}


def test_imports_are_followed_even_in_a_ring(shop):
    write(shop / "CLAUDE.md", "See @docs/style.md, and not `@other.md`.")
    write(shop / "docs/style.md", "@../CLAUDE.md\n" + TEXT)
    write(shop / "other.md", "Never use yarn")
    assert "claude-code" in loaders(shop)
    assert bans(shop) == ["npm"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(shop, encoding):
    write(shop / "AGENTS.md", "# Café\r\n\r\n- Don’t use\r\n  npm\r\n- Be kind\r\n", encoding)
    assert bans(shop) == ["npm"]


def test_examples_and_comments_are_no_rules_and_a_pipe_is_no_file(shop):
    write(shop / "AGENTS.md", "```\nNever use npm\n```\n<!-- Never use yarn -->\n")
    os.mkfifo(shop / "CLAUDE.md")
    assert bans(shop) == []


def test_a_longer_command_or_a_denial_is_not_the_same_thing(shop):
    write(shop / "AGENTS.md", "Run `make test-e2e`. Never commit the lock file.")
    loaded = read_instructions(str(shop), "codex")
    assert not loaded.gives_command("make test")
    assert not loaded.holds("Commit the lock file")
    assert loaded.holds("never commit the lock file")
