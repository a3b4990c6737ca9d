"""Adds voice notes, calls and `/voice` to the service."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from aiohttp import web

from xiaoman.component import component
from xiaoman.feature import Command, Feature, Parts, Turn
from xiaoman.features.voice.choice import VoiceChoice
from xiaoman.features.voice.request import asks_for_voice
from xiaoman.messaging.connection import ChannelConnection
from xiaoman.messaging.events import Answered, ServiceEvent, TurnEnded
from xiaoman.messaging.language import session_language
from xiaoman.process.background import Background
from xiaoman_adapters.channel import Channel
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.spaces import OWNER, chat_of

if TYPE_CHECKING:
    from xiaoman.features.voice.service import VoiceService

NOTES = {  # by a message's `spoken`
    "note": "[From a voice note; some words may be misheard.]",
    "call": "[On a voice call; some words may be misheard. Answer briefly, in spoken sentences.]",
}
WILL_BE_SPOKEN = "[Your answer is also sent as a voice note. Write just what you would say.]"
CANNOT_BE_SPOKEN = "[You cannot send a voice note in this chat.]"


@component
class VoiceFeature(Feature):
    """The hooks of speech, and the transcription that a voice note needs before its turn."""

    transcribe: Callable[[InboxMessage, Channel | None], Awaitable[None]]


def build(
    parts: Parts,
    connections: Mapping[str, ChannelConnection],
    accept_local: Callable[[InboxMessage], Awaitable[None]],
    warm_model: Callable[[], Awaitable[None]],
) -> VoiceFeature:
    settings, clock, database, events = parts.settings, parts.clock, parts.database, parts.events
    choice = VoiceChoice(settings, database, parts.announcer)

    def load(turns: Mapping[str, Turn]) -> "VoiceService":
        from xiaoman.features.voice.call.call import Call
        from xiaoman.features.voice.call.owner_session import OwnerSession
        from xiaoman.features.voice.hints import owner_hints
        from xiaoman.features.voice.service import VoiceService
        from xiaoman.features.voice.voice_notes import VoiceNotes
        from xiaoman.speech.engines import SpeechEngines

        hints = partial(owner_hints, database, settings, clock)
        engines = SpeechEngines(settings, clock, events.publish, lambda: choice.settings, hints)
        notes = VoiceNotes(engines, settings, clock, database, parts.announcer, parts.replies)
        language = partial(session_language, database, settings, OWNER)
        session = OwnerSession(
            database, events, parts.queue, parts.replies, accept_local, turns, language, warm_model
        )
        new_call = partial(Call, settings, clock, engines, session)
        return VoiceService(engines, notes, choice, Background(clock), new_call, language)

    voice = LazyVoiceService(load, connections, choice)
    events.listen(voice.on_event)
    return VoiceFeature(
        note=voice.note,
        transcribe=voice.transcribe,
        commands=[Command("voice", "speech.help_voice", choice.command)],
        routes=[
            web.get("/api/call", voice.take_call),
            web.post("/api/speech", voice.speak),
            web.post("/api/transcription", voice.take_recording),
        ],
        close=voice.close,
    )


class LazyVoiceService:
    """Tracks the turns under way, and loads `VoiceService` at the first voice note or call."""

    def __init__(
        self,
        load: Callable[[Mapping[str, Turn]], "VoiceService"],
        connections: Mapping[str, ChannelConnection],
        choice: VoiceChoice,
    ) -> None:
        self._load, self._connections, self._choice = load, connections, choice
        self._requests: dict[str, InboxMessage] = {}
        """By session: the message of its turn that asks for a voice note, with the codec."""
        self._turns: dict[str, Turn] = {}
        self._service: VoiceService | None = None

    async def note(self, turn: Turn) -> str:
        if turn.is_unattended:
            return ""
        self._turns[chat_of(turn.session)] = turn
        self._requests.pop(turn.session, None)
        if (spoken := turn.messages[-1].spoken) == "call":
            await self._choice.speak_as_in(turn.session)
        return NOTES.get(spoken) or await self._take_request(turn)

    async def _take_request(self, turn: Turn) -> str:
        if not (asking := next((m for m in turn.messages if asks_for_voice(m.text)), None)):
            return ""
        connection = self._connections.get(asking.channel)
        if not (connection and (codec := (await connection.channel()).capabilities.voice_codec)):
            return CANNOT_BE_SPOKEN
        await self._loaded()
        self._requests[turn.session] = asking._replace(voice_codec=codec)
        return WILL_BE_SPOKEN

    def on_event(self, event: ServiceEvent) -> None:
        match event:  # the stored answer, which has lost what was forgotten meanwhile
            case Answered([*_, last], answer) if last.state != "command":
                if self._service and (turn := self._turns.get(chat_of(last.session))):
                    requested = self._requests.pop(turn.session, None)
                    self._service.on_answered(turn, answer.text, requested)
            case TurnEnded(session):
                self._turns.pop(session, None)

    async def transcribe(self, message: InboxMessage, channel: Channel | None) -> None:
        await (await self._loaded()).notes.transcribe(message, channel)

    async def take_call(self, request: web.Request) -> web.StreamResponse:
        return await (await self._loaded()).take_call(request)

    async def speak(self, request: web.Request) -> web.StreamResponse:
        return await (await self._loaded()).speak(request)

    async def take_recording(self, request: web.Request) -> web.StreamResponse:
        return await (await self._loaded()).take_recording(request)

    async def close(self) -> None:
        if self._service:
            await self._service.close()

    async def _loaded(self) -> "VoiceService":
        loaded = self._service or await asyncio.to_thread(self._load, self._turns)
        self._service = self._service or loaded  # another caller may have been quicker
        return self._service
