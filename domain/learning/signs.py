"""How shells, argument parsers, package managers and agents' hosts word each kind of error.

These say what went wrong. How often each kind is a lesson is fitted: see `lessons.py`.
"""

import re

from ...messages.learning import Cause
from .tables import any_of

SHELL = r"^(?:\S*/)?(?:ba|z|da|k|fi)?sh(?::\w+)?:(?: -c:| eval:)? ?(?:line )?(?:\d+:)? ?"
_NAME = r"""['"`‘]?([\w@./+-][^\s'"`‘’,;]*?)['"`’]?"""
_LAST_NAME = rf"{_NAME}(?=[.:,;]?(?:\s|$))"
_UNKNOWN = r"\b(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|no such|bad)"
_CANNOT = r"(?:could not|couldn't|cannot|can't|unable to)"

SIGNS: dict[Cause, re.Pattern[str]] = {
    "blocked": any_of(
        r"^\w+:\S+ hook (?:blocking )?error|^Blocked\b|^Permission to use .* has been denied",
        r"\b(?:blocked|denied) by (?:a |the )?(?:hook|polic)|\bsandbox.{0,30}\bden[iy]",
        r"protected branch|repository rule violations|pre-receive hook declined",
        r"paths are ignored by one of your|refusing to ",
        r"externally.managed.environment|outside (?:of )?(?:the )?allowed",
    ),
    "missing program": any_of(
        r"command not found: (\S+)|([^\s:]+): command not found$|'(\S+)' is not recognized as",
        rf"{SHELL}([^\s:]+): not found$|^env: {_NAME}: No such file|bad interpreter",
        rf"\bCommand {_NAME} not found|failed to (?:run command|spawn):? {_LAST_NAME}",
        rf"\bspawn (\S+) ENOENT|{_NAME}: executable file not found",
        r"could not determine executable to run|no (?:such|preset) version|is not a valid shim",
    ),
    "shell syntax": any_of(
        rf"{SHELL}no matches found: (.+)|{SHELL}read-only variable: (\S+)",
        rf"{SHELL}(?:parse error|bad (?:substitution|pattern|math)|=+\S* not found)",
        rf"{SHELL}(?:unknown file attr|\S+: event not found|condition expected)",
        rf"{SHELL}(?:syntax error|unexpected EOF|unmatched|.*: bad substitution)",
        rf"{SHELL}no such file or directory: \S+ \S",  # zsh does not split a variable into words
    ),
    "unknown option": any_of(
        rf"{_UNKNOWN} (?!keyword)(?:\w+ ){{0,2}}(?:option|flag|switch|argument)s?(?:\(s\))?"
        rf"(?: --|:)? (?!for ){_NAME}(?:=\S*)?(?=[.:,;]?(?:\s|$))",
        rf"flag provided but not defined: (\S+)|option {_NAME} (?:is unknown|not recogni[sz]ed)",
        rf"\b(?:option|flag) {_NAME} (?:was|has been|is no longer) (?:removed|replaced|supported)",
        rf"(?:n't|not) accept argument {_LAST_NAME}|unknown (?:JSON )?field:? {_LAST_NAME}",
        r"error parsing flag (\S+?):|(-\w+): unknown (?:primary|option)|unknown (?:predic|switch)",
    ),
    "unknown task": any_of(
        rf"no rule to make target {_LAST_NAME}|missing script:? {_LAST_NAME}|has a {_NAME} script",
        rf"\b(?:script|task|recipe|agent type|scheme|target) {_NAME} (?:not found|does not exist)",
        rf"{_UNKNOWN} (?:sub)?(?:command|skill|task|target|tool available):? {_LAST_NAME}",
        rf"(?:script not found|contain recipe|no task|build task|lifecycle phase) {_LAST_NAME}",
        rf"(?:no \w+ target|contain a scheme) named {_LAST_NAME}|no projects matched the filter",
        rf"{_NAME} is not a \S+ command|invalid choice: {_LAST_NAME}",
        rf"{_CANNOT} find (?:command|task) {_LAST_NAME}|command {_NAME} is not defined",
        rf"package ID specification {_NAME} did not match",
    ),
    "wrong folder": any_of(
        r"could not find .\S+. in .* or any parent|not a git repository|cannot find main module",
        r"go\.mod file not found|does not contain (?:main module|an? \w+ project)",
        r"could not (?:read|find) (?:a )?package\.json|NO_(?:PKG|IMPORTER)_MANIFEST",
        r"\bno .?(?:package\.json|pyproject\.toml|justfile|makefile found|POM in)",
        rf"no configuration file provided|{_CANNOT} find an? (?:\w+ ){{0,2}}(?:config|root dir)",
        r"could not locate Gemfile|\bMSB10(?:03|09|11)\b",
    ),
    "missing module": any_of(
        rf"no module named {_LAST_NAME}|cannot find (?:module|package) {_LAST_NAME}",
        rf"cannot load such file -- (\S+)|no such module {_LAST_NAME}|there is no package called",
        r"no required module provides package (\S+?);|library not (?:loaded|found)|shared librar",
        r"(\S+\.h)'?:? (?:No such file or directory|file not found)|GemNotFound|can't find crate",
    ),
    "setup": any_of(
        r"\brequires? (?:\S+ ){0,3}(?:version|[>=]=? ?\d)|unsupported (?:engine|version|platform)",
        r"\bversion\b.{0,60}\b(?:is required|not supported|incompatible|mismatch|too old)",
        r"\b(?:is|are) not (?:installed|trusted|configured|initiali[sz]ed|running|enabled)\b",
        r"(?-i:\b([A-Z][A-Z\d]*_[A-Z\d_]+))\W? (?:\w+ ){0,3}(?:not set|required|be set|missing)",
        r"no virtual ?env|lock ?file.{0,60}(?:up.to.date|needs|frozen|out of (?:date|sync))",
        r"go\.mod needed|missing go\.sum|build constraints exclude|\bno TTY|not a (?:tty|terminal)",
        r"address already in use|EADDRINUSE|ECONNREFUSED|connection refused",
        r"connect to the docker daemon|executable doesn't exist|migrations? (?:is|are) pending",
        r"\bmodel\b.{0,40}(?:does not exist|not supported)|must install or update",
        r"no tracking information|has no upstream branch|dubious ownership",
        r"failed to (?:sign|write commit)|xcode-select: error",
        r"^(?:npm (?:ERR!|error) )?(?:ERESOLVE|ERR_PNPM_(?!RECURSIVE))",
    ),
    "access": any_of(
        r"permission denied|operation not permitted|\bE(?:ACCES|PERM)\b|read-only file system",
        r"\bunauthori[sz]ed\b|\bforbidden\b|\bHTTP 40[13]\b|not (?:logged in|authenticated)",
        r"authentication (?:failed|required)|missing required scopes?|not accessible by",
        r"must be logged in|a password is required",
    ),
    "request": any_of(
        r"\(HTTP 4\d\d\)|^HTTP 4\d\d\b|returned error: 4\d\d|status code 4\d\d|\bGraphQL: ",
        r"could not resolve to an? \w+|validation (?:error|failed)|MCP error -\d+",
    ),
    "schema": any_of(
        rf"\b(?:relation|column|table|role|database) {_NAME} does not exist",
        rf"no such (?:table|column): {_LAST_NAME}|unknown column {_LAST_NAME}",
    ),
    "usage": any_of(
        r"accepts (?:at most |between )?\d.* arg|requires (?:at least|exactly) \d+ arg",
        r"too many arguments|arguments are required|required (?:flag|option|argument)",
        r"(?:must|cannot) be (?:provided|specified|used)|mutually exclusive",
        r"invalid value .{0,60} for|pathspec '(-\w+)'|^stat: .*'%",
        r"^g?(?:sed|awk|date|stat|xargs|find|head|tail): (?!.*(?:No such file or dir|denied))",
        r"^(?:\S+: )?usage: +\S",
    ),
}
"""The first kind that any line shows is the cause. A pattern's group is the word that it blames."""

