"""Which failures are one lesson, whichever file or argument each was met with."""

import re

from ...messages.learning import Call, Diagnosis
from .output import is_a_complaint
from .purposes import INTERPRETERS, action_of, purpose_of
from .shell import Command
from .signatures import normalise_error, signature_of
from .signs import DENIED

_WORD = re.compile(r"[^\s'\"`‘’()\[\]{},;]+")
_OPENING_WORDS = 3
_ROUTE_PARTS = 8


def lesson_signature(call: Call, culprit: Command | None, diagnosis: Diagnosis) -> str:
    """The signature of an error about the way that a tool is used, or "" for any other."""
    cause, blamed, tool = diagnosis.cause, diagnosis.blamed, tool_of(call, culprit)
    match cause:
        case "missing program" | "schema" | "missing path" | "too large" if blamed:
            marks = [blamed]
        case "missing path" if not call.shell:
            marks = [tool]
        case "setup" if blamed:  # a variable
            marks = [blamed]
        case "missing module" if blamed:
            marks = [normalise_error(blamed, call.cwd)]
        case "unknown option" | "unknown task" if blamed:
            marks = [tool, blamed.lstrip("-")]
        case "shell syntax":
            marks = [" ".join(normalise_error(diagnosis.line).split()[:2])]
        case "blocked" if DENIED.match(diagnosis.line):
            marks = [tool, action_of(culprit) if culprit else ""]
        case "blocked":
            opening = re.sub(r"^\S+ hook (?:blocking )?error: ", "", _template(call, diagnosis))
            marks = [" ".join(re.findall(r"[\w#-]+", opening)[:_OPENING_WORDS])]
        case "request":
            marks = [tool, _template(call, diagnosis), _route(call, culprit)]
        case "unknown option" | "unknown task" | "wrong folder" | "setup" | "access" | "usage":
            marks = [tool, _template(call, diagnosis)]
        case "repository" if is_a_complaint(diagnosis.line):
            marks = [tool, _template(call, diagnosis)]
        case _:
            return ""
    return signature_of(cause, marks)


def tool_of(call: Call, culprit: Command | None) -> str:
    """`pytest -x` and `python -m pytest` are one tool, but two Python scripts are two."""
    if culprit is None:
        return call.tool
    return (culprit.program in INTERPRETERS and action_of(culprit)) or culprit.program


def is_about_the_machine(diagnosis: Diagnosis, culprit: Command | None) -> bool:
    """Whether it would be the same in any project: the shell's ways, and what is installed."""
    if culprit is None or culprit.launchers or "/" in culprit.name:
        return False
    if diagnosis.cause == "missing program":
        return diagnosis.blamed == culprit.name
    if diagnosis.cause in ("unknown option", "usage"):
        return diagnosis.is_about_the_line and purpose_of(culprit) == "look"
    return diagnosis.cause == "shell syntax"


def _template(call: Call, diagnosis: Diagnosis) -> str:
    """The error without the values that it repeats from the call."""
    line = re.sub(r"(?<=current branch )\S+", "#", diagnosis.line)

    def masked(word: re.Match[str]) -> str:
        value = word[0].rstrip(".:")
        is_quoted = line[: word.start()].endswith(("'", '"', "`", "‘"))
        is_a_value = is_quoted or "/" in value or "." in value
        parts = value.rsplit("/", 2)[-2:]
        return "#" if is_a_value and all(part in call.command for part in parts) else word[0]

    return normalise_error(_WORD.sub(masked, line), call.cwd)


def _route(call: Call, culprit: Command | None) -> str:
    """The shape of the address that was asked for: a 404 says no more than that."""
    if url := dict(call.named).get("url"):
        return "/".join(url.split("/")[2:4])
    route = next((word for word in culprit.operands if "/" in word), "") if culprit else ""
    parts = route.partition("?")[0].split("/")[:_ROUTE_PARTS] if " " not in route else []
    return "/".join("#" if re.search(r"[\d$.]", part) else part for part in parts)
