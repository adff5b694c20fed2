import subprocess

from riffle.adapters.branches import branch_of


def test_each_worktree_has_its_own_branch_and_a_detached_one_none(tmp_path):
    def git(*arguments):
        subprocess.run(["git", "-C", tmp_path / "shop", *arguments], check=True)

    (tmp_path / "shop/src").mkdir(parents=True)
    git("init", "-q", "-b", "trunk")
    git("commit", "-q", "--allow-empty", "-m", "Begin")
    git("worktree", "add", "-q", "-b", "feature/cart", "../cart")
    git("worktree", "add", "-q", "--detach", "../old")
    folders = ("shop/src", "cart", "old", ".")
    assert [branch_of(str(tmp_path / f)) for f in folders] == ["trunk", "feature/cart", None, None]
