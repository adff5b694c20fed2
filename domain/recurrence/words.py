"""Parses a statement into words, each with its stem, its class and whether it is negated."""

import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import msgspec

from ...base.accelerators import english_stemmer
from ..search.english import PLAIN_FORM
from . import lexicon

# Characters of a statement that are parsed, which bounds the work that one can cause.
LONGEST_READ = 2000

_PHRASES = [(re.compile(phrase, re.I), meant) for phrase, meant in lexicon.PHRASES.items()]
_ACCENTS = re.compile("[\u0300-\u036f]")
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W{_IDEOGRAPHS}]"
_TOKEN = re.compile(
    rf"""
      (?P<operator>[=!]==?|&&|\|\||(?<!\S)[<>](?=[\s\d]))
    | (?P<stop>[;!?\n。]|[.:](?!\S)|\s[-–—]+\s) | (?P<comma>[,、])
    | (?P<number>(?:v|(?<!\S)-)?\d+(?:(?:[.:/]|,(?=\d{{3}}\b))\d+)*)
      (?:st|nd|rd|th)?(?=(?:[a-z]{{1,3}})?(?!{_LETTER}))
    | (?P<code>(?<![\w-])(?:--?|[\#@$])[a-z][\w-]*
      | (?<![\w./])(?:~?/|\.(?=[a-z])){_LETTER}+(?:[./-]{_LETTER}+)*)
    | (?P<word>{_LETTER}+(?:(?:[./@]|:/*|::){_LETTER}+)*(?:\+\+|\#)?|[{_IDEOGRAPHS}])
    """,
    re.X | re.I,
)
_INITIALS = re.compile(r"(?:\w\.)+\w")
_LOOKS_LIKE_CODE = re.compile(r"[_./@:+#\d]|^[a-z]+[A-Z]")
_TENS_AND_UNITS = re.compile(r"\b([a-z]{3,5}ty)[ -]([a-z]{3,5})\b", re.I)
_WRAPPED = re.compile(r"(?<=\S) ?\n ?(?=[a-z])")  # a line break within a sentence
_BACKTICKS = re.compile(r"`[^`\n]+`")
_ENDS_A_PHRASE = (lexicon.LINKS | lexicon.AUXILIARIES | lexicon.COMMANDS) - {"and", "or", "nor"}
_BEFORE_A_VERB = lexicon.AUXILIARIES | {"", "to", "s", "re", "m", "please"}
_BEFORE_AN_ACTION = {"we", "i", "you", "always", "never", "must", "should", "be", "please"}
_LIST_ITEM_WORDS = 2
_LONGEST_SUBJECT = 6
_THIRD_PERSON = re.compile(r"[a-z]{2,}[^su]s")
_VERB_ENDING = re.compile(r"[aeiouy].*(?:ing|(?<!e)ed)s?$|\w{4}ly$")


class _Token(NamedTuple):
    group: str
    text: str
    folded: str


_AND = _Token("word", "and", "and")


class WordClass(Enum):
    """A rough part of speech. `LINK` is a preposition or a conjunction."""

    PLAIN = auto()
    ACTION = auto()
    NAME = auto()
    CODE = auto()
    NUMBER = auto()
    LINK = auto()


class ClaimWord(msgspec.Struct, frozen=True):
    """One word as written, with the number of its clause and whether that speaks against it."""

    text: str
    stem: str
    word_class: WordClass
    clause: int
    negated: bool
    in_subject: bool = False  # of the first clause, as "service" and "7" in "service 7 is slow"


class ParsedClaim(msgspec.Struct, frozen=True):
    """What the comparison needs of one statement. `stems` leaves the links out."""

    words: tuple[ClaimWord, ...]
    stems: frozenset[str]


def _stem(word: str) -> str:
    # A stemmer holds state, and one is cheap to make, so threads do not share one.
    return str(english_stemmer().stemWord(PLAIN_FORM.get(word, word)))


_SPELLINGS = {_stem(word): _stem(group[0]) for group in lexicon.SPELLINGS for word in group}


@lru_cache(maxsize=16384)
def stem_of(word: str) -> str:
    """The stem of a folded-case word, which its abbreviations and other spellings share."""
    stem = _stem(word)
    return _SPELLINGS.get(stem, stem)


@lru_cache(maxsize=4096)
def parse_claim(text: str) -> ParsedClaim:
    """The words of `text` that bear on its meaning."""
    clauses = list(_clauses(_normalise(text[:LONGEST_READ])))
    # In a headline, or when shouting, a capital marks no name.
    long_words = [t.text for clause in clauses for t in clause if len(t.text) > 3]
    capitals_mark_names = len(long_words) < 4 or any(word[0].islower() for word in long_words)
    words = tuple(
        word
        for number, clause in enumerate(clauses)
        for word in _words_of(clause, number, capitals_mark_names)
    )
    return ParsedClaim(
        words, frozenset(word.stem for word in words if word.word_class is not WordClass.LINK)
    )


def _normalise(text: str) -> str:
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).replace("’", "'")
    text = re.sub(r"[^\S\n]+", " ", text)
    text = _WRAPPED.sub(" ", text)
    text = _TENS_AND_UNITS.sub(_sum_of, text)
    for phrase, meant in _PHRASES:
        text = phrase.sub(meant, text)
    return text


def _sum_of(match: re.Match[str]) -> str:
    values = [lexicon.NUMBERS.get(word.lower()) for word in match.groups()]
    return str(sum(map(int, filter(None, values)))) if all(values) else match[0]


