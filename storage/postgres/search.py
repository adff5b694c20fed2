"""Searches all that the team shares: pgvector and full-text search each find candidates."""

from itertools import combinations
from typing import NamedTuple

from ...messages.sync import MemoryCopy
from .exchange import shared_body, vector_literal
from .server import Server

_MOST_TERMS = 10
_EF_SEARCH = 200
_MOST_COUNTED = 5000

_FILTER = """kind = coalesce(%(kind)s, kind) AND (%(projects)s::text[] IS NULL OR project IN (
    SELECT project FROM riffle.feeds WHERE ARRAY[project, name] && %(projects)s::text[]))"""
_SHARE = "(length(words) - length(ts_delete(words, %(terms)s::text[]))) / %(count)s::float"
_COSINE = "CASE WHEN model = %(model)s THEN greatest(-(embedding <#> %(vector)s::vector), 0) END"
# The cosine, raised up to half of the way to 1 by the share of the query's words that it holds.
_RANKED = f"""
    SELECT id, owner, name, body, score
    FROM (SELECT id, owner, project, body,
                 coalesce(cosine + (1 - cosine) * share / 2, share) AS score
          FROM (SELECT *, {_COSINE} AS cosine, {_SHARE} AS share FROM riffle.shared
                WHERE {_FILTER} AND {{candidates}} OFFSET 0) AS scored
          ORDER BY score DESC, id LIMIT %(limit)s) AS best
    LEFT JOIN riffle.feeds USING (owner, project) ORDER BY score DESC, id"""
_NEAREST = f"""ARRAY(SELECT ctid FROM riffle.shared WHERE model = %(model)s
                     ORDER BY embedding <#> %(vector)s::vector LIMIT {_EF_SEARCH})"""
_MATCHING = f"""ARRAY(SELECT ctid FROM (
                          SELECT ctid, {_SHARE} AS share FROM riffle.shared
                          WHERE words @@ %(some)s::tsquery LIMIT {_MOST_COUNTED}) AS matching
                      ORDER BY share DESC LIMIT 500)
                || ARRAY(SELECT ctid FROM riffle.shared
                         WHERE words @@ %(all)s::tsquery LIMIT 500)"""


class TeamQuery(NamedTuple):
    text: str
    limit: int
    model: str | None = None
    vector: bytes | None = None  # float32, by that model
    kind: str | None = None
    projects: list[str] | None = None  # ids and names


class TeamMatch(NamedTuple):
    id: str
    author: str
    project: str | None  # its name
    body: MemoryCopy
    score: float


def search_team(server: Server, query: TeamQuery, *, exact: bool = False) -> list[TeamMatch]:
    """Best first. `exact` scores every row, as a filter does, where an index would miss some."""
    vector = vector_literal(query.vector) if query.vector else None
    with server.transaction() as database:
        # The planner cannot tell how dear a row is to rank, and would often read them all.
        [(terms, *_)] = database.execute(
            """SELECT tsvector_to_array(to_tsvector('english', %s)),
                      set_config('hnsw.ef_search', %s, true),
                      set_config('enable_seqscan', %s, true)""",
            [query.text[:2000].replace("\0", " "), str(_EF_SEARCH), str(exact)],
        )
        terms = sorted(terms, key=len, reverse=True)[:_MOST_TERMS]
        quoted = ["'{}'".format(t.replace("\\", "\\\\").replace("'", "''")) for t in terms]
        # One word in common is too many rows to count, and too little to pass the floor.
        some = map("&".join, combinations(quoted, 2)) if len(terms) > 2 else quoted
        indexed = f"ctid = ANY({_MATCHING}{f' || {_NEAREST}' if vector else ''})"
        is_exact = exact or query.kind or query.projects
        rows = database.execute(
            _RANKED.format(candidates="true" if is_exact else indexed),
            {
                "terms": terms,
                "count": len(terms) or 1,
                "some": "|".join(some),
                "all": "&".join(quoted),
                "model": vector and query.model,
                "vector": vector,
                "limit": query.limit,
                "kind": query.kind,
                "projects": query.projects,
            },
        ).fetchall()
    return [
        TeamMatch(id, author, name, body, min(score, 1))
        for id, author, name, text, score in rows
        if score > 0 and isinstance(body := shared_body(text), MemoryCopy)
    ]
