from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from riffle.domain.search import partition
from riffle.domain.search.candidates import best_of
from riffle.domain.search.index import Searched, SearchIndex, SearchScope
from riffle.domain.search.partition import Column, IndexRow, Partition, StoredVectors


def row(seq, terms="a", project=None, thread=None):
    return IndexRow(seq, "turn", project, None, 0, 0.6, 0, 0, thread, seq, 0, terms)


def packed(index):
    return SearchIndex(
        Partition(each.project, {name: Column(a.copy()) for name, a in each.packed()[0].items()})
        for each in index.partitions
    )


def test_signs_find_the_nearest_among_thousands_also_after_others_are_removed():
    chance = np.random.default_rng(0)
    rows, seqs = chance.integers(-127, 128, (6000, 200), np.int8), np.arange(1, 3001)
    index = SearchIndex()
    index.update([], [row(seq, project=str(seq % 3)) for seq in seqs.tolist()])
    index.add_vectors(StoredVectors(seqs[::-1], np.full(3000, 2), rows))
    index.update(range(1, 500), [])
    query = rows[4321] + chance.normal(0, 70, 200)
    for each in (index, packed(index)):
        searched = Searched(each, SearchScope())
        assert searched.column("seq")[searched.estimates(query).argmax()] == 3000 - 4321 // 2


CHANGES = st.tuples(st.integers(1, 9), st.sampled_from("pq"), st.lists(st.sampled_from("abc")))


@given(st.lists(CHANGES | st.none(), max_size=25))
def test_whatever_is_added_changed_removed_or_packed_the_postings_are_true(changes):
    index, truth = SearchIndex(), {}
    for change in changes:
        if change is None:
            index = packed(index)
            continue
        seq, project, terms = change
        truth[seq] = project, Counter(terms)
        index.update([seq], [row(seq, " ".join(terms), project)] if terms else [])
    searched = Searched(index, SearchScope(project="p"))
    for term, (slots, counts) in searched.holders("abc").items():
        expected = [(seq, n[term]) for seq, (p, n) in truth.items() if p == "p" and n[term]]
        assert sorted(zip(searched.facts(slots)["seq"], counts, strict=True)) == sorted(expected)


def test_a_thread_is_whole_across_the_partitions_of_a_large_project(monkeypatch):
    monkeypatch.setattr(partition, "MOST_SLOTS", 4)
    index = SearchIndex()
    for seq in range(1, 21):
        index.update([], [row(seq, thread="odd" if seq % 2 else "even")])
    searched = Searched(index, SearchScope())
    slots, _, opens = searched.with_neighbours(np.flatnonzero(searched.column("seq") == 5), 1)
    assert len(index.partitions) == 5
    assert searched.facts(slots)["seq"].tolist() == [1, 3, 5, 7, 9]
    assert opens.tolist() == [True, False, False, False, False]


def test_the_best_of_many_are_those_that_a_sort_finds():
    points = np.random.default_rng(0).normal(size=50_000).astype(np.float32)
    assert best_of(points, 20).tolist() == np.argsort(-points)[:20].tolist()
