-- Reminders and scheduled tasks. This table is the only job store.
CREATE TABLE reminders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- a cancelled one's number is never given again
    key TEXT NOT NULL UNIQUE,  -- the request, which a restart may repeat
    text TEXT NOT NULL,
    words TEXT NOT NULL,       -- the time, as it was said
    schedule TEXT NOT NULL,    -- JSON
    language TEXT NOT NULL,
    since REAL NOT NULL,       -- all of its times up to this one are dealt with
    due REAL,                  -- the first time after that; NULL when none is left
    session TEXT NOT NULL,
    channel TEXT NOT NULL,     -- a group's channel, or the one that the owner named
    chat TEXT NOT NULL,        -- set for a group only
    mode TEXT,                 -- set for a task only
    tools TEXT NOT NULL,       -- JSON: what a task may use
    fired_at REAL
) STRICT;
CREATE INDEX reminders_by_due ON reminders (due);

-- What was decided on each reason to check in. It holds no remembered text, so that what is
-- forgotten leaves no copy here.
CREATE TABLE check_ins (
    key TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    verdict TEXT NOT NULL,
    reason TEXT NOT NULL,
    score TEXT NOT NULL,  -- JSON: its terms
    at REAL NOT NULL,
    tries INTEGER NOT NULL,  -- model calls
    sent_at REAL,
    outcome TEXT,
    proposal TEXT NOT NULL   -- JSON: the task that waits for the owner's yes, or null
) STRICT;
CREATE INDEX check_ins_by_time ON check_ins (at);
