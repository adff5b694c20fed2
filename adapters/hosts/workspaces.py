"""What a transcript records of the repository that its session worked in."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from ...domain.projects.remotes import normalise
from ...messages.events import AgentEvent, Turn, Workspace
from .fields import Unreadable, parse
from .records import lines_of

T = TypeVar("T")

_MAX_COMMITS = 8
# These match the JSON text of a line, so that most lines need not be parsed a second time.
_METADATA = re.compile(rb'"type": ?"(?:session_meta|worktree-state|pr-link)"')
_METADATA_BYTES = 1000
_PUSH_OR_COMMIT = re.compile(rb"git (?:-C |push|commit)")
_BRANCH = re.compile(rb'"gitBranch": ?"([\w./-]{1,200})"')
_GIT_COMMAND = re.compile(rb'"(?:command|cmd)\\?": ?.*?\bgit (?:-C \S+ )?(?:push|commit)\b')
_OTHER_FOLDER = re.compile(rb"\b(?:cd|-C) [\\\"']*([/~.][^\s\\\"';&]*)|git -C")
_PUSHED = re.compile(rb'(?:\\n|")To ([\w.@:/+~-]{1,500})\\n')
_COMMITTED = re.compile(rb'(?:\\n|")\[[\w./-]+ (?:\(root-commit\) )?([0-9a-f]{7,64})\] ')


def with_workspace(path: Path, events: Iterable[T]) -> Iterator[T]:
    """The events of the transcript at `path`, each with the workspace in which it began."""
    workspaces: dict[str | None, Workspace] = {}  # a database holds many sessions
    for event in events:
        if isinstance(event, AgentEvent | Turn):
            folder = event.project if isinstance(event, Turn) else event.cwd
            if folder and event.session not in workspaces:
                is_needed = ".jsonl" in path.suffixes and not os.path.isdir(folder)
                found = _recorded(path, folder) if is_needed else Workspace(folder)
                workspaces[event.session] = found
            yield replace(event, workspace=workspaces.get(event.session))
        else:
            yield event


def _recorded(path: Path, folder: str) -> Workspace:
    """The remote is what the host noted, else where most pushes went, else a pull request's."""
    named: dict[str, str] = {}
    pushes: Counter[str] = Counter()
    commits: dict[str, None] = {}
    is_here = False  # whether the latest push or commit ran in `folder`
    with suppress(Unreadable):  # the reader of the events reports it
        for line in lines_of(path):
            if _METADATA.search(line, 0, _METADATA_BYTES):
                named = _metadata(line) | named
            if "branch" not in named and (branch := _BRANCH.search(line)):
                named["branch"] = branch[1].decode()
            if command := _PUSH_OR_COMMIT.search(line) and _GIT_COMMAND.search(line):
                moved = _OTHER_FOLDER.search(command[0])
                is_here = not moved or os.fsdecode(moved[1] or b"").startswith(folder)
            elif is_here and (b"tool_result" in line or b"output" in line):
                pushes.update({url.decode() for url in _PUSHED.findall(line)})
                commits |= dict.fromkeys(name.decode() for name in _COMMITTED.findall(line))
                is_here = False
    urls = named.get("remote", ""), *(url for url, _ in pushes.most_common()), named.get("pull", "")
    remote = next(filter(None, map(normalise, urls)), None)
    # The commit that a session began at may be a template's, so it never overrules a remote.
    began_at = None if remote else named.get("commit")
    return Workspace(
        folder,
        main=named.get("main"),
        remote=remote and f"https://{remote}",  # without its credentials
        branch=named.get("branch"),
        commits=tuple(filter(None, (*commits, began_at)))[-_MAX_COMMITS:],
    )


def _metadata(line: bytes) -> dict[str, str]:
    with suppress(Unreadable):
        record = parse(line)
        git = record["payload"]["git"]
        found = {
            "remote": git.name("repository_url"),
            "commit": git.name("commit_hash"),
            "branch": git.name("branch"),
            "main": record["worktreeSession"].folder("originalCwd"),
            "pull": record.name("prUrl").partition("/pull/")[0],
        }
        return {key: value for key, value in found.items() if value}
    return {}
