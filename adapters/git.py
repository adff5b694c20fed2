"""Reads commits and committed files. Every call blocks.

A repository's own configuration can name programs: filters, text converters, a file-system
monitor, a signature checker, a transport for missing objects. Watching a folder must not run
them, so only commands that never read a file's content from the work tree are used, the monitor
is turned off, and every transport is forbidden.
"""

import hashlib
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..base.decoding import decode
from ..domain.watching.file_kinds import MAX_FILE_BYTES
from .projects import git_directory

MAX_COMMITS = 1000
_TIMEOUT_SECONDS = 20
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
}


class GitFailed(Exception):
    """Git failed. The message is the first line of its standard error."""


class GitMissing(GitFailed):
    """There is no git to run."""


class Commit(NamedTuple):
    name: str
    time: int
    message: str


def commits_since(folder: str, known: str | None) -> list[Commit]:
    """The latest commits that touch `folder` and are not reached from `known`, oldest first.

    Raises `GitFailed` if the repository cannot be read.
    """
    options = [f"--max-count={MAX_COMMITS}", "--encoding=UTF-8", "--format=%x00%H %at %B%x00"]
    revisions = ["HEAD", f"^{known}"] if known else ["HEAD"]
    paths = [] if os.path.lexists(os.path.join(folder, ".git")) else ["."]
    output = _git(folder, "rev-list", "--ignore-missing", *options, *revisions, "--", *paths)
    commits = []
    for record in output.split(b"\0")[1::2]:
        name, time, message = decode(record).split(" ", 2)
        commits.append(Commit(name, int(time or 0), message.strip()))
    return commits[::-1]


def remotes(folder: str) -> dict[str, str]:
    """The URL of each remote by its name, after `insteadOf`. Raises `GitFailed`."""
    lines = os.fsdecode(_git(folder, "remote", "--verbose"))
    return dict(re.findall(r"^(\S+)\t(.+) \(fetch\)", lines, re.MULTILINE))


def root_commits(folder: str) -> list[str]:
    """The first commit of `HEAD`. In a shallow clone it is only where the history was cut."""
    options = ["--max-parents=0", "--first-parent", "--ignore-missing"]
    return _git(folder, "rev-list", *options, "HEAD", "--").decode().split()


def branches(folder: str) -> list[str]:
    """The names of local and remote branches, without the remote's name."""
    refs = decode(_git(folder, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"))
    return re.findall(r"^refs/(?:heads|remotes/[^/]+)/(.+)", refs, re.MULTILINE)


def newest_commits(folder: str) -> list[str]:
    """The hashes of the latest commits on any branch, or in a reflog."""
    limit = f"--max-count={2 * MAX_COMMITS}"
    return _git(folder, "rev-list", "--all", "--reflog", limit, "--").decode().split()


def tracked_but_ignored(work_tree: str) -> list[str]:
    """The files that git tracks although an ignore file names them. Raises `GitFailed`."""
    listed = _git(work_tree, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    return os.fsdecode(listed).split("\0")[:-1]


def is_ignored(work_tree: str, path: str) -> bool:
    """Whether git leaves out this file, which need not exist. Outside git nothing is ignored."""
    try:
        return bool(_git(work_tree, "check-ignore", "--", path))
    except GitFailed:  # which is also how it says no
        return False


def attribute(work_tree: str, name: str, path: str) -> str:
    """A file's value of one attribute, or `unspecified`. Raises `GitFailed`."""
    return os.fsdecode(_git(work_tree, "check-attr", "-z", name, "--", path).split(b"\0")[2])


def committed_texts(work_tree: str, paths: Sequence[str]) -> dict[str, str]:
    """What `HEAD` holds for each of `paths` that it has, or nothing if git cannot say."""
    try:
        return _committed_texts(work_tree, paths)
    except GitFailed:
        return {}


def _committed_texts(work_tree: str, paths: Sequence[str]) -> dict[str, str]:
    asked = [path for path in paths if "\n" not in path and not path.endswith("\r")]
    names = b"".join(b"HEAD:%s\n" % os.fsencode(path[len(work_tree) + 1 :]) for path in asked)
    blobs: dict[str, tuple[bytes, int]] = {}
    answers = _git(work_tree, "cat-file", "--batch-check", stdin=names).split(b"\n")
    for path, answer in zip(asked, answers, strict=False):
        match answer.split():
            case [name, b"blob", size] if size.isdigit() and int(size) <= MAX_FILE_BYTES:
                blobs[path] = name, int(size)
    names = b"".join(name + b"\n" for name, _ in blobs.values())
    output = _git(work_tree, "cat-file", "--batch", stdin=names) if blobs else b""
    texts, end = {}, -1
    for path, (_, length) in blobs.items():
        start = output.find(b"\n", end + 1) + 1
        end = start + length
        texts[path] = decode(output[start:end])
    return texts


def written_by_git(work_tree: str, texts: Mapping[str, str]) -> set[str]:
    """The paths whose text git held before the file did, as after a checkout, merge or stash.

    Git writes a file before it moves `HEAD`, and a stash never moves it, but whatever it writes
    is among its objects first. An object that is younger than its file came from `git add`.
    """
    candidates = [(path, name) for path, text in texts.items() for name in _blob_names(text)]
    asked = "".join(f"{name}\n" for _, name in candidates).encode()
    try:
        answers = _git(work_tree, "cat-file", "--batch-check", stdin=asked).splitlines()
        held = [
            one for one, answer in zip(candidates, answers, strict=False) if b" blob " in answer
        ]
        found = _git(work_tree, "rev-parse", "--git-path", "objects") if held else b""
    except GitFailed:
        return set()
    objects = os.path.join(work_tree, os.fsdecode(found.removesuffix(b"\n")))
    return {
        path
        for path, name in held
        if _modified_at(os.path.join(objects, name[:2], name[2:])) <= _modified_at(path)
    }


def _blob_names(text: str) -> set[str]:
    """What git would call `text`, with either line end and in either kind of repository."""
    contents = {text.encode(), text.replace("\n", "\r\n").encode()}
    return {
        hashlib.new(algorithm, b"blob %d\0%s" % (len(content), content)).hexdigest()
        for algorithm in ("sha1", "sha256")
        for content in contents
    }


def _modified_at(path: str) -> int:
    """Zero for a file that is not there, such as an object that lies in a pack."""
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def head_stamp(work_tree: str) -> tuple[int, int] | None:
    """A value that changes when `HEAD` moves. It costs no process and no kernel watch."""
    directory = git_directory(work_tree)
    try:
        # The directory changes as git drops its lock, which it does after moving the branch.
        reflog = os.path.join(directory, "logs", "HEAD")
        return os.stat(directory).st_mtime_ns, os.path.isfile(reflog) and os.path.getsize(reflog)
    except (OSError, ValueError):
        return None


def _git(folder: str, *arguments: str, stdin: bytes = b"") -> bytes:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        return subprocess.run(
            ["git", "--no-pager", "-c", "core.fsmonitor=false", "-C", folder, *arguments],
            input=stdin,
            capture_output=True,
            env=inherited | _ENVIRONMENT,
            timeout=_TIMEOUT_SECONDS,
            check=True,
        ).stdout
    except subprocess.CalledProcessError as error:
        message = decode(error.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
        raise GitFailed(
            message.rstrip(".") or f"it exited with status {error.returncode}"
        ) from error
    except subprocess.TimeoutExpired as error:
        raise GitFailed(f"it took more than {_TIMEOUT_SECONDS} s") from error
    except OSError as error:
        raise GitMissing(error.strerror) from error
