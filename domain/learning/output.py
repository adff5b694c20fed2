"""Finds the few lines of a tool's output that tell what went wrong."""

import re
from collections.abc import Sequence

from .tables import any_of

_LONGEST_LINE = 300
_MOST_LINES = 4

_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\(B|\][^\x07\x1b\n]*\x07?)|[\x00-\x08\x0b-\x1f\x7f]"
)
# What a host wraps an error in, and the name that a task runner puts before each line of a task.
_WRAPPING = re.compile(
    r"</?tool_use_error>|^\[[a-z][\w:./@-]*\] +(?=\S)|^[\w.-]+[-_]\d+ +\| "
    r"|^[@\w/.-]+[: ](?:build|test|lint|check|typecheck|dev)[\w:-]*: "
)
_JSON_ERROR = re.compile(r'\{ ?"(?:error|detail)": ?(?:\{.*?"message": ?)?"((?:[^"\\]|\\.){12,})"')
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
    r"^ERROR task failed|^error: (?:recipe|script) \S+ (?:failed|exited)|^task: Failed to run",
    r"RECURSIVE_\w+_FIRST_FAIL +(?!Command \S+ not found)|run failed: command|^rake aborted",
    r"^husky - |^ERROR conda\.cli|^\$ |^Shell cwd was reset|^\[(?:STARTED|COMPLETED|SKIPPED)\]",
    r"^ERROR: command finished with error|^Failed: +\S+#|^command .* exited \(\d+\)",
    r"^std(?:out|err):$|^Bun v\d|^\W*persisted-output>|^Output too large \(|^Preview \(",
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
    r"|^rspec \S+ # (.+)|^FAIL +(\S+ > .+)|^\(fail\) (.+?)(?: \[[\d.]+m?s\])?$"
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
    r"|^Traceback \(most|^(?:FAILED|FAIL|not ok|E:)\s|^--- FAIL|BUILD FAIL|\berror TS\d+:"
    r"|ELIFECYCLE|^\(fail\) |^[1-9]\d* fail$|[Aa]ssertion failed|: can't open file '"
    r"|^\w*(?:Error|Exception)(?: \[\w+\])?: |^Exception in thread|panicked at|Segmentation fault"
    r"|\b[1-9]\d* (?:failed|failing)\b|^Found [1-9]\d* errors?\b(?!.* 0 remaining)"
    r"| [1-9]\d* errors? in "
    r"|: (?:command not found|not found|Permission denied|No such file or directory)$"
    r"|^ERROR task failed|^[1-9]\d* issues?:|^ERR_PNPM_|\*\* \w+ FAILED \*\*|\berror [A-Z]+\d+: "
    r"|^Diff in |^go: (?!downloading|added|upgraded|finding)"
    r"|^\S+\.\w+:\d+:\d+: (?!warning|note)|^✖ [1-9]|^error: script |\(HTTP [45]\d\d\)$|^GraphQL: "
    r"|command not found: |is not a git command|^! \[(?:remote )?rejected\]",
    re.M,
)
_SUCCESS = any_of(
    r"^=* ?\d+ passed(?!.*\b[1-9]\d* (?:failed|errors?))|^OK(?: \(|$)",
    r"^Successfully (?:installed|built)",
    r"^Tests: +\d+ passed|^test result: ok|BUILD SUCCESS",
)
_TEST_REPORT = re.compile(r"\b[1-9]\d* (?:fail(?:ed|ing|ures?)?)\b|^FAIL\b|TEST FAILED")
_FINDINGS = re.compile(
    r"\b[1-9]\d* (?:issues?|problems?|offenses?)\b|^Found [1-9]\d* errors?|could not compile"
    r"|[Ww]ould (?:be )?reformat|Code style issues"
)
_TRACEBACK = re.compile(r"Traceback \(most|at .*:\d+:\d+\)?$|goroutine \d+ |File \".*\", line \d")
# Quoted source, a diff, a search's hit, or a message that did not stop the program.
_CONTEXT = re.compile(
    r"\d+ *[|:-]|[|>+#*\"'{]|- |//|\S+\.\w+-\d+-|(?:npm )?(?i:warn|info|debug|note|hint)|\w+Warning"
    r"|.{0,60} WARN |(?!.*(?i:error|fatal)).*\b(?i:disabled|skipping|falling back|defaulting)\b"
)
_MOST_CHECKS = 8
# How linters name the rule that a line breaks.
_CHECK = re.compile(
    r"^\S+:\d+(?::\d+)?: .* [(\[]([a-z][a-z\d_-]{2,30})[)\]]$"  # golangci-lint, mypy, pylint
    r"|^(?:\S+:\d+:\d+: )?([A-Z]{1,4}\d{3,4}) "  # ruff, flake8
    r"|^\d+:\d+ +(?:error|warning) .*  (@?[a-z][\w/-]+)$"  # eslint
    r"|#\[(?:deny|allow|warn)\((clippy::\w+)\)\]|\b(MD\d{3})/|\b(SC\d{4})\b"
    r"|^\S+:\d+:\d+:? (?:[CWE]: (?:\[\w+\] )?)?(\w+/\w[\w/]+)\b"  # rubocop, biome
)
_NO_CHECKS = ("typecheck", "default", "syntax")  # the code did not compile


def lines_of(output: str) -> list[str]:
    """The lines as a terminal would leave them, without colours, blanks or the host's own."""
    rows = (_ESCAPES.sub("", row.rstrip("\r").rpartition("\r")[2]) for row in output.split("\n"))
    lines = (_unwrapped(row.strip()) for row in rows)
    return [line for line in lines if line and not _HOST_STATUS.match(line)]


def _unwrapped(row: str) -> str:
    if row.startswith('{"') and "}gh: " in row:  # gh prints its message after the server's reply
        row = row[row.rindex("}gh: ") + 1 :]
    if reply := _JSON_ERROR.match(row):
        row = reply[1]
    if row.startswith("<tool_use_error>Blocked: "):  # it repeats the command before it says why
        row = re.sub(r" followed by: .*?\. (?=To )", ". ", row, count=1)
    line = _WRAPPING.sub("", row[: 2 * _LONGEST_LINE]).strip()[:_LONGEST_LINE]
    return re.sub(r"^\(eval\):(?:\d+:)?", "zsh:", line)  # zsh's name for itself under `eval`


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


def is_context(line: str) -> bool:
    """Whether a line only shows something, whatever words of error it holds."""
    return bool(_CONTEXT.match(line))


def reports_failed_tests(lines: Sequence[str]) -> bool:
    return bool(failed_tests(lines)) or any(map(_TEST_REPORT.search, lines[-30:]))


def reports_findings(lines: Sequence[str]) -> bool:
    """Whether a compiler, linter or formatter sums up what it found."""
    return any(map(_FINDINGS.search, lines[-30:]))


def shows_a_traceback(lines: Sequence[str]) -> bool:
    return any(map(_TRACEBACK.match, lines))


def failed_tests(lines: Sequence[str]) -> dict[str, str]:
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


def checks_in(lines: Sequence[str]) -> tuple[str, ...]:
    found = (match[match.lastindex or 0] for line in lines if (match := _CHECK.search(line)))
    return tuple(dict.fromkeys(name for name in found if name not in _NO_CHECKS))[:_MOST_CHECKS]
