-- Each tool call that the policy has judged, written before it runs.
CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    tool TEXT NOT NULL,
    target TEXT NOT NULL,
    verdict TEXT NOT NULL CHECK (verdict IN ('allow', 'ask', 'deny')),
    reason TEXT NOT NULL,
    outcome TEXT NOT NULL DEFAULT ''  -- empty for a call that did not run, or did not end
) STRICT;
