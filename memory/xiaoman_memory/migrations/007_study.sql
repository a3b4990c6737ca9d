-- The search index of the vault. It is rebuilt from the notes, and holds no copy of their text.
CREATE TABLE vault_notes (
    path TEXT PRIMARY KEY,
    stamp TEXT NOT NULL,    -- of the file as it was read
    aliases TEXT NOT NULL,  -- JSON, in folded case
    tags TEXT NOT NULL      -- the same
) STRICT;

CREATE TABLE vault_sections (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL REFERENCES vault_notes ON DELETE CASCADE,
    number INTEGER NOT NULL
) STRICT;
CREATE INDEX vault_sections_by_note ON vault_sections (path);

CREATE VIRTUAL TABLE vault_words USING fts5 (
    names, tags, headings, body, content = '', contentless_delete = 1, tokenize = 'ascii'
);

-- The exercises in her folder of the vault, as they were last read.
CREATE TABLE exercises (
    id TEXT PRIMARY KEY,
    topic TEXT NOT NULL,
    question TEXT NOT NULL,
    answer TEXT NOT NULL,
    source TEXT NOT NULL,
    due REAL NOT NULL,
    present INTEGER NOT NULL  -- one that has gone keeps its schedule, in case it comes back
) STRICT;

-- The schedule follows from these alone.
CREATE TABLE exercise_marks (
    exercise TEXT NOT NULL REFERENCES exercises,
    at REAL NOT NULL,  -- of the owner's answer, so that marking it again replaces the mark
    mark TEXT NOT NULL,
    PRIMARY KEY (exercise, at)
) STRICT;
