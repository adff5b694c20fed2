import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.base.decoding import decode, escaped, is_binary

TEXT = "# Café\n\n“Naïve” costs €5 – really.\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", [TEXT, "*\n", "€5", "über", "°C ±2 ½", "# coding: latin-1 é", ""])
def test_text_reads_the_same_however_it_was_saved(text, encoding, newline):
    read = decode(text.replace("\n", newline).encode(encoding))
    assert read == text
    assert not is_binary(read)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff")))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode(text.encode()) == text
    assert decode(f"\ufeff{text}".encode("utf-16-be")) == text or text.startswith("\0")


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\x7fELF\2\1\1" + bytes(99), bytes(range(1, 9)) * 9]
)
def test_binary_files_are_told_from_text(data):
    assert is_binary(decode(data))


@given(st.binary())
def test_any_bytes_become_text_that_can_be_stored(data):
    assert b"\r" not in decode(data).encode()


def test_a_name_that_is_not_utf_8_is_escaped():
    assert escaped(b"caf\xe9.md".decode(errors="surrogateescape")) == "caf\\xe9.md"
