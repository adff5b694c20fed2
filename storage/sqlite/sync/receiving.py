"""Takes in the records of the person's other machines."""

from collections.abc import Sequence

from msgspec.structs import replace

from ....adapters.checkouts import LocalDisk
from ....domain.projects.matching import match_foreign
from ....domain.sharing.merging import merge_copies, short_digest, summary_of_body
from ....messages.sync import (
    ApplyRecords,
    Arrivals,
    DecidedItem,
    Forgotten,
    MemoryCopy,
    PrepareRecords,
    ProjectAliases,
    Removed,
    Stance,
    SyncCursors,
    SyncRecord,
    WriteBrain,
)
from ....messages.triage import Proposal
from ..database import AMONG, as_json
from ..handlers import Transaction, handles
from ..store import Store
from .copies import add_copies, attach_relations, read_copies, update_copy
from .state import CURSORS, HAS_ARRIVALS, bases_for, left_out, local_project, save_bases
from .team import take_stance


@handles(PrepareRecords)
def _prepare(tx: Transaction, request: PrepareRecords) -> Arrivals:
    store = tx.store
    for aliases in request.projects:
        _adopt(store, aliases, tx.now)
    tombstones = [(r.key, r.body.digest) for r in request.records if isinstance(r.body, Forgotten)]
    to_forget = store.forgetting.add_tombstones(tombstones) if tombstones else []
    of_brain = (r for r in request.records if r.key.startswith(("page:", "decision:")))
    bases = bases_for(store, records := _wanted(store, list(of_brain)))
    return Arrivals(tuple(to_forget), WriteBrain([(one, bases.get(one.key)) for one in records]))


@handles(ApplyRecords)
def _apply(tx: Transaction, request: ApplyRecords) -> SyncCursors:
    store, records = tx.store, _wanted(tx.store, request.records)
    bases, keys = bases_for(store, records), [record.key for record in records]
    # An import can make a person's own of what a teammate shares.
    own = as_json([record.key for record in records if isinstance(record.body, MemoryCopy)])
    teammates = f"SELECT id FROM memories WHERE author IS NOT NULL AND +id {AMONG}"
    store.memories.remove(store.database.column(teammates, own))
    here, forgotten = read_copies(store, keys), dict(store.forgetting.tombstones(keys))
    added: dict[str, MemoryCopy] = {}
    agreed, removed = [], []
    for record in records:
        id, theirs, base = record.key, record.body, bases.get(record.key)
        match theirs, here.get(id):
            case MemoryCopy(), MemoryCopy() as mine:
                agreed += [id] * _merge(tx, id, base, mine, theirs)
            case MemoryCopy(), None if id not in forgotten:
                if base is None or base != summary_of_body(theirs):  # or it was removed here since
                    added[id] = theirs
            case Removed(), MemoryCopy() as mine if summary_of_body(mine) == base:
                removed.append(id)
            case Stance(), _ if base != summary_of_body(theirs):
                take_stance(store, id.partition(":")[2], theirs, tx.now)
            case DecidedItem(), _:
                store.proposals.mark_raised(id, theirs.fingerprint, 0)
    add_copies(store, added, tx.now)
    store.memories.remove(removed)
    save_bases(store, records)
    store.database.execute(
        f"""UPDATE synced SET revision = (SELECT revision FROM journal WHERE memory = synced.memory)
            WHERE key {AMONG}""",
        (as_json([*added, *agreed]),),
    )
    attach_relations(store, tx.now)
    if any(isinstance(r.body, MemoryCopy) and (r.body.state or r.body.failure) for r in records):
        store.marks.set(HAS_ARRIVALS, True)
    cursors = replace(store.marks.get(CURSORS, SyncCursors()), version=request.records[-1].version)
    store.marks.set(CURSORS, cursors)
    return cursors


def _wanted(store: Store, records: Sequence[SyncRecord]) -> list[SyncRecord]:
    """With this machine's ids for their projects, less those that it leaves out.

    A project's record is no base, since each machine describes the project as it knows it.
    """
    skipped, wanted = left_out(store), []
    ids = {id: local_project(store, id) for id in {record.project for record in records}}
    for record in records:
        project = ids[record.project]
        if project != record.project and isinstance(record.body, MemoryCopy):
            record = replace(record, body=replace(record.body, project=project))
        if project not in skipped and not record.key.startswith("project:"):
            wanted.append(record)
    return wanted


def _adopt(store: Store, aliases: ProjectAliases, now: float) -> None:
    projects, foreign = store.projects, aliases.project
    if projects.load().get(foreign.id):
        projects.save(match_foreign(projects.load(), foreign, LocalDisk()).project)
    else:
        projects.adopt(foreign, now)
    for former in aliases.merged:
        source, target = projects.load().get(former), projects.find(foreign.id)
        if source and source.id != target.id:
            projects.merge(source, target)
        else:
            projects.add_alias(former, target.id)


def _merge(
    tx: Transaction, id: str, base: str | None, mine: MemoryCopy, theirs: MemoryCopy
) -> bool:
    """Returns whether the memory is now as the server has it."""
    store, (merged, beside) = tx.store, merge_copies(base, mine, theirs)
    if merged != mine:
        update_copy(store, id, mine, merged, tx.now)
    if beside:
        other = short_digest(f"{id} {beside.text} {beside.fix}")[:12]
        if not store.memories.existing([other]) and not store.forgetting.is_forgotten(other):
            add_copies(store, {other: beside}, tx.now)
            store.memories.relate(other, "contradicts", id)
            conflict = Proposal(
                key=":".join(["conflict", *sorted((id, other))]),
                type="conflict",
                title=beside.title or beside.text,
                reason="You changed this on two machines at once, so both versions were kept.",
                memories=(other, id),
                score=1.0,
            )
            store.proposals.offer(conflict, tx.now)
    return merged == theirs
