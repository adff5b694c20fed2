import itertools
import os
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from riffle.adapters.folders import Locator
from riffle.domain.watching.bases import Bases
from riffle.domain.watching.scope import Scope

FOLDERS = ["", "a", "b", "a/a", "a/b", "b/ab", "a/b/a"]
FILES = ["ab.c", "c", "a1", "#c", "!c", "c ", "]", "a-"]
PATHS = FOLDERS[1:] + [os.path.join(*pair) for pair in itertools.product(FOLDERS, FILES)]

NAMES = ["a", "b", "c", "ab", "*", "**", "?", "a*", "*.c", "*b*", "a?", "[ab]", "[!a]", "[^a-b]*"]
ODD_NAMES = ["a[0-9]", "a[[:digit:]]", "[]]", "a[1-]", "[c-a]", "[a", "\\#c", "\\!c", "c\\ ", "c\\"]
LINES = st.builds(
    lambda sign, start, names, end: sign + start + "/".join(names) + end,
    st.sampled_from(["", "", "", "!", "!", "#"]),
    st.sampled_from(["", "", "/"]),
    st.lists(st.sampled_from(NAMES * 2 + ODD_NAMES), min_size=1, max_size=3),
    st.sampled_from(["", "", "/", "  ", "\r"]),
)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    root = tmp_path_factory.mktemp("repository").resolve()
    subprocess.run(["git", "init", "-q", root], check=True)
    for path in PATHS:
        (root / path).mkdir() if path in FOLDERS else (root / path).touch()
    return root


@settings(max_examples=200)
@given(st.tuples(*[st.lists(LINES, max_size=5)] * 4))
@example((["*", "!a/", "!*.c"], ["!c"], [], []))
@example((["a/**", "!a/b/", "!a/b/**"], [], ["/a"], ["c"]))
def test_nested_ignore_files_agree_with_git(repository, contents):
    files = [".gitignore", "a/.gitignore", "a/b/.gitignore", ".git/info/exclude"]
    for file, lines in zip(files, contents, strict=True):
        (repository / file).write_text("".join(line + "\n" for line in lines))
    by_git = subprocess.run(
        ["git", "-C", repository, "-c", "core.excludesFile=", "check-ignore", "-z", "--stdin"],
        input="\0".join(PATHS),
        capture_output=True,
        text=True,
    ).stdout.split("\0")[:-1]

    scope = Scope(Bases.of("/nobody", {}), [str(repository)], [])
    locator = Locator(scope)

    def is_excluded(path):
        folder, name = os.path.split(repository / path)
        return scope.exclusion_of(locator.locate(folder), name, path in FOLDERS)

    assert list(filter(is_excluded, PATHS)) == by_git
