-- What the person has shared. `line` is what was written, so that it is found after an edit.
CREATE TABLE shares (
    memory   TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    audience TEXT NOT NULL,
    line     TEXT,
    PRIMARY KEY (memory, audience)
) WITHOUT ROWID;
