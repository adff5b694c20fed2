import subprocess

import pytest

from riffle.adapters.projects import is_turned_off, main_work_tree, work_tree_of


def git(folder, *arguments):
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["git", *map(str, arguments)], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def shop(home):
    git(home / "shop", "init")
    git(home / "shop", "commit", "--allow-empty", "-m", "Begin")
    git(home / "shop", "worktree", "add", home / "branch")
    return home / "shop"


def test_a_worktree_and_a_link_lead_to_the_main_work_tree(shop, home):
    (home / "link").symlink_to(shop)
    folders = [str(home / name / "src") for name in ("shop", "branch", "link")]
    assert {main_work_tree(work_tree_of(folder)) for folder in folders} == {str(shop)}


def test_a_dotfiles_repository_at_the_home_folder_is_no_project(home):
    git(home, "init")
    assert work_tree_of(str(home / "notes")) is None


@pytest.mark.parametrize(
    ("saved", "is_off"),
    [
        (b"*", True),
        ("# off\r\n*\r\n".encode("utf-16"), True),
        (b"*.log\n", False),
        (b"*\n!docs\n", False),
    ],
)
def test_a_lone_star_turns_off_a_project_and_its_worktrees(shop, home, saved, is_off):
    (shop / ".riffleignore").write_bytes(saved)
    assert [is_turned_off(str(f)) for f in (shop / "src", home / "branch", home)] == [
        is_off,
        is_off,
        False,
    ]
