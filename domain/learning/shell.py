"""Reads a shell command line as the simple commands that it runs.

tree-sitter parses it. Failed lines are often malformed, so the commands are gathered from the
tree's tokens, which survive a syntax error. Nothing is expanded, and nothing raises.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import dropwhile, islice

import tree_sitter_bash
from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Language, Node, Parser

from .tables import words

_LONGEST_LINE = 16_384
_MOST_COMMANDS = 100
_DEEPEST_NESTING = 4
_CHUNK_BYTES = 64
_PARSING_BUDGET = 1_500  # in chunks read; the longest line is 256 of them
_COST_OF_PROGRESS = 50  # tree-sitter reports progress every hundred steps


class Command(Struct, frozen=True):
    """One program that a line runs, seen through whatever launches it."""

    name: str  # as typed, with its path
    arguments: tuple[str, ...] = ()
    launchers: tuple[str, ...] = ()  # sudo, npx, uv, python and their like, outermost first
    fed: str = ""  # what a here-document or an earlier `echo` gives it to read
    writes: tuple[str, ...] = ()  # files that its output is sent to
    joiner: str = ""  # the operator that follows it
    typed: tuple[str, ...] = ()  # its words with quotes, variables and launchers; no redirections
    substituted: bool = False  # whether it is inside `$(…)`, backticks or `<(…)`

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

_PLAIN = (words(""), 0)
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
    **{(name,): _PLAIN for name in words("time nohup exec stdbuf bunx")},
    **{(name, "-m"): _PLAIN for name in words("python py")},
    **{(name, "run"): _PLAIN for name in words("poetry pipenv pdm hatch pipx pixi")},
    **{(name, "exec"): _PLAIN for name in words("bundle npm pnpm")},
    **{(name, "dlx"): _PLAIN for name in words("pnpm yarn")},
}

_BASH = Language(tree_sitter_bash.language())
_SUBSTITUTIONS = words("command_substitution process_substitution")
# Nodes that are part of one word, whatever blanks and operators they hold.
_WORD_PARTS = _SUBSTITUTIONS | words("""
    string translated_string expansion arithmetic_expansion brace_expression array heredoc_body
    """)
# Their own words are names and patterns, not commands.
_HEADERS = words("for_statement case_statement case_item function_definition")
_JOINERS = words("&& || | |& ; ;; & ( )")
_REDIRECTIONS = words("< > >> >| &> &>> >& <& << <<- <<<")
# The grammar would take the operator in `<<EOF|sh` for a part of the delimiter.
_CROWDED_DELIMITER = re.compile(r"<<-? ?[A-Za-z_]++(?=[;|&>])")
_QUOTED = re.compile(r"""'([^']*+)'?|"((?:[^"\\]|\\.)*+)"?|\\(.)""", re.S)


@lru_cache(maxsize=512)  # every rule asks for it
def _program(name: str) -> str:
    return _VERSIONED.sub(r"\1", name.rpartition("/")[2])


def read(line: str) -> tuple[Command, ...]:
    """Every simple command of `line`, in order. Substituted ones come before their pipeline."""
    return _read(line[:_LONGEST_LINE], 0)


@lru_cache(maxsize=256)
def _read(line: str, depth: int) -> tuple[Command, ...]:
    source = _CROWDED_DELIMITER.sub(r"\g<0> ", line).encode(errors="replace")
    nodes = _parse(source + b"\n").children  # the newline ends an unclosed here-document
    return tuple(islice(_commands_in(nodes, source, depth), _MOST_COMMANDS))


def _parse(source: bytes) -> Node:
    """The syntax tree. Error recovery is quadratic, so the input ends once a budget is spent."""
    budget = _PARSING_BUDGET

    def chunk(offset: int, _point: object) -> bytes:
        nonlocal budget
        budget -= 1
        return source[offset : offset + _CHUNK_BYTES] if budget > 0 else b""

    def progress(_offset: int, _has_error: bool) -> bool:
        nonlocal budget
        budget -= _COST_OF_PROGRESS
        return False

    return Parser(_BASH).parse(chunk, progress_callback=progress).root_node


