"""The facts that wait for a model to write their cues."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xiaoman_memory import memories
from xiaoman_memory.database import Connection
from xiaoman_memory.records import Memory

MOST_TRIES = 2


def waiting(db: Connection, audience: str, limit: int) -> list[Memory]:
    """Those not yet tried first, then the important ones, then the newest.

    A wish of style is in every prompt, and needs none.
    """
    sql = """
        SELECT cue_requests.row FROM shelves
        CROSS JOIN cue_requests
            ON cue_requests.row >= number << 32 AND cue_requests.row < (number + 1) << 32
        CROSS JOIN memories ON memories.row = cue_requests.row
        WHERE shelves.audience = ? AND state = 'active' AND origin != 'outside' AND cues = ''
        AND section != 'style'
        ORDER BY tries, important DESC, at DESC LIMIT ?
    """
    return memories.at_rows(db, [row for (row,) in db.execute(sql, (audience, limit))])


def settle(db: Connection, asked: Sequence[Memory], written: Mapping[int, Sequence[str]]) -> None:
    """Store the cues that were written, by row, and count a try for each fact that got none."""
    texts = {fact.row: fact.text for fact in asked}
    for fact in memories.at_rows(db, list(texts)):  # read again: it may be forgotten by now
        if fact.text == texts[fact.row] and (cues := written.get(fact.row)):
            memories.update(db, replace(fact, cues=tuple(cues)))
            db.execute("DELETE FROM cue_requests WHERE row = ?", (fact.row,))
        db.execute("UPDATE cue_requests SET tries = tries + 1 WHERE row = ?", (fact.row,))
    db.execute("DELETE FROM cue_requests WHERE tries >= ?", (MOST_TRIES,))
