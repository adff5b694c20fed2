"""Cuts prose into sections of a size that suits retrieval, without changing a word."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from ...messages.watching import Section
from .headings import Heading, Markup, front_matter_length, headings_of

# About what a small embedding model reads in one pass, and what a person takes in as one hit.
MAX_CHARACTERS = 1200
_MAX_TITLE = 120

# The longest ending comes first: Sphinx publishes its sources as `page.rst.txt`.
_ENDINGS: dict[Markup, tuple[str, ...]] = {
    "rst": (".rst.txt", ".rst", ".rest"),
    "markdown": (".md.txt", ".md", ".markdown", ".mdown", ".mkd", ".mdx", ".qmd", ".rmd"),
    "org": (".org",),
    "asciidoc": (".adoc", ".asciidoc"),
    "text": (".txt", ".text"),
}
_BARE_NAMES = frozenset(
    {"readme", "changelog", "changes", "news", "notes", "todo", "contributing", "hacking", "faq"}
)

# A link target or an anchor, which belongs to the heading below it.
_LABEL = re.compile(r"\.\. _[^:]+:\s*|\[\[[\w-]+\]\]\s*|\[#[\w-]+\]\s*")
_WORD = re.compile(r"[^\W_]")

# Where a long section is cut, best first. Each pattern ends where the next piece begins.
_BREAKS = (
    re.compile(r"\n[ \t]*\n(?=\S)"),
    re.compile(r"\n[ \t]*\n"),
    re.compile(r"\n(?=[-*+] |\d+[.)] )|[.!?][ \n]|[。！？]"),
    re.compile(r"\n"),
    re.compile(r"\s"),
)


def markup_of(name: str) -> Markup | None:
    """The markup that a file's name announces, or None if the file is not prose."""
    name = name.lower()
    for markup, endings in _ENDINGS.items():
        if name.endswith(endings):
            return markup
    return "text" if name in _BARE_NAMES else None


def sections_of(text: str, markup: Markup = "markdown") -> list[Section]:
    """One section for each heading with something under it, and several where that is long.

    An edit changes only the sections under its own heading, so the others keep their memories.
    """
    lines = text.split("\n")
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    return [
        Section(trail, piece.strip())
        for trail, start, end in _under_headings(lines, markup)
        for piece in _pieces(text[offsets[start] : offsets[end]])
        if _WORD.search(piece)
    ]


def _under_headings(
    lines: Sequence[str], markup: Markup
) -> Iterator[tuple[tuple[str, ...], int, int]]:
    """Each heading path with its range of lines. A title with no text of its own joins the next."""
    trail: list[Heading] = []
    start = 0
    body = front_matter_length(lines) if markup == "markdown" else 0
    for heading in headings_of(lines, markup):
        end = heading.start
        while end > body and (not lines[end - 1].strip() or _LABEL.fullmatch(lines[end - 1])):
            end -= 1
        ends_a_leaf = bool(trail) and heading.level <= trail[-1].level
        if end > body or ends_a_leaf:
            yield _titles(trail), start, end
            start = end
        trail = [above for above in trail if above.level < heading.level] + [heading]
        body = heading.end
    yield _titles(trail), start, len(lines)


def _titles(trail: Sequence[Heading]) -> tuple[str, ...]:
    return tuple(heading.title[:_MAX_TITLE] for heading in trail)


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > MAX_CHARACTERS:
        # Keep both sides of a cut long enough: a few stray words match too many queries.
        least = MAX_CHARACTERS // 4
        end = _best_break(text, start + least, min(start + MAX_CHARACTERS, len(text) - least))
        yield text[start:end]
        start = end
    yield text[start:]


def _best_break(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest
