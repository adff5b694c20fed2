from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.domain.search.periods import mentions
from riffle.domain.search.query import MOST_TERMS, read_query

WEDNESDAY = date(2024, 5, 15)


@pytest.mark.parametrize(
    ("text", "first", "end"),
    [
        ("on 3 May, 2023", "2023-05-03", "2023-05-04"),
        ("May 3rd 2023", "2023-05-03", "2023-05-04"),
        ("the 3rd of May", "2024-05-03", "2024-05-04"),
        ("2023-12-31", "2023-12-31", "2024-01-01"),
        ("December 2023", "2023-12-01", "2024-01-01"),
        ("in March", "2024-03-01", "2024-04-01"),
        ("in 2022", "2022-01-01", "2023-01-01"),
        ("winter 2022", "2022-12-01", "2023-03-01"),
        ("today", "2024-05-15", "2024-05-16"),
        ("Yesterday", "2024-05-14", "2024-05-15"),
        ("the day before yesterday", "2024-05-13", "2024-05-14"),
        ("three days ago", "2024-05-12", "2024-05-13"),
        ("2 weeks ago", "2024-04-28", "2024-05-05"),
        ("last week", "2024-05-06", "2024-05-13"),
        ("last weekend", "2024-05-11", "2024-05-13"),
        ("last month", "2024-04-01", "2024-05-01"),
        ("in the past 3 days", "2024-05-12", "2024-05-16"),
        ("on Monday", "2024-05-13", "2024-05-14"),
        ("the last week of May 2023", "2023-05-01", "2023-06-01"),
    ],
)
def test_a_time_is_read_as_the_days_it_means(text, first, end):
    [mention] = mentions(text, WEDNESDAY)
    assert tuple(map(str, mention.periods[0])) == (first, end)


@pytest.mark.parametrize("text", ["it may fail", "port 2023", "CVE-2023-44487", "march on", "v2.3"])
def test_what_only_looks_like_a_time_is_none(text):
    assert mentions(text, WEDNESDAY) == []


def test_a_speaker_is_named_and_spoken_of_in_the_first_person():
    query = read_query("Where does Ána's son live?", WEDNESDAY, {"ana", "bo"})
    assert (query.speakers, query.meaning) == (("ana",), "Where does my son live?")


def test_the_roles_of_a_transcript_are_ordinary_words():
    assert read_query("user login fails", WEDNESDAY, {"user"}).speakers == ()


def test_filler_is_searched_for_only_when_there_is_nothing_else():
    def terms(text):
        return [each.term for each in read_query(text, WEDNESDAY, ()).terms]

    assert terms("what is the port in the US") == ["port", "us"]
    assert terms("with") == ["with"]


PIECES = st.sampled_from(
    ["in ", "31 ", "feb ", "999 ", "years ago ", "2099", "-12", "Ana's ", "last "]
)


@given(st.lists(st.text() | PIECES).map("".join), st.dates())
def test_any_text_is_a_query(text, today):
    assert len(read_query(text, today, {"ana"}).terms) <= MOST_TERMS
