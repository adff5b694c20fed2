import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from riffle.base.decoding import decode
from riffle.domain.text import frontmatter

NOTE = "---\n# mine\ntitle:   'Café'  # kept\ntags:\n- a\n- b\n---\n\nBody\n---\nmore"
STAMPS = {"rejected_at": "2026-01-02T03:04:05Z", "reject_reason": "no: 日本語 🙂\n---\nx: [1"}
PIECES = ["---", "\n", "\r\n", "\r", ": ", "a", "b: c", " ", "- ", '"', "[", "]", "{", "}", "#"]
PIECES += ["&x ", "*x", "|", "!!int ", "\ufeff", "...", "\t", "é", "? ", "%", "\\", "1:2", ","]
markup = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
lists = st.lists(st.sampled_from(["\n- a", "\n  - b c", "\r\n- 1", "\n  d", "\nk: v"])).map("".join)
files = st.one_of(markup, st.builds("---\n{}\n---\n{}".format, markup, markup))


@pytest.mark.parametrize("eol", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_stamp_adds_lines_in_the_files_own_form_and_comes_off_again(codec, eol):
    data = NOTE.replace("\n", eol).encode(codec)
    stamped = frontmatter.stamp(data, STAMPS)
    text = stamped.decode(codec)
    assert frontmatter.read(text).fields == {"title": "Café", "tags": ["a", "b"], **STAMPS}
    assert "".join(line for line in text.splitlines(True) if "reject" not in line) == (
        NOTE.replace("\n", eol)
    )
    assert frontmatter.unstamp(stamped, STAMPS) == data


def test_a_stamp_keeps_the_byte_order():
    data = f"\ufeff{NOTE}".encode("utf-16-be")
    assert frontmatter.unstamp(frontmatter.stamp(data, STAMPS), STAMPS) == data


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("---\ntitle: ok\ntags: [a\nb: c\n---\nBody", "not valid YAML at line 4"),
        ("---\na: 1\na: 2\n---\n", "duplicate key"),
        ("---\ntitle: never closed\nBody", "no closing"),
        ("---\n- a\n---\n", "key: value"),
        ("---\na: " + "[" * 600 + "\n---\n", "not valid YAML"),
        ("---\na: " + "x" * 70_000 + "\n---\n", "over 65,536"),
    ],
    ids=["syntax", "duplicate", "unclosed", "list", "deep", "huge"],
)
def test_broken_frontmatter_is_named_and_kept_whole_under_a_stamp(text, problem):
    assert problem in frontmatter.read(text).problem
    assert frontmatter.read(frontmatter.stamp(text.encode(), STAMPS).decode()) == (
        STAMPS,
        text,
        None,
    )


def test_a_rule_at_the_top_of_a_note_is_not_frontmatter():
    assert frontmatter.read("---\nJust a note.\n") == ({}, "---\nJust a note.\n", None)


def test_an_old_stamp_is_replaced():
    old = b"---\n  reject_reason: |\n    one\n\n    two\n  a: b\n---\n"
    assert frontmatter.stamp(old, {"reject_reason": "new"}) == (
        b"---\n  a: b\n  reject_reason: new\n---\n"
    )


@given(st.one_of(st.text(), markup, st.sampled_from(["no", "null", "1e3", "2026-01-01", "a "])))
def test_any_reason_stays_one_value(reason):
    stamped = frontmatter.stamp(b"Body", {"reject_reason": reason}).decode()
    _, block, body = stamped.split("---")
    assert YAML(typ="safe").load(block) == {"reject_reason": reason}
    assert body == "\nBody"


@given(st.one_of(st.binary().filter(lambda data: b"\0" not in data), files.map(str.encode)))
def test_any_file_takes_a_stamp_and_gives_its_bytes_back(data):
    stamped = frontmatter.stamp(data, STAMPS)
    page = frontmatter.read(decode(stamped))
    assert {key: page.fields[key] for key in STAMPS} == STAMPS
    assert frontmatter.unstamp(stamped, STAMPS) == data


@given(st.one_of(markup, st.text("ab1 .,:/+-_"), st.text().map('"{}"'.format), lists))
def test_simple_lines_read_as_the_yaml_parser_reads_them(value):
    value = value if value.startswith(("\n", "\r")) else f" {value}"
    simple = frontmatter.read(f"---\nkey:{value}\n---\n")
    parsed = frontmatter.read(f"---\n# a comment takes the slow road\nkey:{value}\n---\n")
    assert simple.fields == parsed.fields
