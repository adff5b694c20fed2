"""The checks behind `riffle doctor`. They only read, and work with the service down."""

import os
import shlex
import shutil
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from ..adapters.hosts.catalogue import installed_hosts, missing_hooks
from ..adapters.model.files import is_here
from ..base.decoding import decode
from ..base.errors import RiffleError, cause_and_remedy
from ..base.times import DAY
from ..client import Client, Json
from ..config import limits
from ..config.home import Home
from ..config.layers import load_settings
from ..domain.health.insights import SILENT_DAYS, of_missing_hooks, silent_hook_action
from ..messages.supervision import Insight
from ..storage import backups, exclusions_file, hook_counts
from ..storage.copies import count_secrets
from ..storage.database_files import DatabaseFiles
from ..storage.dead_letters import DeadLetters
from ..storage.spool import Spool
from ..storage.sqlite import integrity
from ..storage.sqlite.database import Damaged, is_writable
from ..storage.sync_link import load_link
from .cli.output import age, counted, short_path

_LEAST_FREE_BYTES = 200 * limits.MEGABYTE
_SECRETS_SECONDS = 2
_NEWS_DAYS = 7
_ABOUT_DATA = ("database_deleted", "memories_lost", "backup_failed", "wipe_failed")
_WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")


class CheckResult(NamedTuple):
    check: str
    level: Literal["ok", "warning", "problem"]
    detail: str
    remedy: str | None = None


def run_checks(client: Client) -> list[CheckResult]:
    status: Json
    try:
        status = client.status()
    except RiffleError as error:
        status = {"running": False, "error": str(error)}
    checks: tuple[Callable[[Home, Json], Iterator[CheckResult]], ...] = (
        _settings_and_model,
        _service,
        _database,
        _backups,
        _secrets,
        _permissions,
        _disk,
        _watching,
        _spool,
        _hooks,
        _dead_letters,
        _sync,
    )
    return [finding for check in checks for finding in check(client.home, status)]


def exposed_paths(home: Home) -> list[Path]:
    """Paths that other users may read, apart from those that a person's editor writes."""
    root, edited = Path(home.root), (home.brain, home.config, home.exclusions)
    below = (path for path in root.rglob("*") if not any(map(path.is_relative_to, edited)))
    return [
        p for p in (root, *below) if p.exists() and not p.is_symlink() and p.stat().st_mode & 0o077
    ]


def _settings_and_model(home: Home, status: Json) -> Iterator[CheckResult]:
    try:
        name = load_settings(home.config, os.environ).model.name
    except RiffleError as error:
        yield CheckResult(
            "settings", "problem", str(error), "Mend it; docs/configuration.md has every key."
        )
        return
    yield CheckResult("settings", "ok", "they are all valid")
    if status.get("model"):
        yield CheckResult("model", "ok", status["model"])
    elif name == "none":
        yield CheckResult("model", "ok", "turned off, so recall is by keywords only")
    elif is_here(name):
        yield CheckResult("model", "ok", f"{name} is on this machine")
    else:
        remedy = "Check model.name, and run `riffle start` with the network up to download it."
        yield CheckResult(
            "model", "warning", f"{name} is not here, so recall is by keywords", remedy
        )


def _service(home: Home, status: Json) -> Iterator[CheckResult]:
    if "error" in status:
        cause, _, remedy = status["error"].partition("; ")
        remedy = remedy or "run `riffle stop`, then `riffle start`"
        yield CheckResult("service", "problem", cause, f"{remedy[0].upper()}{remedy[1:]}.")
    elif not status["running"]:
        yield CheckResult("service", "warning", "it is not running", "Run `riffle start`.")
    else:
        yield CheckResult("service", "ok", f"version {status['version']}, pid {status['pid']}")
    if home.paused:
        yield CheckResult("capture", "warning", "it is paused", "Run `riffle resume`.")
    for actor in status.get("actors", ()):
        is_offline = (actor["name"], actor["state"]) == ("sync", "degraded")  # see `_sync`
        if actor["state"] in ("parked", "degraded") and not is_offline:
            name = actor["name"]
            remedy = actor["problem"] or f"See `riffle logs --actor {name}`, then restart Riffle."
            yield CheckResult("actors", "problem", f"{name} is {actor['state']}", remedy)


