-- What was last read of each file. A path is the system's own bytes, which need not be UTF-8.
-- Only a document has a `stamp`, a `volume` and perhaps a `work_tree`.
CREATE TABLE files (
    path      BLOB PRIMARY KEY,
    digest    TEXT NOT NULL,
    read_at   REAL NOT NULL,
    stamp     INTEGER,
    volume    TEXT,
    work_tree BLOB
) WITHOUT ROWID;

-- How far the watcher has got with a root, and with a repository.
CREATE TABLE folders (
    path        BLOB PRIMARY KEY,
    seen_until  REAL,
    last_commit TEXT
) WITHOUT ROWID;

-- Prefixes that have produced an accepted event, and so are never excluded by learning.
CREATE TABLE accepted_prefixes (prefix TEXT PRIMARY KEY) WITHOUT ROWID;
