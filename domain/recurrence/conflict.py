"""The conflict guard: the ways in which two statements can be close and still disagree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from . import lexicon
from .alignment import Alignment
from .words import ClaimWord, WordClass, stem_of

_GROUPS = [frozenset(map(stem_of, group)) for group in lexicon.ALTERNATIVES]
_ALTERNATIVES = {
    stem: sorted(rival for group in _GROUPS if stem in group for rival in group)
    for stem in frozenset[str]().union(*_GROUPS)
}
_SHORTEST_REVERSED = 3
_SYMMETRIC = frozenset(["and", "or", "nor", "with", "while", "say"])
_LONGEST_SWAP = 24
_MEASURES = frozenset(map(stem_of, lexicon.MEASURES))


class Conflict(msgspec.Struct, frozen=True):
    """How two statements disagree, and the two words that clash, if it comes down to two.

    `reason` quotes neither statement, so that it can outlive one that is forgotten.
    """

    reason: str
    words: tuple[ClaimWord, ...] = ()
    # False for two names, which may be two subjects of which the same thing is true.
    certain: bool = True


def conflict_in(pair: Alignment) -> Conflict | None:
    """The first way in which the two statements disagree, or None."""
    return next(filter(None, (guard(pair) for guard in _GUARDS)), None)


def about_different_things(pair: Alignment, conflict: Conflict) -> bool:
    """Whether the subjects differ, so that both statements can be true.

    "Alice owns billing" and "Bob owns billing" still clash, since nothing else differs.
    """
    ours, theirs = (
        [
            word
            for word in words
            if word.word_class is not WordClass.LINK and word.stem not in pair.shared
        ]
        for words in (pair.first, pair.second)
    )
    if not (ours and theirs):
        return False
    is_number = ours[0].word_class is theirs[0].word_class is WordClass.NUMBER
    if is_number and not is_a_value(pair.first, ours[0]):
        return ours[0].in_subject or (len(ours) > 1 and len(theirs) > 1)
    both_differ = all(words[0].in_subject and not words[-1].in_subject for words in (ours, theirs))
    return both_differ and bool(conflict.words)


def is_a_value(words: Sequence[ClaimWord], number: ClaimWord) -> bool:
    """Whether a number measures something. One that follows a noun labels it: "service 7"."""
    at = words.index(number)
    before = words[at - 1] if at else None
    if before is None or before.word_class is WordClass.LINK:
        return True
    if before.word_class is WordClass.ACTION:  # "retry 3 times", but "run check 7 before merging"
        return any(word.word_class is not WordClass.LINK for word in words[at + 1 : at + 2])
    is_predicate = before.in_subject and not number.in_subject
    return is_predicate or "." in number.stem or before.stem in _MEASURES


def _negation(pair: Alignment) -> Conflict | None:
    ours, theirs = _negated(pair.first, pair.shared), _negated(pair.second, pair.shared)
    if ours - theirs and theirs - ours and not (ours & theirs and _one_clause(pair, ours | theirs)):
        return Conflict("Each rules out what the other asks for.")
    # "A cache is not used" and "no cache is used" deny different stretches of the same claim.
    silent = pair.second if ours else pair.first
    if not (ours and theirs) and (ours | theirs) - {w.stem for w in silent if w.negated}:
        return Conflict("One denies what the other says.")
    return None


def _one_clause(pair: Alignment, stems: frozenset[str]) -> bool:
    """Whether each statement says it all in one clause, as an active and its passive do."""
    return all(
        len({word.clause for word in words if word.stem in stems}) == 1
        for words in (pair.first, pair.second)
    )


def _negated(words: Sequence[ClaimWord], shared: frozenset[str]) -> frozenset[str]:
    """The shared stems that are negated each time they occur."""
    return shared - {word.stem for word in words if not word.negated}


def _numbers(pair: Alignment) -> Conflict | None:
    words = _one_of_each(pair, WordClass.NUMBER)
    return Conflict("A number or version differs.", words) if words else None


def _one_of_each(pair: Alignment, word_class: WordClass) -> tuple[ClaimWord, ...]:
    ours, theirs = (
        [word for word in words if word.word_class is word_class]
        for words in (pair.only_first, pair.only_second)
    )
    return (ours[0], theirs[0]) if ours and theirs else ()


def _alternatives(pair: Alignment) -> Conflict | None:
    theirs = {word.stem: word for word in pair.only_second}
    for word in pair.only_first:
        for stem in _alternatives_to(word):
            # "Not on Fridays" sits well with "on Mondays".
            if (rival := theirs.get(stem)) and rival.negated == word.negated:
                return Conflict("They name different choices.", (word, rival), not word.negated)
    return None


def _alternatives_to(word: ClaimWord) -> Iterator[str]:
    yield from _ALTERNATIVES.get(word.stem, ())
    text = word.text.lower()
    for prefix in lexicon.REVERSING_PREFIXES:
        if len(text) >= _SHORTEST_REVERSED and word.word_class is not WordClass.NUMBER:
            yield stem_of(prefix + text)
        if text.startswith(prefix) and len(text) - len(prefix) >= _SHORTEST_REVERSED:
            yield stem_of(text.removeprefix(prefix))


def _directions(pair: Alignment) -> Conflict | None:
    ours, theirs = _links(pair.first), _links(pair.second)
    for one, other in lexicon.OPPOSITE_LINKS:
        for a, b in ((one, other), (other, one)):
            if (ours[a] - theirs[a]) & (theirs[b] - ours[b]):
                return Conflict("They point in opposite directions.")
    return None


def _links(words: Sequence[ClaimWord]) -> defaultdict[str, set[str]]:
    """Each link, with the stems that it leads to."""
    leads_to: defaultdict[str, set[str]] = defaultdict(set)
    following = ""
    for word in reversed(words):
        if word.word_class is WordClass.LINK:
            leads_to[word.stem].add(following)
        else:
            following = word.stem
    return leads_to


def _sequence(pair: Alignment) -> Conflict | None:
    ours, theirs = _later(pair.first, pair.shared), _later(pair.second, pair.shared)
    if ours and theirs and not ours & theirs:
        return Conflict("The steps come in the opposite order.")
    return None


def _later(words: Sequence[ClaimWord], shared: frozenset[str]) -> frozenset[str]:
    """What happens second, by the statement's one "before" or "after"."""
    pivots = [at for at, word in enumerate(words) if word.stem in ("before", "after")]
    if len(pivots) != 1:
        return frozenset()
    pivot = words[pivots[0]]
    governed = {word.stem for word in words[pivots[0] :] if word.clause == pivot.clause}
    return shared & governed if pivot.stem == "before" else shared - governed


