"""A connection to the server, and each of its failures as one line. Every call blocks."""

import os
import re
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import errors, pq
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from ...base.errors import BadInput, RiffleError
from ...domain.text.redaction import redact

SCHEMA_VERSION = 1
Postgres = psycopg.Connection[tuple[Any, ...]]

_SECRETS = ("password", "sslpassword", "oauth_client_secret", "scram_client_key")
# An unescaped `/` would make libpq read the password as a port, and quote it in its error.
_HAS_PASSWORD = re.compile(r"://[^@?]*:[^@?]*@")
_DEFAULTS = {"connect_timeout": "4", "application_name": "riffle"}
_NOT_SET_UP = "the database has no Riffle schema; its owner must run `riffle sync init URL`"
NO_EXTENSION = (
    "the database lacks the pgvector extension; install that on the server, "
    "have a superuser run CREATE EXTENSION vector, and run `riffle sync init URL`"
)
# For one transaction, so that a pooler may hand the connection on. A client that vanishes in the
# middle of a push would hold up its person's other machines until the server gave up on it.
_SETTINGS = """
    SELECT set_config('search_path', extnamespace::regnamespace::text, true),
           set_config('idle_in_transaction_session_timeout', '15s', true),
           set_config('statement_timeout', '60s', true), set_config('jit', 'off', true)
    FROM pg_extension WHERE extname = 'vector'"""


class ServerProblem(RiffleError):
    """The server cannot be used, for now or until somebody mends it."""


class ConnectionLost(ServerProblem):
    pass


def address_of(url: str, environment: Mapping[str, str]) -> str:
    """The URL and the PG* variables as one string to keep. Raises `BadInput` for a password."""
    if _HAS_PASSWORD.search(url) or parameters_of(url).keys() & _SECRETS:
        raise BadInput(
            "the URL holds a password, which Riffle will not store; "
            "leave it out, and put it in ~/.pgpass (chmod 600) or in PGPASSWORD"
        )
    given = parameters_of(url)
    # A service file outranks the variables, which would outrank it once they were written out.
    inherited = _from_variables(environment)
    if "service" in given | inherited:
        inherited = {key: inherited[key] for key in inherited.keys() & {"service", "passfile"}}
    plain = {key: value for key, value in inherited.items() if key not in _SECRETS}
    return make_conninfo("", **plain | given)


def parameters_of(url: str) -> dict[str, Any]:
    try:
        if url.strip() and "\0" not in url:
            return conninfo_to_dict(url.strip())
    except (psycopg.Error, UnicodeError):
        pass  # its message may quote a password
    raise BadInput("that is no PostgreSQL URL; write it like postgresql://ROLE@HOST:5432/DATABASE")


def _from_variables(environment: Mapping[str, str]) -> dict[str, str]:
    options = (one for one in pq.Conninfo.get_defaults() if one.envvar)
    named = {
        one.keyword.decode(): environment.get(os.fsdecode(one.envvar or "")) for one in options
    }
    return {keyword: value for keyword, value in named.items() if value}


class Server:
    """It connects when first used, and again after a failure. With `role`, only as that."""

    def __init__(self, address: str, role: str | None = None) -> None:
        self._address, self._role = address, role
        self._password: str | None = None
        self._connection: Postgres | None = None

    @property
    def is_connected(self) -> bool:
        return self._connection is not None

    def use_password_in(self, environment: Mapping[str, str]) -> None:
        """The service may have been started before PGPASSWORD was set. It is only held here."""
        self._password = environment.get("PGPASSWORD") or self._password

    @contextmanager
    def connected(self) -> Iterator[Postgres]:
        try:
            yield self._connection or self._connect()
        except psycopg.Error as error:
            problem = self._problem_of(error)
            self.close()
            raise problem from None

    @contextmanager
    def transaction(self) -> Iterator[Postgres]:
        """One in which the schema is this client's, and pgvector's names can be used."""
        with self.connected() as connection, connection.transaction():
            if connection.execute(_SETTINGS).fetchone() is None:
                raise ServerProblem(NO_EXTENSION)
            [(version,)] = connection.execute("SELECT version FROM riffle.schema_version")
            check_version(version)
            yield connection

    def identify(self) -> tuple[str, str]:
        """The role and the place. It raises `ServerProblem` unless that role can sync there."""
        with self.transaction() as connection:
            # Privileges are checked even though no row is touched.
            for table in ("records", "shared", "feeds"):
                connection.execute(f"UPDATE riffle.{table} SET version = version WHERE false")
            connection.execute("INSERT INTO riffle.pushes SELECT * FROM riffle.pushes LIMIT 0")
            [(role,)] = connection.execute("SELECT current_user")
            return role, f"{connection.info.host}:{connection.info.port}/{connection.info.dbname}"

    def interrupt(self) -> None:
        """From another thread, make the call that is under way fail at once."""
        with suppress(OSError, psycopg.Error):
            if connection := self._connection:
                with socket.socket(fileno=os.dup(connection.fileno())) as link:
                    link.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            connection.close()

    def _connect(self) -> Postgres:
        given = _DEFAULTS | {"password": self._password} | parameters_of(self._address)
        self._connection = connection = psycopg.connect(
            make_conninfo("", **given | {"client_encoding": "utf8"}),
            autocommit=True,
            prepare_threshold=None,
        )
        connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        [(role,)] = connection.execute("SELECT current_user")
        if self._role not in (None, role):
            self.close()
            raise ServerProblem(
                f"the server now takes you for {role}, not {self._role}; name the role in the URL"
            )
        return connection

    def _problem_of(self, error: psycopg.Error) -> ServerProblem:
        said = error.diag.message_primary or str(error).strip().partition("\n")[0]
        said = redact(re.sub(r"^connection (?:failed|is bad): |FATAL: +", "", said)).rstrip(".")
        if isinstance(error, errors.UndefinedTable | errors.InvalidSchemaName):
            return ServerProblem(_NOT_SET_UP)
        if isinstance(error, errors.InsufficientPrivilege):
            role = self._connection.info.user if self._connection else "ROLE"
            remedy = f"`riffle sync init URL --member {role}`"
            return ServerProblem(f"a privilege is missing ({said}); the owner must run {remedy}")
        if self._connection is None:
            remedy = "~/.pgpass or PGPASSWORD" if "password" in said else "the URL and the server"
            return ServerProblem(f"cannot connect ({said}); check {remedy}")
        if self._connection.broken:
            return ConnectionLost(f"the connection was lost ({said}); Riffle tries again by itself")
        return ServerProblem(f"the server refused a request ({said}); see the server's log")


def check_version(version: int) -> None:
    has = f"the server's schema is version {version}, and this Riffle's is {SCHEMA_VERSION}"
    if version > SCHEMA_VERSION:
        raise ServerProblem(f"{has}; upgrade Riffle on this machine")
    if version < SCHEMA_VERSION:
        raise ServerProblem(f"{has}; the database's owner must run `riffle sync init URL` again")
