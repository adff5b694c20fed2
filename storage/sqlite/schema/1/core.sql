-- Times are seconds since the epoch.

CREATE TABLE memories (
    seq              INTEGER PRIMARY KEY AUTOINCREMENT,
    id               TEXT NOT NULL UNIQUE,
    kind             TEXT NOT NULL,
    text             TEXT NOT NULL,
    title            TEXT,
    speaker          TEXT,
    project          TEXT,
    session          TEXT,
    source           TEXT NOT NULL,
    path             TEXT,
    position         INTEGER,
    created_at       REAL NOT NULL,
    event            TEXT,
    importance       INTEGER NOT NULL,
    importance_parts TEXT,
    confidence       REAL NOT NULL,
    recurrence_count INTEGER NOT NULL DEFAULT 0,
    occurrences      INTEGER NOT NULL DEFAULT 1,
    fix              TEXT,
    superseded       INTEGER NOT NULL DEFAULT 0,
    approved         INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX memories_by_project ON memories (project, kind);
CREATE INDEX memories_by_path ON memories (path) WHERE path IS NOT NULL;

CREATE TABLE relations (
    source TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    type   TEXT NOT NULL,
    target TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    PRIMARY KEY (source, type, target)
) WITHOUT ROWID;
CREATE INDEX relations_by_target ON relations (target);

-- One row for each memory, renumbered at its every change. A row that names no memory is a removal.
CREATE TABLE journal (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    memory   INTEGER NOT NULL UNIQUE
);

-- What was forgotten: the memory's id, and a digest that a rescan would meet again.
CREATE TABLE tombstones (
    id     TEXT PRIMARY KEY,
    digest TEXT
) WITHOUT ROWID;
CREATE INDEX tombstones_by_digest ON tombstones (digest);

-- `payload` is the redacted event. Without it, the row only keeps the id from being used again.
CREATE TABLE events (
    seq         INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    receipt     TEXT,
    type        TEXT NOT NULL,
    at          REAL NOT NULL,
    received_at REAL NOT NULL,
    session     TEXT,
    project     TEXT,
    verdict     TEXT NOT NULL,
    reason      TEXT,
    memory      TEXT,
    importance  INTEGER,
    payload     TEXT
);
CREATE INDEX events_by_session ON events (session) WHERE session IS NOT NULL;

-- `event` may name an event that is yet to be recorded in the same transaction.
CREATE TABLE chains (
    memory TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    event  TEXT NOT NULL,
    role   TEXT NOT NULL,
    PRIMARY KEY (memory, event)
) WITHOUT ROWID;
CREATE INDEX chains_by_event ON chains (event);

CREATE TABLE observations (
    type     TEXT NOT NULL,
    key      TEXT NOT NULL,
    message  TEXT NOT NULL,
    action   TEXT NOT NULL,
    at       REAL NOT NULL,
    first_at REAL NOT NULL,
    lasting  INTEGER NOT NULL,
    PRIMARY KEY (type, key)
) WITHOUT ROWID;

-- Single JSON values: cursors, flags, and when a chore was last done.
CREATE TABLE marks (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

-- `status` asks for the number of memories after every batch, and count(*) reads them all.
CREATE TABLE totals (memories INTEGER NOT NULL);
INSERT INTO totals VALUES (0);
