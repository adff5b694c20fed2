-- `quote` is the person's own words, on a rule that an agent proposed.
ALTER TABLE memories ADD COLUMN quote TEXT;
-- Left out of recall: a rule that is not active, or a wiki note whose original no longer holds.
ALTER TABLE memories ADD COLUMN withheld INTEGER NOT NULL DEFAULT 0;
-- Of a wiki note: the memory that it was promoted from, and whether it is for its project alone.
ALTER TABLE memories ADD COLUMN copy_of TEXT;
ALTER TABLE memories ADD COLUMN project_only INTEGER NOT NULL DEFAULT 0;
CREATE INDEX memories_by_original ON memories (copy_of) WHERE copy_of IS NOT NULL;

-- The statements and corrections that are standing rules. `parsed` is derived from the memory's
-- text, and `claim` is the digest in it that rewordings share.
CREATE TABLE rules (
    memory     TEXT PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    state      TEXT NOT NULL,
    origin     TEXT NOT NULL,
    is_global  INTEGER NOT NULL, -- approved for every project, though it belongs to one
    pinned     INTEGER NOT NULL,
    until      REAL,
    said_at    REAL NOT NULL,    -- when it was last said or approved, which decides precedence
    changed_at REAL NOT NULL,
    parsed     TEXT,
    claim      TEXT
) WITHOUT ROWID;
CREATE INDEX rules_by_state ON rules (state, until);
CREATE INDEX rules_by_claim ON rules (claim, state);

-- Derived with `parsed`: two rules that share no key cannot disagree.
CREATE TABLE rule_keys (
    key    INTEGER NOT NULL,
    memory TEXT NOT NULL REFERENCES rules (memory) ON DELETE CASCADE,
    PRIMARY KEY (key, memory)
) WITHOUT ROWID;
CREATE INDEX rule_keys_by_memory ON rule_keys (memory);

-- What a rule was before a promotion changed it, so that undoing the promotion restores it.
CREATE TABLE rules_before (
    decision    TEXT NOT NULL,
    memory      TEXT NOT NULL REFERENCES rules (memory) ON DELETE CASCADE,
    state       TEXT NOT NULL,
    is_global   INTEGER NOT NULL,
    said_at     REAL NOT NULL,
    text        TEXT,            -- only if the promotion reworded it
    state_after TEXT NOT NULL,
    PRIMARY KEY (decision, memory)
) WITHOUT ROWID;
CREATE INDEX rules_before_by_memory ON rules_before (memory);

-- The person's own words, without what was pasted or written by an agent. `id` is the event's.
CREATE TABLE passages (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    id       TEXT NOT NULL UNIQUE,
    project  TEXT,
    session  TEXT,
    at       REAL NOT NULL,
    occasion TEXT NOT NULL,
    context  TEXT,
    text     TEXT NOT NULL,
    is_read  INTEGER NOT NULL DEFAULT 0 -- by an agent, for `reflect`
);
CREATE INDEX passages_by_project ON passages (project);
CREATE INDEX passages_by_session ON passages (session);