def _sync(home: Home, status: Json) -> Iterator[CheckResult]:
    try:
        report = Client(home.root).request("sync_status") if status["running"] else {}
        if not report and load_link(home):
            yield CheckResult("sync", "warning", "it waits for the service", "Run `riffle start`.")
    except RiffleError as error:
        report = {"joined": True, "problem": str(error)}
    if problem := report.get("problem"):
        cause, remedy = cause_and_remedy(problem)
        yield CheckResult("sync", "problem" if report["joined"] else "warning", cause, remedy)
    elif report.get("joined"):
        yield CheckResult("sync", "ok", f"joined {report['server']} as {report['role']}")


def _database(home: Home, status: Json) -> Iterator[CheckResult]:
    files = DatabaseFiles(home)
    acknowledged = files.last_stored() or 0
    if not (os.path.exists(home.database) and os.path.getsize(home.database)):
        if acknowledged or backups.backups_of(home) or files.has_other_spare():
            remedy = "Run `riffle start`, which gets it back from its spare link or a backup."
            yield CheckResult("database", "problem", "it was deleted", remedy)
        else:
            yield CheckResult("database", "ok", "there is none yet")
        return
    try:
        found = integrity.examine(home.database)
    except Damaged as damage:
        remedy = "Run `riffle restore` to go back to a backup, or restart Riffle for the newest."
        yield CheckResult("database", "problem", damage.cause, remedy)
        return
    except RiffleError as error:
        yield CheckResult("database", "problem", "it cannot be read", str(error))
        return
    yield CheckResult("database", "ok", f"sound, {os.path.getsize(home.database) / 1e6:.1f} MB")
    if found and found.last_stored < acknowledged:
        remedy = "Restart Riffle, then see `riffle insights`."
        yield CheckResult("database", "problem", "an older one has taken its place", remedy)
    for insight in found.insights if found else ():
        if insight.type in _ABOUT_DATA and time.time() - insight.at.timestamp() < _NEWS_DAYS * DAY:
            yield CheckResult("database", "warning", insight.message, insight.action)
    if found and found.index_faults:
        detail = f"they disagree with {counted(found.index_faults, 'row')}"
        yield CheckResult("indexes", "problem", detail, "Run `riffle doctor --mend`.")
    elif found:
        yield CheckResult(
            "indexes", "ok", f"they match {counted(found.memories, 'memory', 'memories')}"
        )
    if found and found.without_vectors and status.get("model"):
        detail = f"{counted(found.without_vectors, 'memory', 'memories')} without a vector yet"
        yield CheckResult("vectors", "warning", detail, "`riffle status --wait` waits for them.")


def _backups(home: Home, status: Json) -> Iterator[CheckResult]:
    kept = backups.backups_of(home)
    yield CheckResult(
        "backups", "ok", f"{len(kept)}, the newest {kept[0].name}" if kept else "none yet"
    )
    try:
        for newest in kept[:1]:
            backups.check_backup(newest)
    except RiffleError as error:
        detail = f"{kept[0].name} cannot be restored: {str(error).partition('. ')[0]}"
        yield CheckResult("backups", "problem", detail, "Delete it, and Riffle makes another.")
    for database in backups.set_aside_in(home):
        remedy = "Delete its folder once you need nothing from it."
        yield CheckResult(
            "backups", "warning", f"{short_path(str(database))} was set aside", remedy
        )


def _secrets(home: Home, status: Json) -> Iterator[CheckResult]:
    count, is_complete = count_secrets(home, _SECRETS_SECONDS)
    if count:
        detail = f"{'at least ' * (not is_complete)}{counted(count, 'secret')} stored"
        remedy = "Run `riffle redact`, which shows them masked and asks before it removes them."
        yield CheckResult("secrets", "warning", detail, remedy)
    elif is_complete:
        yield CheckResult("secrets", "ok", "none is stored")
    else:
        detail = "none in the part that was read; `riffle redact --dry-run` reads it all"
        yield CheckResult("secrets", "ok", detail)


