import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from riffle.domain.search.excerpts import excerpt, within_budget
from riffle.domain.search.passages import WHOLE_UP_TO, passages_of
from riffle.domain.search.selection import Candidate, choose, scores
from riffle.domain.text.length import token_bound


def candidate(seq, points, confidence=0.8, relevance=0.9):
    """The higher the seq, the newer."""
    return Candidate(seq, points, relevance, created_at=seq, confidence=confidence)


def chosen(*candidates, vectors=None, restates=(), contradicts=()):
    vectors = np.eye(len(candidates)) if vectors is None else np.array(vectors, float)
    return list(choose(candidates, vectors, restates, contradicts))


def test_a_repeat_sinks_below_something_new_but_not_below_the_unrelated():
    ranked = [candidate(1, 10), candidate(2, 9.9), candidate(3, 7), candidate(4, 1.5)]
    choices = chosen(*ranked, vectors=np.eye(3)[[0, 0, 1, 2]])
    assert [each.shown.seq for each in choices] == [1, 3, 2, 4]


def test_a_cluster_shows_once_as_its_canonical_in_its_best_members_place():
    ranked = [candidate(3, 9), candidate(4, 8), candidate(2, 7), candidate(1, 6, confidence=0.85)]
    choices = chosen(*ranked, restates=[(3, 1), (3, 2)])
    assert [(each.shown.seq, each.restatements) for each in choices] == [(1, 2), (4, 0)]


def test_two_that_restate_an_absent_third_show_once():
    assert len(chosen(candidate(2, 9), candidate(3, 8), restates=[(2, 1), (3, 1)])) == 1


def test_of_two_that_contradict_the_newer_comes_first_and_both_are_marked():
    choices = chosen(candidate(1, 9), candidate(2, 8), candidate(3, 5), contradicts=[(3, 1)])
    assert [(each.shown.seq, each.contradicts) for each in choices] == [
        (3, (1,)),
        (1, (3,)),
        (2, ()),
    ]


def test_newer_rivals_that_hold_less_of_the_query_do_not_push_the_best_down():
    alike = [Candidate(seq, 5, 0.9, seq, confidence=0.8, share=0.4) for seq in (2, 3, 4)]
    choices = chosen(candidate(1, 9), *alike, contradicts=[(2, 1), (3, 2), (4, 3)])
    assert [each.shown.seq for each in choices] == [1, 4, 3, 2]


PAIRS = st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), max_size=8)


@given(st.lists(st.tuples(st.floats(-5, 50), st.floats(0, 1)), max_size=8), PAIRS, PAIRS)
def test_whatever_the_relations_each_shows_once_newer_first_with_falling_scores(
    marks, same, against
):
    ranked = [candidate(seq, points, relevance=r) for seq, (points, r) in enumerate(marks)]
    choices = chosen(*ranked, restates=same, contradicts=against)
    assert sum(each.restatements + 1 for each in choices) == len(ranked)
    assert scores(choices) == sorted(scores(choices), reverse=True)
    if not same:
        for place, each in enumerate(choices):
            before = {other.shown.seq for other in choices[:place]}
            assert all((rival in before) == (rival > each.shown.seq) for rival in each.contradicts)


def test_an_excerpt_is_where_the_words_are():
    text = "filler " * 100 + "the needle is here " + "filler " * 100
    shown = excerpt(text, ["needle"], 60)
    assert "the needle is here" in shown
    assert shown[0] == shown[-1] == "…"


@given(st.text(), st.integers(0, 30))
def test_an_excerpt_keeps_to_its_budget(text, tokens):
    assert token_bound(within_budget(text * 9, text.split()[:2], tokens)) <= tokens


@given(st.text(max_size=40), st.integers(1, 300))
def test_passages_hold_all_of_the_text(piece, times):
    passages = passages_of(piece * times)
    assert "".join(passages) == piece * times
    assert max(map(len, passages)) <= WHOLE_UP_TO
