"""What a project's sessions keep doing: the commands that work, and the checks that they trip."""

import re
from collections.abc import Iterator

from ...messages.learning import Call, CallResult, Tally
from .calls import commands_of
from .fixes import edited_in, folder_of
from .lessons import WORK
from .purposes import COSMETIC, at_work, only_asks, purpose_of
from .signatures import signature_of

ROUTINES = ("build", "test", "lint")
_LONGEST_COMMAND = 80


def tallies_of(call: Call, result: CallResult) -> Iterator[Tally]:
    if not result.failed:
        yield from (Tally("edit", path) for path in edited_in(call) if not path.startswith("/"))
    is_work = result.diagnosis.cause in WORK
    if result.nature == "success" or (result.nature == "failure" and not is_work):
        for purpose, line in routines_in(call):
            if not result.failed:
                yield Tally(purpose, digest_of(line))
            elif line.endswith(" ".join(w for w in result.culprit if w not in COSMETIC)):
                yield Tally(purpose, digest_of(line), has_stopped_working=True)
    yield from (Tally("check", name) for name in result.checks)


def routines_in(call: Call) -> Iterator[tuple[str, str]]:
    """The commands of a line that build, test or lint, as they would be typed again."""
    for command in at_work(commands_of(call)):
        line = " ".join(word for word in command.typed if word not in COSMETIC)
        folder = folder_of(command, call).removeprefix(call.cwd or ".").lstrip("/")
        line = f"cd {folder} && {line}" if folder else line
        is_portable = not re.search(r"[$\n]|(?:^|[ =])[/~]", line) and (
            not folder or folder_of(command, call).startswith(call.cwd or "")
        )
        is_short = len(line) <= _LONGEST_COMMAND
        if purpose_of(command) in ROUTINES and is_short and is_portable and not only_asks(command):
            yield purpose_of(command), line


def digest_of(line: str) -> str:
    return signature_of("routine", [line])
