"""Reading and writing records on the server. Every call blocks, and may raise `ServerProblem`.

Each query names its owner though row-level security would, since a superuser is exempt from that.
"""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from ...messages.projects import Project
from ...messages.sync import (
    Body,
    Forgotten,
    MemoryCopy,
    Outgoing,
    ProjectAliases,
    Removed,
    Subscription,
    SyncRecord,
    TeamCopy,
    TeamFeed,
)
from .server import Postgres, Server, ServerProblem, check_version

DIMENSIONS = 384
RECORDS_AT_ONCE = 1000

_BODY: msgspec.json.Decoder[Body] = msgspec.json.Decoder(Body)
_NEWEST = """coalesce((SELECT last FROM riffle.pushes WHERE owner = current_user
                       ORDER BY follows DESC LIMIT 1), 0)"""
_POLL = f"""
    SELECT version, {_NEWEST},
           %(read)s = 0 OR coalesce((SELECT %(read)s BETWEEN first AND last FROM riffle.pushes
                                     WHERE owner = current_user AND follows < %(read)s
                                     ORDER BY follows DESC LIMIT 1), false),
           (SELECT coalesce(sum(version), 0) FROM riffle.feeds WHERE owner != current_user),
           to_regclass('riffle.shared_by_meaning') IS NOT NULL
    FROM riffle.schema_version"""
_RESERVE = f"""
    INSERT INTO riffle.pushes (follows, first, last)
    SELECT %(read)s, first, first + %(count)s - 1 FROM (
        SELECT greatest(%(read)s + 1, extract(epoch FROM clock_timestamp()) * 1e6)::bigint
    ) AS next (first) WHERE %(read)s = {_NEWEST}
    ON CONFLICT DO NOTHING RETURNING first"""
_PUSH = """
    INSERT INTO riffle.records (key, project, body, version)
    SELECT key, project, body, %s + place - 1
    FROM unnest(%b::text[], %b::text[], %b::text[]) WITH ORDINALITY AS t (key, project, body, place)
    ON CONFLICT (owner, key) DO UPDATE
    SET version = excluded.version, project = excluded.project, body = excluded.body"""
# What is pushed and not shared, or shared under another project, is taken back.
_TAKE_BACK = """
    WITH gone AS (
        UPDATE riffle.shared SET kind = NULL, model = NULL, words = NULL, embedding = NULL,
               body = pushed.ending, version = %s + place - 1
        FROM unnest(%b::text[], %b::text[], %b::text[])
             WITH ORDINALITY AS pushed (key, kept_in, ending, place)
        WHERE owner = current_user AND id = key AND project IS DISTINCT FROM kept_in
          AND body != ending
        RETURNING project, version)
    UPDATE riffle.feeds SET version = newest
    FROM (SELECT project, max(version) AS newest FROM gone GROUP BY project) AS changed
    WHERE owner = current_user AND feeds.project = changed.project"""
# A machine without the model leaves the vector that another made of the same words.
_SHARE = """
    INSERT INTO riffle.shared AS old (id, project, version, kind, model, words, body, embedding)
    VALUES (%s, %s, %s, %s, %s, to_tsvector('english', %s), %s, %s::vector)
    ON CONFLICT (owner, id, project) DO UPDATE
    SET version = excluded.version, kind = excluded.kind, words = excluded.words,
        body = excluded.body,
        model = coalesce(excluded.model, CASE WHEN old.words = excluded.words THEN old.model END),
        embedding = coalesce(
            excluded.embedding, CASE WHEN old.words = excluded.words THEN old.embedding END)"""
_ANNOUNCE = """
    INSERT INTO riffle.feeds (project, version, name, aliases) VALUES (%s, %s, %s, %s)
    ON CONFLICT (owner, project) DO UPDATE
    SET version = excluded.version, name = excluded.name, aliases = excluded.aliases"""


class ServerHead(NamedTuple):
    """`has_lost` if the server lacks a version that was read from it, as after a restore."""

    version: int
    has_lost: bool
    team: int  # changes whenever a teammate's feed does


def poll(server: Server, read: int) -> ServerHead:
    with server.connected() as database:
        [(schema, newest, is_known, team, is_whole)] = database.execute(_POLL, {"read": read})
    check_version(schema)
    if not is_whole:  # dropping the extension takes the index with it
        server.identify()
    return ServerHead(newest, not is_known, int(team))