def _swap(pair: Alignment) -> Conflict | None:
    """Two things have changed places around words that stayed: X M Y against Y M X."""
    ours, theirs = _skeleton(pair.first, pair.shared), _skeleton(pair.second, pair.shared)
    differing = [at for at, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b]
    if len(ours) != len(theirs) or not differing or differing[-1] - differing[0] > _LONGEST_SWAP:
        return None
    span = slice(differing[0], differing[-1] + 1)
    if ours[span.start] in lexicon.LINKS and theirs[span.start] in lexicon.LINKS:
        return None  # each has moved with its own link: "from A to B", "to B from A"
    middles = list(_middles(ours[span], theirs[span]))
    if middles and not any(_SYMMETRIC.issuperset(middle) for middle in middles):
        return Conflict("Two things have changed places.")
    return None


def _skeleton(words: Sequence[ClaimWord], shared: frozenset[str]) -> list[str]:
    """The shared words and the links that lead to them, which tell a passive from a swap."""
    return [
        word.stem
        for word, following in zip(words, [*words[1:], *words[-1:]], strict=True)
        if word.stem in shared or (word.word_class is WordClass.LINK and following.stem in shared)
    ]


def _middles(ours: list[str], theirs: list[str]) -> Iterator[list[str]]:
    for start in range(1, len(ours)):
        for end in range(start, len(ours)):
            if ours[end:] + ours[start:end] + ours[:start] == theirs:
                yield ours[start:end]


def _names(pair: Alignment) -> Conflict | None:
    clashes = [
        words
        for words in pair.replacements()
        if (classes := {word.word_class for word in words}) == {WordClass.NAME}
        or WordClass.CODE in classes
    ]
    # Out of place, a name on each side is a clash only when little else differs.
    few = max(len(pair.only_first), len(pair.only_second)) <= 2
    moved = [_one_of_each(pair, WordClass.CODE), _one_of_each(pair, WordClass.NAME) if few else ()]
    for words in (*clashes, *moved):
        if words and words[0].negated == words[1].negated:
            return Conflict("A name or identifier differs.", words, certain=False)
    return None


_GUARDS = (_negation, _numbers, _alternatives, _directions, _sequence, _swap, _names)