def _permissions(home: Home, status: Json) -> Iterator[CheckResult]:
    for path in (home.root, home.database, home.spool):
        if os.path.exists(path) and not is_writable(path):
            remedy = f"Run chmod u+w {shlex.quote(path)}"
            yield CheckResult("permissions", "problem", f"{short_path(path)} is read-only", remedy)
    if found := exposed_paths(home):
        detail = f"others may read {short_path(str(found[0]))}"
        more = f" and {len(found) - 1} more" if len(found) > 1 else ""
        remedy = f"Run `riffle doctor --mend`, or chmod -R go-rwx {shlex.quote(home.root)}"
        yield CheckResult("permissions", "problem", detail + more, remedy)
    else:
        yield CheckResult("permissions", "ok", f"{short_path(home.root)} is private")


def _disk(home: Home, status: Json) -> Iterator[CheckResult]:
    if os.path.isdir(home.root) and (free := shutil.disk_usage(home.root).free) < _LEAST_FREE_BYTES:
        yield CheckResult("disk", "problem", f"{free / 1e6:.0f} MB are free", "Free some space.")


def _watching(home: Home, status: Json) -> Iterator[CheckResult]:
    limit = int(_WATCH_LIMIT.read_text()) if _WATCH_LIMIT.exists() else None
    detail = counted(status.get("watched_directories", 0), "directory", "directories")
    detail += f"; the kernel allows {limit:,}" if limit else ""
    if polled := status.get("polled_directories"):
        remedy = (
            "Unless they are on a network drive, exclude folders, or raise "
            "watch.max_directories and fs.inotify.max_user_watches."
        )
        yield CheckResult("watching", "warning", f"{detail}; {polled:,} more are polled", remedy)
    else:
        yield CheckResult("watching", "ok", detail)
    try:
        exclusions_file.parse(decode(Path(home.exclusions).read_bytes()))
    except FileNotFoundError:
        pass
    except (exclusions_file.Broken, OSError) as error:
        yield CheckResult("exclusions", "problem", str(error), f"Mend {home.exclusions}.")


def _spool(home: Home, status: Json) -> Iterator[CheckResult]:
    spool = Spool(home.spool)
    if not (waiting := len(spool.waiting()) if os.path.isdir(home.spool) else 0):
        yield CheckResult("spool", "ok", "it is empty")
        return
    is_full = spool.size() > 0.9 * limits.SPOOL_BYTES
    detail = f"{counted(waiting, 'hook')} waiting{', and it is nearly full' * is_full}"
    remedy = "Run `riffle start && riffle status --wait` to drain it."
    yield CheckResult("spool", "problem" if is_full else "warning", detail, remedy)


def _hooks(home: Home, status: Json) -> Iterator[CheckResult]:
    saved = {host: count.last_fired for host, count in hook_counts.load(home).items()}
    fired = saved | {host: count["last_fired"] for host, count in status.get("hooks", {}).items()}
    hosts = installed_hosts()
    if not hosts:
        yield CheckResult("hooks", "ok", "none is installed; `riffle setup HOST` installs them")
    for host in hosts:
        last = fired.get(host)
        detail = f"{host} last fired {age(last)}" if last else f"{host} has never fired"
        if last and time.time() - datetime.fromisoformat(last).timestamp() < SILENT_DAYS * DAY:
            yield CheckResult("hooks", "ok", detail)
        else:
            yield CheckResult("hooks", "warning", detail, silent_hook_action(host))
        if isinstance(outdated := of_missing_hooks(host, missing_hooks(host)), Insight):
            yield CheckResult("hooks", "warning", outdated.message, outdated.action)


def _dead_letters(home: Home, status: Json) -> Iterator[CheckResult]:
    if letters := DeadLetters(home).listing():
        remedy = "List them with `riffle dead-letters`, then retry or drop them."
        yield CheckResult("dead letters", "warning", f"{len(letters)} waiting", remedy)
    else:
        yield CheckResult("dead letters", "ok", "there are none")
