-- Imported cards and lorebooks. With no card in use, she is the built-in one.
CREATE TABLE characters (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('card', 'lorebook')),
    reach TEXT NOT NULL CHECK (reach IN ('nobody', 'owner', 'everyone')),
    greeting INTEGER NOT NULL DEFAULT 0,  -- which of a card's greetings
    digest TEXT NOT NULL,
    portrait BLOB,                        -- a small copy of a card's picture
    document TEXT NOT NULL                -- JSON, whole; last, so that a listing does not read it
) STRICT;
CREATE UNIQUE INDEX characters_by_name ON characters (name);
CREATE UNIQUE INDEX characters_one_card ON characters (kind)
    WHERE kind = 'card' AND reach != 'nobody';

CREATE TABLE lore_states (
    session TEXT PRIMARY KEY,
    state TEXT NOT NULL  -- JSON: the turn count, and the activation of each entry ever hit
) STRICT;
