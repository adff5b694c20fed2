"""A statement as a row of words, each with its stem, its sort and whether it is denied."""

import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import msgspec

from . import grammar
from .stems import has_verb_ending, long_form, stem_of

# Only so much of a statement is read, which bounds the work that one can cause.
LONGEST_READ = 2000

_PHRASES = [(re.compile(said, re.I), meant) for said, meant in grammar.PHRASES.items()]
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
_ENDS_A_PHRASE = (grammar.LINKS | grammar.AUXILIARIES | grammar.COMMANDS) - {"and", "or", "nor"}
_BEFORE_A_VERB = grammar.AUXILIARIES | {"", "to", "s", "re", "m", "please"}
_BEFORE_AN_ACTION = {"we", "i", "you", "always", "never", "must", "should", "be", "please"}
_LIST_ITEM_WORDS = 2


class _Token(NamedTuple):
    group: str
    said: str
    low: str


_AND = _Token("word", "and", "and")


class WordClass(Enum):
    PLAIN = auto()
    ACTION = auto()
    NAME = auto()
    CODE = auto()
    NUMBER = auto()
    LINK = auto()


class ClaimWord(msgspec.Struct, frozen=True):
    said: str
    stem: str
    sort: WordClass
    clause: int
    denied: bool


class ParsedClaim(msgspec.Struct, frozen=True):
    """What the comparison needs of one statement. `stems` leaves the links out."""

    words: tuple[ClaimWord, ...]
    stems: frozenset[str]


@lru_cache(maxsize=1024)
def read(text: str) -> ParsedClaim:
    """The words of `text` that bear on its meaning."""
    clauses = list(_clauses(_plain(text[:LONGEST_READ])))
    # In a headline, or when shouting, a capital marks no name.
    long_words = [t.said for clause in clauses for t in clause if len(t.said) > 3]
    capitals_tell = len(long_words) < 4 or any(word[0].islower() for word in long_words)
    words = tuple(
        word
        for number, clause in enumerate(clauses)
        for word in _words_of(clause, number, capitals_tell)
    )
    return ParsedClaim(
        words, frozenset(word.stem for word in words if word.sort is not WordClass.LINK)
    )


def _plain(text: str) -> str:
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).replace("’", "'")
    text = re.sub(r"[^\S\n]+", " ", text)
    text = _WRAPPED.sub(" ", text)
    text = _TENS_AND_UNITS.sub(_sum_of, text)
    for said, meant in _PHRASES:
        text = said.sub(meant, text)
    return text


def _sum_of(match: re.Match[str]) -> str:
    values = [grammar.NUMBERS.get(word.lower()) for word in match.groups()]
    return str(sum(map(int, filter(None, values)))) if all(values) else match[0]


def _clauses(text: str) -> Iterator[list[_Token]]:
    """Split where a denial stops. It carries on through a list: "never pip, conda or poetry"."""
    pieces: list[tuple[bool, list[_Token]]] = [(False, [])]
    for token in _tokens(text):
        joins = token.group == "comma" or token.low in ("and", "or")
        if joins or token.group == "stop" or token.low in ("but", "because", "so"):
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
        said = match[match.lastgroup or 0]
        yield _Token(group, said, said.casefold())


def _is_list_item(tokens: list[_Token]) -> bool:
    words = [token.low for token in tokens]
    if any(w in grammar.COMMANDS or w in grammar.DENIES or w in grammar.REVERSES for w in words):
        return False
    return sum(word not in grammar.FILLER for word in words) <= _LIST_ITEM_WORDS


def _denials(words: list[str]) -> Iterator[bool]:
    """For each word of a clause, whether the clause speaks against it."""
    denied = sum(word in grammar.REVERSES for word in words) % 2 == 1
    # "Never merge without a review" is a condition on merging, and no ban.
    first = next((at for at, word in enumerate(words) if word in grammar.DENIES), len(words))
    conditional = any(word in ("without", "unless", "until") for word in words[first + 1 :])
    aside = False
    for before, word in pairwise(["", *words]):
        if word in grammar.DENIES and not conditional:
            # A "not" that belongs to no verb sets one thing aside: "uv, not pip, for installs".
            aside = word in grammar.SETS_ASIDE or (word == "not" and before not in _BEFORE_A_VERB)
            denied ^= not aside
        elif word in _ENDS_A_PHRASE and before not in grammar.DENIES:
            aside = False
        yield denied ^ aside


def _words_of(clause: list[_Token], number: int, capitals_tell: bool) -> Iterator[ClaimWord]:
    lows = [token.low for token in clause]
    around = zip(["", *lows], [*lows[1:], ""], strict=False)
    for token, (before, after), denied in zip(clause, around, _denials(lows), strict=False):
        group, said, low = token
        opens = not before or (before == "and" and token is clause[1])
        capital = capitals_tell and not opens and said[0].isupper() and said != "I"
        if group == "number" or low in grammar.NUMBERS:
            stem, sort = (
                grammar.NUMBERS.get(low, low.lstrip("v").replace(",", "")),
                WordClass.NUMBER,
            )
        elif _INITIALS.fullmatch(low):
            stem, sort = low.replace(".", ""), WordClass.NAME
        elif group in ("code", "operator") or _LOOKS_LIKE_CODE.search(said):
            # The case of a short flag is its meaning: -d and -D.
            stem, sort = said if said.startswith("-") else long_form(low), WordClass.CODE
        elif low in grammar.LINKS:
            stem, sort = low, WordClass.LINK
        elif low in grammar.DENIES or _is_filler(token, capital):
            continue
        else:
            stem, sort = stem_of(grammar.REVERSES.get(low, low)), WordClass.PLAIN
            acts = _acts(before, low, after)
            if capital or group != "word" or (not acts and _stands_bare(before, low, after)):
                sort = WordClass.NAME
            elif acts:
                sort = WordClass.ACTION
        yield ClaimWord(said, stem, sort, number, denied)


def _is_filler(token: _Token, capital: bool) -> bool:
    """Filler can be a name after all: "plan A", "in May", "us-prod"."""
    if token.low not in grammar.FILLER:
        return False
    short = len(token.low) <= 2
    return not (capital and (short or token.low == "may")) and not (short and token.group != "word")


def _acts(before: str, word: str, after: str) -> bool:
    """Whether a word is used as a verb is, or describes one."""
    return (
        word in grammar.VERBS
        or (word.removesuffix("s") in grammar.VERBS and after in grammar.LINKS)
        or has_verb_ending(word)
        or before in _BEFORE_AN_ACTION
        or after in grammar.DETERMINERS
    )


def _stands_bare(before: str, word: str, after: str) -> bool:
    """Whether a word is used as only names are, with no article: "bob owns", "with celery"."""
    if before in grammar.CHOOSES:
        return True
    if not before:
        return after not in ("are", "were", "have")
    if before in ("is", "to"):
        return not after
    return before in grammar.LINKS and (not after or after in _ENDS_A_PHRASE) and word[-1] != "s"
