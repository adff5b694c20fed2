import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from riffle.messages.watching import ExcludedFolder, SavedExclusions
from riffle.storage.exclusions_file import Broken, ExclusionsFile, parse, rewritten

APP = ExcludedFolder("~/.config/App/", "50 rejections in 3 minutes", 1_800_000_000.0)
OTHER = ExcludedFolder(
    "~/.config/Other: #1, [\udcff]\n/", "50 rejections in 9 minutes", 1_800_000_060.0
)


def learning(*entries):
    return lambda saved: replace(saved, learned=(*saved.learned, *entries))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "learned-exclusions.yaml"


def opened(path, *edits):
    file = ExclusionsFile(str(path))
    file.refresh(*edits)
    return file


def test_entries_come_back_as_they_were_saved(path):
    opened(path, learning(APP, OTHER))
    assert opened(path).saved == SavedExclusions(learned=(APP, OTHER))
    assert path.stat().st_mode & 0o777 == 0o600


def test_deleting_a_line_deletes_its_entry(path):
    file = opened(path, learning(APP, OTHER))
    path.write_text("".join(line for line in path.open() if "/App/" not in line))
    file.refresh()
    assert file.saved.learned == (OTHER,)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_comments_survive_the_entries_around_them(path, encoding):
    file = opened(path, learning(APP))
    added = "  # checked in März\nnever:\n  - ~/.config/Mine/  # my scripts\n"
    path.write_text(path.read_text() + added, encoding, newline="\r\n")
    file.refresh(lambda saved: replace(saved, learned=()))
    file.refresh(learning(OTHER))
    assert opened(path).saved == SavedExclusions(learned=(OTHER,), never=("~/.config/Mine/",))
    assert "# checked in März" in path.read_text()
    assert "~/.config/Mine/  # my scripts" in path.read_text()


@pytest.mark.parametrize(
    ("added", "problem"),
    [
        ("never: [unclosed\nuser: []\n", "line 7: "),
        ("nevr:\n  - ~/a\n", "line 7: unknown key nevr; did you mean never"),
        ("never:\n  - ~/a\n  - 3\n", "line 9: an entry of never must be a path"),
        ("  - {prefix: ~/a/, at: soon}\n", "line 7: soon is not a time"),
    ],
)
def test_a_broken_edit_keeps_the_last_good_state_even_over_a_restart(path, added, problem):
    file = opened(path, learning(APP))
    path.write_text(path.read_text() + added)
    file.refresh()
    for reader in (file, opened(path)):
        assert reader.saved.learned == (APP,)
        assert reader.problem.startswith(problem)


def test_a_broken_file_is_left_alone_and_catches_up_once_mended(path):
    path.write_text("never: [")
    file = opened(path, learning(APP))
    assert (path.read_text(), file.saved.learned) == ("never: [", (APP,))
    path.write_text("never: [~/a]")
    file.refresh()
    assert file.problem is None
    assert opened(path).saved == SavedExclusions(learned=(APP,), never=("~/a",))


def test_a_file_from_a_later_version_is_refused():
    with pytest.raises(Broken, match="line 1: this Riffle reads version 1, not 2"):
        parse("version: 2\nlearned: []\n")


PIECES = [
    "learned:",
    "never:",
    "\n",
    "  ",
    "- ",
    "~/a",
    " ",
    "[",
    "]",
    "{",
    "}",
    "prefix: ",
    "at: ",
]
PIECES += ["2026-13-01", "&a ", "*a", "<<: ", "!!int ", "? ", "#", "'", "\0", "---", "null", ", "]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_named_as_broken_or_can_be_added_to(text):
    try:
        saved = learning(APP)(parse(text))
    except Broken:
        return
    assert parse(rewritten(text, saved)) == saved
