"""Failures that teach nothing: slips of the keyboard, and statuses that only answer a question."""

import re
from collections.abc import Iterable, Sequence

from ...messages.learning import Diagnosis
from ..text.edits import deletions, replacements, swaps
from .output import shows_failure
from .purposes import KNOWN_ACTIONS, KNOWN_PROGRAMS, action_of, purpose_of
from .shell import Command
from .tables import any_of, words

_NOT_INSTALLED = any_of(
    r"command not found: (\S+)|([^\s:]+): (?:command )?not found$|Command '(\S+)' not found",
    r"Unknown command:? '?([\w.-]+)'?$|'(\S+)' is not recognized as|No module named ([\w.]+)$",
    r"failed to run command .(\S+?).:",
)
_UNKNOWN_WORD = any_of(
    r"\b(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|no such|bad)(?: [\w-]+)? "
    r"(?:sub)?(?:command|option|argument|flag|switch|choice|reference|revision|operation)",
    r"is not a \S+ command|option \S+ is unknown|did not match any|subcommand wasn't",
    r"flag provided but not defined|has no command|not something we can merge",
    r"does not appear to be a git repository",
)
_UNKNOWN_FILE = any_of(
    r"^(?!\w+Error: ).*no such file|not found: |can't open file|cannot find module '/",
    r"cannot find or open|cannot (?:stat|access)|(?:file|path|directory) \S+ does not exist",
)
# Such a name is the project's own, so a missing one is worth knowing unless it is misspelt.
_UNKNOWN_TARGET = any_of(
    r"no rule to make target|missing script|(?:command|task|script) \S+ not found",
    r"no matching distribution|src refspec|does not contain recipe|is not in this registry",
    r"unknown (?:target|lifecycle phase|task|goal)|did you mean|unable to locate package",
    r"(?:database|protocol) \S+ (?:does not exist|not supported)|unsupported scheme",
    r"no such (?:service|container|image)|pull access denied|could not be found",
    r"no \w+ target named|find remote ref|command \S+ does not exist",
)
# Version control and file tools know all their names, so one that they do not know is a slip.
_UNKNOWN_NAME = any_of(r"not found|\bbad |not a valid|invalid|unknown|no such|does not exist")
_BAD_SYNTAX = any_of(
    r"^zsh: ?no matches found",
    r"\b(?:switch|option|flag) .{0,40}(?:requires|needs) an? (?:value|argument)",
    r"^\w+: missing .{0,20}operand|: no (?:input files|URL specified)|must give at least one",
    r"'remote-\w+' is not a git command",
    r"^curl: \(3\)|requires (?:at least|exactly) \d+ arg|: missing \w+ after",
    r": error: argument (?:to .-|\S+: invalid choice)|wrong expression passed to",
    r"invalid (?:\w+ )?value .{0,60} for .{0,20}option",
)
_LONGEST_WORD = 40
_SEPARATOR = re.compile("[:_-]")
_UNBALANCED = any_of(r"syntax error(?!, unexpected INVALID)|unexpected EOF|unmatched")
_UNKNOWN_HERE = ("missing program", "unknown option", "unknown task")
_COMMON_OPTIONS = words("""
    all amend branch cached color config dry-run force format global hard help message oneline
    output porcelain quiet rebase recursive release save-dev staged upgrade verbose version
    """)
_BRIEF_LINES = 4
_FROM_WITHIN = any_of(r"\.\w+:[\d(]|::|\bline \d+, in |\[\S*Makefile")
_BAD_CODE = any_of(r"syntax ?error|error in your SQL syntax|^(?:Name|Reference)Error: ")
_KEYWORDS = words("""
    alter between console create database delete distinct explain from group having import insert
    into join limit order print select table update values where
    """)
_ANSWERS = any_of(
    r"^(?:nothing (?:added )?to commit|no changes added to commit)",
    r"^No (?:stash entries|local changes)|^mkdir: .*File exists",
)
_LOCKED_OUT = any_of(
    r"unauthori[sz]ed|forbidden|must be logged in|credentials|token.*expired|expired ?token",
    r"connect to the docker daemon",
)
_GIT_REFUSES = any_of(
    r"^fatal: (?:not a git repository|detected dubious|unable to read|index file)"
)
_EXTENSIONS = words(
    "c cfg cpp env go h in ini java js json lock mjs mk o py rb rs sh sql toml ts txt yaml yml"
)
_COMMON_WORDS = (
    KNOWN_PROGRAMS
    | KNOWN_ACTIONS
    | words("""
    app bench compose cov coverage dev develop django docs env express flask index lodash main
    manage master numpy origin pandas preview react requests requirements run serve server start
    typescript watch workspace break-system-packages frozen-lockfile timeout dockerfile makefile
    analyze assets backup benchmark bundle client config database debug docker down example export
    fixtures frontend backend image integration migrations production proto reset schema shell
    smoke staging stop storybook types unit worker axios boto3 fastapi matplotlib pydantic scipy
    sqlalchemy torch activate http https nginx postgres redis ubuntu alpine venv
    """)
)


