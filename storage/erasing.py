"""Working out what a `forget` or a `redact` would remove from the home. Nothing here writes."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ..base.decoding import decode, escaped
from ..base.errors import BadInput
from ..config.home import Home
from ..domain.text.length import one_line
from ..domain.text.phrases import Phrases
from ..domain.text.redaction import REDACTED, redact
from ..domain.triage.item_text import FORGOTTEN
from ..messages.forgetting import Erasure, Excerpt, Forget, Forgotten, Redacted
from ..messages.memories import Memory
from .brain.scrubbing import PageChange, changes_to, is_generated, pages_in
from .copies import holders_of, secrets_in_copies
from .sqlite.database import AMONG, as_json, open_for_reading
from .sqlite.store import Store
from .sqlite.stored_secrets import redacted, rows_with_secrets, without
from .sqlite.texts import TextRow
from .sqlite.traces import Traces, traces_of, with_twins

T = TypeVar("T")

_SHORTEST_QUOTE = 12  # a shorter text would be found in events that have nothing to do with it
_SHORTEST_MATCH = 3
_MOST_EXCERPTS = 50
_EXCERPT_CHARACTERS = 160


class ErasurePlan(Struct, Generic[T], frozen=True):
    erasure: Erasure
    traces: Traces
    page_changes: Callable[[], Iterator[PageChange]]
    """What the brain folder still needs, each time that it is called."""
    answer: T


class _Gone(NamedTuple):
    memories: dict[str, Memory]
    pages: list[Path]


def plan_to_forget(home: Home, request: Forget, id: str) -> ErasurePlan[Forgotten]:
    """One unknown id refuses them all. Forgetting a memory a second time is no error."""
    matching = request.matching
    if matching is not None and len(matching.strip()) < _SHORTEST_MATCH - (not matching.isascii()):
        raise BadInput(f"a text to match needs {_SHORTEST_MATCH} characters; give more of it")
    phrases = Phrases([matching or ""])
    edit = (lambda _, part: phrases.replaced_in(part, FORGOTTEN)) if matching else None
    with closing(open_for_reading(home.database)) as database, database.transaction():
        store = Store(database)
        named = list(request.ids)
        if not request.exact:
            is_forgotten, find = store.forgetting.is_forgotten, store.memories.find
            named = with_twins(database, [i if is_forgotten(i) else find(i).id for i in named])
        said = (text for m in _memories(store, named).values() for text in (m.text, m.quote))
        erasure = Erasure(
            id,
            tombstones=tuple((memory, None) for memory in named),
            projects=tuple(store.projects.names_of(request.project) if request.project else ()),
            quotes=tuple(text for text in said if text and len(text) >= _SHORTEST_QUOTE),
            matching=matching,
        )
        traces = traces_of(database, erasure)
        gone = _with_wiki_notes(store, Path(home.brain), traces, edit)
        query = f"SELECT memory FROM shares WHERE audience = 'repo' AND memory {AMONG}"
        shared = database.column(query, as_json(list(traces.memories)))
    erasure = replace(erasure, tombstones=tuple(traces.memories.items()), events=(*traces.events,))
    answer = Forgotten(
        tuple(traces.memories),
        same_words=tuple(one for one in traces.same_words if one not in traces.memories),
        notices=tuple(f"{one} is also in the repository's instruction file." for one in shared),
    )
    if matching or request.dry_run:
        shown = list(gone.memories.values())[:_MOST_EXCERPTS]
        tables = Counter(table for table, _ in traces.rows) + Counter(events=len(traces.events))
        answer = replace(
            answer,
            excerpts=tuple(Excerpt(m.id, m.kind, _around(m.text, matching or "")) for m in shown),
            rows=dict(tables),
            files=_named(home, [*gone.pages, *holders_of(home, erasure)]),
            notices=(*answer.notices, *_out_of_reach(home, traces, phrases)),
        )
    changes = partial(changes_to, Path(home.brain), gone.memories, edit)
    return ErasurePlan(erasure, traces, changes, answer)


def plan_to_redact(home: Home, id: str) -> ErasurePlan[Redacted]:
    """A page that a person wrote is only named: the index has it redacted, and it is theirs."""
    secrets: list[str] = []
    excerpts, notices = [], []
    for path, text in pages_in(Path(home.brain)):
        found: list[str] = []
        if (safe := redact(text, found)) != text and found:
            if is_generated(text):
                secrets += found
                excerpts.append(
                    Excerpt(_named(home, [path.parent])[0], "page", _masked(text, safe))
                )
            else:
                notices.append(f"{escaped(str(path))} has a secret. It is your own page: edit it.")
    for copy, in_copy in secrets_in_copies(home):
        secrets += in_copy.secrets
        excerpts += [_excerpt(row, secrets, *_named(home, [copy])) for row in _first(in_copy.rows)]
    with closing(open_for_reading(home.database)) as database, database.transaction():
        stored = rows_with_secrets(database, secrets)
    excerpts[:0] = [_excerpt(row, stored.secrets) for row in _first(stored.rows)]

    def edit(page: str, part: str) -> str:
        return str(without(stored.secrets, redact(part))) if is_generated(page) else part

    erasure = Erasure(id, secrets=stored.secrets)
    changes = partial(changes_to, Path(home.brain), {}, edit)
    # A page's name may have been made from the secret.
    pages = (one.path.with_name("….md") if one.is_renamed else one.path for one in changes())
    files = _named(home, [*pages, *holders_of(home, erasure)])
    distinct = {excerpt.text: excerpt for excerpt in reversed(excerpts)}
    shown = [one for one in excerpts if distinct[one.text] is one][:_MOST_EXCERPTS]
    return ErasurePlan(
        erasure,
        Traces(rows_to_redact=[row.address for row in stored.rows], secrets=stored.secrets),
        changes,
        Redacted(len(stored.secrets), tuple(shown), files, tuple(notices)),
    )


def _memories(store: Store, ids: Sequence[str]) -> dict[str, Memory]:
    seqs = store.database.column(f"SELECT seq FROM memories WHERE id {AMONG}", as_json(ids))
    return {memory.id: memory for memory in store.memories.at(seqs).values()}


def _with_wiki_notes(
    store: Store, brain: Path, traces: Traces, edit: Callable[[str, str], str] | None
) -> _Gone:
    """Add the notes that their pages will no longer hold. Other pages may quote those in turn."""
    memories = _memories(store, list(traces.memories))
    while True:
        changes = list(changes_to(brain, memories, edit))
        notes = [
            id
            for path, before, after, _ in changes
            for id, text, *_ in store.proposals.wiki_notes(escaped(str(path)))
            if id not in memories and (not after or (text in before and text not in after))
        ]
        if not notes:
            return _Gone(memories, [change.path for change in changes])
        memories |= _memories(store, notes)
        traces.add_memories(store.database, notes)


def _out_of_reach(home: Home, traces: Traces, phrases: Phrases) -> Iterator[str]:
    if traces.kept_tables & {"projects", "project_merges"}:
        yield "A project's name, path or remote holds it: `riffle forget --project` removes that."
    for file in map(Path, (home.config, home.exclusions)):
        if phrases and file.is_file() and phrases.occur_in(decode(file.read_bytes())):
            yield f"{escaped(str(file))} holds it, and is yours to edit."


def _named(home: Home, files: Sequence[Path]) -> tuple[str, ...]:
    return tuple(escaped(str(file.relative_to(home.root))) for file in files)


def _first(rows: list[TextRow]) -> list[TextRow]:
    """The rows to show, memories first."""
    return sorted(rows, key=lambda row: row.table != "memories")[: 4 * _MOST_EXCERPTS]


def _excerpt(row: TextRow, secrets: Sequence[str], place: str | None = None) -> Excerpt:
    safe = row._replace(columns=row.columns | redacted(row, secrets))
    before = set(row.texts())
    text = next((text for text in safe.texts() if text not in before), REDACTED)
    is_memory = row.table == "memories"
    return Excerpt(
        place or (row.columns["id"] if is_memory else row.table),
        row.columns["kind"] if is_memory else row.columns.get("type") or "row",
        _masked("\n".join(before), text),
    )


def _masked(before: str, after: str) -> str:
    """The first line that redaction has changed, from just before the secret."""
    same = set(before.splitlines())
    return _around(next((line for line in after.splitlines() if line not in same), after), REDACTED)


def _around(text: str, part: str) -> str:
    start = max(0, text.lower().find(part.lower()) - _EXCERPT_CHARACTERS // 4)
    return "…" * bool(start) + one_line(text[start:], _EXCERPT_CHARACTERS)
