"""Clues: short strings by which a repository can be recognised in its history.

They place a project whose folder is gone, and tell a moved repository from a sibling that was
made from the same template. A clue that is known of a project is looked up in the set of all
clues of a checkout.
"""

import hashlib
import re

_COMMON_BRANCH = re.compile(r"[^-/_]*|gh-pages|(?:dependabot|renovate|release|changeset).*")


def of_commit(name: str) -> str:
    return f"commit:{name[:7]}"


def is_commit(clue: str) -> bool:
    return clue.startswith("commit:")


def of_message(time: float, message: str) -> str:
    """A commit as a `commit` memory knows it, without its hash."""
    subject = message.strip().partition("\n")[0].strip()
    return f"message:{hashlib.sha256(f'{int(time)} {subject}'.encode()).hexdigest()[:12]}"


def of_branch(name: str) -> str | None:
    """None for a name that many repositories have, such as `main` or `develop`."""
    return None if _COMMON_BRANCH.fullmatch(name) else f"branch:{name}"


def of_worktree(path: str) -> str:
    return f"worktree:{path}"
