"""Makes or upgrades the server's schema, and admits members."""

from collections.abc import Sequence
from contextlib import closing
from importlib.resources import files

from psycopg import errors, sql

from ...base.errors import BadInput
from .server import NO_EXTENSION, SCHEMA_VERSION, Postgres, Server, ServerProblem, check_version

_FIRST_WITH_HNSW = (0, 5)
_GRANTS = """
    GRANT CONNECT ON DATABASE {database} TO {role};
    GRANT USAGE ON SCHEMA riffle TO {role};
    GRANT SELECT ON riffle.schema_version TO {role};
    GRANT SELECT, INSERT ON riffle.pushes TO {role};
    GRANT SELECT, INSERT, UPDATE ON riffle.records, riffle.shared, riffle.feeds TO {role}"""
_MEMBERS = """
    SELECT rolname FROM pg_namespace, aclexplode(coalesce(nspacl, acldefault('n', nspowner)))
    JOIN pg_roles ON pg_roles.oid = grantee
    WHERE nspname = 'riffle' AND privilege_type = 'USAGE' ORDER BY rolname"""
_MAY_CHANGE = """
    SELECT coalesce((SELECT pg_has_role(nspowner, 'USAGE') FROM pg_namespace
                     WHERE nspname = 'riffle'),
                    has_database_privilege(current_database(), 'CREATE')),
           current_user, current_setting('server_encoding')"""


def initialise(url: str, members: Sequence[str]) -> dict[str, object]:
    """All of it is done, or nothing. Running it again changes only what is missing."""
    with closing(Server(url)) as server, server.connected() as database, database.transaction():
        database.execute("SELECT pg_advisory_xact_lock(hashtext('riffle sync init'))")
        [(may_change, role, encoding)] = database.execute(_MAY_CHANGE)
        if not may_change:
            raise ServerProblem(f"{role} lacks the privilege; run this as the database's owner")
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise ServerProblem(f"the database's encoding is {encoding}; create one with UTF8")
        _use_pgvector(database)
        before = _upgrade(database)
        for member in members:
            if not database.execute("SELECT FROM pg_roles WHERE rolname = %s", [member]).rowcount:
                raise BadInput(f"the server has no role {member!r}; make it with `createuser -P`")
            names = {"database": database.info.dbname, "role": member}
            quoted = {key: sql.Identifier(name) for key, name in names.items()}
            database.execute(sql.SQL(_GRANTS).format(**quoted))
        admitted = [name for (name,) in database.execute(_MEMBERS)]
    return {"version": SCHEMA_VERSION, "previous_version": before, "members": admitted}


def _use_pgvector(database: Postgres) -> None:
    try:
        database.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except errors.InsufficientPrivilege:
        raise ServerProblem(
            "only a superuser may add the pgvector extension; "
            "have one run CREATE EXTENSION vector in this database, and try again"
        ) from None
    except (errors.FeatureNotSupported, errors.UndefinedFile):
        raise ServerProblem(NO_EXTENSION) from None
    [(version, _)] = database.execute(
        """SELECT extversion, set_config('search_path', extnamespace::regnamespace::text, true)
           FROM pg_extension WHERE extname = 'vector'"""
    )
    if tuple(map(int, version.split(".")[:2])) < _FIRST_WITH_HNSW:
        raise ServerProblem(f"pgvector is version {version}; update the extension to 0.5 or later")


def _upgrade(database: Postgres) -> int:
    """Returns the version that there was, which is 0 for none."""
    [(version,)] = database.execute("SELECT count(to_regclass('riffle.schema_version'))")
    if version:
        [(version,)] = database.execute("SELECT version FROM riffle.schema_version")
    check_version(max(version, SCHEMA_VERSION))
    for number in range(version + 1, SCHEMA_VERSION + 1):
        database.execute((files(__package__) / f"schema/{number}.sql").read_bytes())
        database.execute("UPDATE riffle.schema_version SET version = %s", [number])
    return int(version)
