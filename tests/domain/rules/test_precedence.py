import pytest

from riffle.domain.rules.parsing import as_rule
from riffle.domain.rules.precedence import disagree, matter_keys


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("always squash commits before merging", "never squash commits before merging"),
        ("always deploy from the release branch", "from now on deploy from the main branch"),
        ("Use uv instead of pip", "use pip, not uv"),
        ("Use uv instead of pip", "use poetry instead of pip"),
        ("Use uv instead of pip", "never use uv"),
        ("No, we use pnpm here.", "we use yarn"),
        ("Use pnpm for installs", "Use yarn for installs"),
        ("Always indent with 4 spaces", "Always indent with 2 spaces"),
        ("Always deploy on Tuesdays", "From now on deploy on Thursdays"),
        ("Always write commit messages in English", "Always write commit messages in German"),
        ("Always run the linter before the tests", "Always run the linter after the tests"),
        ("Always rebase feature branches", "Don't rebase feature branches"),
        ("周五要部署", "周五不要部署"),
    ],
)
def test_rules_on_one_matter_disagree_whichever_came_first(one, other):
    assert disagree(as_rule(one), as_rule(other))
    assert disagree(as_rule(other), as_rule(one))
    assert matter_keys(as_rule(one)) & matter_keys(as_rule(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Always run the linter before committing", "Always run the tests before committing"),
        ("Never commit secrets", "Never commit binaries"),
        ("Never push to main", "Never push to staging"),
        ("Use uv instead of pip", "Use rg instead of grep"),
        ("Use uv instead of pip", "Never use pip"),
        ("Use uv instead of pip", "Use uv instead of poetry"),
        ("Always use tabs for Go", "Always use spaces for Python"),
        ("Always use tabs in Go", "Always use tabs in Rust"),
        ("Always add tests for bugs", "Always add tests for features"),
        ("Always review module 7", "Always review module 8"),
        ("Always run check 7 before a release", "Always run check 8 before a release"),
        ("Service 1 must deploy from main", "Service 2 must deploy from main"),
        ("Always push to the fork", "Always pull from the fork"),
    ],
)
def test_rules_that_can_both_be_followed_do_not(one, other):
    assert not disagree(as_rule(one), as_rule(other))
    assert not disagree(as_rule(other), as_rule(one))


def test_a_narrower_rule_is_an_exception_and_a_wider_one_overturns():
    wide, narrow = as_rule("Use pnpm instead of npm"), as_rule("Use npm instead of pnpm for docs")
    assert not disagree(narrow, wide)
    assert disagree(wide, narrow)
