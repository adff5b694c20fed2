"""Decides whether a statement or a conversation turn is stored, and as what."""

from datetime import UTC

from ...messages.events import Statement, Turn
from ...messages.memories import Draft
from ...messages.pipeline import Keep, Rejection
from ..rules.parsing import as_rule, parse_rule
from ..text.shape import ill_shaped

_STATEMENT_IMPORTANCE = {"user": 60, "agent": 50, "hook": 40}
_TURN_IMPORTANCE = 20
_ALL_PRIVATE = Rejection("nothing is left once what is private is dropped")


def judge_statement(statement: Statement) -> Keep | Rejection:
    """A statement is deliberate, so it skips the importance threshold and the duplicate check."""
    if not statement.text.strip():
        return _ALL_PRIVATE
    if reason := ill_shaped(statement.text):
        return Rejection(reason)
    draft = Draft(
        kind="statement",
        text=statement.text,
        source=statement.source,
        created_at=statement.time,
        importance=_STATEMENT_IMPORTANCE[statement.source],
        event=statement.id,
        project=statement.project,
        session=statement.session,
    )
    until = statement.until and statement.until.replace(tzinfo=statement.until.tzinfo or UTC)
    rule = as_rule(statement.text) if statement.rule or until else parse_rule(statement.text)
    return Keep(draft, statement.correction_of, rule, until.timestamp() if until else None)


def judge_turn(turn: Turn) -> Keep | Rejection:
    if not turn.text.strip():
        return _ALL_PRIVATE
    draft = Draft(
        kind="turn",
        text=turn.text,
        source="import",
        created_at=turn.time,
        importance=_TURN_IMPORTANCE,
        event=turn.id,
        project=turn.project,
        session=turn.session,
        speaker=turn.speaker,
    )
    return Keep(draft)
