"""The chores that keep the store from growing, and give a way back."""

from ...config.home import Home
from ...config.settings import Settings
from ...storage.backups import back_up, backups_of, remove_backup
from ...storage.sqlite.store import Store
from . import agents

_DAY = 86400
_LAST_BACKUP = "upkeep.last_backup"
_LOW_IMPORTANCE = 50
_MIGRATION_BACKUPS = 3
_PROPOSAL_DAYS = 90


def expire(store: Store, settings: Settings, now: float) -> None:
    before = now - settings.retention.event_days * _DAY
    store.events.expire(before)
    store.insights.expire(before)
    agents.expire(store, before)
    changed_before = now - settings.retention.change_days * _DAY
    store.files.expire(changed_before)
    store.proposals.expire(now - _PROPOSAL_DAYS * _DAY)
    if stale := store.memories.stale_changes(changed_before, _LOW_IMPORTANCE):
        store.memories.remove(stale)


def back_up_daily(store: Store, home: Home, settings: Settings, now: float) -> None:
    kept = settings.retention.daily_backups
    with store.transaction():
        # Either way round, so that a clock once set far ahead does not put an end to backups.
        is_due = abs(now - store.marks.get(_LAST_BACKUP, 0.0)) >= _DAY
        memories = store.memories.count()
    if kept and is_due and memories:
        back_up(store.database, home, "daily", now)
        with store.transaction():
            store.marks.set(_LAST_BACKUP, now)
    for old in (
        *backups_of(home, "daily")[kept:],
        *backups_of(home, "before-*")[_MIGRATION_BACKUPS:],
    ):
        remove_backup(old)
