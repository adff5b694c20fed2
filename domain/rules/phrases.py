"""Finds the distinctive phrases that a person keeps putting in their orders, session after session.

What they are working on recurs too, but it also turns up in questions and reports, and among
different words each time. A standing instruction is nearly always an order, and the same order.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...messages.rules import Passage
from ..learning.tables import words
from ..recurrence.words import stem_of
from ..search.english import EVERYDAY, STOP_WORDS

LEAST_SESSIONS = 3
_LEAST_ORDERS = 0.75  # of the sentences that hold the phrase
_LONGEST_PASSAGE = 1000  # a longer one sets out a task, often from a template
_LONGEST_SENTENCE = 300

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
# Paths, addresses, mentions and ticket numbers say what a task is about, and are not words.
_WORD = re.compile(r"(?<!\S)\S*?(?:\w[/.]\w|-\d|@)\S*|(?P<word>[^\W\d_][\w'’-]*\w)")
_LEAD_IN = re.compile(
    r"(?:\W|(?:ok(?:ay)?|yes|yeah|yep|no|hmm|cool|great|thanks|alright|so|and|but|also|then|now"
    r"|i think)\b)*+",
    re.I,
)
_REQUEST = re.compile(
    r"\b(?:(?:can|could|would) (?:you|we)|let'?s|please|(?:you|we) (?:should|need to|must)"
    r"|make sure|remember to|be sure)\b",
    re.I,
)
_SUBJECT = re.compile(
    r"(?:i|it|we|you|they|the|an?|this|that|these|those|there|my|our|in|on|for|if|when|is|are|was"
    r"|does|did|has|have|why|how|what|which|where|who|still|seems?|looks)\b|\w+(?:ing|ed)\b"
    r"|(?:\S+ ){1,3}(?:is|are|was|has|does)(?:n't)?\b",
    re.I,
)
_ENQUIRY = re.compile(r"\b(?:check if|look at|wonder|whether|explain|consider|ultrathink)\b", re.I)
_NAME = re.compile(r"\W[A-Z][a-z]|`")
_FILLERS = STOP_WORDS | words("lets let's it's that's i'm we're don't dont can't yeah hmm")
# Every developer gives orders in these words, so a phrase made only of them says nothing.
_ROUTINE = frozenset(
    map(
        stem_of,
        EVERYDAY
        | words("""
            address agent app apply approach branch bug build case changes ci clean code comment
            commit conflict context create current debug delete deploy detail doc documentation
            double edge error everything execute fail feature feedback figure file finding function
            git implement implementation instead integration investigate issue latest lint list log
            main master merge message move open option origin page pass phase plan pr problem
            proceed pull push quick read rebase refactor remove repo request resolve review script
            session step suggestion suite task test tests unit update user valid verify version
            """),
    )
)

Phrase = tuple[str, str]
"""The stems of two neighbouring words, not counting the fillers between them."""


class Use(NamedTuple):
    passage: Passage
    sentence: str
    stems: tuple[str, ...]


class RecurringPhrase(NamedTuple):
    """`uses` has one sentence for each session, the most typical first."""

    wording: str
    uses: Sequence[Use]


def recurring_phrases(new: Sequence[Passage], known: Sequence[Passage]) -> list[RecurringPhrase]:
    """The phrases of `new` passages that recur in a project's `known` ones, which include them."""
    wanted = {
        phrase
        for passage in new
        for use in _uses_in(passage)
        if _is_an_order(use.sentence)
        for phrase in pairwise(use.stems)
        if not _ROUTINE.issuperset(phrase)
    }
    # Stemming is the slow part, so passages are first sifted by how a stem begins.
    hints = {stem[:-1] for phrase in wanted for stem in phrase if stem not in _ROUTINE}
    uses: dict[Phrase, list[Use]] = {}
    for passage in known if wanted else ():
        if any(map(passage.text.lower().__contains__, hints)):
            for use in _uses_in(passage):
                for phrase in wanted.intersection(pairwise(use.stems)):
                    uses.setdefault(phrase, []).append(use)
    found = filter(None, (_as_instruction(phrase, uses[phrase]) for phrase in sorted(uses)))
    return sorted(found, key=lambda recurring: -len(recurring.uses))


def _as_instruction(phrase: Phrase, uses: Sequence[Use]) -> RecurringPhrase | None:
    orders = [use for use in uses if _is_an_order(use.sentence)]
    by_session = list({use.passage.session: use for use in orders}.values())
    if len(by_session) < LEAST_SESSIONS or len(orders) < _LEAST_ORDERS * len(uses):
        return None
    shared = Counter(stem for use in by_session for stem in set(use.stems))
    by_session.sort(key=lambda use: -sum(shared[s] - 1 for s in use.stems) / (4 + len(use.stems)))
    wording = _wording(phrase, by_session[0].sentence)
    companions = (
        sum(count >= max(LEAST_SESSIONS, len(by_session) / 2) for count in shared.values()) - 2
    )
    capitalised = sum(bool(_NAME.search(_wording(phrase, use.sentence))) for use in by_session)
    if capitalised > len(by_session) / 2:
        is_distinctive = True
    else:
        is_distinctive = companions >= 1 + len(_ROUTINE.intersection(phrase))
    return RecurringPhrase(wording, by_session) if is_distinctive else None


def _uses_in(passage: Passage) -> Iterator[Use]:
    if len(passage.text) <= _LONGEST_PASSAGE:
        for sentence in _SENTENCE_END.split(passage.text):
            if len(sentence) <= _LONGEST_SENTENCE:
                yield Use(passage, sentence.strip(), tuple(stem for stem, _ in _words(sentence)))


def _words(sentence: str) -> Iterator[tuple[str, re.Match[str]]]:
    for found in _WORD.finditer(sentence):
        if found["word"] and (word := found[0].lower().replace("’", "'")) not in _FILLERS:
            yield stem_of(word), found


def _wording(phrase: Phrase, sentence: str) -> str:
    pairs = pairwise(_words(sentence))
    return next(sentence[a.start() : b.end()] for (x, a), (y, b) in pairs if (x, y) == phrase)


def _is_an_order(sentence: str) -> bool:
    if not all(word.isascii() for word in _WORD.findall(sentence.replace("’", "'"))):
        return False  # only English orders can be told from reports
    opening = _LEAD_IN.sub("", sentence, count=1)
    is_bare = len(opening.split()) > 2 and not _SUBJECT.match(opening) and opening[-1] != "?"
    return (is_bare or bool(_REQUEST.search(sentence))) and not _ENQUIRY.search(sentence)
