-- A shelf is a range of row numbers in `memories`, from its number times 2^32, filled in order. A
-- search reads only the ranges of its audience, and a line's neighbours are the rows beside it.
CREATE TABLE shelves (
    number INTEGER PRIMARY KEY,
    audience TEXT NOT NULL,
    holds TEXT NOT NULL CHECK (holds IN ('transcript', 'imports', 'facts', 'shared')),
    UNIQUE (audience, holds)
) STRICT;

-- All that can be recalled: lines of conversation, episodes and facts. See records.py.
CREATE TABLE memories (
    row INTEGER PRIMARY KEY,
    id TEXT NOT NULL,  -- not unique: two imported files may number their lines alike
    audience TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('said', 'reply', 'episode', 'profile', 'current', 'fact')),
    state TEXT NOT NULL CHECK (state IN ('active', 'proposed', 'past')),
    text TEXT NOT NULL,
    at REAL NOT NULL,
    speaker TEXT NOT NULL,
    channel TEXT NOT NULL,
    thread TEXT NOT NULL,
    quote TEXT NOT NULL,
    about TEXT NOT NULL,  -- a name on each line
    important INTEGER NOT NULL,
    shared INTEGER NOT NULL,
    until REAL,
    successor TEXT NOT NULL,
    expires_at REAL,
    follow_up_at REAL,
    yearly TEXT,          -- JSON
    used_at REAL,
    message INTEGER,      -- the row of `messages` that it copies or quotes
    terms TEXT NOT NULL   -- what words.py makes of it
) STRICT;
CREATE INDEX memories_by_id ON memories (id);
CREATE INDEX memories_by_time ON memories (audience, at);
CREATE INDEX memories_by_message ON memories (audience, message) WHERE message IS NOT NULL;
CREATE INDEX memories_standing ON memories (audience, kind, at)
    WHERE state = 'active' AND (kind = 'profile' OR kind = 'current');
CREATE INDEX memories_noted ON memories (audience, at, kind, state, expires_at)
    WHERE kind != 'said' AND kind != 'reply';
CREATE INDEX memories_by_successor ON memories (successor) WHERE successor != '';

CREATE VIRTUAL TABLE memory_words USING fts5 (
    terms, content = memories, content_rowid = row, tokenize = ascii, detail = none, columnsize = 0
);
INSERT INTO memory_words (memory_words, rank) VALUES ('secure-delete', 1);

CREATE TABLE memory_vectors (
    row INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    embedder INTEGER NOT NULL,
    signs BLOB NOT NULL,  -- a bit for each dimension, to scan
    vector BLOB NOT NULL  -- a byte for each, to score
) STRICT;
CREATE INDEX memory_signs ON memory_vectors (embedder, row, signs);

-- What came to mind in a session, and the row of its transcript that was the last by then.
CREATE TABLE recalls (
    session TEXT NOT NULL,
    after INTEGER NOT NULL,
    row INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (row, session, after)
) STRICT, WITHOUT ROWID;
CREATE INDEX recalls_by_turn ON recalls (session, after);

-- Hashes of what was forgotten, so that importing the same file again does not bring it back.
CREATE TABLE forgotten (fingerprint BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;
