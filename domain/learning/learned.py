"""The telling lines of every failure learned so far, searched for all at once."""

from collections.abc import Iterable, Sequence

from ...base.accelerators import SubstringFinder

_SHORTEST_MARK = 12  # anything shorter turns up inside unrelated lines
_MOST_MARKS = 20_000
_MOST_WAITING = 64


class KnownErrorLines:
    """An Aho-Corasick automaton cannot grow, so new marks wait beside it until it is rebuilt."""

    def __init__(self) -> None:
        self._marks: dict[str, None] = {}
        self._waiting: list[str] = []
        self._automaton = SubstringFinder([])

    def learn(self, marks: Iterable[str]) -> None:
        for mark in marks:
            if len(mark) >= _SHORTEST_MARK and mark not in self._marks:
                self._marks[mark] = None
                self._waiting.append(mark)
        if len(self._waiting) > _MOST_WAITING:
            self._marks = dict.fromkeys(list(self._marks)[-_MOST_MARKS:])
            self._automaton = SubstringFinder(self._marks)
            self._waiting.clear()

    def novelty(self, marks: Sequence[str]) -> float:
        """The share of `marks` that hold no learned one, even behind a wrapper's prefix."""
        return sum(not self._knows(mark) for mark in marks) / len(marks) if marks else 1.0

    def _knows(self, mark: str) -> bool:
        found = self._automaton.found_in(mark)
        return bool(found) or any(waiting in mark for waiting in self._waiting)
