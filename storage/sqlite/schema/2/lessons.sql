-- NULL unless the memory is a failure. A failure's `title` is its one-line summary.
ALTER TABLE memories ADD COLUMN lesson INTEGER;
UPDATE memories SET lesson = 0 WHERE kind = 'failure';
CREATE INDEX memories_that_are_lessons ON memories (project) WHERE lesson;

ALTER TABLE failures ADD COLUMN cause      TEXT NOT NULL DEFAULT 'other';
ALTER TABLE failures ADD COLUMN traits     TEXT NOT NULL DEFAULT '';    -- separated by commas
ALTER TABLE failures ADD COLUMN chance     REAL NOT NULL DEFAULT 0;     -- that it is a lesson
ALTER TABLE failures ADD COLUMN sessions   INTEGER NOT NULL DEFAULT 1;  -- in which it was met
ALTER TABLE failures ADD COLUMN first_seen REAL;
ALTER TABLE failures ADD COLUMN fix_kind   TEXT;                        -- NULL for a fix of version 1
ALTER TABLE failures ADD COLUMN topic      TEXT NOT NULL DEFAULT '';    -- a digest of its program
ALTER TABLE failures ADD COLUMN everywhere INTEGER NOT NULL DEFAULT 0;  -- it is about the machine
ALTER TABLE failures ADD COLUMN derived    INTEGER NOT NULL DEFAULT 0;  -- by this version of the rules
CREATE INDEX failures_by_version ON failures (derived);
CREATE INDEX failures_silent ON failures (last_seen) WHERE cause = 'silent';
CREATE INDEX failures_everywhere ON failures (memory) WHERE everywhere;

CREATE TEMP TABLE met (memory TEXT PRIMARY KEY, sessions INTEGER, first_seen REAL);
INSERT INTO met SELECT memory, max(count(DISTINCT session), 1), min(at) FROM events
    WHERE type = 'tool_finished' AND memory IS NOT NULL GROUP BY memory;
UPDATE failures SET sessions = met.sessions, first_seen = met.first_seen
    FROM met WHERE met.memory = failures.memory;
DROP TABLE met;

DROP INDEX steps_by_memory;
CREATE INDEX steps_by_memory ON steps (memory, session) WHERE memory IS NOT NULL;
CREATE INDEX steps_unsure ON steps (session, digest, at) WHERE NOT is_sure;

-- What each session did, once for each name: the branch that it was on, a file that it edited, a
-- check that it tripped, or the digest of a command that built, tested or linted.
CREATE TABLE tallies (
    session TEXT NOT NULL,
    kind    TEXT NOT NULL,
    name    TEXT NOT NULL,
    project TEXT NOT NULL,
    at      REAL NOT NULL, -- of the latest event
    event   TEXT NOT NULL,
    PRIMARY KEY (session, kind, name, project)
) WITHOUT ROWID;
CREATE INDEX tallies_by_project ON tallies (project, kind, name, at);
CREATE INDEX tallies_in_order ON tallies (session, kind, at);