def _clauses(text: str) -> Iterator[list[_Token]]:
    """Split where a negation ends. One covers a whole list: "never pip, conda or poetry"."""
    pieces: list[tuple[bool, list[_Token]]] = [(False, [])]
    for token in _tokens(text):
        joins = token.group == "comma" or token.folded in ("and", "or")
        if joins or token.group == "stop" or token.folded in ("but", "because", "so"):
            pieces.append((joins, [_AND]))
        else:
            pieces[-1][1].append(token)
    clause: list[_Token] = []
    for joins, piece in pieces:
        if clause and not (joins and _is_list_item(piece[1:])):
            yield clause
            clause = []
        clause += piece
    yield clause


def _tokens(text: str) -> Iterator[_Token]:
    quoted = {at for span in _BACKTICKS.finditer(text) for at in range(*span.span())}
    for match in _TOKEN.finditer(text):
        group = match.lastgroup or ""
        start, end = match.span()
        if group == "word" and start in quoted:
            group = "quoted"
        elif group == "word" and "-" in (text[start - 1 : start], text[end : end + 1]):
            group = "hyphenated"
        written = match[match.lastgroup or 0]
        yield _Token(group, written, written.casefold())


def _is_list_item(tokens: list[_Token]) -> bool:
    words = [token.folded for token in tokens]
    if any(w in lexicon.COMMANDS or w in lexicon.NEGATIONS or w in lexicon.REVERSES for w in words):
        return False
    return sum(word not in lexicon.FILLER for word in words) <= _LIST_ITEM_WORDS


def _negations(words: list[str]) -> Iterator[bool]:
    """For each word of a clause, whether the clause speaks against it."""
    negated = sum(word in lexicon.REVERSES for word in words) % 2 == 1
    # "Never merge without a review" is a condition on merging, and no ban.
    first = next((at for at, word in enumerate(words) if word in lexicon.NEGATIONS), len(words))
    conditional = any(word in ("without", "unless", "until") for word in words[first + 1 :])
    aside = False
    for before, word in pairwise(["", *words]):
        if word in lexicon.NEGATIONS and not conditional:
            # A "not" that belongs to no verb sets one thing aside: "uv, not pip, for installs".
            aside = word in lexicon.SETS_ASIDE or (word == "not" and before not in _BEFORE_A_VERB)
            negated ^= not aside
        elif word in _ENDS_A_PHRASE and before not in lexicon.NEGATIONS:
            aside = False
        yield negated ^ aside


def _words_of(clause: list[_Token], number: int, capitals_mark_names: bool) -> Iterator[ClaimWord]:
    lowered = [token.folded for token in clause]
    subject = clause[: _subject_length(lowered)] if number == 0 else []
    around = zip(["", *lowered], [*lowered[1:], ""], strict=False)
    for token, (before, after), negated in zip(clause, around, _negations(lowered), strict=False):
        group, text, folded = token
        opens = not before or (before == "and" and token is clause[1])
        capital = capitals_mark_names and not opens and text[0].isupper() and text != "I"
        if group == "number" or folded in lexicon.NUMBERS:
            stem, word_class = (
                lexicon.NUMBERS.get(folded, folded.lstrip("v").replace(",", "")),
                WordClass.NUMBER,
            )
        elif _INITIALS.fullmatch(folded):
            stem, word_class = folded.replace(".", ""), WordClass.NAME
        elif group in ("code", "operator") or _LOOKS_LIKE_CODE.search(text):
            # The case of a short flag is its meaning: -d and -D.
            stem, word_class = (
                text if text.startswith("-") else _SPELLINGS.get(folded, folded),
                WordClass.CODE,
            )
        elif folded in lexicon.LINKS:
            stem, word_class = folded, WordClass.LINK
        elif folded in lexicon.NEGATIONS or _is_filler(token, capital):
            continue
        else:
            stem, word_class = stem_of(lexicon.REVERSES.get(folded, folded)), WordClass.PLAIN
            is_verb = _is_verb(before, folded, after)
            if (
                capital
                or group != "word"
                or (not is_verb and _lacks_article(before, folded, after))
            ):
                word_class = WordClass.NAME
            elif is_verb:
                word_class = WordClass.ACTION
        yield ClaimWord(text, stem, word_class, number, negated, any(token is t for t in subject))


def _subject_length(words: list[str]) -> int:
    """How many words come before a clause's verb. An order, which starts with it, has none."""
    content = [at for at, word in enumerate(words) if word not in lexicon.FILLER]
    if not content or words[content[0]] in lexicon.VERBS | lexicon.NEGATIONS | lexicon.LINKS:
        return 0
    for at in range(content[0] + 1, min(len(words) - 1, _LONGEST_SUBJECT + 1)):
        if words[at] in lexicon.AUXILIARIES or _THIRD_PERSON.fullmatch(words[at]):
            return at
    return 0


def _is_filler(token: _Token, capital: bool) -> bool:
    """Filler can be a name after all: "plan A", "in May", "us-prod"."""
    if token.folded not in lexicon.FILLER:
        return False
    short = len(token.folded) <= 2
    return not (capital and (short or token.folded == "may")) and not (
        short and token.group != "word"
    )


def _is_verb(before: str, word: str, after: str) -> bool:
    """Whether a word looks like a verb or an adverb, by its form or its place."""
    return (
        word in lexicon.VERBS
        or (word.removesuffix("s") in lexicon.VERBS and after in lexicon.LINKS)
        or _VERB_ENDING.search(word[-40:]) is not None
        or before in _BEFORE_AN_ACTION
        or after in lexicon.DETERMINERS
    )


def _lacks_article(before: str, word: str, after: str) -> bool:
    """Whether a word stands without an article, as only names do: "bob owns", "with celery"."""
    if before in lexicon.CHOOSES:
        return True
    if not before:
        return after not in ("are", "were", "have")
    if before in ("is", "to"):
        return not after
    return before in lexicon.LINKS and (not after or after in _ENDS_A_PHRASE) and word[-1] != "s"
