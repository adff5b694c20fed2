"""Secrets that were stored before the rules that recognise them."""

import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ...domain.text.phrases import Phrases
from ...domain.text.redaction import REDACTED, is_distinctive, redact_data
from .database import Database
from .texts import TextRow, text_rows

# Paths and names are stored as they are, and so are a project's aliases and Riffle's own marks.
_NAMES = ("path", "file", "cwd", "branch", "invocation", "prefix", "pattern", "work_tree")
_UNREDACTED_TABLES = ("projects", "project_merges", "marks", "observations")


class StoredSecrets(NamedTuple):
    rows: list[TextRow]
    secrets: tuple[str, ...]
    is_complete: bool = True


def rows_with_secrets(
    database: Database, known: Iterable[str] = (), seconds: float = float("inf")
) -> StoredSecrets:
    """The rows that redaction would change, and those that repeat their secrets unmarked."""
    deadline, secrets = time.monotonic() + seconds, dict.fromkeys(known)
    rows: list[TextRow] = []
    for row in text_rows(database):
        if time.monotonic() > deadline:
            return StoredSecrets(rows, tuple(secrets), is_complete=False)
        found: list[str] = []
        if redacted(row, (), found):
            rows.append(row)
            secrets |= dict.fromkeys(found)
    if echoes := Phrases(filter(is_distinctive, secrets)):
        seen = {repr(row.address) for row in rows}
        rows += [
            row
            for row in text_rows(database, echoes.hints())
            if any(map(echoes.occur_in, row.texts())) and repr(row.address) not in seen
            if redacted(row, list(secrets))
        ]
    return StoredSecrets(rows, tuple(secrets))


def redacted(row: TextRow, known: Sequence[str], found: list[str] | None = None) -> dict[str, str]:
    """The new values of the columns that hold a secret. Each one is added to `found`."""
    if row.table in _UNREDACTED_TABLES:
        return {}
    secrets = [] if found is None else found

    def change(name: str, value: Any) -> Any:
        return value if name in _NAMES else without(known, redact_data(value, secrets))

    return row.rewritten(change)


def without(secrets: Sequence[str], value: Any) -> Any:
    """JSON data without these secrets, wherever they stand."""
    match value:
        case str():
            for secret in secrets:
                if secret in value and is_distinctive(secret):
                    value = value.replace(secret, REDACTED)
            return value
        case list():
            return [without(secrets, item) for item in value]
        case dict():
            return {key: without(secrets, item) for key, item in value.items()}
    return value
