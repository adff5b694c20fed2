"""Explains the verdict on a path, for `riffle why`."""

import os
from collections.abc import Sequence

from ...adapters.folders import Locator, read_content, unescaped
from ...base.decoding import escaped
from ...domain.watching.scope import Scope
from ...messages.watching import FileKind, Folder, Reason

_NOT_WATCHED = "it is not in a watched folder; `riffle watch add DIR` adds one"
_EXPLANATIONS = {
    Reason.APPLICATION_STATE: "application state: only Markdown, Org and what watch.include names "
    "are read under application folders",
    Reason.VANISHED: "there is no such file",
}


def real_path(path: str) -> str:
    """`path` as the watcher knows it: links are resolved, unless the file itself is one."""
    path = unescaped(os.path.normpath(os.path.join("/", path.replace("\0", ""))))
    above, name = os.path.split(path)
    return (
        os.path.realpath(path)
        if os.path.isdir(path)
        else os.path.join(os.path.realpath(above), name)
    )


def explain(
    scope: Scope, path: str, memories: Sequence[str], pace: str | None
) -> dict[str, object]:
    """The verdict that a save of `path` would get, or has got. It blocks.

    `pace` is the reason, if the last save came too fast or among too many.
    """
    above, name = os.path.split(path)
    locator, is_directory = Locator(scope), os.path.isdir(path)
    folder = locator.locate(path if is_directory else above)
    if memories and scope.is_own(path):  # a page of the wiki
        return _stored("sections", memories)
    if exclusion := folder.exclusion if is_directory else scope.exclusion_of(folder, name, False):
        pattern = escaped(exclusion.pattern)
        return _answer("rejected", exclusion.reason) | {"pattern": pattern, "tier": exclusion.tier}
    if is_directory:
        return _unless_unwatched(folder, "a watched folder")

    kind = scope.kind_of(folder, name)
    if isinstance(kind, Reason):
        return _answer("rejected", _EXPLANATIONS.get(kind, kind))
    if memories:
        return _stored("sections" if kind is FileKind.DOCUMENT else "changes", memories)
    if isinstance(content := read_content(path, kind), Reason):
        return _answer("rejected", _EXPLANATIONS.get(content, content))
    if pace:
        return _answer("rejected", pace)
    return _unless_unwatched(folder, f"a watched {kind} file; its next save is kept")


def _stored(what: str, memories: Sequence[str]) -> dict[str, object]:
    return _answer("stored", f"{what} kept: {len(memories)}") | {"memory": memories[0]}


def _unless_unwatched(folder: Folder, reason: str) -> dict[str, object]:
    return _answer("observed", reason) if folder.is_watched else _answer("rejected", _NOT_WATCHED)


def _answer(verdict: str, reason: str) -> dict[str, object]:
    return {"verdict": verdict, "reason": str(reason)}
