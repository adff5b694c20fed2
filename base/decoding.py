"""Bytes to text. Hooks import this, so charset-normalizer is loaded at its first use."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

# Latin-1 reads any bytes, so there is always a match.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_CONTROLS = frozenset(map(chr, range(32))) - frozenset("\t\n\r\f\v\b\x1a\x1b")


def detect(data: bytes) -> "CharsetMatch":
    """The encoding that a byte-order mark names, or else UTF-8 if it fits, or Windows-1252."""
    from charset_normalizer import from_bytes

    # An empty sample turns the statistics off: they misread short files, such as a lone `*`.
    return from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )[0]


def decode(data: bytes) -> str:
    """The text, with no byte-order mark and with `\\n` for line ends."""
    return str(detect(data)).replace("\r\n", "\n").replace("\r", "\n")


def ascii_lines(data: bytes) -> list[bytes]:
    """Trimmed lines in which to look for ASCII syntax, for a hook, which cannot call `decode`."""
    plain = data.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")
    return [line.strip() for line in plain.splitlines()]


def is_binary(text: str) -> bool:
    """Whether `text` came from a file that holds none. A stray NUL or two does not make it so."""
    sample = text[:8192]
    return sample.count("\0") > 8 or sum(map(sample.count, _CONTROLS)) > max(2, len(sample) / 20)


def escaped(name: str) -> str:
    """A file name or argument that JSON and SQLite accept: bytes that are not UTF-8 as `\\xff`."""
    try:
        return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
    except UnicodeEncodeError:
        return name.encode("utf-8", "backslashreplace").decode()
