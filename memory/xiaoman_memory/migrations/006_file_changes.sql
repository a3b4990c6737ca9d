-- Each change that a tool makes to a file, written before the file is.
CREATE TABLE file_changes (
    id INTEGER PRIMARY KEY,
    task TEXT NOT NULL,
    path TEXT NOT NULL,
    name TEXT NOT NULL,            -- the path within its workspace
    before TEXT,                   -- SHA-256; NULL for a new file
    after TEXT NOT NULL,
    new_folders INTEGER NOT NULL,  -- how many were made to hold it
    at REAL NOT NULL,
    undone_by INTEGER              -- the inbox row of the /undo
) STRICT;
CREATE INDEX file_changes_by_task ON file_changes (task, path);

-- What a file held before a change, while that can still be undone.
CREATE TABLE old_files (
    change INTEGER PRIMARY KEY REFERENCES file_changes ON DELETE CASCADE,
    data BLOB NOT NULL
) STRICT;
