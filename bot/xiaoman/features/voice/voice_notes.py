import asyncio
import logging
from dataclasses import replace
from pathlib import Path

from xiaoman.component import component
from xiaoman.feature import Turn
from xiaoman.features.voice.approving import tries_to_approve
from xiaoman.i18n import Language, say
from xiaoman.messaging.announcer import Announcer
from xiaoman.messaging.language import session_language
from xiaoman.messaging.outbound import OutgoingReply
from xiaoman.messaging.replies import Replies
from xiaoman.session import media
from xiaoman.session.notes import MOST_ATTACHMENTS
from xiaoman.settings import Settings
from xiaoman.speech.engine import HEARD_RATE, SAMPLE_BYTES, SPOKEN_RATE, ExtraMissing, SpeechError
from xiaoman.speech.engines import SpeechEngines
from xiaoman.speech.sound import Undecodable
from xiaoman.speech.synthesizer import BYTES_PER_SECOND
from xiaoman_adapters.channel import Channel, ChannelError, MediaKind
from xiaoman_adapters.parts import UNREAD_VOICE, label
from xiaoman_desktop.extras import install_command
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import new_id
from xiaoman_memory import inbox, outbox
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.inbox import InboxMessage, StoredAttachment
from xiaoman_memory.outbox import OutboxMessage
from xiaoman_memory.spaces import OWNER, is_with_owner

log = logging.getLogger(__name__)

GUEST_MINUTES = 2
LONGEST_ANSWER_SECONDS = 60  # QQ's limit; the text has the rest
FOLDER = "spoken"


class TooLong(SpeechError):
    """A guest's voice note is too long to transcribe."""


class SpokenApproval(SpeechError):
    """The voice note approves a request, which must be done in writing."""


@component
class VoiceNotes:
    """Transcribes a voice note before its turn, and sends her answer as voice after the text."""

    engines: SpeechEngines
    settings: Settings
    clock: Clock
    database: Database
    announcer: Announcer
    replies: Replies

    async def transcribe(self, message: InboxMessage, channel: Channel | None) -> None:
        notes = [each for each in message.attachments if each.kind == MediaKind.VOICE]
        others = [each for each in message.attachments if each.kind != MediaKind.VOICE]
        heard, problem = [], None
        try:
            # The platform's own transcripts are in the text already.
            for note in (note for note in notes[:MOST_ATTACHMENTS] if not note.transcript):
                heard.append(await self._words(message, channel, note))
        except (SpeechError, ChannelError, OSError) as error:
            problem = error

        if message.outside:  # a forwarded note is someone else's speech
            words = label("voice note", *heard) if heard else UNREAD_VOICE
            outside = message.outside.replace(UNREAD_VOICE, words, 1)
            await self.database.write(
                _store, message._replace(attachments=others, outside=outside), []
            )
            return
        message = message._replace(attachments=others, spoken="note")
        if self.settings.voice.notes and channel and channel.capabilities.voice_codec:
            message = message._replace(voice_codec=channel.capabilities.voice_codec)
        text = "\n".join(filter(None, [message.text, *heard]))
        if message.session == OWNER and await self.database.read(tries_to_approve, text):
            problem = SpokenApproval()
        is_for_a_turn = others or (text and not isinstance(problem, SpokenApproval))
        state: inbox.State = "waiting" if is_for_a_turn else "done"
        rows = await self._apology(message, problem) if problem or not text else []
        update = message._replace(text=text, state=state)
        if await self.database.write(_store, update, rows):
            self.announcer.send(rows)

    async def answer(self, turn: Turn, markdown: str, requested: InboxMessage | None) -> None:
        """Whoever asked for a voice note in words is told if none can be made."""
        asked = requested or next(each for each in reversed(turn.messages) if each.voice_codec)
        key, codec = new_id(), asked.voice_codec
        name = f"{FOLDER}/{key}.{codec}"
        try:
            samples = await self.engines.synthesizer.read(
                markdown, turn.language, LONGEST_ANSWER_SECONDS
            )
            if not samples:
                return
            file = await self.engines.sound.encode(samples, SPOKEN_RATE, codec)
            await asyncio.to_thread(_write_file, self.settings.home.media / name, file)
        except (SpeechError, OSError) as error:
            log.warning("A reply went as text only: %s", error)
            if requested and is_with_owner(turn.session):
                self.replies.notice([requested], _why_silent(error, turn.language))
            return
        now = self.clock.now().timestamp()
        row = OutboxMessage(key, asked.channel, asked.chat, "", now, file=name, gap=1)
        seconds = len(samples) / BYTES_PER_SECOND
        await self.announcer.post([replace(row, voice_seconds=seconds)])

    async def _words(
        self, message: InboxMessage, channel: Channel | None, note: StoredAttachment
    ) -> str:
        if channel is None:
            raise SpeechError(f"The channel {message.channel} is off.")
        file = await media.download(channel, note, self.clock)
        samples = await self.engines.sound.decode(file, HEARD_RATE)
        minutes = len(samples) / (60 * HEARD_RATE * SAMPLE_BYTES)
        if not is_with_owner(message.session) and minutes > GUEST_MINUTES:
            raise TooLong
        return await self.engines.transcriber.words_in(samples)

    async def _apology(
        self, message: InboxMessage, problem: Exception | None
    ) -> list[OutboxMessage]:
        language = await session_language(
            self.database, self.settings, message.session, message.text
        )
        text = _apology_text(problem, language, is_with_owner(message.session))
        return await self.replies.rows([message], OutgoingReply(text))


def _why_silent(error: Exception, language: Language) -> str:
    if isinstance(error, ExtraMissing):
        return say(language, "speech.speaking_needs_extra", command=install_command("voice"))
    return say(language, "speech.no_voice_note", detail=error)


def _apology_text(problem: Exception | None, language: Language, to_owner: bool) -> str:
    match problem:
        case None:
            return say(language, "speech.no_words")
        case Undecodable():
            return say(language, "speech.undecodable", detail=problem)
        case SpokenApproval():
            return say(language, "speech.approve_by_hand")
        case TooLong():
            return say(language, "speech.too_long", minutes=GUEST_MINUTES)
        case _ if not to_owner:
            return say(language, "speech.guest_cannot_hear")
        case ExtraMissing():
            return say(language, "speech.needs_extra", command=install_command("voice"))
    return say(language, "speech.cannot_hear", detail=str(problem) or "it took too long")


def _store(db: Connection, message: InboxMessage, apology: list[OutboxMessage]) -> bool:
    """Not if it was recalled or stopped meanwhile."""
    if still_waits := inbox.get(db, message.id).state == "waiting":
        inbox.update(db, message)
        outbox.add(db, apology)
    return still_waits


def _write_file(path: Path, file: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(file)
