"""A failure's signature: what stays the same each time that it happens."""

import re
from collections.abc import Iterable
from hashlib import blake2b

from .tables import words

SAME_MEANING = 0.85
"""The cosine from which two failures may be one."""

_TEMPORARY = re.compile(r"/(?:private/)?(?:tmp|var/tmp|var/folders|dev/shm|run/user)/")
_PATH = re.compile(r"(?<![\w:/.~-])(?:[a-z]:\\|file://|~?/)[^\s:'\"`(),;\]]+", re.I)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_VARYING = [
    (re.compile(pattern), stand_in)
    for pattern, stand_in in (
        (r"^(?:e +|(?:\S*/)?(?:ba|z|da)?sh: (?:-c: )?(?:line )?(?:\d+: )?)", ""),
        (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-f]+", "#"),
        (rf"\b(?:(?:mon|tue|wed|thu|fri|sat|sun),? )?(?:\d+ {_MONTH}|{_MONTH} +\d+)\b", "#"),
        (r"\b\d{4}-\d\d-\d\dt[\d:_.,+-]+z?", "#"),
        (r"\b\d{1,3}(?:\.\d{1,3}){3}\b|\blocalhost\b|\[?::1\]?(?=:)", "#"),
        (r"(?<![a-z0-9])[0-9a-f]{7,}(?![a-z0-9])", "#"),
        (r"\b(?:tmp|temp)(?=[a-z_]*\d|\w{8}\b)\w{5,}|(?<=pip-)[a-z-]+-\w{8}\b", "#"),
        (r"\b(?:\d+[hm]){1,2}\d[\d.]*+[ms]\b|(?<=\d) ?[ap]m\b", "#"),
        # A generated id: letters and digits that take turns more often than in any name.
        (r"(?<![a-z0-9])(?=[a-z0-9]{8})\d*(?:[a-z]+\d+){2,}[a-z]*", "#"),
        (r"(?<![a-z\d.])\d[\d.]*+ ?(?:[nµum]?s|[mh]|secs?|seconds?|min\w*|[kmg]i?b)(?![a-z])", "#"),
        (r"(?<=[a-z_-])\d{5,}|(?<=\bgw)\d+", "#"),
    )
]
# Statuses and versions tell one failure from another. Other numbers count or locate things.
_NUMBER = re.compile(
    r"(?P<kept>\b(?:http\S*|status|code|errno|error|returned|signal):? \(?\d{1,4}\b(?![.:-]\d)"
    r"|[=<>~^@v]=?\d+(?:\.\d+)+|(?<![\d:.])\d+\.\d+\.\d+\b)|(?<![a-z_\d])\d+(?:\.\d+)?"
)
_RUN_OF_NUMBERS = re.compile(r"-?#(?:[\s:,./+-]*#)*")

_NAME = re.compile(
    r"""(?<!\w)['"`‘]([^\s'"`‘’]{1,80})['"`’]|([\w-]+(?:[._/]\w[\w-]*)+|\b[a-z]*\d\w*)"""
)
_WORDING = words("""
    a an at be been can cannot could did error failed failure fatal for from has in is it no not of
    on the to unable was while with
    """)


def normalise_error(line: str, cwd: str | None = None) -> str:
    """`line` without what varies between runs: times, temporary paths, ports, hashes, durations."""
    if cwd and len(cwd) > 1:
        line = line.replace(f"{cwd}/", "/").replace(cwd, "/.")
    line = _PATH.sub(_file_name, line).lower()
    for varying, stand_in in _VARYING:
        line = varying.sub(stand_in, line)
    line = _NUMBER.sub(lambda number: number["kept"] or "#", line)
    return " ".join(_RUN_OF_NUMBERS.sub("#", line).split())


def _file_name(path: re.Match[str]) -> str:
    """Checkouts and machines differ in their folders, so only a file's own name counts."""
    folder, _, name = path[0].replace("\\", "/").rstrip("/").rpartition("/")
    if not _TEMPORARY.match(path[0]):
        return name
    chosen_by_a_person = not _TEMPORARY.fullmatch(f"{folder}/") and re.fullmatch(
        r"[a-z_-]+\.[a-z]+", name
    )
    return name if chosen_by_a_person else "#"


def signature_of(tool: str, marks: Iterable[str]) -> str:
    """A digest of the tool and its steady lines, in whatever order they were printed."""
    text = "\n".join([tool, *sorted(set(marks))])
    return blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def name_the_same_things(one: str, other: str) -> bool:
    """Whether two errors that are close in meaning may be one failure.

    A model puts "no module named yaml" right beside "no module named redis". So they are apart
    when each names something that the other does not, or when one sentence has two fillings.
    """
    one, other = (" ".join(map(normalise_error, text.split("\n"))) for text in (one, other))
    names, other_names = ({m[1] or m[2] for m in _NAME.finditer(text)} for text in (one, other))
    if any(name not in other for name in names) and any(name not in one for name in other_names):
        return False
    said, other_said = (re.findall(r"\w+", text) for text in (one, other))
    for end in (0, -1):
        while said and other_said and said[end] == other_said[end]:
            del said[end], other_said[end]
    rest, other_rest = (
        {word[:5] for word in side if word not in _WORDING} for side in (said, other_said)
    )
    return not (rest and other_rest and rest.isdisjoint(other_rest))
