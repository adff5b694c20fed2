-- Pairs that a person has tagged, in sorted order. A text that is a memory's goes when that does.
CREATE TABLE tagged_pairs (
    first         TEXT NOT NULL,
    second        TEXT NOT NULL,
    same          INTEGER NOT NULL,
    at            REAL NOT NULL,
    first_memory  TEXT REFERENCES memories (id) ON DELETE CASCADE,
    second_memory TEXT REFERENCES memories (id) ON DELETE CASCADE,
    PRIMARY KEY (first, second)
);
CREATE INDEX tagged_pairs_by_first ON tagged_pairs (first_memory);
CREATE INDEX tagged_pairs_by_second ON tagged_pairs (second_memory);

-- How each release and model did on the tagged pairs, when it was last scored.
CREATE TABLE calibration_scores (
    version   TEXT NOT NULL,
    model     TEXT NOT NULL,
    threshold REAL NOT NULL,
    pairs     INTEGER NOT NULL,
    precision REAL NOT NULL,
    recall    REAL NOT NULL,
    at        REAL NOT NULL,
    PRIMARY KEY (version, model)
) WITHOUT ROWID;
