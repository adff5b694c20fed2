import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.base.errors import BadInput
from riffle.domain.text.parsing import parse_event
from riffle.messages.events import moment

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
FIELDS = ["id", "at", "session", "project", "text", "path", "tool", "input", "ok", "exit_code"]
TYPES = ["statement", "turn", "file_changed", "prompt", "tool_started", "tool_finished", "fault"]
NEAR_EVENTS = st.builds(
    lambda type, fields: json.dumps({"type": type, **fields}).encode(),
    st.sampled_from(TYPES),
    st.dictionaries(st.sampled_from(FIELDS), JSON | st.datetimes().map(str), max_size=4),
)


def parsed(**fields):
    return parse_event(
        json.dumps({"type": "turn", "text": "hello", **fields}).encode(), "new", moment(60)
    )


@given(st.binary() | JSON.map(lambda value: json.dumps(value).encode()) | NEAR_EVENTS)
def test_any_line_is_an_event_or_a_named_error(line):
    try:
        event = parse_event(line, "new", moment(0))
    except BadInput as error:
        cause = str(error)
        assert cause.encode()
    else:
        assert event.key
        assert isinstance(event.time, float)


def test_an_id_and_a_time_are_filled_in_only_where_missing():
    assert (parsed().key, parsed().time) == ("new", 60)
    assert parsed(id="mine", at="1970-01-01T01:00:05+01:00").time == 5
    assert parsed(at="1970-01-01T00:00:05").time == 5


def test_brackets_in_text_are_not_nesting():
    assert parsed(text='\\"' + "[" * 500).text.endswith("[")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"text": " "}, "`text` is empty"),
        ({"text": 5}, "expected `str`, got `int` - at `text`"),
        ({"at": "yesterday"}, "RFC3339.*`at`"),
        ({"at": "0001-01-01T00:00:00+10:00"}, "year 1"),
        ({"project": "a\0b"}, "`project` holds a NUL"),
        ({"type": "statement", "source": "god"}, "'god' - at `source`"),
    ],
)
def test_the_cause_is_named(fields, cause):
    with pytest.raises(BadInput, match=cause):
        parsed(**fields)
