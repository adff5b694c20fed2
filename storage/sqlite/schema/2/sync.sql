-- The role of the teammate who shared it. NULL for the person's own.
ALTER TABLE memories ADD COLUMN author TEXT;
CREATE INDEX memories_by_author ON memories (author) WHERE author IS NOT NULL;

-- Each record that has been exchanged with the server. `base` is a summary, without words, of what
-- both last agreed on, and `sent` of a push whose answer has not come. `memory` is a seq that
-- outlasts its row, and `revision` its place in the journal when it last equalled `base`.
CREATE TABLE synced (
    key      TEXT PRIMARY KEY,
    memory   INTEGER,
    revision INTEGER,
    version  INTEGER NOT NULL DEFAULT 0,
    base     TEXT,
    sent     TEXT
);
CREATE INDEX synced_by_memory ON synced (memory) WHERE memory IS NOT NULL;

-- Relations from another machine whose target is not here, or not yet.
CREATE TABLE waiting_relations (
    source TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    type   TEXT NOT NULL,
    target TEXT NOT NULL,
    PRIMARY KEY (source, type, target)
) WITHOUT ROWID;
