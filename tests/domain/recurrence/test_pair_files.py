import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.base.errors import BadInput
from riffle.domain.recurrence.pair_files import read_pairs

PAIRS = [("Use uv, not pip", "Prefer uv", True), ("Deploy on Friday", "Use tabs", False)]


@pytest.mark.parametrize(
    "text",
    [
        '"Use uv, not pip",Prefer uv,yes\nDeploy on Friday,Use tabs,no\n',
        'a,b,same\n"Use uv, not pip",Prefer uv,1\nDeploy on Friday,Use tabs,0',
        "\nA;B;Tag\nUse uv, not pip;Prefer uv;4,2\n;;\nDeploy on Friday;Use tabs;3,8",
        "# tagged in May\nUse uv, not pip\tPrefer uv\tTRUE\nDeploy on Friday\tUse tabs\tFALSE\n",
        "Use uv, not pip | Prefer uv | same\r\nDeploy on Friday | Use tabs | different\r\n",
        "id\ta\tb\tlabel\tnote\n7\tUse uv, not pip\tPrefer uv\tY\ta long remark about this pair\n"
        "8\tDeploy on Friday\tUse tabs\tN\t\n",
        '{"a": "Use uv, not pip", "b": "Prefer uv", "same": true}\n\n'
        '{"same": false, "b": "Use tabs", "a": "Deploy on Friday"}\n',
        '[\n ["Use uv, not pip", "Prefer uv", 1],\n ["Deploy on Friday", "Use tabs", 0]\n]\n',
        '{"pairs": [{"x": "Use uv, not pip", "y": "Prefer uv", "label": "same"},'
        ' {"x": "Deploy on Friday", "y": "Use tabs", "label": "different"}]}',
    ],
)
def test_pairs_read_the_same_however_they_were_saved(text):
    assert read_pairs(text) == PAIRS


def test_a_stray_quotation_mark_is_part_of_its_text():
    assert read_pairs('"Use uv\tUse "uv"\tyes\nTabs\tSpaces\tno')[0] == (
        '"Use uv',
        'Use "uv"',
        True,
    )


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no pairs found"),
        ("a,b,label\n", "no pairs found"),
        ("Use uv,Prefer uv,yes\nUse tabs,Use spaces,maybe", "line 2 has 'maybe'"),
        ("We always use uv here,Prefer uv,yse\nUse tabs,Use spaces,no", "line 1 has 'yse'"),
        ("Use uv,Prefer uv,yes\nUse tabs,Use spaces,80", "line 2 has '80'"),
        ("Use uv,Prefer uv,yes\nUse tabs,Use spaces,3", "line 1 has a word"),
        ("Use uv,Prefer uv,\nUse tabs,Use spaces,no", "line 1 has ''"),
        ("Use uv,Prefer uv,yes\nUse tabs,,no", "line 2 lacks a text"),
        ("a,b,label\nUse uv, not pip,Prefer uv,yes", "line 2 has more columns"),
        ('{"a": "x", "b": "y", "same": 1}\n{"a": ', "line 2 starts broken JSON"),
        ("[" * 100_000, "line 1 starts broken JSON"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_is_refused_with_its_line(text, complaint):
    with pytest.raises(BadInput, match=complaint):
        read_pairs(text)


PIECES = [*',;\t\n\r"[]{}:#\0', "yes", "0", "4.5", "a", "b", "label", "Use uv", '"a"', "null"]


@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_pairs_or_a_named_error(text):
    with contextlib.suppress(BadInput):
        assert all(pair.first and pair.second for pair in read_pairs(text))
