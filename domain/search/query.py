"""Reads a query: its terms, and the times and speakers that it names."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from .english import EVERYDAY, STOP_WORDS
from .jargon import ALIASES, SYNONYMS
from .periods import Period, mentions
from .terms import Word, fold, term, words
from .typos import may_be_typo

# Only the start and end of a pasted log are read: the middle costs time and adds little.
LONGEST_QUERY = 2000
LONGEST_MEANING = 600
MOST_TERMS = 40
# Speakers of every transcript. In a query they are ordinary words, not names.
ROLES = frozenset({"user", "assistant", "agent", "system", "human", "tool"})
CHARACTER_WEIGHT = 0.3
EVERYDAY_WEIGHT = 0.5
TIME_WEIGHT = 0.5
CORRECTED_WEIGHT = 0.8
SHORTEST_IDENTIFIER = 5

_EVERYDAY = frozenset(map(term, EVERYDAY))
_KNOWN = _EVERYDAY.union(ALIASES)
_IDENTIFIER = re.compile(r"\w[_/.]\w|^[a-z]+[A-Z]|[A-Z][a-z]+[A-Z][a-z]+[A-Z]|[A-Z]-?\d{3}")
_ASKS_WHEN = re.compile(r"\W*(?:when|how long|(?:\w+ )?(?:what|which) (?:year|month|day|date))\b")


@dataclass(frozen=True)
class Term:
    """One thing to look for. `word` is what the person typed for it."""

    term: str
    word: str
    weight: float = 1.0
    compound: bool = False
    part_of: str | None = None
    names_time: bool = False
    names_speaker: bool = False

    @property
    def spellings(self) -> tuple[str, ...]:
        """The terms that count as this one, itself among them."""
        return ALIASES.get(self.term, (self.term,))

    @property
    def synonyms(self) -> tuple[str, ...]:
        """The terms for nearly the same thing. A part of an identifier means only itself."""
        return () if self.part_of else SYNONYMS.get(self.term, ())

    @property
    def is_identifier(self) -> bool:
        return bool(_IDENTIFIER.search(self.word)) and len(self.word) >= SHORTEST_IDENTIFIER

    @property
    def may_be_typo(self) -> bool:
        is_known = self.term in _KNOWN or self.word.lower() in STOP_WORDS
        return may_be_typo(self.word) and not (is_known or self.names_time or self.names_speaker)


@dataclass(frozen=True)
class Query:
    """`meaning` is the text to embed. `speakers` are folded, in the order of their naming."""

    terms: tuple[Term, ...]
    meaning: str
    periods: tuple[Period, ...]
    speakers: tuple[str, ...]
    asks_when: bool

    @property
    def spellings(self) -> set[str]:
        return {spelling for each in self.terms for spelling in each.spellings}

    @property
    def synonyms(self) -> set[str]:
        return {one for each in self.terms for one in each.synonyms}


def read_query(text: str, today: date, speakers: Container[str]) -> Query:
    """`speakers` holds the folded names, and parts of names, of the people who have spoken."""
    if len(text) > LONGEST_QUERY:
        text = f"{text[: LONGEST_QUERY // 2]} {text[-LONGEST_QUERY // 2 :]}"
    times = mentions(text, today)
    every = list(words(text))
    dated = {word for word in every if any(at.start <= word.start < at.stop for at in times)}
    telling = [word for word in every if not _is_stop_word(word, word in dated)]
    named = [word for word in telling if fold(word.text) in speakers]
    named = [word for word in named if word.text.lower() not in ROLES]
    terms: dict[str, Term] = {}
    for word in telling or every:
        timed = word in dated
        for each in _terms_of(word):
            weight = min(each.weight, TIME_WEIGHT) if timed else each.weight
            marked = replace(each, weight=weight, names_time=timed, names_speaker=word in named)
            terms.setdefault(each.term, marked)
    return Query(
        terms=tuple(terms.values())[:MOST_TERMS],
        meaning=_in_first_person(text, named)[:LONGEST_MEANING],
        periods=tuple(period for time in times for period in time.periods),
        speakers=tuple(dict.fromkeys(fold(word.text) for word in named)),
        asks_when=bool(_ASKS_WHEN.match(text.lower())),
    )


def corrected(query: Query, spellings: Mapping[str, str]) -> Query:
    """The query with each mistyped word replaced by its right spelling."""
    meaning = query.meaning
    for typed, meant in spellings.items():
        meaning = meaning.replace(typed, meant)
    terms = tuple(
        replace(each, term=term(spellings[each.word]), weight=each.weight * CORRECTED_WEIGHT)
        if each.word in spellings
        else each
        for each in query.terms
    )
    return replace(query, terms=terms, meaning=meaning)


def _is_stop_word(word: Word, is_in_a_date: bool) -> bool:
    """Whether it is a stop word. Acronyms (US, IT) and the month of May are not."""
    is_name = (word.text.isupper() and len(word.text) > 1) or (is_in_a_date and word.whole == "may")
    return word.text.lower() in STOP_WORDS and not is_name


def _terms_of(word: Word) -> Iterator[Term]:
    if not word.whole:
        yield Term(word.text, word.text, CHARACTER_WEIGHT)
        return
    weight = EVERYDAY_WEIGHT if word.whole in _EVERYDAY else 1
    yield Term(word.whole, word.text, weight, compound=bool(word.parts))
    parts = [part for part in word.parts if part not in STOP_WORDS]
    for part in parts:
        yield Term(part, part, len(parts) ** -0.5, part_of=word.whole)


def _in_first_person(text: str, named: Sequence[Word]) -> str:
    """People speak of themselves as "I", so "Where does Ana's son live?" becomes "… my son …"."""
    for word in reversed(named):
        after = text[word.start + len(word.text) :]
        owns = after.startswith(("'s", "’s"))
        text = text[: word.start] + ("my" + after[2:] if owns else "I" + after)
    return text
