"""Word alignment: which words of two statements correspond, and which are left over."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from os.path import commonprefix

import msgspec

from . import lexicon
from .words import ClaimWord, ParsedClaim, WordClass, stem_of

_SHARED_ROOT = 4
_ORDINARY = (WordClass.PLAIN, WordClass.ACTION)

# An unmatched word weighs 1: less if it may be a rewording, more if it is a name, number or code.
_REWORDED = 0.75
_SPECIFIC = 1.5


class Alignment(msgspec.Struct, frozen=True):
    """The words of two statements, rewritten so that corresponding words have the same stem."""

    first: tuple[ClaimWord, ...]
    second: tuple[ClaimWord, ...]
    shared: frozenset[str]
    only_first: tuple[ClaimWord, ...]
    only_second: tuple[ClaimWord, ...]

    def widest_gap(self) -> float:
        """The weight of the heaviest run of unmatched words in either statement."""
        reworded = self.only_first and self.only_second
        plain = _REWORDED if reworded else 1.0
        return max(
            (
                sum(plain if word.word_class in _ORDINARY else _SPECIFIC for word in run)
                for words in (self.first, self.second)
                for matched, run in groupby(_content(words), lambda w: w.stem in self.shared)
                if not matched
            ),
            default=0.0,
        )

    def replacements(self) -> Iterator[tuple[ClaimWord, ClaimWord]]:
        """Unmatched words that stand in the same place in the two statements."""
        theirs = _gaps(self.second, self.shared)
        for place, word in _gaps(self.first, self.shared).items():
            if place in theirs:
                yield word, theirs[place]


def align(first: ParsedClaim, second: ParsedClaim) -> Alignment:
    """Pair words by stem, by initials, as one word or two, and then by a common root."""
    ours = _joined(_abbreviated(first, second), second.stems)
    theirs = _joined(_abbreviated(second, first), first.stems)
    shared = frozenset(w.stem for w in _content(ours)) & {w.stem for w in _content(theirs)}
    spare = {word.stem[:_SHARED_ROOT]: word for word in _unmatched(ours, shared)}
    renamed = {
        word.stem: match.stem
        for word in _unmatched(theirs, shared)
        if (match := spare.get(word.stem[:_SHARED_ROOT])) and _share_root(match, word)
    }
    theirs = tuple(
        msgspec.structs.replace(word, stem=renamed[word.stem]) if word.stem in renamed else word
        for word in theirs
    )
    shared |= frozenset(renamed.values())
    return Alignment(ours, theirs, shared, _unmatched(ours, shared), _unmatched(theirs, shared))


def _content(words: Sequence[ClaimWord]) -> list[ClaimWord]:
    return [word for word in words if word.word_class is not WordClass.LINK]


def _unmatched(words: Sequence[ClaimWord], shared: frozenset[str]) -> tuple[ClaimWord, ...]:
    return tuple({w.stem: w for w in _content(words) if w.stem not in shared}.values())


def _gaps(words: Sequence[ClaimWord], shared: frozenset[str]) -> dict[tuple[str, str], ClaimWord]:
    """The last word of each unmatched run, by the matched stems on either side of it."""
    content = _content(words)
    anchors = [-1, *(at for at, word in enumerate(content) if word.stem in shared), len(content)]
    stems = [*(word.stem for word in content), ""]
    return {(stems[a], stems[b]): content[b - 1] for a, b in pairwise(anchors) if b - a > 1}


def _joined(words: Sequence[ClaimWord], other: frozenset[str]) -> tuple[ClaimWord, ...]:
    """Write "back end" as one word where the other statement has "backend"."""
    joined: list[ClaimWord] = []
    for word in words:
        whole = joined[-1].text + word.text if joined else ""
        if whole.isalpha() and (stem := stem_of(whole.casefold())) in other:
            joined[-1] = ClaimWord(whole, stem, WordClass.PLAIN, word.clause, word.negated)
        else:
            joined.append(word)
    return tuple(joined)


def _abbreviated(reading: ParsedClaim, other: ParsedClaim) -> Sequence[ClaimWord]:
    """Write "continuous integration" as "CI" where only the other statement has that."""
    shorts = {w.text: w for w in other.words if w.text.isupper() and w.stem not in reading.stems}
    if not shorts:
        return reading.words
    words = list(reading.words)
    initials = "".join("." if w.stem in other.stems else w.text.upper()[0] for w in words)
    for text, short in shorts.items():
        if len(text) > 1 and text.isalpha() and (at := initials.find(text)) >= 0:
            whole = ClaimWord(
                text, short.stem, short.word_class, words[at].clause, words[at].negated
            )
            words[at : at + len(text)] = [whole]
            initials = initials.replace(text, ".", 1)
    return words


def _share_root(one: ClaimWord, other: ClaimWord) -> bool:
    """Whether two words differ only in their endings, as "migrate" and "migration" do."""
    root = len(commonprefix([one.stem, other.stem]))  # noqa: RUF071 (words, not paths)
    endings = {one.stem[root:], other.stem[root:]}
    are_words = {one.word_class, other.word_class} <= {*_ORDINARY, WordClass.NAME}
    return are_words and endings <= lexicon.DERIVATIONS
