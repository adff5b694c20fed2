"""`recall --team`: the hits of this machine, with those of the server among them."""

from contextlib import suppress
from typing import Any

from msgspec.structs import asdict, replace

from ...base.errors import RiffleError, Unavailable
from ...domain.learning.trust import starting_confidence
from ...domain.sharing.team import as_received
from ...domain.text.length import token_bound
from ...domain.text.redaction import redact
from ...messages.events import moment
from ...messages.memories import Memory
from ...messages.search import EmbedQuery, Hit, Recall
from ...messages.sync import KnownHere, RecallWithTeam, Stance, TeamSearchResult
from ...storage.postgres.search import TeamMatch, TeamQuery, search_team
from .calls import BRIEF_SECONDS, ServerCalls
from .ports import SyncPorts

_FLOOR = 0.5
_MOST_HITS = 200
_SPARE_HITS = 20  # for those that this machine holds, which its own search has judged


async def recall_with_team(
    request: RecallWithTeam, calls: ServerCalls, ports: SyncPorts
) -> TeamSearchResult:
    fields = {name: value for name, value in asdict(request).items() if name != "reply"}
    local = await ports.recall.ask(Recall(**fields))
    limit, projects = request.limit or _MOST_HITS, [request.project] if request.project else None
    text = redact(request.query)
    query = TeamQuery(text, limit + _SPARE_HITS, kind=request.kind, projects=projects)
    with suppress(Unavailable):  # the model is not waited for twice
        patience = 0 if local.keywords_only else request.patience
        embedded = await ports.embedder.ask(EmbedQuery(text, patience))
        query = query._replace(model=embedded.model, vector=embedded.vector)
    try:
        matches = await calls.call(BRIEF_SECONDS, search_team, query)
    except RiffleError as error:
        return TeamSearchResult(**asdict(local), team_problem=str(error))
    known = await ports.memory.ask(KnownHere([match.id for match in matches]))
    floor = _FLOOR if request.min_score is None else request.min_score
    room = request.budget and request.budget - sum(token_bound(hit.text) for hit in local.hits)
    hits = list(local.hits)
    for hit in (_as_hit(one) for one in matches if one.score >= floor and one.id not in known):
        if room is None or (room := room - token_bound(hit.text)) >= 0:
            hits.append(hit)
    hits = sorted(hits, key=lambda hit: -hit.score)[: request.limit or None]
    merged = replace(local, hits=hits, nearest=[] if hits else local.nearest)
    return TeamSearchResult(**asdict(merged), team_problem=None)


def _as_hit(match: TeamMatch) -> Hit:
    copy = as_received(match.body, match.project, Stance())
    fields: dict[str, Any] = dict.fromkeys(Memory.__struct_fields__) | asdict(copy)
    fields |= {
        "id": match.id,
        "author": match.author,
        "created_at": moment(copy.created_at),
        "confidence": starting_confidence(copy.kind, copy.source),
        "lesson": copy.lesson or None,
        "recurrence_count": 0,
    }
    memory = {name: fields[name] for name in Memory.__struct_fields__}
    return Hit(**memory, score=round(match.score, 4), matched=(), restatements=0, contradicts=())
