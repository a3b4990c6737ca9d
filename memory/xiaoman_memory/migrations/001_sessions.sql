-- Times are seconds since the epoch. A session's key is also the audience of all that is said in
-- it: 'owner', '<channel>:group:<id>' or '<channel>:user:<id>'.

CREATE TABLE sessions (
    key TEXT PRIMARY KEY,
    state TEXT NOT NULL DEFAULT '{}',   -- JSON: the harness's checkpoint
    digest TEXT NOT NULL DEFAULT '{}',  -- JSON: what stands for the compacted messages
    mode TEXT NOT NULL DEFAULT 'chat',
    language TEXT,
    workspace TEXT,
    fresh_after INTEGER  -- /new: the first turn after this inbox id starts with no history
) STRICT;

-- Each accepted message, stored before it is acknowledged. 'taken' rows are the turn under way,
-- which a restart resumes. 'overheard' ones start no turn, but are context for the next.
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    channel TEXT NOT NULL,
    key TEXT NOT NULL,
    chat TEXT NOT NULL,
    message_id TEXT NOT NULL,
    sender TEXT NOT NULL,
    sender_name TEXT NOT NULL,
    text TEXT NOT NULL,
    extras TEXT NOT NULL,  -- JSON: attachments, the quote, a mode
    at REAL NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('command', 'overheard', 'waiting', 'taken', 'done')),
    UNIQUE (channel, key)
) STRICT;
CREATE INDEX inbox_open ON inbox (session, id) WHERE state != 'done';
CREATE INDEX inbox_blank ON inbox (at) WHERE state = 'done' AND text = '' AND extras = '{}';
CREATE INDEX inbox_quoted ON inbox (channel, chat, message_id);

-- The transcript. 'live' messages are in the prompt, 'past' ones have left it, and 'withheld' ones
-- must never reach a model again.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,
    session TEXT NOT NULL,
    channel TEXT NOT NULL,
    role TEXT NOT NULL CHECK (role IN ('user', 'assistant', 'tool')),
    sender TEXT NOT NULL,   -- a user's id on the channel
    speaker TEXT NOT NULL,  -- their name; empty for the owner in private, and for her
    text TEXT NOT NULL,     -- for a user, their own words only
    extras TEXT NOT NULL,   -- JSON: the message's other fields
    at REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'live' CHECK (state IN ('live', 'past', 'withheld'))
) STRICT;
CREATE INDEX messages_by_session ON messages (session, id);
CREATE INDEX messages_live ON messages (session, id) WHERE state = 'live';

-- What she said unasked while a turn was under way. It joins the transcript when the turn ends, so
-- that nothing comes between a tool call and its result.
CREATE TABLE asides (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    channel TEXT NOT NULL,
    text TEXT NOT NULL,
    at REAL NOT NULL,
    is_foreign INTEGER NOT NULL DEFAULT 0
) STRICT;

-- One row for each message on a platform, stored before it is sent.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    channel TEXT NOT NULL,
    chat TEXT NOT NULL,
    text TEXT NOT NULL,
    extras TEXT NOT NULL,  -- JSON: buttons, pacing, the draft that it replaces
    at REAL NOT NULL,
    tried_at REAL,         -- set while a try's outcome is unknown
    message_id TEXT NOT NULL DEFAULT '',
    error TEXT NOT NULL DEFAULT '',
    state TEXT NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'sent', 'unknown', 'failed'))
) STRICT;
CREATE INDEX outbox_pending ON outbox (channel, chat, id) WHERE state = 'pending';
CREATE INDEX outbox_given_up ON outbox (id) WHERE state = 'unknown' OR state = 'failed';
CREATE INDEX outbox_quoted ON outbox (channel, chat, message_id);

CREATE TABLE usage (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    session TEXT NOT NULL,
    role TEXT NOT NULL,
    model TEXT NOT NULL,
    input_tokens INTEGER NOT NULL,  -- cached ones included
    cached_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL
) STRICT;
CREATE INDEX usage_by_time ON usage (at);

-- How long each answered turn took, from its last message to the stored reply.
CREATE TABLE reply_times (
    at REAL NOT NULL,
    message INTEGER NOT NULL,  -- its inbox row
    seconds REAL NOT NULL,
    PRIMARY KEY (at, message)
) STRICT, WITHOUT ROWID;

-- Small durable values: a channel's cursor, a linked account.
CREATE TABLE keyed_values (
    scope TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (scope, name)
) STRICT, WITHOUT ROWID;
