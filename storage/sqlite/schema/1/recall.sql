-- The rowid is the memory's seq. `terms` are final, so the tokenizer only splits at spaces.
-- They are kept beside the index so that a row can be removed exactly, whatever made its terms.
CREATE VIRTUAL TABLE keywords USING fts5 (
    length UNINDEXED,
    traits UNINDEXED,
    terms,
    tokenize = "ascii tokenchars '.-+#:=<>&|?!'",
    columnsize = 0
);
CREATE VIRTUAL TABLE keyword_uses USING fts5vocab (keywords, instance);
CREATE VIRTUAL TABLE keyword_counts USING fts5vocab (keywords, row);

-- `data` is one int8 vector for each passage of the memory, end to end. `model` is a fingerprint.
CREATE TABLE vectors (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    memory   INTEGER NOT NULL UNIQUE REFERENCES memories (seq) ON DELETE CASCADE,
    model    TEXT NOT NULL,
    passages INTEGER NOT NULL,
    data     BLOB NOT NULL
);

CREATE TRIGGER vectors_follow_text AFTER UPDATE OF text, title ON memories
WHEN new.text IS NOT old.text OR new.title IS NOT old.title
BEGIN
    DELETE FROM vectors WHERE memory = new.seq;
END;
