import pytest

from riffle.base.lines import batches_of_lines

LINES = '{"text": "plain"}\n{"text": "Café – €5"}\n\n{"text": "naïve"}\n'


def lines_of(tmp_path, data):
    (tmp_path / "events").write_bytes(data)
    with open(tmp_path / "events", "rb") as file:
        return [line for batch in batches_of_lines(file.fileno(), 100) for line in batch]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_event_files_read_the_same_however_they_were_saved(tmp_path, encoding, newline):
    saved = LINES.replace("\n", newline).encode(encoding)
    assert lines_of(tmp_path, saved) == LINES.encode().splitlines()


def test_files_that_were_joined_with_cat_keep_their_own_encodings(tmp_path):
    joined = b"".join(LINES.encode(name) for name in ("utf-8", "cp1252", "utf-8-sig"))
    assert lines_of(tmp_path, joined) == LINES.encode().splitlines() * 3
