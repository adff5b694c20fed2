-- A person is a role. Bodies are JSON kept as text, since jsonb refuses a NUL.
CREATE SCHEMA riffle;
CREATE TABLE riffle.schema_version (version integer NOT NULL);
INSERT INTO riffle.schema_version VALUES (0);

-- Each person's history is one chain of pushes. The key lets only one push follow another, so
-- versions become visible in order, whichever transaction began first. They start at the
-- server's time in microseconds, so that one restored from a backup gives none out again.
CREATE TABLE riffle.pushes (
    owner   name NOT NULL DEFAULT current_user,
    follows bigint NOT NULL,
    first   bigint NOT NULL,
    last    bigint NOT NULL,
    PRIMARY KEY (owner, follows)
);

-- The latest version of all that a person syncs.
CREATE TABLE riffle.records (
    owner   name NOT NULL DEFAULT current_user,
    key     text NOT NULL,
    version bigint NOT NULL,
    project text,
    body    text NOT NULL,
    PRIMARY KEY (owner, key),
    UNIQUE (owner, version)
);

-- What a person shares with the team. `kind` is null once it is taken back.
CREATE TABLE riffle.shared (
    owner     name NOT NULL DEFAULT current_user,
    id        text NOT NULL,
    project   text NOT NULL,
    version   bigint NOT NULL,
    kind      text,
    model     text,
    words     tsvector,
    body      text NOT NULL,
    embedding vector(384),
    PRIMARY KEY (owner, id, project)
);
ALTER TABLE riffle.shared ALTER embedding SET STORAGE PLAIN, ALTER words SET STORAGE MAIN;
CREATE INDEX shared_in_order ON riffle.shared (project, owner, version);
CREATE INDEX shared_by_words ON riffle.shared USING gin (words) WITH (gin_pending_list_limit = 256);
CREATE INDEX shared_by_meaning ON riffle.shared USING hnsw (embedding vector_ip_ops);

-- One row for each author and project in `shared`, with its newest version.
CREATE TABLE riffle.feeds (
    owner   name NOT NULL DEFAULT current_user,
    project text NOT NULL,
    version bigint NOT NULL,
    name    text,
    aliases text NOT NULL,
    PRIMARY KEY (owner, project)
);

-- Forced, so that the tables' owner is a member like any other.
ALTER TABLE riffle.pushes  ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE riffle.records ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE riffle.shared  ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE riffle.feeds   ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own ON riffle.pushes  USING (owner = current_user);
CREATE POLICY own ON riffle.records USING (owner = current_user);
CREATE POLICY own ON riffle.shared  USING (owner = current_user);
CREATE POLICY own ON riffle.feeds   USING (owner = current_user);
CREATE POLICY members_read ON riffle.shared FOR SELECT USING (true);
CREATE POLICY members_read ON riffle.feeds  FOR SELECT USING (true);
