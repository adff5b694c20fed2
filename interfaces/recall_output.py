"""Prints the answer to `recall`. People wait for it, so it imports as little as it can."""

import json
import re
import sys
import textwrap

from ..domain.search.excerpts import excerpt, pattern_of
from .wording import age, columns, counted, one_line, printable, short_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..messages.results import HitDict, RecallDict

_INDENT = "   "
_LINES = 3
_HEADING_MARKS = r"(?m)([-=~^*#`])\1{2,}|^#+ "
_BOLD, _DIM, _RED, _GREEN, _MAGENTA, _CYAN, _MATCH = "1", "2", "31", "32", "35", "36", "1;33"


def print_answer(answer: "RecallDict", *, as_json: bool, has_budget: bool) -> None:
    if as_json:
        return _print(json.dumps(answer))
    for typed, meant in answer["corrected"].items():
        _remark(f"Searched for “{printable(meant)}” in place of “{printable(typed)}”.")
    if answer["hits"]:
        _print("\n\n".join(_format_hit(hit, n) for n, hit in enumerate(answer["hits"], 1)))
    elif answer["nearest"]:
        _print("Nothing relevant. These come nearest, but may not answer it:\n")
        _print("\n".join(map(_format_nearest, answer["nearest"])))
    else:
        _print("Nothing relevant fits the budget." if has_budget else "Nothing relevant.")
    if problem := answer.get("team_problem"):
        _remark(f"The team's server was not searched: {printable(str(problem))}.")
    if answer["keywords_only"]:
        _remark("Searched by keywords only, without the embedding model.")


def _print(text: str) -> None:
    encoding = sys.stdout.encoding
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _remark(text: str) -> None:
    print(_style(text, _DIM) if sys.stderr.isatty() else text, file=sys.stderr)


def _style(text: str, code: str) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if sys.stdout.isatty() else text


def _format_hit(hit: "HitDict", number: int) -> str:
    width = columns() - len(_INDENT)
    facts = [hit["kind"], age(hit["created_at"]), f"{hit['score']:.2f}", hit["id"]]
    source, room = _source(hit), max(width - len(" · ".join(["", *facts])), 30)
    if len(source) > room:
        source = f"…{source[1 - room :]}"
    heading = _style(source, _CYAN) + _style(f" · {' · '.join(facts)}", _DIM)
    lines = []
    if hit["title"]:
        lines.append(_style(one_line(hit["title"], width), _BOLD))
    lines += _highlighted(_body(hit), hit["matched"], width, _LINES)
    if hit["fix"]:
        lines.append(_style(one_line(f"fix: {hit['fix']}", width), _GREEN))
    if times := max(hit["restatements"], hit["recurrence_count"]):
        lines.append(_style(f"restated {counted(times, 'time')}", _DIM))
    if hit["occurrences"] > 1:
        lines.append(_style(f"seen {hit['occurrences']} times", _DIM))
    if hit["contradicts"]:
        lines.append(_style(f"contradicts {', '.join(hit['contradicts'])}", _RED))
    if "explain" in hit:
        lines += [_style(line, _MAGENTA) for line in _format_explanation(hit["explain"], width)]
    return "\n".join([f"{f'{number}.':<2} {heading}", *(_INDENT + line for line in lines)])


def _format_nearest(hit: "HitDict") -> str:
    facts = f"{hit['score']:.2f} · {hit['id']} · {_source(hit)[-40:]} · "
    words = one_line(hit["title"] or hit["text"], max(columns() - len(_INDENT + facts), 30))
    return _INDENT + _style(facts, _DIM) + words


def _source(hit: "HitDict") -> str:
    if hit["path"] and hit["kind"] != "commit":
        return short_path(hit["path"])
    who = one_line(hit["author"] or hit["speaker"] or hit["source"], 40)
    return f"{who} in {short_path(hit['project'])}" if hit["project"] else who


def _body(hit: "HitDict") -> str:
    """The text on one line, without heading marks or a title that is already shown."""
    if not hit["title"]:
        return " ".join(hit["text"].split())
    text = " ".join(re.sub(_HEADING_MARKS, "", hit["text"]).split())
    return text.removeprefix(f"{hit['title'].rpartition(' › ')[2]} ")


def _highlighted(text: str, words: list[str], width: int, lines: int) -> list[str]:
    """The lines of the text where the matching words are, with those words highlighted."""
    shown = printable(excerpt(text, words, (width - 8) * lines))
    pattern = pattern_of(words)
    return [
        pattern.sub(lambda match: _style(match[0], _MATCH), line)
        for line in textwrap.wrap(shown, width, break_on_hyphens=False)
    ]


def _format_explanation(parts: dict[str, float], width: int) -> list[str]:
    totals = ("points", "relevance")
    stages = [
        f"{name}={value:+.2f}"
        for name, value in parts.items()
        if name not in totals and abs(value) >= 0.005
    ]
    line = (
        f"{'  '.join(stages)}  → {parts['points']:.2f} points, relevance={parts['relevance']:.2f}"
    )
    return [each.replace("=", " ") for each in textwrap.wrap(line, width)]
