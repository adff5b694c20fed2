"""Finds the headings of a prose file, in each markup that Riffle reads."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

Markup = Literal["markdown", "text", "rst", "org", "asciidoc"]


@dataclass(frozen=True, slots=True)
class Heading:
    """A title, and the lines `start` to `end` (exclusive) that spell it."""

    title: str
    level: int
    start: int
    end: int


_HASHES = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_SETEXT = re.compile(r" {0,3}(={2,}|-{2,})\s*")
_NOT_A_PARAGRAPH = re.compile(r"\s*$|\s{4}|\s*([-*+>|<]|\d+[.)])(\s|$)")
_FENCE = re.compile(r"\s*(`{3,}+(?!.*`)|~{3,})")
_RULE = re.compile(r"""([=\-`:.'"~^_*+#])\1{2,}\s*""")
_STARS = re.compile(r"(\*+) +(\S.*)")
_EQUALS = re.compile(r"(={1,6}|#{1,6}) +(\S.*)")
_ORG_BLOCK = re.compile(r"\s*#\+begin_(\w+)", re.IGNORECASE)
_ASCIIDOC_BLOCK = re.compile(r"-{4,}|\.{4,}|/{4,}|\+{4,}")


def headings_of(lines: Sequence[str], markup: Markup) -> list[Heading]:
    """The headings among `lines`, in order. What only looks like one in a code block is none."""
    return list(_FINDERS[markup](lines))


def front_matter_length(lines: Sequence[str]) -> int:
    """How many lines a leading YAML or TOML block takes up."""
    if lines and (fence := lines[0].rstrip()) in ("---", "+++"):
        for number in range(1, len(lines)):
            if lines[number].rstrip() == fence:
                return number + 1
    return 0


def _markdown(lines: Sequence[str]) -> Iterator[Heading]:
    fence = ""
    paragraph = 0  # how many lines the current paragraph has had
    for number in range(front_matter_length(lines), len(lines)):
        line = lines[number]
        length, paragraph = paragraph, 0
        if fence:
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
        elif opened := _FENCE.match(line):
            fence = opened[1]
        elif found := _HASHES.match(line):
            yield Heading(_without_closing(found[2], "#"), len(found[1]), number, number + 1)
        elif length == 1 and (rule := _SETEXT.fullmatch(line)):
            level = 1 if rule[1][0] == "=" else 2
            yield Heading(lines[number - 1].strip(), level, number - 1, number + 1)
        elif not _NOT_A_PARAGRAPH.match(line):
            paragraph = length + 1


def _underlined(lines: Sequence[str]) -> Iterator[Heading]:
    """reStructuredText, where a style of line takes its level from when it is first used."""
    styles: list[tuple[str, bool]] = []
    free = 0  # the first line that belongs to no earlier heading
    for number in range(1, len(lines)):
        rule, start = _RULE.fullmatch(lines[number]), number - 1
        if not rule or start < free or not lines[start].strip() or _RULE.fullmatch(lines[start]):
            continue
        title = lines[start]
        overlined = start > free and lines[start - 1].rstrip() == lines[number].rstrip()
        stands_alone = start == free or not lines[start - 1].strip()
        if not overlined and (title[0].isspace() or not stands_alone):
            continue
        if (style := (rule[1], overlined)) not in styles:
            styles.append(style)
        free = number + 1
        yield Heading(title.strip(), styles.index(style) + 1, start - overlined, free)


def _text(lines: Sequence[str]) -> Iterator[Heading]:
    """Plain text has no rules, but people borrow Markdown's or underline their titles."""
    yield from max([list(_underlined(lines)), list(_markdown(lines))], key=len)


def _org(lines: Sequence[str]) -> Iterator[Heading]:
    closing = ""
    for number, line in enumerate(lines):
        if closing:
            closing = "" if line.strip().lower() == closing else closing
        elif opened := _ORG_BLOCK.match(line):
            closing = f"#+end_{opened[1].lower()}"
        elif line[:8].lower() == "#+title:" and line[8:].strip():
            yield Heading(line[8:].strip(), 0, number, number + 1)
        elif found := _STARS.match(line):
            yield Heading(found[2].strip(), len(found[1]), number, number + 1)


def _asciidoc(lines: Sequence[str]) -> Iterator[Heading]:
    closing = ""
    for number, line in enumerate(lines):
        if closing:
            closing = "" if line.rstrip() == closing else closing
        elif _ASCIIDOC_BLOCK.fullmatch(line.rstrip()):
            closing = line.rstrip()
        elif found := _EQUALS.match(line):
            yield Heading(_without_closing(found[2], "="), len(found[1]), number, number + 1)


def _without_closing(title: str, mark: str) -> str:
    """Drops the marks that close `## Title ##`, but not the one in `## C#`."""
    bare = title.rstrip().rstrip(mark)
    return bare.strip() if bare[-1:].isspace() else title.strip()


_FINDERS: dict[Markup, Callable[[Sequence[str]], Iterator[Heading]]] = {
    "markdown": _markdown,
    "text": _text,
    "rst": _underlined,
    "org": _org,
    "asciidoc": _asciidoc,
}
