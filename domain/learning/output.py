"""Finds the few lines of a tool's output that tell what went wrong."""

import re
from collections.abc import Sequence

from .tables import any_of

_LONGEST_LINE = 300
_MOST_LINES = 4

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*\x07?)|[\x00-\x08\x0b-\x1f\x7f]")
_HOST_STATUS = re.compile(
    r"(?:Error: )?(?:Exit code:?|Command (?:failed with exit|exited with non-zero status) code"
    r"|Process exited with code) (-?\d{1,9})$",
    re.I,
)
# Lines that follow any failure of their tool, or that are context and not cause.
_BOILERPLATE = any_of(
    r"^(?:hint|note|help|warning|info|debug|usage)\b",
    r"^(?:npm )?(?:warn|notice)\b|: (?:note|warning):",
    r"^Traceback \(most|^During handling of|^The above exception|^File \"|^at |^raise |^throw ",
    r"^\d* *\||^-->|^[>^~=_+-]|^\W*$|^(?:except|def|return|if|self|class|assert)\b",
    r"^\S*make(?:\[\d+\])?: (?:\*\*\* \[|Leaving|Entering)|^collect2:|^ninja: build stopped",
    r"^compilation terminated|linker command failed|^error: (?:could not compile|aborting due)",
    r"^error: (?:test failed, to rerun|failed to push some|subprocess-exited|metadata-generation)",
    r"^For more information|^Node\.js v|^Configuring incomplete|^-- |^\S+:\d+: \w+$",
    r"^npm (?:ERR!|error)(?:$| (?:A complete log|code|errno|path|syscall|command|To see)\b"
    r"| +(?:/|at |npm |Lifecycle|Log files|Did you|workspace|location|This is probably))",
    r"ELIFECYCLE|^error Command failed|^(?:Found )?\d+ (?:errors?|failed|problems?)\b|^failures:",
    r"^test result:|^(?:Tests?|Test Suites|Test Files):? +\d|^FAILED \(",
    r"^FAIL(?:$|\t)|^exit status",
    r"BUILD FAIL|^FAILURE: Build|^# (?:fail|pass|tests)|^(?:failureType|code|name|errno|stack): ",
    r"\b(?:0|no) (?:errors?|failed|failures)\b|\bPASSED\b|\.\.\. ok$|^(?:ok|PASS|✓|✔) ",
    r"^npm \S+ \w+$|^npm \S+ \w+ (?:This is related|Note that|In most cases)|^ERROR: usage:",
    r"^tar: (?:Error is not recoverable|Exiting with|Child returned)",
    r"^Execution of \S+ aborted|^BEGIN failed|^cc1\w*: all warnings",
    r"^\[ERROR\](?: -> \[Help| Tests run:|$)",
    r"\[\d+ characters truncated\]|^Your branch|^On branch|^ImportError while importing",
)
_INTERRUPTION = any_of(
    r"^KeyboardInterrupt$|\^C$",
    r"^\W*(?:\w+ ){0,2}(?:interrupted|cancell?ed|aborted) by (?:the )?user",
    r"^\S*make\S* \*\*\* .* Interrupt(?:: 2)?$",
)
_FAILED_TEST = re.compile(
    r"^(?:FAILED|ERROR) (\S+::\S+)|^(?:FAIL|ERROR): (\w+) \(|^--- FAIL: (\S+)"
    r"|^test (\S+) \.\.\. FAILED|^---- (\S+) stdout|^not ok \d+ - (.+)"
    r"|^(?:[✕✖]|●) (?!failing|Console|\d+ problem)(.+?)(?: \([\d.]+ ?m?s\))?$"
    r"|^rspec \S+ # (.+)|^FAIL +(\S+ > .+)"
)
# From the surest statement of a cause down to the faintest.
_EXCEPTION = re.compile(
    r"^(?:E +|Caused by: |\[cause\]: |Exception in thread \S+ |Uncaught )?"
    r"(?:[\w$]+\.)*(?:\w+(?:Error|Exception)\b|Error(?: \[\w+\])?:|[A-Z]\w+(?:Disconnected|Read):)"
    r"|^[a-z_]\w*(?:\.\w+)*\.[A-Z][a-z]\w+: |^E +(?:assert|fixture|Failed)\b"
)
_DIAGNOSTIC = any_of(
    r"(?:^|[\s:\]])(?:fatal(?: error)?|error|panic)(?: ?\[\w+\]| [A-Z]+\d+)?:",
    r"^npm (?:ERR!|error) |^\[?(?:ERROR|FATAL|CRITICAL)\b|(?-i:\s(?:ERROR|FATAL|CRITICAL)\]?\s)",
    r"\*\*\* |^CONFLICT |^! \[|undefined reference|panicked at|^assertion\b.*failed|^CMake Error",
    r"^\S+:\d+:\d+: |(?-i:^[A-Z]{1,4}\d{3,4} )|^\d+:\d+ +error |^E: |^curl: \(\d+\)|^ERR_|^Error\b",
    r"\bld: cannot|Segmentation fault|: (?:command )?not found$|: Permission denied|^Killed",
    r"^(?:Expected|Received|Caused by|symbol): |multiple definition of",
)
_COMPLAINT = any_of(
    r"\b(?:errors?|fail(?:ed|ure|s)?|cannot|can't|could ?n[o']t|unable|denied|refused|rejected)\b",
    r"\b(?:not (?:found|set|allowed|permitted|defined)|no such|missing|invalid|unknown|unbound)\b",
    r"\b(?:unexpected|unrecognized|does not|no space|timed out|forbidden|unauthorized|abort\w*)\b",
)
# Such a line names no cause itself. The one after it does.
_LEAD_IN = any_of(
    r"panicked at \S+:$",
    r"^CMake Error.*:$",
    r"(?:\berror|^Caused by):(?: \|-)?$",
    r"following \w+.*:$",
)
# Strict enough to call a failure where the host gives no exit status.
_FAILURE = re.compile(
    r"^(?:[\w./+-]+(?::\d+)*: )*(?:fatal(?: error)?|FATAL|error|ERROR|panic)(?:\[\w+\])?: "
    r"|^npm (?:ERR!|error) |^\S*make(?:\[\d+\])?: \*\*\* |^CONFLICT \(|^CMake Error|^curl: \(\d+\)"
    r"|^Traceback \(most|^(?:FAILED|FAIL|not ok|E:) |^--- FAIL|BUILD FAIL|\berror TS\d+:|ELIFECYCLE"
    r"|^\w*(?:Error|Exception)(?: \[\w+\])?: |^Exception in thread|panicked at|Segmentation fault"
    r"|\b[1-9]\d* (?:failed|failing)\b|^Found [1-9]\d* errors?\b(?!.* 0 remaining)"
    r"| [1-9]\d* errors? in "
    r"|: (?:command not found|not found|Permission denied|No such file or directory)$"
    r"|command not found: |is not a git command|^! \[(?:remote )?rejected\]",
    re.M,
)
_SUCCESS = any_of(
    r"^=* ?\d+ passed(?!.*\b[1-9]\d* (?:failed|errors?))|^OK(?: \(|$)",
    r"^Successfully (?:installed|built)",
    r"^Tests: +\d+ passed|^test result: ok|BUILD SUCCESS",
)


