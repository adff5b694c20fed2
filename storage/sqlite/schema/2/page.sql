-- All that browsing filters and sorts by. Every row passes its condition, which is there so that
-- only a query that repeats it can use the index: any other would read rows in scattered order.
CREATE INDEX memories_for_browsing
    ON memories (project, created_at, kind, superseded, importance, occurrences, recurrence_count)
    WHERE importance >= 0;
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
