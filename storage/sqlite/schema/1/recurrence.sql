-- Each statement, correction and note that has been compared with those before it. Derived.
-- `cluster` is the id of the first memory that said the same, and `canonical` the seq of the best
-- one at the time. `nearest` is the seq of the closest in other words, for `calibrate` to sample.
CREATE TABLE settled (
    memory    INTEGER PRIMARY KEY REFERENCES memories (seq) ON DELETE CASCADE,
    saved_at  REAL, -- NULL for a note, which is no save
    cluster   TEXT NOT NULL,
    canonical INTEGER,
    nearest   INTEGER
);
CREATE INDEX settled_by_time ON settled (saved_at);

-- Which settled memories use a word. `word` and `project` are hashes. Derived.
CREATE TABLE settled_words (
    word    INTEGER NOT NULL,
    project INTEGER NOT NULL,
    memory  INTEGER NOT NULL REFERENCES memories (seq) ON DELETE CASCADE,
    PRIMARY KEY (word, project, memory)
) WITHOUT ROWID;
CREATE INDEX settled_words_by_memory ON settled_words (memory);

-- One row for each memory that recurred. `restates` is a JSON list of ids. Until a row is
-- `applied` it has no effect on any memory.
CREATE TABLE recurrences (
    memory    TEXT PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    canonical TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    session   TEXT NOT NULL,
    at        REAL NOT NULL,
    restates  TEXT NOT NULL,
    boosts    INTEGER NOT NULL,
    applied   INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX recurrences_by_canonical ON recurrences (canonical, session);
CREATE INDEX recurrences_by_time ON recurrences (at, boosts);
CREATE INDEX recurrences_waiting ON recurrences (canonical, boosts) WHERE NOT applied;

-- Whether a person found that a canonical's restatements do say what it says.
CREATE TABLE canonical_verdicts (
    canonical TEXT PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    is_right  INTEGER NOT NULL,
    at        REAL NOT NULL
) WITHOUT ROWID;
