"""Erasing from the home's other copies: backups, what was set aside, dead letters and logs."""

import mmap
import re
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from ..adapters.logs import log_files
from ..base.errors import RiffleError
from ..config.home import Home
from ..domain.text.phrases import Phrases
from ..domain.text.redaction import is_distinctive, redact_data
from ..messages.forgetting import Erasure
from . import erasures
from .backups import backups_of, set_aside_in
from .database_files import files_of, remove_database
from .dead_letters import DeadLetter, DeadLetters
from .sqlite import wiping
from .sqlite.database import Damaged, open_for_reading, open_for_writing
from .sqlite.migrations import NewerVersion, migrate
from .sqlite.store import Store
from .sqlite.stored_secrets import StoredSecrets, rows_with_secrets, without
from .sqlite.texts import strings_in, text_rows

_LOGGED_VALUE = re.compile(rb'(?<!"timestamp)(?<!"level)(?<!"event)":"((?:[^"\\]|\\.)*)')


def copies_of(home: Home) -> list[Path]:
    return [*backups_of(home), *set_aside_in(home)]


def erase_from_copies(home: Home, erasure: Erasure) -> tuple[Erasure, list[str]]:
    """Returns the erasure with the ids that only a copy had, and what a person must be told."""
    tombstones, events, notices = dict(erasure.tombstones), set(erasure.events), []
    for copy in copies_of(home):
        try:
            with closing(open_for_writing(str(copy), create=False)) as database:
                database.check()
                migrate(database)
                traces = erasures.apply(Store(database), erasure)
                wiping.wipe(database, str(copy))
                database.leave_wal_mode()
            tombstones |= traces.memories
            events |= traces.events
        except FileNotFoundError:
            continue  # an old backup has just been dropped
        except Damaged:
            if _may_hold(copy, erasure):
                remove_database(copy)
                notices.append(f"{copy} held it and was too damaged to edit, so it was deleted.")
        except NewerVersion:
            notices.append(f"{copy} is from a newer Riffle, and was not changed. Delete it.")
        finally:
            wiping.release(str(copy))
    letters = DeadLetters(home)
    for letter in _letters_holding(home, erasure):
        if erasure.secrets is None:
            letters.drop(letter)
        else:
            letters.save(_redacted(letter, erasure))
    for log in log_files(home):
        _overwrite(log, _texts_of(erasure))
    return replace(erasure, tombstones=tuple(tombstones.items()), events=tuple(events)), notices


def holders_of(home: Home, erasure: Erasure) -> Iterator[Path]:
    """The files here that `erase_from_copies` would take one of the erasure's texts out of."""
    if phrases := Phrases(_texts_of(erasure)):
        for copy in copies_of(home):
            try:
                with closing(open_for_reading(str(copy))) as database, database.transaction():
                    rows = text_rows(database, phrases.hints())
                    if any(phrases.occur_in(text) for row in rows for text in row.texts()):
                        yield copy
            except Damaged:
                if _may_hold(copy, erasure):
                    yield copy
        for log in filter(Path.exists, log_files(home)):
            if _pattern(_texts_of(erasure)).search(log.read_bytes()):
                yield log
    for letter in _letters_holding(home, erasure):
        yield DeadLetters(home).path_of(letter)


def secrets_in_copies(home: Home) -> Iterator[tuple[Path, StoredSecrets]]:
    for copy in copies_of(home):
        with suppress(Damaged), closing(open_for_reading(str(copy))) as database:
            with database.transaction():
                found = rows_with_secrets(database)
            if found.rows:
                yield copy, found


def count_secrets(home: Home, seconds: float) -> tuple[int, bool]:
    """How many secrets the databases hold, and whether there was time to read them all."""
    deadline, secrets = time.monotonic() + seconds, set[str]()
    for file in filter(Path.exists, [Path(home.database), *copies_of(home)]):
        with suppress(RiffleError), closing(open_for_reading(str(file))) as database:
            with database.transaction():
                found = rows_with_secrets(database, seconds=deadline - time.monotonic())
            secrets.update(found.secrets)
            if not found.is_complete:
                return len(secrets), False
    return len(secrets), True


def _texts_of(erasure: Erasure) -> list[str]:
    secrets = filter(is_distinctive, erasure.secrets or ())
    return [*erasure.quotes, *filter(None, [erasure.matching]), *secrets]


def _letters_holding(home: Home, erasure: Erasure) -> Iterator[DeadLetter]:
    phrases = Phrases(_texts_of(erasure))
    folders = tuple(f"{project}/" for project in erasure.projects)
    for letter in DeadLetters(home).listing():
        texts = [letter.error, *strings_in(letter.event)]
        if erasure.secrets is not None:
            if _redacted(letter, erasure) != letter:
                yield letter
        elif letter.is_from(folders) or (phrases and any(map(phrases.occur_in, texts))):
            yield letter


def _redacted(letter: DeadLetter, erasure: Erasure) -> DeadLetter:
    error, event = without(erasure.secrets or (), redact_data([letter.error, letter.event]))
    return replace(letter, error=error, event=letter.event and event | {"id": letter.event["id"]})


def _may_hold(damaged: Path, erasure: Erasure) -> bool:
    """Whether a file that SQLite cannot read has an erased id, or a word of an erased text."""
    words = [max(re.findall(r"\w+", text) or [text], key=len) for text in _texts_of(erasure)]
    signs = [*words, *erasure.projects, *(id for id, _ in erasure.tombstones)]
    for file in files_of(damaged):
        if signs and file.stat().st_size:
            with file.open("rb") as raw, mmap.mmap(raw.fileno(), 0, prot=mmap.PROT_READ) as data:
                if _pattern(signs).search(data):
                    return True
    return False


def _overwrite(log: Path, texts: list[str]) -> None:
    """Star the texts out in place, since the log may be being written. Its lines stay JSON."""
    if not texts or not log.exists():
        return
    with log.open("r+b") as file:
        data = file.read()
        if not _pattern(texts).search(data):
            return
        for value in _LOGGED_VALUE.finditer(data):
            if _pattern(texts).search(value[1]):
                file.seek(value.start(1))
                file.write(b"*" * len(value[1]))


def _pattern(texts: list[str]) -> re.Pattern[bytes]:
    return re.compile(b"|".join(re.escape(text[:200].encode()) for text in texts), re.IGNORECASE)
