import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.domain.watching.patterns import Patterns, normalised


def test_patterns_are_cleaned_and_repeats_dropped():
    given = [" ./a/../b/ ", "", ".", "b", "  ", "./", "/", "logs//*.log", "*.tmp"]
    assert normalised(given) == ("b", "logs/*.log", "*.tmp")


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("cache", "a/b/cache", True),
        ("cache", "a/Cache", False),
        ("cache", "a/caches", False),
        ("*.log", "a/b.log", True),
        ("*.log", "a/line\nbreak.log", True),
        ("v?", "v1", True),
        ("run[0-9]", "x/run7", True),
        ("run[!0-9]", "x/run7", False),
        ("docs/old", "docs/old", True),
        ("docs/old", "x/docs/old", False),
        ("docs/*.md", "docs/a/b.md", False),
        ("docs/**/*.md", "docs/a/b.md", True),
        ("docs/**/*.md", "docs/b.md", True),
        ("**/gen/**", "a/gen", True),
        ("gen/**", "a/gen", False),
        ("/out", "out", True),
        ("/out", "a/out", False),
        ("~/shop/out", "out", True),
        ("/home/*/shop/out", "out", True),
        ("[draft", "[draft", True),
        ("shop", "a", False),
    ],
)
def test_a_pattern_matches_a_name_or_the_path_below_the_root(pattern, path, matches):
    found = Patterns([pattern], "/home/a[1]").matching(f"/home/a[1]/shop/{path}", "/home/a[1]/shop")
    assert found == (pattern if matches else None)


def test_a_pattern_built_to_backtrack_is_answered():
    patterns = Patterns(["*a" * 40 + "*b", "**/a/" * 40 + "b"], "/home")
    assert patterns.matching("/r/" + "a/" * 200 + "a" * 250, "/r") is None


@given(st.lists(st.text("ab/*?[]!^-\\:.~ \n")), st.text("ab/[]-\n", min_size=1))
def test_any_patterns_answer_with_one_of_their_own_or_none(patterns, path):
    assert Patterns(patterns, "/r").matching(f"/r/{path}", "/r") in (None, *normalised(patterns))
