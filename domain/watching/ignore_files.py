"""`.gitignore` and `.riffleignore`, read by git's rules."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...messages.watching import IgnoreFile
from .globs import to_regex

_LONGEST_LINE = 1024


class IgnoreLine(NamedTuple):
    """One line of an ignore file, as it was written."""

    text: str
    file: str

    @property
    def ignores(self) -> bool:
        return not self.text.startswith("!")


def deciding_line(files: Sequence[IgnoreFile], path: str, is_directory: bool) -> IgnoreLine | None:
    """The last line that matches `path` in the deepest of `files` (outermost first)."""
    for file in reversed(files):
        by_name, by_path = _compiled(file.text, is_directory)
        relative = path[len(file.folder) :].lstrip("/")
        _, text = max(by_name.last(path[path.rfind("/") + 1 :]), by_path.last(relative))
        if text:
            return IgnoreLine(text, file.path)
    return None


class _Pattern(NamedTuple):
    number: int
    text: str
    glob: str


class _PatternSet:
    """The lines of an ignore file as one regular expression, in which the last match wins."""

    def __init__(self, patterns: list[_Pattern]) -> None:
        self._patterns = patterns[::-1]
        self._expression = re.compile(
            "|".join(f"{to_regex(pattern.glob)}\\Z()" for pattern in self._patterns)
        )

    def last(self, text: str) -> tuple[int, str]:
        found = self._expression.match(text)
        return self._patterns[found.lastindex - 1][:2] if found and found.lastindex else (-1, "")


@lru_cache(maxsize=2048)
def _compiled(text: str, is_directory: bool) -> tuple[_PatternSet, _PatternSet]:
    by_name: list[_Pattern] = []
    by_path: list[_Pattern] = []
    for number, written in enumerate(text.split("\n")):
        line = _without_trailing_spaces(written)
        glob = line.removeprefix("!").removesuffix("/")
        if not glob or line.startswith("#") or len(line) > _LONGEST_LINE:
            continue
        if is_directory or not line.endswith("/"):
            patterns = by_path if "/" in glob else by_name
            patterns.append(_Pattern(number, line, glob.removeprefix("/")))
    return _PatternSet(by_name), _PatternSet(by_path)


def _without_trailing_spaces(line: str) -> str:
    bare = line.rstrip(" ")
    is_escaped = (len(bare) - len(bare.rstrip("\\"))) % 2
    return line[: len(bare) + is_escaped]
