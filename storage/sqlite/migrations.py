"""The schema, by version. `schema/N/` holds the SQL that takes version N - 1 to version N."""

from collections.abc import Sequence
from importlib.resources import files

from ...base.errors import RiffleError
from .database import Database, naming_outages


class NewerVersion(RiffleError):
    """The database was last opened by a later release."""


def _shipped() -> list[str]:
    versions = sorted(files(__package__).joinpath("schema").iterdir(), key=lambda f: int(f.name))
    return [
        "\n".join(part.read_text("utf-8") for part in sorted(v.iterdir(), key=lambda f: f.name))
        for v in versions
    ]


MIGRATIONS = _shipped()


def version_of(database: Database, migrations: Sequence[str] = MIGRATIONS) -> int:
    """The schema version, if this release knows it."""
    with naming_outages():
        version: int = database.value("PRAGMA user_version")
    if version > len(migrations):
        raise NewerVersion(
            f"the database has version {version}, from a newer Riffle, and this one reads up to "
            f"version {len(migrations)}; it was left untouched, so upgrade Riffle"
        )
    return version


def migrate(database: Database, migrations: Sequence[str] = MIGRATIONS) -> None:
    """Bring the schema up to date. Each step is done whole or not at all."""
    for version in range(version_of(database, migrations), len(migrations)):
        with naming_outages():
            try:
                database.executescript(
                    f"BEGIN;\n{migrations[version]}\nPRAGMA user_version = {version + 1};\nCOMMIT;"
                )
            finally:
                database.rollback()
