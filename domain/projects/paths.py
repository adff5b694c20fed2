"""Paths inside a project."""

from collections.abc import Iterator
from posixpath import dirname


def parents(path: str) -> Iterator[str]:
    """The folders above `path`, nearest first."""
    while (parent := dirname(path)) != path:
        yield (path := parent)
