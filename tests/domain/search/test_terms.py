import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.domain.search.terms import matching_words, spaced_terms, term
from riffle.domain.search.typos import one_edit_away, two_edits_away


def terms(text):
    return set(spaced_terms(text).split())


@pytest.mark.parametrize(
    "name", ["getUserById", "get_user_by_id", "GET_USER_BY_ID", "get-user-by-id", "GetUserByID"]
)
def test_an_identifier_has_the_same_terms_in_every_style(name):
    assert terms(name) == {"getuserbyid", "get", "user", "by", "id"}


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("src/auth/session.py:42", "session.py"),
        ("C:\\work\\shop\\main.rs", "shop main.rs"),
        ("HTTPServerError", "http server errors"),
        ("v3.11.2", "3.11.2"),
        ("wait 500ms", "500"),
        ("Łódź café Straße", "lodz cafe strasse"),
        ("cafe\u0301", "café"),
        ("ＡＢＣ", "abc"),
        ("ｶﾀｶﾅ", "カタカナ"),
        ("先迁移数据库再部署", "数据库"),
        ("使用Redis缓存", "redis"),
        ("Ana’s children went", "ana child go"),
    ],
)
def test_what_is_typed_meets_what_was_written(written, typed):
    assert terms(typed) <= terms(written)


@pytest.mark.parametrize(
    ("one", "other"),
    [("C++", "C#"), ("-a", "a"), ("3.11", "31.1"), ("a := b", "a => b"), ("は", "ば")],
)
def test_things_that_differ_only_in_their_marks_stay_apart(one, other):
    assert terms(one) != terms(other)


def test_matching_words_are_given_as_written():
    text = "Deploys call getUserById (twice), then 迁移数据."
    assert matching_words(text, {"deploy", "user", "数据"}) == ["Deploys", "getUserById", "数据"]


@pytest.mark.parametrize("typo", ["databse", "datbaase", "dattabase", "databese", "adtabase"])
def test_each_slip_of_the_fingers_leads_back_to_the_word(typo):
    assert term("database") in one_edit_away(typo)


def test_a_short_word_is_not_taken_for_another():
    assert term("break") not in one_edit_away("bread")


def test_a_long_word_may_have_two_slips():
    assert two_edits_away("kubrenetse", ["kubectl", "kubernet"]) == "kubernet"
    assert two_edits_away("kubrickian", ["kubectl", "kubernet"]) is None


@given(st.text())
def test_any_text_has_terms(text):
    assert set(matching_words(text, terms(text))) or not terms(text)
