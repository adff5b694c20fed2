import pytest

from riffle.domain.learning.shell import read
from riffle.domain.rules.commands import breaks, is_conditional
from riffle.domain.rules.parsing import as_rule


@pytest.mark.parametrize(
    ("rule", "against", "fine"),
    [
        ("use uv instead of pip", "cd x && python3 -m pip install a", "uv pip install a"),
        ("use uv instead of pip in this repo", "sudo pip3 install a", "grep pip README.md"),
        ("use pnpm, not npm or yarn", "yarn add a", "git commit -m 'drop npm'"),
        ("never force push to main", "git push -f origin main", "git push origin main"),
        ("never use `git add -A`", "git add -A", "git add a.py"),
        ("use make test instead of make check", "make -j2 check", "make build"),
        ("use python3, not python", "python a.py", "python3 a.py"),
        ("use rg instead of grep", "cat a | grep b", "rg grep"),
        ("don't use --no-verify", "git commit --no-verify", "git commit"),
        ("use uv run pytest instead of pytest", "pytest -x", "uv run pytest -x"),
        ("No, we use pnpm here.", "npm install", "pnpm install"),
        ("use pnpm, not npm, yarn or bun", "bun add a", "pnpm add a"),
        ("Use uv for installs", "pip install a", "uv pip install a"),
        ("Never commit `.env` or secrets.", "git commit .env", "cp .env secrets"),
        ("Do not push", "git push", "git log --grep push"),
        ("Releases are manual. Never run `npm publish`.", "npm publish", "npm pack"),
    ],
)
def test_a_command_breaks_a_rule_only_by_doing_what_it_forbids(rule, against, fine):
    assert breaks(read(against), as_rule(rule))
    assert not breaks(read(fine), as_rule(rule))


def test_a_rule_that_hangs_on_more_than_the_command_is_conditional():
    assert is_conditional(as_rule("Never push without asking"))
    assert not is_conditional(as_rule("Use uv instead of pip for installs"))
