import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.domain.learning.prompts import rules_in
from riffle.domain.learning.shell import read
from riffle.domain.learning.warnings import broken_by, rules_in_force


@pytest.mark.parametrize(
    "prompt",
    [
        "use uv instead of pip",
        "No, use uv, not pip.",
        "use uv not pip",
        "Don’t use pip, use uv",
        "Do not use pip. Use uv.",
        "don't use pip - use uv instead",
        "Stop using pip; use uv!",
        "prefer uv over pip",
        "prefer uv to pip",
        "I'd rather use uv rather than pip because it is faster",
        "Instead of pip, use uv",
        "Fix the build, and please always use uv instead of pip",
        "we use uv, not pip",
        "You should use uv and never pip",
        "Why did that fail? Use uv instead of pip.",
    ],
)
def test_a_correction_is_found_however_it_is_put(prompt):
    [lesson] = rules_in(prompt)
    assert (lesson.kind, lesson.prefer, lesson.avoid) == ("correction", "uv", "pip")
    assert lesson.text in prompt


@pytest.mark.parametrize(
    ("kind", "prompt"),
    [
        ("correction", "Never force push to main"),
        ("correction", "please don't commit generated files"),
        ("correction", "avoid mocks in integration tests"),
        ("statement", "Always run the linter before committing"),
        ("statement", "From now on, commit messages are in English"),
        ("statement", "We decided to keep orders in Postgres"),
        ("statement", "Remember that staging is read-only"),
        ("statement", "All migrations must be reversible"),
    ],
)
def test_a_standing_rule_is_kept_as_it_was_said(kind, prompt):
    assert [(one.kind, one.text) for one in rules_in(f"Thanks. {prompt}")] == [(kind, prompt)]


@pytest.mark.parametrize(
    "prompt",
    [
        "Should I use uv instead of pip?",
        "why do we use uv instead of pip",
        "never mind, go on",
        "It hangs and never finishes",
        "I have never used Rust",
        "the test always fails on CI",
        "don't worry about the docs",
        "don't commit yet",
        "don't run it",
        "use the mock instead of the API for now",
        "The README says: use yarn instead of npm",
        'The linter prints "bad call, use x instead of y" here',
        "fix this\n```\nuse yarn instead of npm\n```",
        "> never use tabs\nwho wrote that",
        "npm WARN deprecated a@1: old, use b instead of a",
        "DeprecationWarning: use now() instead of utcnow()",
        "Here is the output:\n\nUse --force instead of -f.\nNever run as root.",
        '<pasted_content id="1">\nAlways use tabs here\n</pasted_content id="1">',
    ],
)
def test_questions_pasted_text_and_passing_remarks_lay_down_nothing(prompt):
    assert rules_in(prompt) == []


def test_each_rule_of_a_list_is_a_lesson():
    found = rules_in("House rules\n- never use tabs\n- prefer pnpm over npm\n- fix the cart")
    assert [lesson.avoid for lesson in found] == ["tabs", "npm"]


@pytest.mark.parametrize(
    ("correction", "against", "fine"),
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
    ],
)
def test_a_command_goes_against_a_correction_only_by_doing_what_it_forbids(
    correction, against, fine
):
    [lesson] = rules_in(correction)
    assert list(broken_by(read(against), [lesson])) == [lesson]
    assert list(broken_by(read(fine), [lesson])) == []


def test_a_newer_correction_overturns_its_opposite_and_no_other():
    pip, uv, other = rules_in("use pip, not uv. Use uv instead of pip. Use rg, not grep.")
    assert list(rules_in_force([pip, other, uv, other])) == [pip, other]


@given(st.lists(st.sampled_from(["use ", "not ", "never ", "x", ", ", ". ", "\n", "`", '"', "?"])))
def test_a_lesson_holds_only_words_of_its_prompt(pieces):
    prompt = "".join(pieces)
    assert all(word in prompt for lesson in rules_in(prompt) for word in lesson.text.split())
