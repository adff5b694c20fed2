"""Takes in what teammates share. It is data: it changes no memory of the person's own."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import msgspec

from ....adapters.checkouts import LocalDisk
from ....domain.projects.matching import match_foreign
from ....domain.sharing.team import as_received
from ....messages.projects import Project
from ....messages.sync import (
    ApplyTeamRecords,
    ChooseFeeds,
    HeldFrom,
    KnownHere,
    MemoryCopy,
    Stance,
    Subscription,
    SyncRecord,
    TeamFeed,
)
from ..database import AMONG, as_json
from ..handlers import Transaction, handles
from ..rulings import raise_team_conflicts
from ..store import Store
from .copies import add_copies, attach_relations, read_copies, update_copy
from .state import FEEDS, bases_of, left_out

_ID = re.compile(r"[0-9a-f]{12}")


@handles(ChooseFeeds)
def _choose(tx: Transaction, request: ChooseFeeds) -> list[Subscription]:
    store, known, skipped = tx.store, tx.store.projects.load(), left_out(tx.store)
    read: dict[str, int] = store.marks.get(FEEDS, {})

    @cache
    def here(aliases: Project | None) -> str | None:
        """It is only looked up: a teammate's aliases never join the person's projects."""
        if aliases is None:
            return None
        id = match_foreign(known, aliases, LocalDisk()).project.id
        is_here = id in known.projects or store.projects.has_memories(id)
        return id if is_here and id not in skipped else None

    return [
        Subscription(feed, here(feed.aliases) if feed.project else None, read.get(_name(feed), 0))
        for feed in request.feeds
        if feed.version > read.get(_name(feed), 0) and (not feed.project or here(feed.aliases))
    ]


@handles(HeldFrom)
def _held_from(tx: Transaction, request: HeldFrom) -> tuple[str, ...]:
    return tuple(_held(tx.store, request.author, request.memories))


@handles(KnownHere)
def _known_here(tx: Transaction, request: KnownHere) -> set[str]:
    return _known(tx.store, request.memories)


@handles(ApplyTeamRecords)
def _apply(tx: Transaction, request: ApplyTeamRecords) -> None:
    store, subscription, feed = tx.store, request.subscription, request.subscription.feed
    ids = [record.key for record in request.records]
    held, known = read_copies(store, _held(store, feed.author, ids)), _known(store, ids)
    stances = bases_of(store, [f"stance:{id}" for id in ids])
    added, changed = {}, []
    for record in request.records:
        id, old = record.key, held.get(record.key)
        if not isinstance(record.body, MemoryCopy):
            if old and old.project == subscription.project:  # or it has moved to another feed
                store.memories.remove([id])
        elif old:
            new = as_received(record.body, subscription.project, _stance_of(old))
            update_copy(store, id, old, new, tx.now)
            changed += [id] * (new.text != old.text)
        elif id not in known and _ID.fullmatch(id):
            stance = msgspec.json.decode(stances.get(f"stance:{id}") or "{}", type=Stance)
            added[id] = as_received(record.body, subscription.project, stance)
    add_copies(store, added, tx.now, feed.author)
    attach_relations(store, tx.now)
    rules = filter(None, map(store.rules.get, (*added, *changed)))
    if theirs := [rule for rule in rules if rule.state == "active"]:
        for project in [subscription.project] if feed.project else [None, *store.rules.projects()]:
            own = [rule for rule in store.rules.active(project, tx.now) if not rule.is_teammates]
            raise_team_conflicts(store, own, theirs, tx.now)
    read: dict[str, int] = store.marks.get(FEEDS, {})
    version = request.records[-1].version if request.records else feed.version
    store.marks.set(FEEDS, read | {_name(feed): max(version, subscription.version)})


def changed_stances(store: Store, memories: Sequence[str]) -> Iterator[SyncRecord]:
    sent = bases_of(store, [f"stance:{id}" for id in memories])
    for id, copy in read_copies(store, memories).items():
        if (stance := _stance_of(copy)) != Stance() or f"stance:{id}" in sent:
            yield SyncRecord(f"stance:{id}", stance)


def take_stance(store: Store, memory: str, stance: Stance, now: float) -> None:
    """If the memory is not here yet, it gets the stance when it comes."""
    if store.database.value("SELECT author FROM memories WHERE id = ?", memory):
        old = read_copies(store, [memory])[memory]
        update_copy(store, memory, old, as_received(old, old.project, stance), now)


def _stance_of(copy: MemoryCopy) -> Stance:
    return Stance(copy.approved, copy.superseded, copy.state == "retired", copy.pinned)


def _held(store: Store, author: str, memories: Sequence[str]) -> list[str]:
    query = f"SELECT id FROM memories WHERE id {AMONG} AND +author = ?"
    return store.database.column(query, as_json(memories), author)


def _known(store: Store, memories: Sequence[str]) -> set[str]:
    return {*store.memories.existing(memories), *dict(store.forgetting.tombstones(memories))}


def _name(feed: TeamFeed) -> str:
    return as_json([feed.author, feed.project])
