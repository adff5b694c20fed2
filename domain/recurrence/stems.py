"""One spelling for all the forms of a word. The endings follow Porter's first and last steps."""

import re
from functools import lru_cache

from . import thesaurus

_IES = re.compile(r"(?<=\w{2})ie[sd]$")
_PLURAL = re.compile(r"(?<=\w{2}[^su])s$")
_INFLECTED = re.compile(r"(?=\w{3})(\w*?[aeiouy]\w*?)(?:ing|(?<!e)ed|(?<=\w{4})ly)")
_DOUBLED = re.compile(r"([^aeiouslzd])\1$")
# In a word this short a final "e" is what tells "site" from "sit", and "state" from "stat".
_SHORT = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")
_LONGEST_WORD = 40


def _bare(word: str) -> str:
    if not word.isalpha():
        return word
    root = _PLURAL.sub("", _IES.sub("y", word))
    if inflected := _inflected(root):
        root = inflected[1]
        if _DOUBLED.search(root):
            return root[:-1]
        if _SHORT.fullmatch(root) and not word.endswith("ly"):
            return f"{root}e"
    is_silent = len(root) > 3 and root[-1] == "e" and not _SHORT.fullmatch(root[:-1])
    return root[:-1] if is_silent else root


def _inflected(word: str) -> re.Match[str] | None:
    return _INFLECTED.fullmatch(word) if len(word) <= _LONGEST_WORD else None


_SAME = {_bare(word): _bare(group[0]) for group in thesaurus.SAME for word in group}


@lru_cache(maxsize=16384)
def stem_of(word: str) -> str:
    """The stem of a lower-case word, which its plain synonyms share."""
    return long_form(_bare(word))


def long_form(word: str) -> str:
    """For a word whose ending must stay, as in "k8s"."""
    return _SAME.get(word, word)


def has_verb_ending(word: str) -> bool:
    return _inflected(word) is not None
