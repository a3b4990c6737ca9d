"""A story's transcript as a whole: to begin, import, export, branch or delete it."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from xiaoman_harness.messages import AssistantMessage, UserMessage, new_id
from xiaoman_memory import (
    alternatives,
    episodes,
    facts,
    lines,
    memories,
    sittings,
    stories,
    transcript,
    unread,
    values,
)
from xiaoman_memory.alternatives import Alternative
from xiaoman_memory.database import Connection
from xiaoman_memory.spaces import OWNER
from xiaoman_memory.stories import Story
from xiaoman_memory.transcript import NO_END


class Line(NamedTuple):
    """One message of a story."""

    is_hers: bool
    text: str
    at: float
    tried: Sequence[str] = ()
    """All of its wordings, if it has had several."""
    images: tuple[str, ...] = ()
    row: int = 0


def of(db: Connection, story: Story, last: int = NO_END) -> list[Line]:
    found = []
    for each in reversed(list(transcript.spoken_back_from(db, story.key, last + 1, 0))):
        if isinstance(message := each.message, UserMessage):
            found.append(Line(False, message.text, each.at, (), message.images, each.row))
        elif words := alternatives.words_of(each):
            tried = [x.text for x in alternatives.of(db, story.key, each)[0]]
            found.append(Line(True, words, each.at, tried if tried[1:] else (), row=each.row))
    return found


def count(db: Connection, story: Story) -> int:
    sql = "SELECT count(*) FROM messages WHERE session = ? AND state != 'withheld'"
    number: int = db.execute(sql, (story.key,)).get
    return number


def last_words(db: Connection, story: Story) -> str:
    spoken = transcript.spoken_back_from(db, story.key, NO_END, 0)
    hers = (alternatives.words_of(x) for x in spoken if isinstance(x.message, AssistantMessage))
    return next(filter(None, hers), "")


def append(db: Connection, story: Story, added: Sequence[Line], state: str = "live") -> list[int]:
    """Returns their rows. They are stored in bulk, since every other chat waits meanwhile."""
    before = lines.last(db, story.key)
    start = new_id()[:12]  # ids that are neighbours change few pages of their index
    ids = (f"{start}{number:04x}" for number in range(len(added)))
    speakers = {True: ("assistant", "", story.card), False: ("user", OWNER, story.persona_name)}
    db.executemany(
        """INSERT INTO messages (uid, session, channel, role, sender, speaker, text, extras, at,
           state) VALUES (?, ?, '', ?, ?, ?, ?, ?, ?, ?)""",
        (
            (id, story.key, *speakers[line.is_hers], line.text, _extras(line), line.at, state)
            for id, line in zip(ids, added, strict=True)
        ),
    )
    db.execute(  # windows and `/back` read the owner's lines from the inbox
        """INSERT INTO inbox
           (session, channel, key, chat, message_id, sender, sender_name, text, extras, at, state)
           SELECT session, '', uid, '', '', '', '', text, extras, at, 'done' FROM messages
           WHERE session = ? AND id > ? AND role = 'user' ORDER BY id""",
        (story.key, before),
    )
    sql = "SELECT id FROM messages WHERE session = ? AND id > ? ORDER BY id"
    rows = [row for (row,) in db.execute(sql, (story.key, before))]
    for row, line in zip(rows, added, strict=True):
        if line.tried:
            alternatives.add(db, story.key, row, [Alternative(text) for text in line.tried])
    return rows


def add_imported(db: Connection, story: Story, added: Sequence[Line], are_past: bool) -> None:
    """One batch of an import. Lines that are past come first, and never enter the prompt."""
    if story.key in stories.importing(db):
        append(db, story, added, "past" if are_past else "live")


def finish_import(db: Connection, story: Story) -> Story | None:
    """None if the import was dropped."""
    if story.key not in stories.importing(db):
        return None
    values.remove(db, stories.IMPORTING, story.key)
    sql = "SELECT id FROM messages WHERE session = ? AND state = 'past' ORDER BY id DESC LIMIT 1"
    if last_past := db.execute(sql, (story.key,)).get:
        _close_through(db, story, last_past)
    return stories.add(db, story)


def drop_imports(db: Connection, only: str = "") -> None:
    """Delete the lines of each import that is not finished, or of the one with that key."""
    for key in stories.importing(db):
        if only in ("", key):
            delete(db, Story("", 0, key=key))


def branch(db: Connection, story: Story, key: str, last: int = NO_END) -> Story:
    """A copy up to that row, with the episodes that rest on nothing later."""
    copied = of(db, story, last)
    new = stories.add(db, replace(story, key=key))
    old, copies = [line.row for line in copied], append(db, new, copied)
    sql = """SELECT row, first, last FROM episode_sources JOIN memories USING (row)
             WHERE audience = ? AND last < ? ORDER BY last"""
    for row, first, end in list(db.execute(sql, (story.key, max(old, default=0)))):
        if sources := copies[bisect_left(old, first) : bisect_right(old, end)]:
            episode = replace(memories.at_rows(db, [row])[0], id=facts.new_id(db), audience=new.key)
            episodes.add(db, episode, sources[0], sources[-1])
            _close_through(db, new, sources[-1])
    return new


def delete(db: Connection, story: Story) -> None:
    """All but its memories, which are slow to remove: it joins `stories.erasing` for those.

    The keys of its inbox rows stay, so that a redelivery still does nothing.
    """
    if db.execute("SELECT 1 FROM memories WHERE audience = ? LIMIT 1", (story.key,)).get:
        values.put(db, stories.ERASING, story.key, "")
    sql = "UPDATE inbox SET text = '', extras = '{}', state = 'done' WHERE session = ?"
    db.execute(sql, (story.key,))
    db.execute("DELETE FROM outbox WHERE extras ->> 'story' = ?", (story.key,))
    for table in ("messages", "sittings", "lore_states", "remarks"):
        db.execute(f"DELETE FROM {table} WHERE session = ?", (story.key,))
    for table in ("sessions", "stories"):
        db.execute(f"DELETE FROM {table} WHERE key = ?", (story.key,))
    for scope in (unread.READ, lines.INDEXED, stories.IMPORTING):
        values.remove(db, scope, story.key)


def _extras(line: Line) -> str:
    return json.dumps({"images": line.images}, ensure_ascii=False) if line.images else "{}"


def _close_through(db: Connection, story: Story, row: int) -> None:
    """The lines up to that row leave the prompt, and need no closing call."""
    sittings.end(db, story.key, "size", row)
    transcript.retire_through(db, story.key, row)
    unread.mark_read(db, story.key, row)
