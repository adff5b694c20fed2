"""Finds and reads the files that agents load by themselves: CLAUDE.md, AGENTS.md and their like."""

import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..base.decoding import decode
from ..domain.rules.instructions import InstructionFile, Instructions
from ..domain.text import frontmatter
from ..domain.text.redaction import redact
from .projects import work_tree_of

_LARGEST_FILE = 256 * 1024
_MOST_FILES = 200
_DEEPEST_IMPORT = 5
_MEMORY_LINES = 200  # of MEMORY.md, which is all that Claude Code loads
_IMPORT = re.compile(r"(?<!\S)@([\w~./-]*\w)")
# Not read as YAML, which the globs beside it (`globs: *.ts`) often are not.
_ALWAYS_APPLIES = re.compile(r"^alwaysApply: *true\b", re.M)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.S)

_CLAUDE = frozenset({"claude-code"})
_GEMINI = frozenset({"gemini"})
_CURSOR = frozenset({"cursor"})


class _Parsed(NamedTuple):
    file: InstructionFile
    imports: list[Path]
    is_always_loaded: bool


def read_instructions(folder: str | None, host: str | None = None) -> Instructions:
    """What applies to an agent working in `folder`. It blocks; unchanged files cost a stat."""
    if not folder or not os.path.isabs(folder):
        return Instructions()
    files: dict[str, InstructionFile] = {}
    loaded: dict[str, InstructionFile] = {}
    root = Path(work_tree_of(folder) or folder)
    for path, hosts in _candidates(Path(folder), root):
        depth = _DEEPEST_IMPORT if hosts & (_CLAUDE | _GEMINI) else 0
        for parsed in _with_imports(path, depth, set()):
            files[parsed.file.path] = parsed.file
            if host in hosts and parsed.is_always_loaded:
                loaded[parsed.file.path] = parsed.file
        if len(files) >= _MOST_FILES:
            break
    return Instructions(files.values(), loaded.values(), os.path.realpath(root))


def _candidates(folder: Path, root: Path) -> Iterator[tuple[Path, frozenset[str]]]:
    """Each place where instructions may be, nearest first, with the hosts that look there."""
    for place in (folder, *folder.parents):
        has_agents_file = os.path.exists(place / "AGENTS.md")
        is_inside = place.is_relative_to(root)
        yield (
            place / "CLAUDE.md",
            _CLAUDE | ({"opencode"} if is_inside and not has_agents_file else set()),
        )
        yield place / ".claude/CLAUDE.md", _CLAUDE
        yield place / "CLAUDE.local.md", _CLAUDE
        yield from _each(place / ".claude/rules", "*.md", _CLAUDE)
        if is_inside:
            yield from _codex_files(place, frozenset({"cursor", "opencode"}))
            yield place / "GEMINI.md", _GEMINI
            yield place / ".cursorrules", _CURSOR
            yield from _each(place / ".cursor/rules", "*.md*", _CURSOR)
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    yield claude / "CLAUDE.md", _CLAUDE
    yield from _each(claude / "rules", "*.md", _CLAUDE)
    for checkout in dict.fromkeys((root, _main_checkout(root))):
        slug = re.sub(r"[^A-Za-z0-9]", "-", str(checkout))
        yield claude / "projects" / slug / "memory/MEMORY.md", _CLAUDE
    yield from _codex_files(Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser())
    yield from _gemini_files(root)
    config = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser()
    yield config / "opencode/AGENTS.md", frozenset({"opencode"})


def _codex_files(
    place: Path, others: frozenset[str] = frozenset()
) -> Iterator[tuple[Path, frozenset[str]]]:
    override = place / "AGENTS.override.md"
    yield override, frozenset({"codex"})
    yield place / "AGENTS.md", others if os.path.exists(override) else others | {"codex"}


def _gemini_files(root: Path) -> Iterator[tuple[Path, frozenset[str]]]:
    gemini = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
    yield gemini / "GEMINI.md", _GEMINI
    with suppress(OSError, ValueError, LookupError, TypeError):
        name = json.loads((gemini / "projects.json").read_bytes())["projects"][str(root)]
        yield gemini / "tmp" / name / "memory/MEMORY.md", _GEMINI


def _main_checkout(root: Path) -> Path:
    """Claude Code keeps one memory for all the worktrees of a repository."""
    with suppress(OSError):
        pointer = (root / ".git").read_text(errors="replace")
        if found := re.match(r"gitdir: (.*)/\.git/worktrees/", pointer):
            return Path(os.path.normpath(root / found[1]))
    return root


def _each(folder: Path, glob: str, hosts: frozenset[str]) -> Iterator[tuple[Path, frozenset[str]]]:
    if os.path.isdir(folder):
        yield from ((path, hosts) for path in sorted(folder.rglob(glob)))


def _with_imports(path: Path, depth: int, seen: set[str]) -> Iterator[_Parsed]:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or len(seen) >= _MOST_FILES:
            return
        parsed = _parse(os.path.realpath(path), status.st_mtime, status.st_ctime_ns, status.st_size)
    except OSError:
        return
    if parsed.file.path not in seen:
        seen.add(parsed.file.path)
        yield parsed
        for imported in parsed.imports if depth else ():
            yield from _with_imports(imported, depth - 1, seen)


@lru_cache(maxsize=2 * _MOST_FILES)
def _parse(path: str, saved_at: float, *_version: int) -> _Parsed:
    with open(path, "rb") as file:
        saved = decode(file.read(_LARGEST_FILE))
    page = frontmatter.read(saved)
    text = redact(page.body)
    if path.endswith("/memory/MEMORY.md") and "/projects/" in path:
        text = "\n".join(text.split("\n")[:_MEMORY_LINES])
    names = _IMPORT.findall(_CODE.sub("", text))
    imports = [Path(path).parent / os.path.expanduser(name) for name in names]
    # A rule file that names paths is loaded only once the agent touches one of them.
    if "/.cursor/rules/" in path:
        is_always_loaded = _ALWAYS_APPLIES.search(saved) is not None
    else:
        is_always_loaded = not page.texts("paths")
    return _Parsed(InstructionFile(path, text, saved_at), imports, is_always_loaded)
