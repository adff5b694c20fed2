"""Puts a failure and its fix into one short line."""

import re
from collections.abc import Sequence

from ...messages.learning import Call, Diagnosis
from .diagnosis import blames
from .hazards import hazards_of
from .purposes import INTERPRETERS, action_of, are_rivals, purpose_of, start_of
from .shell import Command, read

_SHORT_COMMAND = 32
_SHORT_FIX = 44
_LONGEST_WORD = 48
_LONGEST_REASON = 96
_LONGEST_ENDING = 52
_LONGEST_FIX = 120
# Each is said by any error, or means nothing in another session.
_PADDING = [
    (re.compile(pattern, re.I), instead)
    for pattern, instead in (
        (r"^MCP error -\d+: |:? [\[{]$|^\d{4}-\d\d-\d\d[ T][\d:.]+Z? ", ""),
        (r"^\w+:\S+ hook (?:blocking )?error: (?:\[.*?\]: )?", "a hook says: "),
        (r"^(?:\S*/)?(?:ba|da)?sh: (?:-c: )?(?:line )?(?:\d+: )?", ""),
        (r"^(?:E +|remote: |\w+ ERROR |npm (?:ERR!|error) |\[ERROR\] |ERR_\w+\s+)", ""),
        (r"^(?:[\w-]+: )?(?:error|fatal):? +(?:\*\*\* )?|^\S+: \*\*\* |^\w+NotFoundError: ", ""),
        (r"\s*\(?(?:see )?https?://\S+| +Stop\.$| followed by: .*", ""),
        (r"^thread '.*?' (?:\(\d+\) )?panicked at \S+: (?:called \S+ on an? \S+ value: )?", ""),
        (r"^(usage: \S+(?: [a-z]+)?) .*", r"\1"),
        (r"^Permission to use .*", "the host's permission settings deny it"),
        (r"^Hook \S+ denied this tool", "a hook denies it"),
        (r"^The following paths are (ignored by) one of your (\S+) files", r"\1 \2"),
        (r"(?<![\w.])~?(?:/[^\s/'\"`]+){2,}(/[^\s/'\"`]+/[^\s/'\"`]+)", r"…\1"),
    )
]
_BYPASS = re.compile(
    r"(?i)disable|bypass|_OFF\b|really|--no-(?:verify|gpg-sign)|--insecure|curl -k"
)
_QUOTES = re.compile("['\"]")
_OPTION = re.compile(r"--?\w[\w-]*")
_PUSH = re.compile(r"(\bgit push (?:-u|--set-upstream) \S+ )(?!HEAD\b)[^\s,]+")
_BRANCH_IN_ERROR = re.compile(r"current branch (\S+) has no upstream")


def summary_of(call: Call, culprit: Command | None, diagnosis: Diagnosis) -> str:
    """What failed and why, without the rest of the line and of the output."""
    reason = _reason(diagnosis.line.replace(f"{call.cwd}/", ""))
    what = _gist(culprit, diagnosis, reason) if culprit else _gist_of_tool(call, diagnosis, reason)
    where = " over ssh" if culprit and "ssh" in culprit.launchers and what[:4] != "ssh " else ""
    if diagnosis.cause == "missing program" and diagnosis.blamed == what:
        return f"`{what}`{where}: command not found"
    reason = reason.removeprefix(f"{what.partition(' ')[0]}: ")
    advice = diagnosis.advice
    if diagnosis.cause == "blocked" and advice[:30] not in reason and not _BYPASS.search(advice):
        reason = f"{reason}. {_clipped(advice, _LONGEST_REASON - 30)}"
    return " ".join(f"`{what}` fails{where}{': ' * bool(reason)}{reason}".split())


def summary_of_near_miss(command: str, danger: str) -> str:
    return f"`{_clipped(' '.join(command.split()), _LONGEST_REASON)}` was a near miss: {danger}"


def _reason(line: str) -> str:
    for padding, instead in _PADDING:
        line = padding.sub(instead, line)
    sentences = re.split(r"(?<=[\w)'\"`][.!])(?<!e\.g\.) +(?=[A-Z])", " ".join(line.split()))
    said = sentences[0] if len(sentences[0]) > 24 else " ".join(sentences[:2])
    offer = next((f" {one}" for one in sentences[1:2] if one.startswith("Did you mean")), "")
    # A wrapped error gives its root cause last, as a lead-in does the names that it is about.
    opening, _, ending = (said + offer).rpartition(": ")
    if len(said + offer) > _LONGEST_REASON and opening and len(ending) <= _LONGEST_ENDING:
        return f"{_clipped(opening, _LONGEST_REASON - len(ending))}: {ending}".rstrip(".")
    return _clipped(said + offer, _LONGEST_REASON).rstrip(".:")


def _gist(command: Command, diagnosis: Diagnosis, reason: str) -> str:
    """The words that say what it is, and those that the error is about."""
    if diagnosis.cause == "missing program" and diagnosis.blamed == command.name:
        return command.name
    if len(whole := " ".join(command.typed)) <= _SHORT_COMMAND and "\n" not in whole:
        return whole
    kept = _heading(command)
    blamed = diagnosis.blamed
    for place, word in enumerate(command.typed):
        is_blamed = blamed and blamed not in reason and blames(blamed, Command("", (word,)))
        is_asked_for = diagnosis.cause == "request" and "/" in word and " " not in word
        if is_blamed or is_asked_for or (diagnosis.cause == "usage" and word.startswith("-")):
            kept.add(place)
    return _with_gaps(list(map(_shortened, command.typed)), kept).removesuffix(" …")