def is_an_answer(lines: Sequence[str]) -> bool:
    """Whether the status only says that there was nothing to do."""
    return any(map(_ANSWERS.match, lines[-2:])) and not shows_failure(lines)


def is_locked_out(commands: Sequence[Command], lines: Sequence[str]) -> bool:
    """Whether a tool could not even look, as `kubectl get` cannot without a login."""
    is_a_tool = any(action_of(command) not in ("", "diff", "grep", "log") for command in commands)
    return any(
        _GIT_REFUSES.match(line) or (is_a_tool and _LOCKED_OUT.search(line)) for line in lines[-4:]
    )


def is_mistyped(
    commands: Sequence[Command], lines: Sequence[str], exit_code: int | None, diagnosis: Diagnosis
) -> bool:
    """Whether the error blames a word of the command line itself, and that word is a slip.

    A program, option or task that is spelt right is no slip: it is missing here, and will be again.
    """
    if diagnosis.cause == "blocked":
        return False
    if diagnosis.cause == "shell syntax":
        return bool(_UNBALANCED.search(diagnosis.line))
    if diagnosis.cause == "missing program" and "=" in diagnosis.blamed:
        return True  # a variable that was set in the wrong place
    # A person's fingers slip in more ways than can be listed, and only the status tells of it.
    if (
        diagnosis.blamed
        and diagnosis.cause in _UNKNOWN_HERE
        and commands
        and diagnosis.blamed.rpartition("/")[2] in diagnosis.line
    ):
        return diagnosis.is_about_the_line and _is_misspelt(diagnosis, commands, lines)
    if any(map(_BAD_SYNTAX.search, lines[:3])):
        return True
    if diagnosis.cause == "usage" and any(one.options for one in commands):
        return False
    if any(map(_BAD_CODE.search, lines[:12])) and any(map(_misspells_a_keyword, commands)):
        return True
    missing = _missing_programs(lines)
    unnamed = (
        exit_code == 127 and not missing and all("command not found" in line for line in lines)
    )
    if any(_is_no_program(one) for one in commands if one.name in missing or unnamed):
        return True
    # An option that is spelt right and yet unknown points to a missing plugin, or an old tool.
    if _shows_usage(commands, lines) and not any(map(_UNKNOWN_WORD.search, lines[:6])):
        return True
    blamed = blamed_words(commands, lines)
    shown = set(re.findall(r"[a-z][\w-]+(?::[\w-]+)*", "\n".join(lines[:60]).lower()))
    for word, is_target in blamed.items():
        offered = _COMMON_WORDS | (shown - {_stem(other) for other in blamed})
        if not _is_well_known(word) and (not is_target or _has_a_misspelling(word, offered)):
            return True
    # However the tool words it. An error from within a file shows that the file's name was right.
    typed = (word for one in commands for word in (one.name, *one.arguments) if " " not in word)
    parts = re.findall(r"[a-z]{4,40}", " ".join(typed).lower()[:300])
    gave_up_at_once = len(lines) <= _BRIEF_LINES and not any(map(_FROM_WITHIN.search, lines))
    return gave_up_at_once and any(map(_is_fumbled, parts))


def _is_misspelt(diagnosis: Diagnosis, commands: Sequence[Command], lines: Sequence[str]) -> bool:
    word = _stem(diagnosis.blamed)
    if diagnosis.cause == "missing program":
        is_known = word.rstrip("0123456789") in KNOWN_PROGRAMS
        return not is_known and (_is_fumbled(word) or _misspells(word, KNOWN_PROGRAMS))
    if _is_well_known(diagnosis.blamed):
        return False
    offers = (line for line in lines[:60] if line != diagnosis.line or "mean" in line)
    shown = set(re.findall(r"[a-z][\w-]+(?::[\w-]+)*", "\n".join(offers).lower())) - {word}
    if len(word) < 5:  # short words are all near each other
        is_a_task = diagnosis.cause == "unknown task" and _misspells(word, KNOWN_ACTIONS)
        return (
            is_a_task or _is_fumbled(word) or any(sorted(word) == sorted(other) for other in shown)
        )
    return _has_a_misspelling(diagnosis.blamed, _COMMON_WORDS | _COMMON_OPTIONS | shown)


def respells(words_now: Iterable[str], commands: Sequence[Command], lines: Sequence[str]) -> bool:
    """Whether a later command only mends the spelling of a word that the error called unknown."""
    stems = {_stem(word) for word in words_now}
    for name in _missing_programs(lines) - KNOWN_PROGRAMS - stems:  # `got pull`, then `git pull`
        if len(name) <= _LONGEST_WORD and not stems.isdisjoint(replacements(name)):
            return True
    blamed = (_stem(word) for word in blamed_words(commands, lines) if not _is_well_known(word))
    return any(stem not in stems and _misspells(stem, stems) for stem in blamed)


