-- Each change to a file, link or folder. A file tool writes its row first; what a command did is
-- found afterwards, by comparing snapshots.
CREATE TABLE file_changes (
    id INTEGER PRIMARY KEY,
    task TEXT NOT NULL,
    path TEXT NOT NULL,
    name TEXT NOT NULL,            -- the path within its workspace
    before TEXT,                   -- SHA-256; NULL for a new file
    after TEXT,                    -- NULL once it is deleted
    before_mode INTEGER,           -- NULL if the change keeps the mode
    after_mode INTEGER,
    at REAL NOT NULL,
    undone_by INTEGER              -- the inbox row of the /undo
) STRICT;
CREATE INDEX file_changes_by_task ON file_changes (task, path);

-- What a file held before a change, while that can still be undone.
CREATE TABLE old_files (
    change INTEGER PRIMARY KEY REFERENCES file_changes ON DELETE CASCADE,
    data BLOB NOT NULL
) STRICT;