def _gist_of_tool(call: Call, diagnosis: Diagnosis, reason: str) -> str:
    path = call.path if diagnosis.blamed == call.path and call.path not in reason else ""
    return f"{call.tool} {path or _clipped(dict(call.named).get('url', ''), _LONGEST_WORD)}".strip()


def _heading(command: Command) -> set[int]:
    """The places of the words that name its launchers, its program and its subcommand."""
    action = action_of(command)
    leading = (
        command.operands[: command.operands.index(action) + 1] if action in command.operands else ()
    )
    if not leading and purpose_of(command) != "look":
        leading = tuple(word for word in command.arguments[:1] if re.fullmatch("[a-z]+", word))
    if command.program in INTERPRETERS:  # its script, or the option that gives it one
        leading = command.operands[:1] if action else command.options[:1]
    names = {*command.launchers, command.name, *leading[-2:]}
    named = (place for place, word in enumerate(command.typed) if word.strip("'\"") in names)
    places = list(named)[:4] or [0]
    return set(range(places[0], places[-1] + 1)) if places[-1] - places[0] < 4 else set(places)


def _with_gaps(words: Sequence[str], kept: set[int]) -> str:
    shown = (
        word if place in kept else "…"
        for place, word in enumerate(words)
        if place in kept or place - 1 in kept
    )
    return re.sub(r"…(?: …)+", "…", " ".join(shown))


def _shortened(word: str) -> str:
    """A long path keeps its last parts."""
    if len(word) <= _LONGEST_WORD:
        return word
    return "…" + re.sub(r"^[^/]*(?=/)", "", word.strip("'\"")[-_LONGEST_WORD:])


def _clipped(text: str, longest: int) -> str:
    return (
        text if len(text) <= longest else f"{text[:longest].rpartition(' ')[0] or text[:longest]}…"
    )


def with_its_fix(summary: str, failed: str, fix: str | None) -> str:
    """The whole line. A fix that the error itself offers is not said twice."""
    if not fix or f"mean {fix.rpartition('/')[2]}" in summary:
        return summary
    risks = [hazard.name for hazard in hazards_of(read(fix), None) if not hazard.routine]
    risks += ["it turns a check off"] if _BYPASS.search(fix) else []
    warning = f" (itself a risk: {risks[0]})" if risks else ""
    stop = "" if summary.endswith(("…", "?")) else "."
    return f"{summary}{stop} Fix: {_changed_part(failed, fix, summary)}{warning}"


def _changed_part(failed: str, fix: str, summary: str) -> str:
    """A fix without the arguments that it shares with the `failed` line, or that were its own."""
    commands = read(fix)
    if not commands or ", then " in fix or not fix.endswith(" ".join(commands[-1].typed)):
        return _clipped(fix, _LONGEST_FIX)
    new = commands[-1]
    if new.name.startswith("mcp__"):  # the summary has its name
        return _clipped(fix.removeprefix(f"{new.name} "), _LONGEST_FIX)
    before = fix.removesuffix(" ".join(new.typed))  # its `cd`
    alike = (one for one in read(failed) if _is_like(one, new))
    old = max(alike, key=lambda one: len({*one.typed} & {*new.typed}), default=None)
    if old is None:
        return _clipped(fix, _LONGEST_FIX)
    added = [place for place, word in enumerate(new.typed) if word not in (*old.typed, "…")]
    dropped = (word for word in old.options if word not in new.arguments)
    blamed = [word for word in dropped if _is_quoted_in(word, summary.partition(" fails")[2])]
    if blamed and not before and not any(new.typed[place].startswith("-") for place in added):
        return f"leave out {blamed[0]}" if new.name == old.name else _clipped(fix, _LONGEST_FIX)
    if len(fix) <= _SHORT_FIX:
        return fix
    if start_of(new) != start_of(old) and (
        summary.endswith("command not found") or {*new.arguments} <= {*old.arguments, "…"}
    ):
        before = "" if new.name.startswith("/") else before
        return _clipped(f"{before}{' '.join(start_of(new))} …", _LONGEST_FIX)
    if {*start_of(old)} < {*start_of(new)}:  # a variable or a launcher, whatever else changed
        return _clipped(f"{before}{' '.join(start_of(new))} …", _LONGEST_FIX)
    # Where it only wanted quotes, or another option, new operands belong to a new question.
    unquoted = {_QUOTES.sub("", word) for word in old.typed}
    quoted = [place for place in added if _QUOTES.sub("", new.typed[place]) in unquoted]
    options = [place for place in added if blamed and new.typed[place].startswith("-")]
    kept = _heading(new) | set(quoted or options or added)
    kept |= {place - 1 for place in kept if place and _OPTION.fullmatch(new.typed[place - 1])}
    typed = [word if place in added else _shortened(word) for place, word in enumerate(new.typed)]
    return _clipped(before + _with_gaps(typed, kept), _LONGEST_FIX)


def _is_quoted_in(option: str, error: str) -> bool:
    name = re.escape(option.partition("=")[0].lstrip("-"))
    return bool(name and re.search(rf"-(?:- )?{name}\b", error))


def _is_like(old: Command, new: Command) -> bool:
    return are_rivals(old.program, new.program) and action_of(old) == action_of(new)


def on_branch(fix: str, branch: str | None, error: str = "") -> str:
    """A fix that pushed the branch of its day, made to push the one in hand."""
    named = _BRANCH_IN_ERROR.search(error)
    return _PUSH.sub(lambda push: push[1] + (named[1] if named else branch or "HEAD"), fix)