def pull(server: Server, read: int) -> tuple[list[SyncRecord], list[ProjectAliases]]:
    """The next records after version `read`, and the projects that they name."""
    mine = "SELECT key, body, project, version FROM riffle.records WHERE owner = current_user"
    with server.transaction() as database:
        query = f"{mine} AND version > %s ORDER BY version LIMIT %s"
        rows = database.execute(query, [read, RECORDS_AT_ONCE], binary=True).fetchall()
        named = list({f"project:{project}" for _, _, project, _ in rows if project})
        projects = database.execute(f"{mine} AND key = ANY(%s)", [named]).fetchall()
    try:
        records = [SyncRecord(key, _BODY.decode(body), *rest) for key, body, *rest in rows]
        bodies = (*(_BODY.decode(row[1]) for row in projects), *(one.body for one in records))
        return records, [body for body in bodies if isinstance(body, ProjectAliases)]
    except msgspec.DecodeError as error:
        raise ServerProblem(f"a record cannot be read ({error}); upgrade Riffle") from None


def push(server: Server, read: int, outgoing: Outgoing) -> int | None:
    """The last version given out, or None if another machine has pushed since version `read`."""
    records = outgoing.records
    keys = [record.key for record in records]
    with server.transaction() as database:
        reserved = database.execute(_RESERVE, {"read": read, "count": len(records)}).fetchone()
        if reserved is None:
            return None
        first: int = reserved[0]
        bodies = [_as_text(record.body) for record in records]
        database.execute(_PUSH, [first, keys, [record.project for record in records], bodies])
        kept_in = {one.id: one.body.project or "" for one in outgoing.shared}
        endings = [Forgotten() if isinstance(r.body, Forgotten) else Removed() for r in records]
        database.execute(
            _TAKE_BACK, [first, keys, list(map(kept_in.get, keys)), list(map(_as_text, endings))]
        )
        _share(database, outgoing.shared, dict(zip(keys, range(len(keys)), strict=True)), first)
    return first + len(records) - 1


def _share(
    database: Postgres, shared: Sequence[TeamCopy], places: dict[str, int], first: int
) -> None:
    rows, feeds = [], {}
    for one in shared:
        body, vector = one.body, one.vector and vector_literal(one.vector)
        project, version = body.project or "", first + places[one.id]
        model, words = vector and one.model, f"{body.text} {body.fix or ''}".replace("\0", " ")
        rows.append((one.id, project, version, body.kind, model, words, _as_text(body), vector))
        name = one.project and one.project.name
        feeds[project] = project, first + len(places) - 1, name, _as_text(one.project)
    database.cursor().executemany(_SHARE, rows)
    database.cursor().executemany(_ANNOUNCE, feeds.values())


def team_feeds(server: Server) -> list[TeamFeed]:
    query = "SELECT owner, project, aliases, version FROM riffle.feeds WHERE owner != current_user"
    with server.transaction() as database:
        rows = database.execute(query).fetchall()
    return [TeamFeed(owner, id, _project_in(aliases), last) for owner, id, aliases, last in rows]


def pull_feed(server: Server, subscription: Subscription) -> list[SyncRecord]:
    feed = subscription.feed
    with server.transaction() as database:
        rows = database.execute(
            """SELECT id, body, version FROM riffle.shared
               WHERE project = %s AND owner = %s AND version > %s ORDER BY version LIMIT %s""",
            [feed.project, feed.author, subscription.version, RECORDS_AT_ONCE],
        ).fetchall()
    return [SyncRecord(id, shared_body(body), None, version) for id, body, version in rows]


def shared_body(text: str) -> MemoryCopy | Removed | Forgotten:
    """A teammate's row that cannot be read counts as taken back, so that it stops nobody."""
    try:
        body = _BODY.decode(text)
    except msgspec.DecodeError:
        return Removed()
    return body if isinstance(body, MemoryCopy | Forgotten) else Removed()


def vector_literal(vector: bytes) -> str | None:
    """Zeros fill a shorter vector, and change no cosine. A longer one does not fit."""
    numbers = np.frombuffer(vector, np.float32).tolist()
    numbers += [0] * (DIMENSIONS - len(numbers))
    return f"[{','.join(f'{n:.6g}' for n in numbers)}]" if len(numbers) == DIMENSIONS else None


def _project_in(aliases: str) -> Project | None:
    try:
        return msgspec.json.decode(aliases, type=Project)
    except msgspec.DecodeError:
        return None


def _as_text(value: object) -> str:
    return msgspec.json.encode(value).decode()
