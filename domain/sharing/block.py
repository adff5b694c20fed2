"""The marked block of an instruction file, which holds one shared rule or lesson a line."""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...base.errors import BadInput

BEGIN = "<!-- riffle:begin -->"
END = "<!-- riffle:end -->"
_HEADING = "## Shared rules and lessons"
_MARKER = re.compile(r"<!--\s*riffle:(begin|end)\s*-->")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FENCE = re.compile(r"(`{3,})[^`]*$|(~{3,})")
_BULLET = re.compile(r"(?:[-*+]|\d+[.)])\s+")
_NO_ENTRY = re.compile(r"$|#|<!--|[<=>|]{7}")  # the last are git's conflict markers
# Outside code, a host would take these for a comment, a fence, or a file to import.
_MARKUP = re.compile(r"(`[^`]*`)|(?<=<)(?=!--)|(?<=~)(?=~)|(?<!\S)(?=@(?:[.~/]|[\w/-]+\.\w))")
_ESCAPE = re.compile(r"(`[^`]*`)|\\(?=[!~@_*<\[])")


class _Entry(NamedTuple):
    text: str
    start: int
    end: int


class _Block(NamedTuple):
    """`start` and `end` are the lines of its markers."""

    start: int
    end: int
    entries: list[_Entry]


def entries_in(text: str) -> list[str]:
    """The shared lines, each once. A union merge can leave a line, or the block, there twice."""
    blocks = _blocks(_LINE.findall(text))
    return list(dict.fromkeys(entry.text for block in blocks for entry in block.entries))


def with_entry(text: str, entry: str) -> str:
    """`text` with one more line in its block, which is added at the end if there is none."""
    lines, newline = _LINE.findall(text), _newline_of(text)
    blocks, line = list(_blocks(lines)), f"- {_escaped(entry)}{newline}"
    if _unescaped(_escaped(entry)) in entries_in(text):
        return text
    if not blocks:
        block = newline.join([BEGIN, _HEADING, "", line + END])
        if text.endswith(("\n", "\r")):
            lines = [text, newline, block, newline]
        else:  # ending as the file did lets `without_entry` give the same bytes back
            lines = [text, 2 * newline, block] if text else [block, newline]
    elif blocks[0].end == len(lines):
        raise BadInput(f"its shared block has no end; put the line {END} back")
    else:
        # In the order of a hash, two people's lines seldom land in the same place.
        later = (one.start for one in blocks[0].entries if _place(one.text) > _place(entry))
        last = blocks[0].entries[-1].end if blocks[0].entries else blocks[0].end
        lines.insert(next(later, last), line)
    if _unescaped(_escaped(entry)) not in entries_in(result := "".join(lines)):
        raise BadInput("it ends inside a fenced code block; close that")
    return result


def without_entry(text: str, entry: str) -> str:
    """`text` without that line, and without the block if nothing else is in it."""
    lines = _LINE.findall(text)
    for block in reversed(list(_blocks(lines))):
        found = [one for one in block.entries if one.text == _unescaped(_escaped(entry))]
        end = block.end
        for one in reversed(found):
            del lines[one.start : one.end]
            end -= one.end - one.start
        left = {line.strip() for line in lines[block.start + 1 : end]} - {"", _HEADING}
        if found and not left and end < len(lines):
            is_last = lines[end] == lines[end].rstrip("\r\n")
            start = block.start - (block.start > 0 and not lines[block.start - 1].strip())
            del lines[start : end + 1]
            if is_last and lines:
                lines[-1] = lines[-1].rstrip("\r\n")
    return "".join(lines)


def _blocks(lines: list[str]) -> Iterator[_Block]:
    """One that is never closed ends with the file, and has no entries."""
    start, fence = None, ""
    entries: list[_Entry] = []
    for number, line in enumerate(lines):
        words = line.lstrip("\ufeff").strip()
        marker = _MARKER.fullmatch(words)
        if fence:
            fence = "" if words.startswith(fence) and not words.strip(fence[0]) else fence
        elif opening := _FENCE.match(words):
            fence = opening[1] or opening[2]
        elif marker and marker[1] == "begin":
            start = number if start is None else start
        elif marker and start is not None:
            yield _Block(start, number, entries)
            start, entries = None, []
        elif start is not None and not _NO_ENTRY.match(words):
            bullet = _BULLET.match(words)
            said = _unescaped(" ".join(words[bullet.end() if bullet else 0 :].split()))
            if not bullet and line[0] in " \t" and entries and entries[-1].end == number:
                first = entries.pop()  # a formatter has wrapped the line
                entries.append(_Entry(f"{first.text} {said}", first.start, number + 1))
            else:
                entries.append(_Entry(said, number, number + 1))
    if start is not None:
        yield _Block(start, len(lines), [])


def _escaped(entry: str) -> str:
    return _MARKUP.sub(lambda found: found[1] or "\\", re.sub(r"`{3,}", "`", entry))


def _unescaped(entry: str) -> str:
    return _ESCAPE.sub(lambda found: found[1] or "", entry)


def _newline_of(text: str) -> str:
    return found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"


def _place(entry: str) -> bytes:
    return hashlib.sha256(entry.encode()).digest()
