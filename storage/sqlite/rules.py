"""The table of standing rules, and which memories make one claim."""

from collections.abc import Iterable
from typing import Any, TypedDict, Unpack

import msgspec

from ...domain.rules.own_words import comparable
from ...domain.rules.parsing import as_rule
from ...domain.rules.precedence import matter_keys
from ...messages.rules import ParsedRule, Rule, RuleOrigin, RuleState
from .database import Database, as_json
from .memories import Memories

_FROM = "FROM rules CROSS JOIN memories ON id = memory"
_SELECT = f"""
    SELECT id, text, parsed, project, session,
           CASE WHEN superseded THEN 'overturned' ELSE state END, origin,
           is_global OR project IS NULL, approved, pinned, until, said_at, changed_at, author
    {_FROM}"""
_IN_REACH = "(project IS ?1 OR project IS NULL OR is_global)"
_ACTIVE = "state = 'active' AND NOT superseded AND origin != 'file' AND coalesce(until > ?2, 1)"
_LAST_OF_EACH = f"""
    WHERE memory IN (SELECT memory FROM (
        SELECT memory, max(said_at) {{among}} WHERE {_IN_REACH} AND {_ACTIVE} {{more}}
        GROUP BY claim, origin, approved, pinned, until, is_global, project))
    ORDER BY seq DESC"""
_decode = msgspec.json.Decoder(ParsedRule).decode


class RuleChanges(TypedDict, total=False):
    state: RuleState
    is_global: bool
    pinned: bool
    until: float | None
    said_at: float