DENIED = re.compile(r"Permission to use |Hook \S+ denied this")
NO_SUCH_PROGRAM = any_of(
    rf"{SHELL}(\S+): No such file or directory$|{SHELL}no such file or directory: (\S+)$"
)
CONFLICT = any_of(r"^CONFLICT \(|could not apply \w+|unmerged (?:files|paths)")
STATE_OF_THE_DAY = any_of(
    r"\[rejected\]|would be overwritten|(?:unstaged|uncommitted) changes|index\.lock|already exists"
)
MISSING_PATH = any_of(
    r"^(?:File|Path|Directory) does not exist|no such file or directory|can't open file|\bENOENT\b"
)
TOO_LARGE = any_of(r"exceeds (?:the )?maximum")
HOST_PROTOCOL = any_of(
    r"^(?:Sibling tool call|Cancelled: parallel|File has (?:not been read|been modified))",
    r"^(?:String to replace|Found \d+ matches|No changes to make|InputValidationError|EISDIR)",
    r"^No (?:task|shell) found|^Task (?:not found|\S+ is not running)|^Lock file is already",
    r"No such tool available: \w+[^\w-]|^Error editing|^Failed to edit|could not find the string",
    r"requested permissions|requires? approval",
)
ADVICE = re.compile(
    r"(?:^|[.:;] )((?:[^.:;]{0,60} )?(?i:run|use|try|set|pass|unset):? +"
    r"(?:[`'\"-]|the \w+ env|\w+_\w|[A-Z]\w+ with).*?)(?:\. |\.?$)"
)
