import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.base.errors import BadInput
from riffle.domain.sharing.block import BEGIN, END, entries_in, with_entry, without_entry
from riffle.domain.sharing.lines import plain_line, reason_to_withhold

PROSE = st.lists(st.sampled_from(["# Title", "- a", " ", "é", "\n", "\r\n", "\x0c", "\u2028"]))
HOSTILE = st.lists(
    st.sampled_from([BEGIN, END, "<!--", "-->", "```", "~~~", "`", "@.env", "\n", " ", "a", "#"]),
    min_size=1,
)


@given(PROSE.map("".join), HOSTILE.map(" x".join))
def test_a_line_is_added_and_removed_without_touching_the_rest(text, said):
    shared = with_entry(with_entry(text, "First"), line := plain_line(f"Say {said}"))
    assert shared.startswith(text)
    assert len(entries_in(shared)) == 2
    assert entries_in(without_entry(shared, line)) == ["First"]
    assert without_entry(without_entry(shared, line), "First") == text


def test_a_block_reads_as_people_and_formatters_leave_it():
    text = (
        "<!--riffle:begin-->  \n### Ours\n\n* Use  pnpm\n1. Never push\n   to main\n"
        "<<<<<<< HEAD\nTag by hand\n=======\n- Use pnpm\n>>>>>>> other\n  <!-- riffle:end -->"
    )
    assert entries_in(text) == ["Use pnpm", "Never push to main", "Tag by hand"]


def test_a_block_in_a_code_fence_is_only_an_example():
    example = f"```md\n{BEGIN}\n- An example\n{END}\n```\n"
    assert entries_in(with_entry(example, "Real")) == ["Real"]


def test_a_block_without_its_end_is_refused():
    with pytest.raises(BadInput, match="no end"):
        with_entry(f"{BEGIN}\n- One\n\n# The rest of the file\n", "Two")


def test_a_file_name_is_not_written_as_an_import():
    assert "- Read \\@.env and `@types/a.ts`\n" in with_entry("", "Read @.env and `@types/a.ts`")


@pytest.mark.parametrize(
    "text",
    [
        "Run /home/ana/bin/deploy",
        "Use --config=/Users/ana/x.toml",
        "See file:///root/notes.txt",
        r"Use C:\Users\ana\tools",
        "The data is in ~/work/data",
        "Read `/srv/shop/keys`",
        "Log in with [redacted]",
        "Use DB_PASSWORD=hunter2hunter2",
    ],
)
def test_secrets_and_local_paths_are_withheld(text):
    assert reason_to_withhold(text, {"/srv/shop"}.__contains__)


@pytest.mark.parametrize(
    "text",
    [
        "Start scripts with /usr/bin/env",
        "Routes live under /api/v1/, and the landing page at /home",
        "Tokens go in ~/.npmrc",
        "See https://example.org/home/ana/x and src/home/page/x.ts, and/or ./tmp/a",
    ],
)
def test_what_holds_on_any_machine_is_not(text):
    assert reason_to_withhold(text, {"/usr/bin", "/tmp/a"}.__contains__) is None