def lines_of(output: str) -> list[str]:
    """The lines as a terminal would leave them, without colours, blanks or the host's own."""
    rows = (_ESCAPES.sub("", row.rstrip("\r").rpartition("\r")[2]) for row in output.split("\n"))
    lines = (row.strip()[:_LONGEST_LINE] for row in rows)
    return [line for line in lines if line and not _HOST_STATUS.match(line)]


def exit_code_in(output: str) -> int | None:
    """The exit status that a host wrote on the first line."""
    status = _HOST_STATUS.match(output[:100].partition("\n")[0].strip())
    return int(status[1]) if status else None


def shows_failure(lines: Sequence[str]) -> bool:
    """Whether the output by itself proves a failure. A closing report of success overrules it."""
    for line in reversed(lines):
        if _FAILURE.search(line):
            return True
        if _SUCCESS.search(line):
            return False
    return False


def shows_interruption(lines: Sequence[str]) -> bool:
    """Whether the output ends as it does when a person stops the command."""
    return any(map(_INTERRUPTION.search, lines[-1:]))


def is_a_complaint(line: str) -> bool:
    """Whether a line says that something went wrong, and is not merely the last one printed."""
    return any(tier.search(line) for tier in (_EXCEPTION, _DIAGNOSTIC, _COMPLAINT))


def failed_tests(lines: list[str]) -> dict[str, str]:
    """The line that reports each failed test, by the test's name."""
    reports = (report for line in lines if (report := _FAILED_TEST.match(line)))
    return {report[report.lastindex or 0]: report.string for report in reports}


def causes(lines: list[str]) -> list[str]:
    """The lines that say most surely why it failed, the most telling first."""
    joined = [
        f"{line} {following}" if _LEAD_IN.search(line) or following[:4] == "--> " else line
        for line, following in zip(lines, [*lines[1:], ""], strict=False)
    ]
    said = [line for line in joined if not (_BOILERPLATE.search(line) or _FAILED_TEST.match(line))]
    found = [line for line in said if _EXCEPTION.match(line)]
    if "Traceback (most recent call last):" in lines:
        found.reverse()  # of chained exceptions, the last is the one that ended the program
    for tier in (_DIAGNOSTIC, _COMPLAINT):
        found = found or [line for line in said if tier.search(line)]
    telling: list[str] = []
    for line in found or said[-2:] or list(failed_tests(lines).values()) or lines[-2:]:
        if len(telling) < _MOST_LINES and not any(line in earlier for earlier in telling):
            telling.append(line)
    return telling
