"""Finding what an erasure must take out of one database.

This only reads, however long it takes. What it finds is then erased in steps short enough to
hold up no other write.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from ...domain.text.phrases import Phrases
from ...messages.forgetting import Erase, Erasure, RowKey
from .database import AMONG, Database, as_json
from .memories import digest_of
from .stored_secrets import rows_with_secrets
from .texts import tables_of, text_rows

T = TypeVar("T")

_ROWS_A_STEP = 100
_STEP_CHARACTERS = 200  # a turn and a failure each cut a long command, in their own ways
_ERROR_CHARACTERS = 24
_SHORT_COMMAND = 40
# Deleting from these would cut memories off from their project, or lose a cursor.
_KEPT_TABLES = ("projects", "project_merges", "marks")


@dataclass
class Traces:
    memories: dict[str, str | None] = field(default_factory=dict)  # each id, with its digest
    events: set[str] = field(default_factory=set)
    rows: list[RowKey] = field(default_factory=list)
    rows_to_redact: list[RowKey] = field(default_factory=list)
    secrets: tuple[str, ...] = ()
    same_words: list[str] = field(default_factory=list)  # memories that hold a quote, and stay
    kept_tables: set[str] = field(default_factory=set)  # that hold the text, and stay

    def add_memories(self, database: Database, memories: Sequence[str]) -> None:
        query = f"SELECT id, kind, text FROM memories WHERE id {AMONG}"
        for id, kind, text in database.execute(query, (as_json(memories),)):
            self.memories[id] = self.memories.get(id) or digest_of(kind, text)

    def steps(self, erasure: Erasure) -> Iterator[Erase]:
        """Memories come after their events, so that a kill in between leaves them to be found."""
        for events in _in_steps(sorted(self.events)):
            yield Erase(events=events)
        for rows in _in_steps(self.rows):
            yield Erase(rows=rows)
        for rows in _in_steps(self.rows_to_redact):
            yield Erase(rows_to_redact=rows, secrets=self.secrets)
        for tombstones in _in_steps(list(self.memories.items())):
            yield Erase(tombstones=tombstones)
        yield Erase(projects=erasure.projects, completes=erasure.id)


def traces_of(database: Database, erasure: Erasure, *, is_a_copy: bool = False) -> Traces:
    """Call it in a transaction. In a copy, a forgotten section may have had another id."""
    traces = Traces(dict(erasure.tombstones), set(erasure.events))
    if erasure.secrets is not None:
        found = rows_with_secrets(database, erasure.secrets)
        traces.rows_to_redact, traces.secrets = [row.address for row in found.rows], found.secrets
        return traces
    projects = as_json(erasure.projects)
    memories = database.column(f"SELECT id FROM memories WHERE project {AMONG}", projects)
    if is_a_copy and not erasure.projects:
        memories += with_digests(database, set(traces.memories.values()))
    traces.add_memories(database, [*traces.memories, *memories])
    _add_holders(database, traces, erasure)
    traces.events |= _events_of(database, traces.memories, projects)
    _add_dependent_rows(database, traces, erasure.projects)
    return traces


def with_digests(database: Database, digests: set[str | None]) -> list[str]:
    """The memories that are the same section, commit or note as a forgotten one."""
    if not (digests := digests - {None}):
        return []
    rows = database.execute("SELECT id, kind, text FROM memories WHERE source != 'hook'")
    return [id for id, kind, text in rows if digest_of(kind, text) in digests]


def with_twins(database: Database, memories: Sequence[str]) -> list[str]:
    """These, and the other memories that Riffle made of the same words.

    An imported prompt is a turn, and also each rule that it holds. A promoted memory is also the
    notes of its wiki page.
    """
    given = as_json(memories)
    originals = database.column(
        f"SELECT id FROM memories WHERE id IN (SELECT copy_of FROM memories WHERE id {AMONG})",
        given,
    )
    given = as_json([*memories, *originals])
    said = database.execute(
        f"""SELECT id, session, kind = 'turn', ifnull(quote, text), id {AMONG} FROM memories
            WHERE session IN (SELECT session FROM memories WHERE id {AMONG})
              AND (speaker = 'user' OR quote NOT NULL OR source = 'hook' AND kind != 'failure')""",
        (given, given),
    ).fetchall()
    twins = [
        other
        for _, session, is_turn, text, is_given in said
        if is_given
        for other, its_session, other_is_turn, its_text, _ in said
        if its_session == session and is_turn != other_is_turn
        if (_holds(text, its_text) if is_turn else _holds(its_text, text))
    ]
    found = [*memories, *originals, *twins, *_turns_that_tell_of(database, given)]
    copies = database.column(f"SELECT id FROM memories WHERE copy_of {AMONG}", as_json(found))
    return list(dict.fromkeys([*found, *copies]))


def _turns_that_tell_of(database: Database, memories: str) -> Iterator[str]:
    """The turns of an agent's work that list one of these failures, or its fix."""
    for memory, text, length, fix in database.execute(
        f"""SELECT id, text, command_length, fix FROM memories JOIN failures ON memory = id
            WHERE id {AMONG}""",
        (memories,),
    ).fetchall():
        for turn, work in database.execute(
            """SELECT id, text FROM memories WHERE kind = 'turn' AND speaker = 'assistant'
                  AND session IN (SELECT session FROM events WHERE memory = ?)""",
            (memory,),
        ):
            if _tells_of(work.split("\n"), text[:length], text[length:], fix):
                yield turn