def _commands_in(nodes: list[Node], source: bytes, depth: int) -> Iterator[Command]:
    pipeline: list[Command] = []
    for command, parts in _simple_commands(nodes, source):
        for inner in _substitutions(parts) if depth < _DEEPEST_NESTING else ():
            for one in _commands_in(inner.children[1:-1], source, depth + 1):
                yield replace(one, substituted=True)
        if command.name and pipeline and not command.fed:
            last = pipeline[-1]
            echoed = " ".join(last.operands) if last.program in ("echo", "printf") else ""
            command = replace(command, fed=echoed or last.fed)
        pipeline += _launched(command, depth) if command.name else ()
        if command.joiner != "|":
            yield from pipeline
            pipeline = []
    yield from pipeline


def _simple_commands(nodes: list[Node], source: bytes) -> Iterator[tuple[Command, list[Node]]]:
    """Each command as it is written, with the nodes of its words. Its name may be empty."""
    tokens = list(_tokens(nodes))
    bodies = (token for token, _ in tokens if token.type == "heredoc_body")
    typed: list[str] = []
    parts: list[Node] = []
    writes: list[str] = []
    fed = redirection = ""
    for text, word in [*_words(tokens, source), ("", [])]:
        parts += word
        if word and not redirection:
            typed.append(text)
        elif word:
            if redirection == "<<<":
                fed = _unquoted(text)
            elif redirection.startswith("<<") and (body := next(bodies, None)):
                fed = _text(source, body.start_byte, body.end_byte).removesuffix("\n")
                parts.append(body)
            elif redirection.endswith((">", ">|")) and not text.startswith("/dev/"):
                writes.append(_unquoted(text))
            redirection = ""
        elif text in _REDIRECTIONS:
            redirection = text
        elif parts:
            name, *arguments = _from_program([_unquoted(one) for one in typed]) or [""]
            joiner = "|" if text == "|&" else text
            shown = tuple(dropwhile(_KEYWORDS.__contains__, typed))
            yield Command(name, tuple(arguments), (), fed, tuple(writes), joiner, shown), parts
            typed, parts, writes, fed, redirection = [], [], [], "", ""


def _tokens(nodes: list[Node]) -> Iterator[tuple[Node, str]]:
    """The leaves below `nodes` in order, each with its parent's type. It does not recurse."""
    pending = [(node, "") for node in reversed(nodes)]
    while pending:
        node, parent = pending.pop()
        if node.type in _WORD_PARTS or not node.child_count:
            yield node, parent
        elif any(child.type == "((" for child in node.children[:2]):  # arithmetic, or its `for`
            pending += ((body, "") for body in node.children_by_field_name("body"))
        else:
            kind = parent if node.type in ("concatenation", "simple_expansion") else node.type
            pending += ((child, kind) for child in reversed(node.children))


def _words(tokens: list[tuple[Node, str]], source: bytes) -> list[tuple[str, list[Node]]]:
    """Touching tokens joined into words, with their nodes. An operator or a newline has none."""
    found: list[tuple[str, list[Node]]] = []
    end = tokens[0][0].start_byte if tokens else 0
    for token, parent in tokens:
        gap = _text(source, end, token.start_byte).replace("\\\n", "")
        text, end = _text(source, token.start_byte, token.end_byte), max(end, token.end_byte)
        if gap.strip() == "-":  # the grammar drops it from `python - <<EOF`
            found.append(("-", [token]))
        if "\n" in gap:
            found.append(("\n", []))
        if text in _JOINERS | _REDIRECTIONS and not parent.endswith("_expression"):
            found.append((text, []))
        elif token.type in ("comment", "file_descriptor", "heredoc_body", "heredoc_end"):
            continue
        elif parent in _HEADERS:
            found += [("for", [token]), (";", [])]
        elif not gap and found and found[-1][1]:
            found[-1][1].append(token)
            found[-1] = (found[-1][0] + text, found[-1][1])
        elif text:
            found.append((text, [token]))
    return found


def _substitutions(nodes: list[Node]) -> Iterator[Node]:
    """The outermost command substitutions among and below `nodes`."""
    pending = nodes[::-1]
    while pending:
        node = pending.pop()
        if node.type in _SUBSTITUTIONS:
            yield node
        else:
            pending += reversed(node.children)


def _text(source: bytes, start: int, end: int) -> str:
    return source[start:end].decode(errors="replace")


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
