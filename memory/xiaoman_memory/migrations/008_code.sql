-- A coding task, from its contract on.
CREATE TABLE code_tasks (
    id INTEGER PRIMARY KEY,
    folder TEXT NOT NULL,
    asker INTEGER NOT NULL,  -- the inbox row of the request
    state TEXT NOT NULL,
    tree TEXT NOT NULL,      -- the hash of the files that its last checks ran on
    record TEXT NOT NULL     -- JSON
) STRICT;
CREATE INDEX code_tasks_by_state ON code_tasks (state);
CREATE INDEX code_tasks_by_folder ON code_tasks (folder, asker);

-- What each task changed and ran. Rows are only ever added.
CREATE TABLE witness (
    id INTEGER PRIMARY KEY,
    task INTEGER NOT NULL REFERENCES code_tasks ON DELETE CASCADE,
    at REAL NOT NULL,
    line TEXT NOT NULL
) STRICT;
CREATE INDEX witness_by_task ON witness (task);
