"""Reads a shell command line as the simple commands that it runs.

The reader is forgiving, since failed lines are often malformed: it never raises and expands
nothing.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from .tables import words

_LONGEST_LINE = 16_384
_MOST_COMMANDS = 100
_DEEPEST_NESTING = 4


class Command(Struct, frozen=True):
    """One program that a line runs, seen through whatever launches it."""

    name: str  # as typed, with its path
    arguments: tuple[str, ...] = ()
    launchers: tuple[str, ...] = ()  # sudo, npx, uv, python and their like, outermost first
    fed: str = ""  # what a here-document or an earlier `echo` gives it to read
    writes: tuple[str, ...] = ()  # files that its output is sent to
    joiner: str = ""  # the operator that follows it

    @property
    def program(self) -> str:
        """Its name without folder or version, so that `.venv/bin/pip3.12` is `pip`."""
        return _program(self.name)

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(word for word in self.arguments if word.startswith("-"))

    @property
    def operands(self) -> tuple[str, ...]:
        """The arguments that are not options, starting with the subcommand if there is one."""
        rest = _after_options(self.arguments, _GLOBAL_OPTIONS.get(self.program, frozenset()))
        return tuple(word for word in rest if not word.startswith("-"))

    def has(self, letters: str, *long_options: str) -> bool:
        """Whether it is given one of the long options, or of the short ones, clustered or not."""
        return any(
            option.partition("=")[0] in long_options
            or (option[1:].isalpha() and not set(letters).isdisjoint(option[1:]))
            for option in self.options
        )


_VERSIONED = re.compile(r"^(python|pip|gcc|g\+\+|clang|php|ruby)-?[\d.]*(?:\.exe)?$")
_SHELLS = words("sh bash zsh dash ksh fish")
_KEYWORDS = words("if then else elif fi while until do done esac ! { }")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")

# Options that come before a subcommand and take a value.
_GLOBAL_OPTIONS = {
    "git": words("-C -c --git-dir --work-tree"),
    "make": words("-C -f -j --directory"),
    "npm": words("--prefix -w --workspace"),
    "pnpm": words("-C --dir -F --filter"),
    "yarn": words("--cwd"),
    "kubectl": words("-n --namespace --context --kubeconfig"),
    "helm": words("-n --namespace"),
    "aws": words("--profile --region"),
    "docker-compose": words("-f --file -p"),
}

_IN_CONTAINER = (words("-e --env -u --user -w --workdir"), 1)
# Each launcher's options that take a value, and how many operands come before the real command.
_LAUNCHERS: dict[tuple[str, ...], tuple[frozenset[str], int]] = {
    ("sudo",): (words("-u -g -h -p -C -D --user"), 0),
    ("doas",): (words("-u"), 0),
    ("env",): (words("-u -C"), 0),
    ("nice",): (words("-n"), 0),
    ("timeout",): (words("-s -k --signal"), 1),
    ("xargs",): (words("-I -n -P -d -L"), 0),
    ("npx",): (words("-p --package"), 0),
    ("uvx",): (words("--from --with -p --python"), 0),
    ("uv", "run"): (words("--with -p --python --extra --group --project --directory"), 0),
    ("conda", "run"): (words("-n --name -p"), 0),
    ("ssh",): (words("-i -p -o -l -F -J -L -R"), 1),
    ("docker", "exec"): _IN_CONTAINER,
    ("docker", "compose", "exec"): _IN_CONTAINER,
    ("docker-compose", "exec"): _IN_CONTAINER,
    ("kubectl", "exec"): (words("-n --namespace -c --container"), 1),
    **{
        tuple(launcher.split()): (frozenset(), 0)
        for launcher in (
            *("time", "nohup", "exec", "stdbuf", "bunx", "python -m", "py -m", "bundle exec"),
            *("poetry run", "pipenv run", "pdm run", "hatch run", "pipx run", "pixi run"),
            *("npm exec", "pnpm exec", "pnpm dlx", "yarn dlx"),
        )
    },
}

_PIECE = r"""'[^']*+'?|"(?:[^"\\]|\\.)*+"?|\\.?|`[^`]*+`?|\$\((?:[^()]|\([^()]*+\))*+\)?"""
_TOKEN = re.compile(
    r"(?P<blank>[^\S\n]+|\\\n|#[^\n]*)"
    r"|(?P<redirect>(?:\d|&)?(?:<<<|<<|>>|>&|<&|>\||>|<))"
    r"|(?P<joiner>&&|\|\||\|&?|[;&()\n])"
    rf"|(?P<word>(?:{_PIECE}|[^\s;&|()<>])++)",
    re.S,
)
_QUOTED = re.compile(r"""'([^']*+)'?|"((?:[^"\\]|\\.)*+)"?|\\(.)""", re.S)
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-? ?(['"\\]?)([A-Za-z_]\w*)['"]?""")


@lru_cache(maxsize=512)  # every rule asks for it
def _program(name: str) -> str:
    return _VERSIONED.sub(r"\1", name.rpartition("/")[2])


def read(line: str) -> tuple[Command, ...]:
    """Every simple command of `line`, in order."""
    return _read(line[:_LONGEST_LINE], 0)


@lru_cache(maxsize=256)
def _read(line: str, depth: int) -> tuple[Command, ...]:
    commands: list[Command] = []
    for command in islice(_simple_commands(line), _MOST_COMMANDS):
        if commands and commands[-1].joiner == "|" and not command.fed:
            source = commands[-1]
            echoed = " ".join(source.operands) if source.program in ("echo", "printf") else ""
            command = replace(command, fed=echoed or source.fed)
        commands += _launched(command, depth)
    return tuple(commands)


def _simple_commands(line: str) -> Iterator[Command]:
    line, documents = _without_here_documents(line)
    argv: list[str] = []
    writes: list[str] = []
    fed = redirect = ""
    for kind, text in [*((t.lastgroup, t[0]) for t in _TOKEN.finditer(line)), ("joiner", "")]:
        if kind == "redirect":
            redirect = text
        elif kind == "word":
            word = _unquoted(text)
            if not redirect:
                argv.append(word)
            elif redirect.endswith("<<"):
                fed = documents.get(word, word)
            elif redirect.endswith(">") and not word.startswith("/dev/"):
                writes.append(word)
            redirect = ""
        elif kind == "joiner":
            if argv := _from_program(argv):
                joiner = "|" if text == "|&" else text
                yield Command(argv[0], tuple(argv[1:]), (), fed, tuple(writes), joiner)
            argv, writes, fed, redirect = [], [], "", ""


def _without_here_documents(line: str) -> tuple[str, dict[str, str]]:
    """Lifts the bodies out first, since the quotes in them are only text."""
    kept: list[str] = []
    documents: dict[str, str] = {}
    rows = iter(line.split("\n"))
    for row in rows:
        opening = _HERE_DOCUMENT.search(row)
        if opening and (opening[1] or opening[2].isupper()):
            body = []
            for following in rows:
                if following.strip() == opening[2]:
                    break
                body.append(following)
            label = f"{opening[2]}.{len(documents)}"
            documents[label] = "\n".join(body)
            row = f"{row[: opening.start()]}<<{label}{row[opening.end() :]}"
        kept.append(row)
    return "\n".join(kept), documents


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda m: m[1] or m[3] or re.sub(r'\\(["\\$`])', r"\1", m[2] or ""), word)


