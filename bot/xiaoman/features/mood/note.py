"""Tells her of her mood and its cause, in a few words and only when it has changed."""

import re
from collections.abc import Sequence
from itertools import dropwhile, islice

from xiaoman.feature import Turn
from xiaoman.features.mood.emotions import NEUTRAL, Mood
from xiaoman_harness.messages import UserMessage
from xiaoman_memory import sittings, transcript
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.sessions import OWNER
from xiaoman_memory.transcript import StoredMessage

WRITTEN = re.compile(r"^\[Your mood: (\w+)", re.MULTILINE)
MESSAGES_SEARCHED = 100
LONGEST_QUOTE_BYTES = 120
JUST_NOW_SECONDS = 1800


async def mood_note(database: Database, mood: Mood, turn: Turn, now: float) -> str:
    emotion = mood.felt(now)
    if emotion == _last_written(turn.earlier_notes):
        return ""
    if emotion == NEUTRAL:
        return f"[Your mood: {NEUTRAL} again.]"
    cause, started_over_at = await database.read(_cause, mood.replies.get(emotion, ""))
    if cause is None:  # her reply was taken back or forgotten
        return ""
    # Only a whole message is quoted: `/forget` might not find its words in a part of one.
    words = " ".join(cause.message.text.split())
    if now - cause.at < JUST_NOW_SECONDS and any(x.id == cause.message.id for x in turn.history):
        since = "an earlier message"  # the note stands above a newer one, which is not the cause
    elif cause.row > started_over_at and 0 < len(words.encode()) <= LONGEST_QUOTE_BYTES:
        since = f'their "{words}"'
    else:
        since = "your last talk"
    return f"[Your mood: {emotion}, after {since}.]"


def _last_written(notes: Sequence[str]) -> str:
    return next((found[1] for note in reversed(notes) if (found := WRITTEN.search(note))), NEUTRAL)


def _cause(db: Connection, reply: str) -> tuple[StoredMessage | None, int]:
    """The owner's message that the reply answered, and the row of the last `/new`."""
    spoken = islice(transcript.spoken_back_from(db, OWNER, transcript.NO_END, 0), MESSAGES_SEARCHED)
    earlier = dropwhile(lambda each: each.message.id != reply, spoken)
    cause = next((each for each in earlier if isinstance(each.message, UserMessage)), None)
    return cause, sittings.started_over_at(db, OWNER)
