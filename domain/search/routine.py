"""Whether a passage is worth pushing at a prompt that did not ask for it.

Most prompts are routine, and among thousands of passages one always shares their words.
"""

import numpy as np

from .matching import closeness, rarest
from .partition import KINDS
from .pool import Flags, Numbers, Pool
from .terms import spaced_terms

ROUTINE_PROMPTS = (
    "run the tests",
    "fix the failing tests",
    "add some tests",
    "commit the changes",
    "commit and push",
    "create a pull request",
    "make a new branch",
    "merge main into this branch",
    "rebase this branch",
    "show the git diff",
    "check git status",
    "revert the last change",
    "run the linter and fix the warnings",
    "format the files",
    "fix the build",
    "CI is failing",
    "fix this error",
    "fix this bug",
    "it is still not working",
    "check the logs",
    "add debug logging",
    "refactor this function",
    "clean up and remove unused code",
    "rename this",
    "review the code",
    "address the comments on the PR",
    "update the documentation and the readme",
    "add comments",
    "explain this code",
    "summarize the changes",
    "implement the plan",
    "continue with the next step",
    "start the server",
    "install the packages",
    "update the dependencies",
    "release a new version",
    "deploy it",
    "read this file",
    "list the files in the directory",
    "delete these files",
    "find where this is used in the code",
    "write a script for this",
    "make it faster",
    "change the style and layout of the page",
)
LEAST_PUSHED = 0.6  # above the floor of a search that somebody asked for
_LEAST_FOUND = 0.65
# Without a vector, a passage needs words that are worth this many of the rarest.
_TELLING_WORDS = 1.5
_ROUTINE_TERMS = frozenset(spaced_terms(" ".join(ROUTINE_PROMPTS)).split())
_FOUND_KINDS = [KINDS[kind] for kind in ("document", "change", "commit")]


def nearest_routine(query: Numbers, routine: Numbers, background: float) -> float:
    """How close the query is to the nearest of the vectors of `ROUTINE_PROMPTS`."""
    return float(closeness(routine @ query, background).max())


def may_be_pushed(pool: Pool, relevance: Numbers, routine: float) -> Flags:
    """What was merely found in files must be closer to the prompt than any routine prompt is.

    What someone said or approved only needs more to go by than some routine words.
    """
    is_telling = np.array([term.term not in _ROUTINE_TERMS for term in pool.query.terms], np.bool_)
    words = (pool.rarity * is_telling) @ pool.found / rarest(pool.searched)
    is_closer = np.where(
        np.isnan(pool.closeness), words >= _TELLING_WORDS, pool.closeness > routine
    )
    is_found = np.isin(pool.facts["kind"], _FOUND_KINDS)
    has_more = (words > 0) | pool.has_every_word | ~np.isnan(pool.closeness)
    return np.where(is_found, is_closer & (words > 0) & (relevance >= _LEAST_FOUND), has_more)
