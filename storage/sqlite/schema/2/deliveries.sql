-- Sessions of agents and shells. `prompts` and `answered` count prompts, and those given context.
CREATE TABLE agent_sessions (
    id         TEXT PRIMARY KEY,
    host       TEXT,
    project    TEXT,
    branch     TEXT,
    started_at REAL NOT NULL,
    last_at    REAL NOT NULL,
    prompts    INTEGER NOT NULL DEFAULT 0,
    answered   INTEGER NOT NULL DEFAULT 0,
    tokens     INTEGER NOT NULL DEFAULT 0,
    is_live    INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX agent_sessions_by_time ON agent_sessions (started_at);

-- The context window of each agent of a session: when it last started, last lost what it had
-- been told, and was last briefed. `agent` is empty for the main one.
CREATE TABLE contexts (
    session    TEXT NOT NULL,
    agent      TEXT NOT NULL,
    opened_at  REAL NOT NULL DEFAULT 0,
    lost_at    REAL NOT NULL DEFAULT 0,
    briefed_at REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (session, agent)
) WITHOUT ROWID;

-- One row for each line that told of a memory. `evidence` is what was seen to follow.
CREATE TABLE deliveries (
    seq        INTEGER PRIMARY KEY AUTOINCREMENT,
    memory     TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    session    TEXT NOT NULL,
    agent      TEXT NOT NULL,
    project    TEXT,
    occasion   TEXT NOT NULL,
    at         REAL NOT NULL,
    invocation TEXT,
    reason     TEXT NOT NULL,
    text       TEXT NOT NULL,
    evidence   TEXT
);
CREATE INDEX deliveries_by_session ON deliveries (session, agent);
CREATE INDEX deliveries_by_memory ON deliveries (memory, at);

INSERT INTO agent_sessions (id, project, started_at, last_at, prompts)
SELECT session, max(project), min(at), max(at), total(type = 'prompt') FROM events
WHERE session IS NOT NULL AND type IN ('session_started', 'prompt', 'tool_started', 'tool_finished')
GROUP BY session;

INSERT INTO deliveries (memory, session, agent, project, occasion, at, reason, text)
SELECT memory, session, '', (SELECT project FROM agent_sessions WHERE id = session),
       'session_start', at, 'told by a release that kept neither the occasion nor the reason', ''
FROM told ORDER BY at;
DROP TABLE told;