def _tells_of(lines: list[str], command: str, error: str, fix: str | None) -> bool:
    """A step is a line with a command or a tool, and then one with its error if it had one."""

    def is_step(line: str, command: str) -> bool:
        step = f"$ {' '.join(command.split())}"
        return line[:_STEP_CHARACTERS] == step[:_STEP_CHARACTERS]

    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        has_error = bool(following) and _holds(error, following[:_ERROR_CHARACTERS])
        is_its_tool = line.partition(" ")[0] == command.partition(" ")[0]
        # A short command, such as `pytest`, also stands before errors that are not this one.
        is_its_command = is_step(line, command) and (has_error or len(command) > _SHORT_COMMAND)
        if is_its_command or (is_its_tool and has_error) or (fix and is_step(line, fix)):
            return True
    return False


def _add_holders(database: Database, traces: Traces, erasure: Erasure) -> None:
    """Add what holds the erasure's texts. A memory that stays keeps its own rows."""
    phrases = Phrases([erasure.matching] if erasure.matching else erasure.quotes)
    if not phrases:
        return
    rows = text_rows(database, phrases.hints())
    holders = [row for row in rows if any(map(phrases.occur_in, row.texts()))]
    memories = [row.columns for row in holders if row.table == "memories"]
    if erasure.matching:
        traces.add_memories(database, [memory["id"] for memory in memories])
    staying = [memory for memory in memories if memory["id"] not in traces.memories]
    traces.same_words = [memory["id"] for memory in staying]
    owners = {memory[name] for memory in staying for name in ("id", "event")} - {None}
    for row in holders:
        if row.table == "memories" or not owners.isdisjoint(row.columns.values()):
            continue
        if row.table in _KEPT_TABLES:
            traces.kept_tables.add(row.table)
        elif row.table in ("events", "passages"):  # a passage has its event's id, and goes with it
            traces.events.add(row.columns["id"])
        else:
            traces.rows.append(row.address)


def _events_of(database: Database, memories: Collection[str], projects: str) -> set[str]:
    """The events behind these memories, but for those that another memory's chain needs."""
    given = as_json(list(memories))
    own = database.column(
        f"""SELECT id FROM events WHERE memory {AMONG} OR project {AMONG}
            UNION SELECT event FROM memories WHERE id {AMONG} AND event NOT NULL
            UNION SELECT id FROM passages WHERE project {AMONG}
            UNION SELECT passages.id FROM memories JOIN passages USING (session)
                  WHERE memories.id {AMONG}
                    AND (source = 'hook' OR speaker = 'user' OR quote NOT NULL)
                    AND instr(passages.text, ifnull(quote, memories.text))""",
        *(given, projects, given, projects, given),
    )
    chained = database.column(f"SELECT event FROM chains WHERE memory {AMONG}", given)
    related = {*chained, *_other_runs(database, given)}
    related |= set(_other_halves(database, [*own, *related]))
    needed = database.column(
        f"SELECT event FROM chains WHERE event {AMONG} AND memory NOT {AMONG}",
        as_json(list(related)),
        given,
    )
    return {*own, *(related - {*needed, *_other_halves(database, needed)})}


def _other_runs(database: Database, memories: str) -> Iterator[str]:
    """A chain holds one run of a fix. Each session that met the failure may have run both again."""
    for memory, command, fix in database.execute(
        f"""SELECT id, substr(text, 1, command_length), fix FROM memories
            JOIN failures ON memory = id WHERE id {AMONG}""",
        (memories,),
    ).fetchall():
        yield from database.column(
            """SELECT id FROM events WHERE session IN (SELECT session FROM steps WHERE memory = ?)
                  AND memory IS NULL AND json_extract(payload, '$.input.command') IN (?, ?)""",
            memory,
            command,
            fix,
        )


def _other_halves(database: Database, events: Iterable[str]) -> list[str]:
    """A call is two events, its start and its result."""
    call = "session, json_extract(payload, '$.invocation')"
    return database.column(
        f"""WITH calls (session, invocation) AS (SELECT {call} FROM events WHERE id {AMONG})
            SELECT id FROM events WHERE session IN (SELECT session FROM calls)
               AND ({call}) IN calls
            UNION SELECT half.event FROM steps JOIN steps AS half USING (session, invocation)
                  WHERE steps.event {AMONG} AND half.role != steps.role
                    AND abs(half.at - steps.at) < 3600""",
        *[as_json(list(events))] * 2,
    )


def _add_dependent_rows(database: Database, traces: Traces, projects: Sequence[str]) -> None:
    """Add the rows of any table that belong to an erased event or project."""
    wanted = {"event": as_json(list(traces.events)), "project": as_json(projects)}
    for table in tables_of(database).values():
        if table.name not in ("memories", "events", "chains", "steps", *_KEPT_TABLES):
            for column in wanted.keys() & set(table.columns):
                rows = table.select(database, f"{column} {AMONG}", wanted[column])
                traces.rows += [row.address for row in rows]
    for folder in projects:  # a step that is a file's save names the file
        query = "SELECT seq FROM steps WHERE instr(invocation, ?) = 1"
        steps = database.column(query, f"{folder}/")
        traces.rows += [("steps", {"seq": seq}) for seq in steps]


def _holds(text: str, part: str) -> bool:
    return Phrases([part]).occur_in(text)


def _in_steps(items: Sequence[T]) -> Iterator[tuple[T, ...]]:
    for start in range(0, len(items), _ROWS_A_STEP):
        yield tuple(items[start : start + _ROWS_A_STEP])
