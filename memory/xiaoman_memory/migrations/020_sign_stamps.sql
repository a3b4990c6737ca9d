-- A block gets a new stamp each time that it is packed, so a scan can keep it in memory until then.
-- The blocks are packed again when the embedder has loaded.
DROP TABLE sign_blocks;
CREATE TABLE sign_blocks (
    number INTEGER PRIMARY KEY,  -- row >> 10
    embedder INTEGER NOT NULL,
    stamp INTEGER NOT NULL,  -- before `packed`, or reading it would walk through that
    packed BLOB NOT NULL
) STRICT;
