import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

from aiohttp import web

from xiaoman.feature import Turn
from xiaoman.features.voice import routes
from xiaoman.features.voice.call.call import Call
from xiaoman.features.voice.call.socket import CallSocket
from xiaoman.features.voice.choice import VoiceChoice
from xiaoman.features.voice.voice_notes import VoiceNotes
from xiaoman.i18n import Language, say
from xiaoman.messaging.terminal import WINDOWS
from xiaoman.process.background import Background
from xiaoman.speech.engine import SpeechError
from xiaoman.speech.engines import SpeechEngines
from xiaoman_memory.errors import StorageError
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.sessions import OWNER

LARGEST_FRAME = 2**20
PING_SECONDS = 20
SECONDS_TO_HANG_UP = 1


@dataclass
class VoiceService:
    """Handles voice notes and one call at a time, which share the speech engines."""

    engines: SpeechEngines
    notes: VoiceNotes
    choice: VoiceChoice
    background: Background
    new_call: Callable[[CallSocket], Call]
    language: Callable[[], Awaitable[Language]]
    _call: Call | None = None
    _hanging_up: set[asyncio.Task[None]] = field(default_factory=set)

    def on_answered(self, turn: Turn, markdown: str, requested: InboxMessage | None) -> None:
        if requested or any(message.voice_codec for message in turn.messages):
            self.background.start(partial(self._answer_aloud, turn, markdown, requested))
        elif turn.messages[-1].spoken == "call":
            self.background.start(partial(self.choice.offer, turn.language))

    async def take_call(self, request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(
            max_msg_size=LARGEST_FRAME, heartbeat=PING_SECONDS, compress=False
        )
        await socket.prepare(request)
        language: Language = "en"
        try:
            language = await self.language()
            if self._call:
                raise SpeechError(say(language, "speech.on_a_call"))
            via = request.query.get("via", "")
            await self._run_call(CallSocket(socket, via if via in WINDOWS else ""))
        except (SpeechError, StorageError) as error:
            text = error.text(language) if isinstance(error, SpeechError) else str(error)
            if not socket.closed:
                await socket.send_json({"type": "error", "text": text})
        await socket.close()
        return socket

    async def speak(self, request: web.Request) -> web.StreamResponse:
        return await routes.speak(self.engines, await self.language(), request)

    async def take_recording(self, request: web.Request) -> web.StreamResponse:
        return await routes.transcribe(self.engines, await self.language(), request)

    async def close(self) -> None:
        if self._call:
            self._hang_up(self._call)
        if self._hanging_up:
            for late in (await asyncio.wait(self._hanging_up, timeout=SECONDS_TO_HANG_UP))[1]:
                late.cancel()
        await self.background.close()
        await self.engines.aclose()

    async def _answer_aloud(
        self, turn: Turn, markdown: str, requested: InboxMessage | None
    ) -> None:
        await self.choice.speak_as_in(turn.session)
        await self.notes.answer(turn, markdown, requested)
        if turn.session == OWNER:
            await self.choice.offer(turn.language)

    async def _run_call(self, socket: CallSocket) -> None:
        self._call = call = self.new_call(socket)
        try:
            await call.run()
        finally:
            self._hang_up(call)

    def _hang_up(self, call: Call) -> None:
        """In a task of its own, since the request's is cancelled when its client leaves."""
        if self._call is call:
            self._call, task = None, asyncio.create_task(call.hang_up())
            self._hanging_up.add(task)
            task.add_done_callback(self._hanging_up.discard)
