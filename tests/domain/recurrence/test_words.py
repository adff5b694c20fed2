import pytest

from riffle.domain.recurrence.words import stem_of


@pytest.mark.parametrize(
    "forms",
    [
        "run runs running ran",
        "file files filed filing",
        "install installs installed",
        "retry retries retried retrying",
        "add adds added",
        "cache cached caching",
        "repository repositories repo repos",
    ],
)
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem_of, forms.split()))) == 1


@pytest.mark.parametrize("words", ["file fill", "site sit", "string str"])
def test_words_that_only_look_alike_do_not(words):
    assert len(set(map(stem_of, words.split()))) == 2
