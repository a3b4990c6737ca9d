import asyncio
import contextlib
import re
from collections.abc import Mapping, Sequence
from itertools import islice, takewhile

from xiaoman.component import component
from xiaoman.dates.moments import stamp
from xiaoman.i18n.markup import one_line
from xiaoman.messaging.access import group_of
from xiaoman.messaging.connection import ChannelConnection
from xiaoman.process.background import unless_stopped
from xiaoman.session import media, speakers
from xiaoman.settings import Settings
from xiaoman_adapters.channel import ChannelError, MediaKind, Quote
from xiaoman_adapters.parts import UNREAD_VOICE
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import FOREIGN, Message, UserMessage, as_foreign, well_formed
from xiaoman_memory import inbox, outbox, transcript
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.inbox import InboxMessage, StoredAttachment
from xiaoman_memory.spaces import OWNER, is_story, is_with_owner
from xiaoman_memory.words import bare

MOST_ATTACHMENTS = 10
HEADING = re.compile(r"\[(\w{3} [\d-]{10}) (\d\d:\d\d), ([^\]\n]*)\]\Z|\[(\d\d:\d\d)\]\Z")
LONGEST_QUOTE, LONGEST_OUTSIDE = 1500, 20_000
LINES_SEARCHED = 200
PASSED_ON = "[They pass on what someone else wrote.]"
LINK = re.compile(r"https?://[^\s\]]*[^\s\],]")


@component
class MessageComposer:
    """Makes the model's user message: the person's words, under a note that is written once."""

    settings: Settings
    clock: Clock
    database: Database
    connections: Mapping[str, ChannelConnection]

    async def compose(
        self,
        message: InboxMessage,
        notes: Sequence[str],
        in_view: Sequence[Message],
        stop: asyncio.Event,
    ) -> UserMessage:
        lines, images = [*notes, *message.notes], list(message.images)
        if not is_with_owner(message.session):
            text, outside = speakers.as_message(message.text), speakers.as_text(message.outside)
            message = message._replace(text=text, outside=outside)
        lines += [await self._quoted(message), _passed_on(message.outside)]
        for attachment in message.attachments[:MOST_ATTACHMENTS]:
            fetched = await self._fetch(message, attachment, stop)
            lines.append(fetched.note)
            images += [fetched.image] if fetched.image else []
        if skipped := len(message.attachments[MOST_ATTACHMENTS:]):
            lines.append(
                f"[They sent {skipped} more that you cannot open: too many for one message.]"
            )
        if task := message.task:
            lines.append(task.text)
        lines.append(self._heading(message, in_view))
        text = f"{message.text} {link}" if (link := _shared_link(message)) else message.text
        return UserMessage(text, well_formed("\n".join(filter(None, lines))), tuple(images))

    async def _fetch(
        self, message: InboxMessage, attachment: StoredAttachment, stop: asyncio.Event
    ) -> media.FetchedAttachment:
        connection, from_owner = self.connections.get(message.channel), message.session == OWNER
        # No tool of a guest's session could open a file, so it would only fill the disk.
        if connection and (from_owner or attachment.kind == MediaKind.IMAGE):
            channel, folder = await connection.channel(), self.settings.home.media
            work = media.fetch(channel, attachment, folder, self.clock, from_owner)
            if fetched := await unless_stopped(stop, work):
                return fetched
        if attachment.kind == MediaKind.FILE and group_of(message.session):
            name = speakers.as_text(one_line(attachment.name, 80))
            return media.FetchedAttachment(f"[They posted a file: {name}]")
        return media.FetchedAttachment(f"[They sent a {attachment.kind} that you cannot open.]")

    def _heading(self, message: InboxMessage, in_view: Sequence[Message]) -> str:
        """In private, the date, the channel and the time are each written when they change."""
        if is_story(message.session):  # it has a time and a place of its own
            return ""
        when = stamp(message.at, self.settings.timezone)
        connection = self.connections.get(message.channel)
        where = message.via or (connection.title if connection else message.channel)
        where = "a job" if message.task else where
        if group_of(message.session):
            return f"[{when}, {where} group, from {speakers.marked_speaker(message)}]"
        day, _, time = when.rpartition(" ")
        last_time = None
        for earlier in reversed(in_view):
            note = earlier.note if isinstance(earlier, UserMessage) else ""
            if note and (found := HEADING.search(note[-80:])):
                last_time = last_time or found[2] or found[4]
                if (found[1], found[3]) == (day, where):
                    return "" if time == last_time else f"[{time}]"
                if found[1]:
                    break
        return f"[{when}, {where}]"

    async def _quoted(self, message: InboxMessage) -> str:
        if not (message.quote and (connection := self.connections.get(message.channel))):
            return ""
        quote: Quote | None = Quote(*message.quote)
        if message.quote.text in ("", UNREAD_VOICE):  # what she has stored may say more
            number = message.quote.message_id
            stored = await self.database.read(_stored_quote, message, number) if number else None
            quote = stored or (quote if message.quote.text else None)
            if quote is None:
                with contextlib.suppress(ChannelError):
                    quote = await (await connection.channel()).look_up(message.chat, number)
        if quote is None:
            return "[They reply to a message that you cannot see.]"
        author, words = one_line(quote.sender_name, 32), one_line(quote.text, LONGEST_QUOTE)
        if not is_with_owner(message.session):
            author, words = speakers.nickname(author), speakers.as_text(words)
        line = f"[They reply to {author or 'someone'}, who wrote: {words}]"
        is_outside = quote.is_outside or (
            message.session == OWNER and not await self.database.read(_is_trusted, quote.text)
        )
        return as_foreign(line) if is_outside else line


def _passed_on(outside: str) -> str:
    """Each line is set off, so that none can pass for the end of the text."""
    if not outside:
        return ""
    lines = [f"> {line}" for line in outside[:LONGEST_OUTSIDE].splitlines()]
    lines += ["[The rest is too long, and unread.]"] * (len(outside) > LONGEST_OUTSIDE)
    return "\n".join([PASSED_ON, as_foreign("\n".join(lines))])


def passed_on_in(note: str) -> list[str]:
    """The lines of the forward or card that a message's note holds."""
    lines = note.partition(f"{PASSED_ON}\n{FOREIGN}\n")[2].splitlines()
    return list(takewhile(lambda line: line.startswith("> "), lines))


def _shared_link(message: InboxMessage) -> str:
    """Sharing a card is how people send a link, so its one address counts as the owner's."""
    is_a_card = message.session == OWNER and message.outside.startswith("[card: ")
    links = LINK.findall(message.outside) if is_a_card else []
    return links[-1] if links else ""


def _is_trusted(db: Connection, quoted: str) -> bool:
    """A quote of hers may retell a page. One that is too old to be found counts as if it did."""
    spoken = transcript.spoken_back_from(db, OWNER, transcript.NO_END, 0)
    letters = bare(quoted[:LONGEST_QUOTE])
    found = (x.message for x in islice(spoken, LINES_SEARCHED) if letters in bare(x.message.text))
    source = next(found, None)
    return isinstance(source, UserMessage) or bool(source and not source.foreign)


def _stored_quote(db: Connection, message: InboxMessage, number: str) -> Quote | None:
    """Only from the same chat: a quote must not carry words from one audience to another."""
    if text := outbox.sent_text(db, message.channel, message.chat, number):
        return Quote(number, "you", text)
    found = inbox.find(db, message.channel, message.chat, number)
    if not (found and found.text):
        return None
    is_outside = bool(found.outside) or found.sender != message.sender
    return Quote(number, found.sender_name, f"{found.text} {found.outside}", is_outside)
