CREATE INDEX memories_by_time ON memories (project, created_at);
CREATE INDEX memories_by_session ON memories (session) WHERE session NOT NULL AND kind != 'turn';

-- How many events were accepted and rejected in each minute since the epoch that had any.
CREATE TABLE activity (
    minute   INTEGER PRIMARY KEY,
    accepted INTEGER NOT NULL,
    rejected INTEGER NOT NULL
);
INSERT INTO activity
SELECT CAST(received_at / 60 AS INTEGER), sum(verdict NOT IN ('rejected', 'invalid')),
       sum(verdict IN ('rejected', 'invalid'))
FROM events GROUP BY 1;
