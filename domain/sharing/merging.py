"""Three-way merging of a memory that two machines have changed. No clock takes part.

The third side is a summary of what both last agreed on. It has digests in place of words, so
what is forgotten or redacted needs no removing from it.
"""

import hashlib
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from ...messages.sync import Body, Forgotten, MemoryCopy, PageCopy, ProjectAliases

# Fields that make sense only together, and so come from one side.
_WORDING = ("text", "title", "quote", "command_length")
_FIX = ("fix", "fix_kind", "fixed_at")
_UNITS = [
    _WORDING,
    _FIX,
    *((name,) for name in MemoryCopy.__struct_fields__ if name not in (*_WORDING, *_FIX)),
]
_encode = msgspec.json.Encoder().encode


class Merged(NamedTuple):
    """`beside` is this machine's version, if its words would otherwise be lost."""

    memory: MemoryCopy
    beside: MemoryCopy | None = None


def short_digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def summary_of_body(body: Body) -> str:
    """Equal for equal bodies, and without their words."""
    match body:
        case MemoryCopy():
            body = _without_words(body)
        case Forgotten():
            body = Forgotten()
        case PageCopy() | ProjectAliases():
            return f'"{short_digest(_encode(body).decode())}"'
    return _encode(body).decode()


def memory_in(summary: str | None) -> MemoryCopy | None:
    is_memory = summary and summary.startswith('{"type":"memory"')
    return msgspec.json.decode(summary, type=MemoryCopy) if summary and is_memory else None


def merge_copies(summary: str | None, mine: MemoryCopy, theirs: MemoryCopy) -> Merged:
    """Each side keeps what it alone changed. Where both did, the server's side stands."""
    base, blank_mine, blank_theirs = memory_in(summary), *map(_without_words, (mine, theirs))
    kept: dict[str, Any] = {}
    contested = set()
    for unit in _UNITS:
        was, own, other = (_values(one, unit) for one in (base, blank_mine, blank_theirs))
        if other == was:
            kept |= {name: getattr(mine, name) for name in unit}
        elif own not in (was, other):
            contested.add(unit)

    before, ours, others = {*(base.relations if base else ())}, {*mine.relations}, theirs.relations
    kept["relations"] = tuple(sorted({*ours, *others} - (before - ours) - (before - {*others})))
    counted = base.occurrences if base else min(mine.occurrences, theirs.occurrences)
    kept["occurrences"] = max(1, mine.occurrences + theirs.occurrences - counted)
    if base is None:  # as after an import: what a memory starts with is taken for no change
        kept |= {name: True for name in ("approved", "pinned", "superseded") if getattr(mine, name)}
        if theirs.state in ("active", None) and (mine.said_at or 0) >= (theirs.said_at or 0):
            kept |= {"state": mine.state, "origin": mine.origin, "said_at": mine.said_at}
    if ("failure",) in contested and mine.failure and theirs.failure:
        kept["failure"] = replace(
            theirs.failure,
            sessions=max(mine.failure.sessions, theirs.failure.sessions),
            keys=tuple(sorted({*mine.failure.keys, *theirs.failure.keys})),
        )

    # A failure's words are the learner's, unless a person gave them.
    is_my_fix = _FIX in contested and mine.fix_kind == "given" and mine.fix != theirs.fix
    if is_my_fix and theirs.fix_kind != "given":
        kept |= {name: getattr(mine, name) for name in _FIX}
    merged = replace(theirs, **kept)
    loses_words = (is_my_fix and merged.fix != mine.fix) or (
        _WORDING in contested and mine.kind != "failure" and mine.text != theirs.text
    )
    return Merged(merged, replace(mine, is_shared=False, relations=()) if loses_words else None)


def _values(copy: MemoryCopy | None, unit: tuple[str, ...]) -> list[object] | None:
    return [getattr(copy, name) for name in unit] if copy else None


def _without_words(copy: MemoryCopy) -> MemoryCopy:
    return replace(
        copy,
        text=short_digest(copy.text),
        title=copy.title and short_digest(copy.title),
        quote=copy.quote and short_digest(copy.quote),
        fix=copy.fix and short_digest(copy.fix),
    )
