import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.domain.rules.own_words import typed_words
from riffle.domain.rules.parsing import as_rule, rules_in


def found_in(prompt):
    return rules_in(typed_words(prompt))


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
    [rule] = found_in(prompt)
    assert (rule.kind, rule.prefer, rule.avoid) == ("correction", "uv", "pip")
    assert rule.text in prompt
    assert rule.is_certain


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
    assert [(one.kind, one.text) for one in found_in(f"Thanks. {prompt}")] == [(kind, prompt)]


@pytest.mark.parametrize(
    "prompt",
    [
        "Should I use uv instead of pip?",
        "why do we use uv instead of pip",
        "never mind, go on",
        "Implement the following plan:\n\nUse pnpm instead of npm.",
        "Do this\n## Goal\nAlways use tabs here\n## Steps\nNever run as root",
        "Stop hook feedback:\nAlways run the linter",
        "⏺ Done.\n  Always run the linter first",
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
    assert found_in(prompt) == []


def test_each_rule_of_a_list_is_a_rule():
    found = found_in("House rules\n- never use tabs\n- prefer pnpm over npm\n- fix the cart")
    assert [rule.avoid for rule in found] == ["tabs", "npm"]


@pytest.mark.parametrize(
    "prompt",
    [
        "No, we use pnpm here.",
        "we use pnpm",
        "we don't add helpers for the tests' sake",
        "Never log passwords",
        "Use pnpm for installs",
        "use httpx instead of requests",
        "don't use --no-verify",
        "always squash commits before merging",
        "never squash commits before merging",
        "from now on deploy from the main branch",
        "Next time you change the schema, tell me first.",
        "I do not want to sign my tags anymore.",
        "Fix the cart. " * 60 + "From now on, write the test first.",
    ],
    ids=lambda prompt: prompt[-40:],
)
def test_a_plain_choice_of_tool_or_words_that_say_they_last_are_certain(prompt):
    assert [rule.is_certain for rule in found_in(prompt)] == [True]


@pytest.mark.parametrize(
    "prompt",
    [
        "Review this branch. Do NOT modify any files. Do NOT push.",
        "please don't commit generated files",
        "avoid mocks in integration tests",
        "don't run pytest, it takes too long",
        "let's use red instead of blue",
        "use orderId instead of id",
        "Use a heap instead of sorting the list each time",
        "if the cart is empty, always return zero",
        "always return the full list",
        "Never touch these two files",
        "Move the cart to its own module. " * 20 + "Never edit the fixtures.",
    ],
    ids=lambda prompt: prompt[-40:],
)
def test_what_may_be_the_terms_of_one_task_is_doubtful(prompt):
    assert {rule.is_certain for rule in found_in(prompt)} == {False}


def test_plain_rewordings_make_one_claim():
    wordings = ["Use uv instead of pip", "don't use pip, use uv", "No, use uv, not pip."]
    assert len({as_rule(text).claim for text in wordings}) == 1
    others = ["Use pip instead of uv", "先备份数据库", "先删除数据库", "🙂", "🙁"]
    assert len({as_rule(text).claim for text in [wordings[0], *others]}) == 6


@given(st.lists(st.sampled_from(["use ", "not ", "never ", "x", ", ", ". ", "\n", "`", '"', "?"])))
def test_a_rule_holds_only_words_of_its_prompt(pieces):
    prompt = "".join(pieces)
    assert all(word in prompt for rule in found_in(prompt) for word in rule.text.split())
