"""What the service would like a person to decide, and what their decisions did."""

import hashlib
from collections.abc import Iterable

from ...messages.memories import RelationType
from ...messages.triage import Proposal
from .database import Database

Edge = tuple[str, RelationType, str]


class Proposals:
    def __init__(self, database: Database) -> None:
        self._db = database

    def offer(self, proposal: Proposal, now: float) -> None:
        """Record a proposal, in place of one with its key that waits. None is raised twice."""
        if self._db.value("SELECT 1 FROM raised WHERE key = ?", _digest(proposal.key)):
            return
        known = [
            memory
            for memory in dict.fromkeys(proposal.memories)
            if self._db.value("SELECT 1 FROM memories WHERE id = ?", memory)
        ]
        if known[:1] != list(proposal.memories[:1]):
            return  # its subject has been forgotten since it was found
        self.withdraw(proposal.key)
        self._db.execute(
            "INSERT INTO proposals VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                proposal.key,
                proposal.type,
                proposal.title,
                proposal.reason,
                proposal.pattern,
                proposal.score,
                now,
            ),
        )
        self._db.executemany(
            "INSERT INTO proposal_memories VALUES (?, ?, ?)",
            ((proposal.key, position, memory) for position, memory in enumerate(known)),
        )
        self._db.advance()

    def withdraw(self, key: str) -> None:
        self._db.execute("DELETE FROM proposals WHERE key = ?", (key,))

    def withdraw_memories(self, memories: Iterable[str]) -> None:
        self._db.executemany("DELETE FROM proposal_memories WHERE memory = ?", zip(memories))

    def expire(self, before: float) -> None:
        """Drop what never had its turn, and has not been offered again since `before`."""
        self._db.execute("DELETE FROM proposals WHERE offered_at < ?", (before,))

    def best(self, after: int) -> Proposal | None:
        """The best proposal that waits, but for the first `after`."""
        row = self._db.execute(
            """SELECT key, type, title, reason, pattern, score FROM proposals
               ORDER BY score DESC, offered_at LIMIT 1 OFFSET ?""",
            (after,),
        ).fetchone()
        if row is None:
            return None
        key, type, title, reason, pattern, score = row
        memories = self._db.column(
            "SELECT memory FROM proposal_memories WHERE proposal = ? ORDER BY position", key
        )
        return Proposal(
            key=key,
            type=type,
            title=title,
            reason=reason,
            memories=tuple(memories),
            pattern=pattern,
            score=score,
        )

    def mark_raised(self, key: str, fingerprint: str, now: float) -> None:
        self.withdraw(key)
        self._db.execute(
            "INSERT OR IGNORE INTO raised VALUES (?, ?, ?)", (_digest(key), fingerprint, now)
        )

    def was_raised(self, fingerprint: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM raised WHERE fingerprint = ?", fingerprint))

    def raised_since(self, time: float) -> int:
        return int(self._db.value("SELECT count(*) FROM raised WHERE at > ?", time))

    def approve_memory(self, decision: str, memory: str) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO approved_memories VALUES (?, ?)", (decision, memory)
        )

    def approve_relation(self, decision: str, edge: Edge) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO approved_relations VALUES (?, ?, ?, ?)", (decision, *edge)
        )

    def approve_exclusion(self, decision: str, pattern: str) -> None:
        self._db.execute("REPLACE INTO approved_exclusions VALUES (?, ?)", (decision, pattern))
        self._db.advance()

    def approved_exclusions(self) -> list[str]:
        """The `pattern` of every `exclusion` item that stands promoted."""
        return self._db.column("SELECT DISTINCT pattern FROM approved_exclusions ORDER BY pattern")

    def is_approved(self, edge: Edge) -> bool:
        sql = "SELECT 1 FROM approved_relations WHERE (source, type, target) = (?, ?, ?)"
        return bool(self._db.value(sql, *edge))

    def revoke(self, decision: str) -> tuple[list[str], list[Edge]]:
        """Strike out a decision. Gives the memories and relations that no other one approves."""
        memories = self._db.column(
            "DELETE FROM approved_memories WHERE decision = ? RETURNING memory", decision
        )
        edges = self._db.execute(
            "DELETE FROM approved_relations WHERE decision = ? RETURNING source, type, target",
            (decision,),
        ).fetchall()
        self._db.execute("DELETE FROM approved_exclusions WHERE decision = ?", (decision,))
        self._db.advance()
        still_approved = "SELECT 1 FROM approved_memories WHERE memory = ?"
        return (
            [memory for memory in memories if not self._db.value(still_approved, memory)],
            [edge for edge in edges if not self.is_approved(edge)],
        )

    def supersedes(self, newer: str, older: str) -> bool:
        """Whether `newer` supersedes `older`, directly or through others."""
        found = self._db.value(
            """WITH RECURSIVE above (id) AS (
                   SELECT ?2 UNION
                   SELECT source FROM above JOIN relations ON target = id AND type = 'supersedes')
               SELECT 1 FROM above WHERE id = ?1""",
            newer,
            older,
        )
        return bool(found)

    def wiki_pages(self) -> list[str]:
        return self._db.column(
            "SELECT DISTINCT path FROM memories WHERE path IS NOT NULL AND kind = 'note'"
        )

    def wiki_notes(self, path: str) -> list[tuple[str, str, str | None, str | None, int]]:
        """The id, text, title, project and position of each note of a page."""
        return self._db.execute(
            """SELECT id, text, title, project, position FROM memories
               WHERE path = ? AND kind = 'note'""",
            (path,),
        ).fetchall()


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:32]
