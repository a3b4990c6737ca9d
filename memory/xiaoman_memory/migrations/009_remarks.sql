-- What the service added to the owner's conversation, for the chat windows: why a turn failed, a
-- task's verdict, a file that she sent. No model reads it.
CREATE TABLE remarks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    channel TEXT NOT NULL,
    text TEXT NOT NULL,  -- for a file, its name
    file TEXT NOT NULL,  -- its path in the media folder, or empty
    at REAL NOT NULL
) STRICT;
