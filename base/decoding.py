"""Bytes to text, however the file was saved."""

import codecs

_SAMPLE_BYTES = 8192

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROLS = frozenset(map(chr, range(32))) - frozenset("\t\n\r\f\v\b\x1a\x1b")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("riffle-windows-1252", _as_windows_1252)


def wide_encoding(data: bytes) -> str | None:
    """The UTF-16 or UTF-32 encoding of a file that begins with `data`, if it has one."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows as a zero in every other byte of its Latin letters.
    sample = data[:_SAMPLE_BYTES]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 5 and min(even, odd) <= len(sample) / 50:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def decode(data: bytes) -> str:
    """The text, with no mark and with `\\n` for line ends. What is not UTF-8 is Windows-1252."""
    encoding, errors = codec_for(data)
    text = data.decode(encoding, errors)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def codec_for(start: bytes) -> tuple[str, str]:
    """The encoding and the error handler for a stream that begins with `start`."""
    wide = wide_encoding(start)
    return (wide, "replace") if wide else ("utf-8-sig", "riffle-windows-1252")


def is_binary(data: bytes) -> bool:
    """Whether the start of a file is text in none of the encodings that `decode` reads."""
    text = decode(data[:_SAMPLE_BYTES])
    return "\0" in text or sum(map(text.count, _CONTROLS)) > len(text) / 20


def escaped(name: str) -> str:
    """A file name or argument that JSON and SQLite accept: bytes that are not UTF-8 as `\\xff`."""
    try:
        return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
    except UnicodeEncodeError:
        return name.encode("utf-8", "backslashreplace").decode()
