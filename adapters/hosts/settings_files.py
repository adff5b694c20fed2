"""Changes to other programs' settings files: planned whole, backed up, written atomically."""

import difflib
import glob
import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...base.atomic import write_durably
from ...base.errors import RiffleError
from ...domain.text.redaction import redact


class SettingsError(RiffleError):
    """A settings file that cannot be changed safely."""


@dataclass(frozen=True)
class SettingsEdit:
    """Riffle's part of one file. Both functions return their argument when there is nothing to do.

    A missing file reads as empty, and a file that cannot be understood raises `ValueError`.
    """

    path: Path
    install: Callable[[bytes], bytes]
    remove: Callable[[bytes], bytes]


@dataclass(frozen=True)
class SettingsChange:
    """The content of a file before and after an edit; None stands for no file."""

    path: Path
    before: bytes | None
    after: bytes | None

    def diff(self) -> str:
        """The change as a unified diff, without the secrets that settings files often hold."""
        before, after = (
            redact((content or b"").decode(errors="replace")).splitlines()
            for content in (self.before, self.after)
        )
        name = str(self.path)
        return "\n".join(difflib.unified_diff(before, after, name, name, lineterm=""))


def plan(edit: SettingsEdit, *, remove: bool) -> SettingsChange | None:
    """What installing or removing would change, or None when the file is already as wanted."""
    before = _content(edit.path)
    try:
        after = (edit.remove if remove else edit.install)(before or b"")
    except (ValueError, RecursionError) as error:
        raise SettingsError(
            f"cannot parse {edit.path} ({error}); nothing was changed: mend it and run this again"
        ) from error
    if after == (before or b""):
        return None
    if before is not None and not os.access(edit.path, os.W_OK):
        raise SettingsError(f"{edit.path} is read-only; nothing was changed: make it writable")
    return SettingsChange(edit.path, before, _restored(edit, after) if remove else after)


def is_installed(edit: SettingsEdit) -> bool:
    """Whether the file holds Riffle's part. One that cannot be read is taken not to."""
    try:
        content = _content(edit.path) or b""
        return edit.remove(content) != content
    except (SettingsError, ValueError, RecursionError):
        return False


def holds_riffle(path: Path) -> bool:
    """Whether the file so much as names Riffle. One that does not need not be parsed."""
    return b"riffle" in (_content(path) or b"").lower()


def discard_backups(edit: SettingsEdit, *, every: bool) -> list[Path]:
    """Delete the backups, but for those with settings that are no longer in the file."""
    kept, current = [], _content(edit.path) or b""
    for backup in sorted(edit.path.parent.glob(f"{glob.escape(edit.path.name)}.riffle-*.bak")):
        with suppress(OSError, ValueError):
            content = backup.read_bytes()
            if every or edit.remove(edit.install(current)) == edit.remove(edit.install(content)):
                backup.unlink()
                continue
        kept.append(backup)
    return kept


def apply(change: SettingsChange) -> Path | None:
    """Carry out `change`, and return the backup of what was there."""
    # A running host rewrites its own settings, and its change must not be lost to ours.
    if _content(change.path) != change.before:
        raise SettingsError(f"{change.path} has just been changed by another program; try again")
    target = Path(os.path.realpath(change.path))
    try:
        if change.after is None:
            target.unlink()
            return None
        backup = None if change.before is None else _back_up(change.path, change.before)
        _replace(target, change.after)
    except OSError as error:
        raise SettingsError(
            f"cannot write {change.path} ({error.strerror}); check its folder and try again"
        ) from error
    return backup


def _restored(edit: SettingsEdit, remainder: bytes) -> bytes | None:
    """The file as it was before Riffle, byte for byte, if nobody has changed it since."""
    backups = list(itertools.takewhile(Path.exists, _backup_paths(edit.path)))
    for backup in reversed(backups):
        try:
            original = backup.read_bytes()
            untouched = edit.remove(original) == original
            if untouched and edit.remove(edit.install(original)) == remainder:
                return original
        except (OSError, ValueError):
            continue
    return remainder or None


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise SettingsError(
            f"cannot read {path} ({error.strerror}); nothing was changed: check its permissions"
        ) from error


def _backup_paths(path: Path) -> Iterator[Path]:
    return (path.with_name(f"{path.name}.riffle-{number}.bak") for number in itertools.count(1))


def _back_up(path: Path, content: bytes) -> Path:
    backup = next(
        candidate
        for candidate in _backup_paths(path)
        if not candidate.exists() or candidate.read_bytes() == content
    )
    _replace(backup, content)
    return backup


def _replace(target: Path, content: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    write_durably(target, content, keep_mode=True)
