"""The patterns that people write to exclude or include paths."""

import posixpath
import re
from collections.abc import Iterable

from .globs import has_wildcard, to_regex


def normalised(patterns: Iterable[str]) -> tuple[str, ...]:
    """Each pattern trimmed and cleaned, without empty ones, `.` and repeats."""
    cleaned = (posixpath.normpath(pattern.strip()) for pattern in patterns)
    return tuple(dict.fromkeys(p for p in cleaned if p.strip("/") not in ("", ".")))


class Patterns:
    """Globs matched against a name and against its whole path below the watched root.

    One that begins with `/` or `~/` may also name an absolute path.
    """

    def __init__(self, patterns: Iterable[str], home: str) -> None:
        names: dict[str, str] = {}
        relative: dict[str, str] = {}
        absolute: dict[str, str] = {}
        for pattern in normalised(patterns):
            # Whoever writes `logs/**` wants the folder left alone, not watched and empty.
            glob = pattern.removesuffix("/**")
            if pattern.startswith("~/"):
                absolute[re.sub(r"[*?[\\]", r"\\\g<0>", home) + glob[1:]] = pattern
            elif pattern.startswith("/"):
                absolute[glob] = relative[glob.lstrip("/")] = pattern
            else:
                (relative if "/" in pattern else names)[glob] = pattern
        self._names, self._relative, self._absolute = map(_Globs, (names, relative, absolute))

    def matching(self, path: str, root: str) -> str | None:
        """The pattern that matches `path` itself. Callers check its parents first."""
        return (
            self._names.matching(path[path.rfind("/") + 1 :])
            or self._relative.matching(path[len(root) :].lstrip("/"))
            or self._absolute.matching(path)
        )


class _Globs:
    """Matches many globs at once: a look-up for the plain ones, one expression for the rest."""

    def __init__(self, patterns: dict[str, str]) -> None:
        wild = [glob for glob in patterns if has_wildcard(glob)]
        self._plain = patterns
        self._wild = [patterns[glob] for glob in wild]
        self._expression = re.compile("|".join(f"{to_regex(glob)}\\Z()" for glob in wild))

    def matching(self, text: str) -> str | None:
        if self._wild and (found := self._expression.match(text)) and found.lastindex:
            return self._wild[found.lastindex - 1]
        return self._plain.get(text)
