"""Separates what a person typed from the plans, logs and documents that came with it."""

import re
from collections.abc import Iterator

from ..learning.tables import any_of
from ..text.shape import ill_shaped, own_words

LONGEST_READ = 20_000
_LONGEST_KEPT = 3_000
_LONGEST_TYPED_LINE = 1_500

# Hosts send these as the person's prompt, though an agent or the host wrote them.
_HOST_WRITTEN = re.compile(
    r"Implement the following plan:|Implement the plan\.$|PLEASE IMPLEMENT THIS PLAN"
    r"|Implement the plan as specified|A previous agent produced the plan"
    r"|Operation stopped by hook|Stop hook feedback|Continue from where you left off\.$"
    r"|Unknown (?:skill|slash command): "
)
_SLASH_COMMAND = re.compile(r"\A/[\w:-]+(?:\s+|\Z)")
_FENCED = re.compile(r"(```|~~~|\"\"\").*?(?:\1|\Z)", re.S)
_PLACEHOLDER = re.compile(r"\[(?:Pasted (?:text|Content)|Image)[^\]\n]{0,200}\]")
# From one of these on, the prompt is somebody else's text.
_PASTE_FOLLOWS = any_of(
    r"\b(?:says?|said|reads|output|logs?|errors?|warnings?|message|readme|docs?|wrote|printed|got"
    r"|getting|pasted?|text|e-?mail|comments?|review|feedback|article|translate|summari[sz]e"
    r"|proofread)\b(?:[^:\n]{0,10}:\s|[^:\n]{0,60}:[ \t]*$)",
    r"\b(?:summary|response|reply|reports?|findings?|plan)\b[^:\n]{0,60}:[ \t]*$",
    r"^(?=#{1,4} \S.*\n(?:.*\n)*?#{1,4} \S)",  # a document with headings
    r"^(?=[ \t]*[⏺⎿●❯╭│] |-{3,}[ \t]*$|Traceback \(most|diff --git )",
)
_PASTED_LINE = re.compile(
    r"\s*(?:[>$|+{}✓✗✔]|[\"“][^\"”]*[\"”]?\W*$|#+ |//|/\*|\[\w[^\]]*\]|\d{4}-\d\d|\d\d:\d\d|[-=]{3}"
    r"|npm (?:WARN|warn|ERR|error)|\S+:\d+[:\s]|at \S+ \("
    r"|(?i:warning|warn|error|fatal|hint|help|info|deprecat\w+|\w+(?:warning|error))\b ?[:\[])"
    r"| {4}(?!\s*[-*\d])|\t"
)


def typed_words(prompt: str) -> str:
    """The part of `prompt` that the person wrote, which may be none of it."""
    if ill_shaped(prompt):
        return ""
    text = own_words(prompt)[:LONGEST_READ].replace("\r\n", "\n")
    if _HOST_WRITTEN.match(text):
        return ""
    text = _PLACEHOLDER.sub("", _FENCED.sub("\n", _SLASH_COMMAND.sub("", text)))
    if paste := _PASTE_FOLLOWS.search(text):
        text = text[: paste.end()]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(_typed_lines(text))).strip()[:_LONGEST_KEPT]


def _typed_lines(text: str) -> Iterator[str]:
    for line in text.splitlines():
        if not _PASTED_LINE.match(line):
            yield line[:_LONGEST_TYPED_LINE].rstrip()


def comparable(text: str) -> str:
    """`text` as it is compared with a quotation: case, spacing and curly quotes do not count."""
    return " ".join(text.casefold().translate(_STRAIGHT_QUOTES).split())


_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
