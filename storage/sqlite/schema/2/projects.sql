-- A project that is only a name has no row until it needs one. The aliases are JSON lists.
CREATE TABLE projects (
    id            TEXT NOT NULL UNIQUE,
    name          TEXT NOT NULL,
    is_git        INTEGER NOT NULL,
    roots         TEXT NOT NULL,
    remotes       TEXT NOT NULL,
    clues         TEXT NOT NULL,
    paths         TEXT NOT NULL,
    foreign_paths TEXT NOT NULL,
    displaced     TEXT NOT NULL
);

-- Former ids: of merged projects, and of the same project on another machine.
-- `undo` holds what a merge that was decided in triage needs in order to be taken back.
CREATE TABLE project_merges (
    source   TEXT PRIMARY KEY,
    target   TEXT NOT NULL,
    decision TEXT,
    undo     TEXT
) WITHOUT ROWID;

-- Which files hold a document's section. The same file in three clones is one memory.
CREATE TABLE file_sections (
    file   TEXT NOT NULL,
    memory TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    PRIMARY KEY (file, memory)
) WITHOUT ROWID;
CREATE INDEX file_sections_by_memory ON file_sections (memory);
INSERT INTO file_sections SELECT path, id FROM memories WHERE kind = 'document' AND path NOT NULL;

CREATE INDEX commits_by_time ON memories (project, created_at) WHERE kind = 'commit';

-- Giving ids to version 1's projects needs git, so the service does it when it opens the store.
INSERT INTO marks SELECT 'projects.are_paths', 'true' WHERE EXISTS (SELECT 1 FROM memories)
                                                         OR EXISTS (SELECT 1 FROM events);
