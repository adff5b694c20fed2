"""Reading one file of the brain, whatever is in it."""

import os
from pathlib import Path

from ...base.decoding import decode, is_binary
from ...domain.text import frontmatter

MAX_BYTES = 5 * 1024 * 1024

Version = tuple[int, int, int, int]


def version_of(stat: os.stat_result) -> Version:
    """Differs after any edit, even one that keeps the size and sets the time back."""
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def read_page(path: str | Path) -> frontmatter.Page:
    """The page at `path`. One that cannot be read has a problem and an empty body."""
    try:
        with open(path, "rb") as file:
            too_large = os.fstat(file.fileno()).st_size > MAX_BYTES
            data = b"" if too_large else file.read()
    except OSError as error:
        return frontmatter.Page({}, "", f"it cannot be read ({error.strerror})")
    if too_large:
        return frontmatter.Page({}, "", "it is over 5 MB")
    if is_binary(text := decode(data)):
        return frontmatter.Page({}, "", "it is not text")
    return frontmatter.read(text.replace("\0", ""))
