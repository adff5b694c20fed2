import pytest
from snowballstemmer.english_stemmer import EnglishStemmer

from riffle.base import accelerators


@pytest.mark.parametrize("is_compiled", {accelerators.IS_COMPILED, False})
def test_overlapping_strings_are_found_with_and_without_the_library(monkeypatch, is_compiled):
    monkeypatch.setattr(accelerators, "IS_COMPILED", is_compiled)
    finder = accelerators.SubstringFinder(["pass", "password", "sword", "token"])
    assert finder.found_in("é password") == {"pass", "password", "sword"}


def test_both_stemmers_give_the_same_stems():
    words = ["deploying", "libraries", "generously", "news", "added", "universal", "café"]
    assert accelerators.english_stemmer().stemWords(words) == EnglishStemmer().stemWords(words)
