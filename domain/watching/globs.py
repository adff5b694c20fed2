"""Git's dialect of globs, as regular expressions without catastrophic backtracking.

Every wildcard but the last commits to its earliest match, so `*a*a*a*a*b` in a cloned
repository's ignore file costs no more than `*b`.
"""

import re

_NOTHING = "(?!)"
_NAME = "[^/]*"
_FOLDERS = "(?:[^/]+/)*"
_TOKEN = re.compile(r"\*+|\\.|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^\]\\])*+\]|.", re.DOTALL)
_MEMBER = re.compile(r"\[:(\w+):\]|\\?(.)(?:-\\?(.))?", re.DOTALL)
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}


def has_wildcard(glob: str) -> bool:
    return any(mark in glob for mark in "*?[\\")


def to_regex(glob: str) -> str:
    """A regular expression, without groups, for the whole of each path that `glob` matches."""
    names: list[list[str]] = [[]]
    for token in _TOKEN.findall(glob):
        if token in ("/", "\\/"):
            names.append([])
        else:
            names[-1].append(token)
    segments = [""]  # what lies between one `**` and the next
    for number, tokens in enumerate(names, 1):
        any_depth = len(tokens) == 1 and tokens[0].startswith("**")
        if any_depth:
            segments.append("")
        if number == len(names):
            segments[-1] += "[^/]+" if any_depth else _name(tokens)
        elif not any_depth:
            segments[-1] += _name(tokens) + "/"
    return _joined(segments, _FOLDERS)


def _name(tokens: list[str]) -> str:
    segments = [""]  # what lies between one `*` and the next
    for token in tokens:
        if token[0] == "*":
            segments.append("")
        else:
            segments[-1] += _character(token)
    return _joined(segments, _NAME)


def _joined(segments: list[str], wildcard: str) -> str:
    first, *rest = segments
    committed = "".join(f"(?>{wildcard}?{segment})" for segment in rest[:-1])
    return first + committed + "".join(wildcard + segment for segment in rest[-1:])


def _character(token: str) -> str:
    if token in ("[", "\\"):  # left open, which makes git drop the pattern
        return _NOTHING
    if token[0] == "[":
        return _bracket(token[1:-1])
    return "[^/]" if token == "?" else re.escape(token[-1])


def _bracket(body: str) -> str:
    negated = body[0] in "!^"
    members = ""
    for named, low, high in _MEMBER.findall(body[negated:]):
        if named and named not in _CLASSES:
            return _NOTHING
        members += _CLASSES[named] if named else f"{re.escape(low)}-{re.escape(max(low, high))}"
    return f"(?!/)[{'^' * negated}{members}]"