def _from_program(argv: Sequence[str]) -> list[str]:
    """`argv` from its program on: past keywords and variable prefixes, and empty for a `for`."""
    for place, word in enumerate(argv):
        if word not in _KEYWORDS and not _ASSIGNMENT.match(word):
            return [] if word in ("for", "case") else list(argv[place:])
    return []


def _after_options(argv: Sequence[str], valued: frozenset[str]) -> Sequence[str]:
    place = 0
    while place < len(argv) and argv[place].startswith(("-", "+")):
        place += 2 if argv[place] in valued else 1
    return argv[place:]


def _launched(command: Command, depth: int) -> list[Command]:
    """What `command` really runs: itself, unless it is a launcher or a shell given a script."""
    if depth >= _DEEPEST_NESTING:
        return [command]
    launchers = (*command.launchers, command.program)
    argv = _handed_on(command)
    if command.program in _SHELLS and command.has("c") and command.operands:
        script = next((word for word in command.operands if " " in word), command.operands[0])
    elif command.program in _SHELLS and command.fed and not command.operands:
        script = command.fed
    elif command.program == "ssh" and argv:
        script = " ".join(argv)
    elif argv:
        inner = replace(command, name=argv[0], arguments=tuple(argv[1:]), launchers=launchers)
        return _launched(inner, depth + 1)
    else:
        return [command]
    run = [replace(one, launchers=launchers + one.launchers) for one in _read(script, depth + 1)]
    return [*run[:-1], replace(run[-1], joiner=command.joiner)] if run else [command]


def _handed_on(command: Command) -> list[str]:
    leading = _GLOBAL_OPTIONS.get(command.program)
    arguments = _after_options(command.arguments, leading) if leading else command.arguments
    argv = (command.program, *arguments)
    for length in (3, 2, 1):
        if launcher := _LAUNCHERS.get(argv[:length]):
            valued, operands = launcher
            rest = _after_options(argv[length:], valued)[operands:]
            return _from_program(_after_options(rest, valued))
    return []
