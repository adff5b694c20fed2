-- What may be raised for a person to decide. `title` can quote a memory, so a row goes with it.
CREATE TABLE proposals (
    key        TEXT PRIMARY KEY,
    type       TEXT NOT NULL,
    title      TEXT NOT NULL,
    reason     TEXT NOT NULL,
    pattern    TEXT,
    score      REAL NOT NULL,
    offered_at REAL NOT NULL
) WITHOUT ROWID;
CREATE INDEX proposals_best_first ON proposals (score DESC, offered_at);

CREATE TABLE proposal_memories (
    proposal TEXT NOT NULL REFERENCES proposals (key) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    memory   TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    PRIMARY KEY (proposal, position)
) WITHOUT ROWID;
CREATE INDEX proposal_memories_by_memory ON proposal_memories (memory);

CREATE TRIGGER proposals_follow_memories AFTER DELETE ON proposal_memories
BEGIN
    DELETE FROM proposals
    WHERE key = old.proposal AND (old.position = 0 OR type IN ('link', 'conflict'));
END;

-- What has had its turn, and never gets another. Both names are digests.
CREATE TABLE raised (
    key         TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    at          REAL NOT NULL
) WITHOUT ROWID;
CREATE INDEX raised_by_fingerprint ON raised (fingerprint);
CREATE INDEX raised_by_time ON raised (at);

-- What each promotion did, so that undoing it takes back that and no more.
CREATE TABLE approved_memories (
    decision TEXT NOT NULL,
    memory   TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    PRIMARY KEY (decision, memory)
) WITHOUT ROWID;
CREATE INDEX approved_memories_by_memory ON approved_memories (memory);

CREATE TABLE approved_relations (
    decision TEXT NOT NULL,
    source   TEXT NOT NULL,
    type     TEXT NOT NULL,
    target   TEXT NOT NULL,
    PRIMARY KEY (decision, source, type, target),
    FOREIGN KEY (source, type, target) REFERENCES relations ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX approved_relations_by_relation ON approved_relations (source, type, target);

CREATE TABLE approved_exclusions (
    decision TEXT PRIMARY KEY,
    pattern  TEXT NOT NULL
) WITHOUT ROWID;