def blamed_words(commands: Sequence[Command], lines: Sequence[str]) -> dict[str, bool]:
    """The words of a command that its error calls unknown, and whether each names a target."""
    blamed = {}
    for line in (*lines[:6], *lines[6:][-6:]):
        target, file = _UNKNOWN_TARGET.search(line), _UNKNOWN_FILE.search(line)
        usage, name = _UNKNOWN_WORD.search(line), _UNKNOWN_NAME.search(line)
        if not (target or file or usage or name):
            continue
        # A line opens with who is speaking, as in "cart.c:1: ", which is not who is blamed.
        said = re.sub(r"^\S+:\d+\S* |^npm \S+ ", "", line)
        tokens = re.split(r"[\s'\"`‘’,]+", said)
        named = {_bare(part) for token in tokens for part in (token, *re.split("[:=@]", token))}
        for command in commands:
            is_slip = usage or file or (name and _knows_its_names(command))
            if not (is_slip or target):
                continue
            script = (command.name,) if "/" in command.name else ()
            # A file that an install or a deployment needs belongs to the project too.
            needed = file and purpose_of(command) in ("install", "prepare", "deploy")
            schemes = [word.partition("://")[0] for word in command.operands if "://" in word]
            given = [word for word in command.arguments if not (file and word.startswith("-"))]
            for word in (*script, *schemes, *given):
                is_speaker = word == action_of(command) and not (usage or target or file)
                if _bare(word) and _bare(word) in named and not is_speaker:
                    blamed[word] = bool(not is_slip or needed or re.match(r"-\w+=", word))
    return blamed


def _missing_programs(lines: Sequence[str]) -> set[str]:
    return {m[m.lastindex or 0] for line in lines[-8:] if (m := _NOT_INSTALLED.search(line))}


def _knows_its_names(command: Command) -> bool:
    # What a commit prints comes from the project's hooks.
    if command.program == "git":
        return purpose_of(command) in ("record", "prepare") and action_of(command) != "commit"
    return purpose_of(command) == "files"


def _is_no_program(command: Command) -> bool:
    """Programs are few enough to list. Python's modules are not."""
    if command.program in KNOWN_PROGRAMS:
        return False
    last = command.program.rpartition(".")[2]
    known = KNOWN_PROGRAMS if last == command.program else _COMMON_WORDS
    return command.launchers[-1:] != ("python",) or (last not in known and _misspells(last, known))


def _shows_usage(commands: Sequence[Command], lines: Sequence[str]) -> bool:
    """Whether a common tool answers with its own usage, and so did not understand the line."""
    opening = "\n".join(lines[:4]).lower()
    return any(
        re.search(rf"^(?:\S+: )?(?:usage: |try .){re.escape(program)} ", opening, re.M)
        for program in KNOWN_PROGRAMS.intersection(command.program for command in commands)
    )


def _misspells_a_keyword(command: Command) -> bool:
    """In a line of code typed as an argument, as in `psql -c 'SELEC 1'`."""
    code = " ".join(word for word in command.arguments if " " in word or "(" in word)[:300]
    return any(
        word.removesuffix("s") not in _KEYWORDS
        and word not in _KEYWORDS
        and _misspells(word, _KEYWORDS)
        for word in re.findall(r"\b[a-z]{4,}\b", code.lower())
    )


def _is_fumbled(word: str) -> bool:
    """Whether it is a common word with two letters swapped or one doubled, which no name is."""
    undoubled = [each for at, each in enumerate(deletions(word)) if word[at - 1 : at] == word[at]]
    mended = swaps(word) + undoubled
    return word not in _COMMON_WORDS and not _COMMON_WORDS.isdisjoint(mended)


def _is_well_known(word: str) -> bool:
    extension = _bare(word).lstrip(".").partition(".")[2].rpartition(".")[2]
    return _stem(word) in _COMMON_WORDS and (not extension or extension in _EXTENSIONS)


def _bare(word: str) -> str:
    return word.partition("=")[0].rstrip("./").replace("::", "/").rpartition("/")[2].lstrip("-")


def _stem(word: str) -> str:
    return _bare(word).lower().lstrip(".").partition(".")[0]


def _has_a_misspelling(word: str, known: frozenset[str]) -> bool:
    """A script's name is often made of parts, as `test:unit` is."""
    if _stem(word) in _COMMON_WORDS:
        return True  # and yet not well known, so its extension is wrong
    parts = {_stem(word), *_stem(word).split(":")}
    return any(part not in _COMMON_WORDS and _misspells(part, known) for part in parts)


def _misspells(word: str, known: Iterable[str]) -> bool:
    """Whether one dropped, added, changed or swapped letter makes it a known word.

    Other punctuation is no slip of a finger: `db:seed` for `db_seed` is another tool's habit.
    """
    shortened = {word, *deletions(word[:_LONGEST_WORD])}
    return (
        len(word) > 2
        and any(
            abs(len(other) - len(word)) < 2
            and (
                len(other) > 3 or sorted(other) == sorted(word)
            )  # short words are all near each other
            and (word == other or _SEPARATOR.sub("", word) != _SEPARATOR.sub("", other))
            and not shortened.isdisjoint([other, *deletions(other[:_LONGEST_WORD])])
            for other in known
        )
    )
