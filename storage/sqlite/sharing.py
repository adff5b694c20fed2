"""Serves `share` and `unshare`."""

import os
from collections.abc import Callable
from functools import cache

from ...adapters.projects import work_tree_of
from ...adapters.shared_file import SharedFile, file_to_share_in, files_in
from ...base.errors import BadInput
from ...domain.learning.calls import summary_of_known
from ...domain.learning.wording import on_branch
from ...domain.sharing.block import with_entry, without_entry
from ...domain.sharing.lines import LONGEST_LINE, plain_line, reason_to_withhold
from ...domain.sharing.team import as_shared
from ...messages.events import moment
from ...messages.learning import KnownFailure
from ...messages.memories import Memory
from ...messages.sharing import Share, SharedMemory, SharingResult, Unshare
from ...messages.sync import MemoryCopy
from .handlers import Transaction, handles
from .store import Store
from .sync.state import left_out, link_of

_IS_WITH_TEAM = "SELECT 1 FROM shares WHERE memory = ? AND audience = 'team'"
_UNION = (
    "So that two people's lines merge, git now keeps both sides of a conflict in {name}. "
    "That is set for this clone alone, in .git/info/attributes."
)


@handles(Share)
def _share(tx: Transaction, request: Share) -> SharingResult:
    store, memories = tx.store, _named(tx.store, request.ids)
    file_in: Callable[[str], SharedFile] = cache(file_to_share_in)
    lines = {memory.id: _checked_line(store, memory) for memory in memories}
    if request.to == "team":
        return SharingResult([_to_team(store, memory, lines[memory.id]) for memory in memories])
    shared, files = [], {}
    for memory in memories:
        if not (root := _checkout(store, memory, request)):
            where = "in a clone of its project" if memory.project else "in the project to get it"
            raise BadInput(f"{memory.id} has no repository here; run `riffle share` {where}")
        file = files[root] = file_in(root)
        line, old, before = lines[memory.id], _written(store, memory.id), file.text
        try:
            file.text = with_entry(file.text, line)
        except BadInput as refusal:
            raise BadInput(f"{file.path} was not changed: {refusal}") from None
        if old and old != line:
            file.text = without_entry(file.text, old)
        store.database.execute("REPLACE INTO shares VALUES (?, 'repo', ?)", (memory.id, line))
        shared.append(SharedMemory(memory.id, "repo", line, str(file.path), file.text != before))
    for file in files.values():
        file.save()
    notes = [_UNION.format(name=file.name) for file in files.values() if file.merge_by_union()]
    return SharingResult(shared, notes)


@handles(Unshare)
def _unshare(tx: Transaction, request: Unshare) -> SharingResult:
    store, taken, changed = tx.store, [], set()
    files: Callable[[str], list[SharedFile]] = cache(files_in)
    for memory in _named(store, request.ids):
        line, root = _line_of(store, memory), _checkout(store, memory, request)
        found = []
        for file in files(root) if root and request.to != "team" else ():
            before = file.text
            for written in {line, _written(store, memory.id) or line}:
                file.text = without_entry(file.text, written)
            if file.text != before:
                changed.add(file)
                found.append(SharedMemory(memory.id, "repo", line, str(file.path), True))
        if request.to != "repo" and store.database.value(_IS_WITH_TEAM, memory.id):
            store.memories.touch(memory.id)
            found.append(SharedMemory(memory.id, "team", line, None, True))
        for one in found:
            store.database.execute(
                "DELETE FROM shares WHERE memory = ? AND audience = ?", (one.id, one.to)
            )
        taken += found or [SharedMemory(memory.id, request.to or "repo", line, None, False)]
    for file in changed:
        file.save()
    return SharingResult(taken)


def team_copy_of(store: Store, id: str, copy: MemoryCopy) -> MemoryCopy | None:
    """What teammates get of a shared memory. None while `share` would refuse it."""
    try:
        _checked_line(store, store.memories.find(id))
    except BadInput:
        return None
    known = store.failures.get(id)
    return as_shared(copy, *_lesson_of(store, known) if known else (copy.text, None))


def _to_team(store: Store, memory: Memory, line: str) -> SharedMemory:
    """The sync actor sends it when it can."""
    if link_of(store) is None:
        raise BadInput("this machine has joined no server; see `riffle sync join --help`")
    if memory.author:
        raise BadInput(f"{memory.id} is {memory.author}'s, and the team has it already")
    if memory.project in left_out(store):
        raise BadInput(f"the project of {memory.id} is left out; see `riffle sync include --help`")
    is_new = not store.database.value(_IS_WITH_TEAM, memory.id)
    store.database.execute("REPLACE INTO shares VALUES (?, 'team', NULL)", (memory.id,))
    store.memories.touch(memory.id)
    return SharedMemory(memory.id, "team", line, None, is_new)


def _lesson_of(store: Store, known: KnownFailure) -> tuple[str, str | None]:
    """Its summary and fix. The rest of the command and of its output is not shared."""
    return summary_of_known(known), store.failures.correction_of(known.id) or known.fix


def _named(store: Store, ids: tuple[str, ...]) -> list[Memory]:
    """A wiki note that is a copy of a rule or lesson stands for that."""
    if not ids:
        raise BadInput("no memory was named; `riffle rules` shows the ids")
    original = "SELECT coalesce(own.id, copy.id) FROM memories AS copy LEFT JOIN memories AS own "
    original += "ON own.id = copy.copy_of WHERE copy.id = ?"
    found = (store.database.value(original, store.memories.find(id).id) for id in ids)
    return [store.memories.find(id) for id in dict.fromkeys(found)]


def _checkout(store: Store, memory: Memory, request: Share | Unshare) -> str | None:
    """The one at hand if it is of the memory's project. A global memory goes to any."""
    at_hand = request.cwd and work_tree_of(request.cwd)
    if at_hand and memory.project in (None, request.here):
        return at_hand
    return store.projects.folder_of(memory.project)


def _written(store: Store, memory: str) -> str | None:
    query = "SELECT line FROM shares WHERE memory = ? AND audience = 'repo'"
    line: str | None = store.database.value(query, memory)
    return line


def _line_of(store: Store, memory: Memory) -> str:
    if known := store.failures.get(memory.id):
        summary, fix = _lesson_of(store, known)
        return plain_line(f"{summary.rstrip('.')}. Fix: {on_branch(fix, None)}" if fix else summary)
    rule = store.rules.get(memory.id)
    until = moment(rule.until).astimezone().date() if rule and rule.until else None
    return plain_line(memory.text, until)


def _checked_line(store: Store, memory: Memory) -> str:
    """Raises `BadInput` for what must not be shared."""
    rule, line = store.rules.get(memory.id), _line_of(store, memory)
    if memory.kind not in ("statement", "correction", "failure") or memory.source == "file":
        raise BadInput(f"{memory.id} is a {memory.kind}, and only rules and lessons are shared")
    if memory.superseded and not store.failures.correction_of(memory.id):
        raise BadInput(f"{memory.id} has been superseded; `riffle show {memory.id}` says by what")
    if rule and rule.state != "active":
        raise BadInput(f"{memory.id} is {rule.state}; `riffle pin {memory.id}` puts it in force")
    if len(line) > LONGEST_LINE:
        raise BadInput(f"{memory.id} is over {LONGEST_LINE:,} characters; shorten it")
    if reason := reason_to_withhold(line, os.path.exists):
        raise BadInput(f"nothing was shared, because of {memory.id}: {reason}; edit it first")
    return line
