"""A plain "remind me at six" is set by code, before the model answers it.

A small model has no tools, any model can forget to call one, and both would still say "I will".
"""

import asyncio
import re

from xiaoman.channels.announcer import Announcement
from xiaoman.errors import UserError
from xiaoman.feature import Turn
from xiaoman.phrases import say
from xiaoman.proactive.reminders.book import Book
from xiaoman.proactive.reminders.desk import Desk
from xiaoman.proactive.reminders.requests import NAMED_CHANNEL
from xiaoman_memory.inbox import Received
from xiaoman_memory.sessions import OWNER

HEARD = "heard"
LONGEST_ORDER = 200
FRESH_SECONDS = 60
WANTS_A_REMINDER = re.compile(r"(?:提醒|叫醒?|喊)我|\b(?:remind|wake) me\b", re.IGNORECASE)
# Talk about a reminder, or about something that has slipped their mind.
NO_ORDER = re.compile(
    r"[了过]吗|了没|的那|那[个条]|取消|删|为什么|怎么没|\bme (?:of|what|who|why|how)\b"
)


async def note(desk: Desk, turn: Turn) -> str:
    asking = [each for each in turn.messages if WANTS_A_REMINDER.search(each.text)]
    if turn.session != OWNER:
        return say(turn.language, "reminders.not_here") if asking else ""
    notes = [await _take(desk, desk.book(each, turn.language, HEARD), each) for each in asking]
    return "\n".join(filter(None, notes))


async def _take(desk: Desk, book: Book, message: Received) -> str:
    if not await asyncio.to_thread(_is_an_order, book, message.text):
        return ""
    try:
        reminder = await asyncio.to_thread(book.request.from_sentence, message.text)
        words = await book.confirm(await book.add(reminder))
        note = say(book.request.language, "reminders.already_set", confirmation=words)
    except UserError as question:
        words, note = str(question), ""
    parts = desk.parts
    if parts.settings.model.is_embedded:  # it may be too small to pass this on
        stale = parts.clock.now().timestamp() + FRESH_SECONDS
        await parts.announcer.announce(Announcement(words, expires_at=stale, in_transcript=False))
    return note


def _is_an_order(book: Book, text: str) -> bool:
    from xiaoman.proactive.times.sentence import Sentence  # its patterns take a while to compile

    if len(text) > LONGEST_ORDER or NO_ORDER.search(text):
        return False
    now = book.request.at.astimezone(book.request.zone)
    return Sentence(NAMED_CHANNEL.sub("", text), now).is_an_order()
