-- The learner follows steps by seq, so the seq of a deleted step must never be used again.
ALTER TABLE steps RENAME TO old_steps;

-- Each session's prompts and calls in order. Their words stay in `events`.
CREATE TABLE steps (
    seq        INTEGER PRIMARY KEY AUTOINCREMENT,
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
INSERT INTO steps SELECT * FROM old_steps;
DROP TABLE old_steps;
CREATE INDEX steps_in_order ON steps (session, role, matters, at);
CREATE INDEX steps_by_invocation ON steps (session, invocation);
CREATE INDEX steps_by_memory ON steps (memory) WHERE memory IS NOT NULL;

-- Version 1 learned from each step and vector as it stored it.
INSERT INTO marks VALUES ('learner.cursors', json_object(
    'step', (SELECT ifnull(max(seq), 0) FROM steps),
    'claim', ifnull((SELECT CAST(value AS INTEGER) FROM marks WHERE name = 'recurrence.cursor'), 0),
    'vector', (SELECT ifnull(max(revision), 0) FROM vectors)));
DELETE FROM marks WHERE name IN ('recurrence.cursor', 'upkeep.last_backup');