class Rules:
    """Rows only. What a new or changed rule does to the others is in `rulings`."""

    def __init__(self, database: Database, memories: Memories) -> None:
        self._db, self._memories = database, memories

    def add(
        self, memory: str, parsed: ParsedRule, origin: RuleOrigin, said_at: float, now: float
    ) -> None:
        """Make a memory a rule, which counts as active until `update` says otherwise."""
        self._db.execute(
            "INSERT INTO rules VALUES (?, 'active', ?, 0, 0, NULL, ?, ?, ?, ?)",
            (memory, origin, said_at, now, _without_text(parsed), parsed.claim),
        )
        self._add_keys(memory, parsed)

    def update(self, memory: str, now: float, **changes: Unpack[RuleChanges]) -> None:
        assignments = "".join(f"{name} = ?, " for name in changes)
        self._db.execute(
            f"UPDATE rules SET {assignments}changed_at = ? WHERE memory = ?",
            (*changes.values(), now, memory),
        )
        self._memories.update(memory, withheld=self._is_withheld(memory))
        self.refresh_copies([memory])

    def parse_again(self, *, every: bool = False, memory: str | None = None) -> None:
        """Parse one rule, every rule, or those that came in without a parsed form."""
        rows = self._db.execute(
            f"SELECT id, text {_FROM} WHERE ? OR memory = ? OR claim IS NULL", (every, memory)
        )
        parsed = {memory: as_rule(text) for memory, text in rows.fetchall()}
        self._db.executemany(
            "UPDATE rules SET parsed = ?, claim = ? WHERE memory = ?",
            [(_without_text(rule), rule.claim, memory) for memory, rule in parsed.items()],
        )
        self._db.executemany("DELETE FROM rule_keys WHERE memory = ?", zip(parsed))
        for id, rule in parsed.items():
            self._add_keys(id, rule)

    def expire(self, now: float) -> None:
        due = "SELECT memory FROM rules WHERE state = 'active' AND until <= ?"
        for memory in self._db.column(due, now):
            self.update(memory, now, state="expired")

    def get(self, memory: str) -> Rule | None:
        return next(iter(self._read("WHERE memory = ?", memory)), None)

    def behind(self, memory: str) -> Rule | None:
        """The rule that a memory is, or that it is the wiki's copy of."""
        original = "SELECT coalesce(copy_of, id) FROM memories WHERE id = ?"
        return self.get(self._db.value(original, memory))

    def active(self, project: str | None, now: float) -> list[Rule]:
        """The project's and the global ones. Of repeats that rank alike, only the last."""
        return self._read(_LAST_OF_EACH.format(among=_FROM, more=""), project, now)

    def active_near(self, rule: Rule, now: float) -> list[Rule]:
        """Those of the rules active in its project that it could disagree with."""
        among = """FROM (SELECT DISTINCT other.memory FROM rule_keys AS own
                         JOIN rule_keys AS other USING (key) WHERE own.memory = ?3)
                   CROSS JOIN rules USING (memory) CROSS JOIN memories ON id = memory"""
        clause = _LAST_OF_EACH.format(among=among, more="AND id != ?3")
        return self._read(clause, rule.project, now, rule.id)

    def listing(self, project: str | None) -> list[Rule]:
        """In every state, newest first. Without `project`, those of every project."""
        clause = f"WHERE origin != 'file' AND (?1 IS NULL OR {_IN_REACH}) ORDER BY seq DESC"
        return self._read(clause, project)

    def repeats(self, rule: Rule, state: RuleState | None = None, limit: int = -1) -> list[Rule]:
        """The rules of its project that make the same claim, itself too, oldest first."""
        return self.making(rule.parsed.claim, rule.project, state, limit)

    def making(
        self, claim: str, project: str | None, state: RuleState | None = None, limit: int = -1
    ) -> list[Rule]:
        return self._read(
            f"""WHERE claim = ?1 AND project IS ?2 AND origin != 'file' AND NOT superseded
                 AND {"state = ?3" if state else "?3 IS NULL"} ORDER BY seq LIMIT ?4""",
            claim,
            project,
            state,
            limit,
        )

    def quotes(self, project: str | None) -> list[tuple[str, str]]:
        """The id of each rule of the project, in any state, and the words that it stands on."""
        query = f"SELECT id, coalesce(quote, text) {_FROM} WHERE project IS ?"
        return self._db.execute(query, (project,)).fetchall()

    def has_twin(self, rule: Rule) -> bool:
        """Whether the same claim, from the same origin, is in force in its project for good."""
        query = f"""SELECT 1 {_FROM} WHERE claim = ? AND state = 'active' AND project IS ?
                      AND origin = ? AND id != ? AND until IS NULL AND NOT superseded LIMIT 1"""
        return bool(self._db.value(query, rule.parsed.claim, rule.project, rule.origin, rule.id))

    def from_files(self, project: str | None) -> list[Rule]:
        return self._read("WHERE origin = 'file' AND project IS ?", project)

    def projects(self) -> list[str]:
        query = f"SELECT DISTINCT project {_FROM} WHERE project IS NOT NULL"
        return self._db.column(query)

    def same_claim(self, memory: str) -> list[str]:
        """The memory, its restatements in its project, and the wiki's copies of any of them."""
        self._db.flush()
        return self._db.column(
            """WITH origin AS (
                   SELECT * FROM memories
                   WHERE id = coalesce((SELECT copy_of FROM memories WHERE id = ?1), ?1)),
               said (id) AS (
                   SELECT ?1 UNION SELECT id FROM origin
                   UNION SELECT other.id FROM origin JOIN memories AS other
                       ON other.project IS origin.project
                       AND other.kind IN ('statement', 'correction')
                       AND origin.kind IN ('statement', 'correction')
                   WHERE other.source != 'file' AND origin.source != 'file' AND (
                       other.text = origin.text
                       OR (SELECT cluster FROM settled WHERE memory = other.seq)
                        = (SELECT cluster FROM settled WHERE memory = origin.seq)
                       OR (SELECT claim FROM rules WHERE memory = other.id)
                        = (SELECT claim FROM rules WHERE memory = origin.id)))
               SELECT id FROM said UNION SELECT id FROM memories WHERE copy_of IN said""",
            memory,
        )

    def retraction(self, memory: str) -> str | None:
        """Why a memory's claim no longer holds, if it does not. A merged one still holds."""
        above = "SELECT source FROM relations WHERE target = ? AND type = 'supersedes'"
        winners = self._db.column(above, memory)
        if winners := winners and sorted({*winners} - {*self.same_claim(memory)}):
            return f"has lost to {winners[0]}"
        state = self._db.value("SELECT state FROM rules WHERE memory = ?", memory)
        return _RETRACTED.get(state)

    def refresh_copies(self, originals: Iterable[str]) -> None:
        """Withhold each wiki copy whose original was retracted or edited, and no other."""
        for original in originals:
            copies = self._db.execute(
                """SELECT copy.id, copy.text, copy.withheld, own.text, own.fix, own.withheld
                   FROM memories AS copy JOIN memories AS own ON own.id = copy.copy_of
                   WHERE copy.copy_of = ?""",
                (original,),
            ).fetchall()
            for copy, page, was_withheld, text, fix, is_withheld in copies:
                is_stale = is_withheld or self.retraction(original) or not is_copy(page, text, fix)
                if bool(is_stale) != was_withheld:
                    self._memories.update(copy, withheld=bool(is_stale))

    def note_before(self, decision: str, rule: Rule, after: RuleState, text: str | None) -> None:
        self._db.execute(
            """INSERT OR IGNORE INTO rules_before
               SELECT ?, memory, state, is_global, said_at, ?, ? FROM rules WHERE memory = ?""",
            (decision, text, after, rule.id),
        )

    def restore(self, decision: str, now: float) -> None:
        """Undo what a promotion did to rules, but for a state that has changed again since."""
        rows = self._db.execute(
            """DELETE FROM rules_before WHERE decision = ?
               RETURNING memory, state, is_global, said_at, text, state_after""",
            (decision,),
        ).fetchall()
        for memory, state, is_global, said_at, text, after in rows:
            if text is not None:
                self._memories.update(memory, text=text)
                self.parse_again(memory=memory)
            current = self._db.value("SELECT state FROM rules WHERE memory = ?", memory)
            state = state if current == after else current
            self.update(memory, now, state=state, is_global=is_global, said_at=said_at)

    def _add_keys(self, memory: str, parsed: ParsedRule) -> None:
        rows = [(key, memory) for key in matter_keys(parsed)]
        self._db.executemany("INSERT INTO rule_keys VALUES (?, ?)", rows)

    def _is_withheld(self, memory: str) -> bool:
        """A file's rule is recalled as part of its document, if at all."""
        query = "SELECT state != 'active' OR origin = 'file' FROM rules WHERE memory = ?"
        return bool(self._db.value(query, memory))

    def _read(self, clause: str, *parameters: object) -> list[Rule]:
        return [_rule_of(*row) for row in self._db.execute(f"{_SELECT} {clause}", parameters)]


_RETRACTED = {
    "overturned": "was overturned by a later rule",
    "retired": "was retired",
    "expired": "has expired",
}


def is_copy(page: str, text: str, fix: str | None) -> bool:
    """Whether a wiki page still says what a memory says."""
    if fix is not None:
        return comparable(text) in comparable(page) and comparable(fix) in comparable(page)
    return f"{comparable(page)} ".startswith(f"{comparable(text)} ")


def _without_text(parsed: ParsedRule) -> str:
    return as_json(msgspec.structs.replace(parsed, text=""))


def _rule_of(id: str, text: str, parsed: str | None, *rest: Any) -> Rule:
    form = msgspec.structs.replace(_decode(parsed), text=text) if parsed else as_rule(text)
    project, session, state, origin, is_global, is_approved, pinned, *others = rest
    flags = bool(is_global), bool(is_approved), bool(pinned)
    return Rule(id, project, session, form, state, origin, *flags, *others)
