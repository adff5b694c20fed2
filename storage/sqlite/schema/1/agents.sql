-- What a failure's memory does not hold. Its parts of importance are those of its first time.
CREATE TABLE failures (
    memory         TEXT PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    command_length INTEGER NOT NULL, -- the memory's text is the command, then the error
    parts          TEXT NOT NULL,
    last_seen      REAL NOT NULL,
    fixed_at       REAL,
    fixed_in       TEXT,             -- the session of a fix that is not proven yet
    is_foldable    INTEGER NOT NULL
) WITHOUT ROWID;

-- Digests that lead to a failure: its signatures, its error, and the commands like its own.
CREATE TABLE failure_keys (
    key    TEXT NOT NULL,
    memory TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    PRIMARY KEY (key, memory)
) WITHOUT ROWID;
CREATE INDEX failure_keys_by_memory ON failure_keys (memory);

-- Each session's prompts and calls in order. Their words stay in `events`.
CREATE TABLE steps (
    seq        INTEGER PRIMARY KEY,
    event      TEXT NOT NULL UNIQUE,
    session    TEXT NOT NULL,
    at         REAL NOT NULL,
    role       TEXT NOT NULL,
    digest     TEXT NOT NULL,        -- of the prompt or the command
    invocation TEXT NOT NULL,        -- the digest again, where the host gives no id
    failed     INTEGER NOT NULL,
    is_sure    INTEGER NOT NULL,     -- the host said how the call ended
    matters    INTEGER NOT NULL,     -- it failed, can be a fix, or is a risky action
    memory     TEXT REFERENCES memories (id) ON DELETE SET NULL
);
CREATE INDEX steps_in_order ON steps (session, role, matters, at);
CREATE INDEX steps_by_invocation ON steps (session, invocation);
CREATE INDEX steps_by_memory ON steps (memory) WHERE memory IS NOT NULL;

CREATE TABLE told (
    session TEXT NOT NULL,
    memory  TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    at      REAL NOT NULL,
    PRIMARY KEY (session, memory)
) WITHOUT ROWID;
CREATE INDEX told_by_memory ON told (memory);
