import asyncio
import contextlib
from dataclasses import asdict

from xiaoman.downloads import Progress
from xiaoman.features.voice.call.backchannel import is_backchannel
from xiaoman.features.voice.call.exchange import CallExchange
from xiaoman.features.voice.call.owner_session import OwnerSession
from xiaoman.features.voice.call.socket import CallSocket
from xiaoman.features.voice.call.spoken_reply import SpokenReply
from xiaoman.features.voice.call.turn_detector import FRAME_BYTES, LIKELY, TurnDetector, TurnEvent
from xiaoman.features.voice.call.utterance import Utterance
from xiaoman.i18n import Language, language_of, say
from xiaoman.messaging.events import ServiceEvent
from xiaoman.settings import Settings
from xiaoman.speech.engine import HEARD_RATE, SPOKEN_RATE, SpeechError
from xiaoman.speech.engines import SpeechEngines
from xiaoman.speech.sound import SoundProcessor
from xiaoman.speech.transcriber import joined
from xiaoman_harness.clock import Clock
from xiaoman_harness.models.model import ModelError

BACKCHANNEL_BYTES = 40 * FRAME_BYTES  # 0.7 s of speech, with the quiet around it


class Call:
    """One voice call. She pauses at the owner's first sound, and stops only for real words."""

    def __init__(
        self,
        settings: Settings,
        clock: Clock,
        engines: SpeechEngines,
        session: OwnerSession,
        socket: CallSocket,
    ) -> None:
        self._engines, self._session, self._socket = engines, session, socket
        self._vad = SoundProcessor(clock)  # its own, so that no voice note can delay it
        self._turn_detector = TurnDetector(settings.hearing.pause_seconds)
        self._utterance = Utterance(engines.call_transcriber)
        self._finished: asyncio.Queue[Utterance] = asyncio.Queue()
        self._exchanges: list[CallExchange] = []
        self._language: Language = settings.language
        self._is_ready = False

    async def run(self) -> None:
        """Until the caller leaves. Call `hang_up` afterwards."""
        loops = (self._socket.write(), self._listen(), self._converse())
        tasks = [asyncio.create_task(loop) for loop in loops]
        try:
            with self._session.events.listening(self._relay_progress):
                ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
        finally:
            for task in tasks:
                task.cancel()

    async def hang_up(self) -> None:
        self._utterance.close()
        while not self._finished.empty():
            self._finished.get_nowait().close()
        try:
            await asyncio.gather(*(exchange.hang_up() for exchange in self._exchanges))
        finally:
            await self._vad.close()

    async def _listen(self) -> None:
        waiting = b""
        async for samples in self._socket.microphone():
            waiting += samples
            whole = len(waiting) - len(waiting) % FRAME_BYTES
            frames, waiting = waiting[:whole], waiting[whole:]
            if frames and self._is_ready:
                for number, probability in enumerate(await self._vad.voice_probabilities(frames)):
                    frame = frames[number * FRAME_BYTES : (number + 1) * FRAME_BYTES]
                    await self._on_turn_event(self._turn_detector.add(frame, probability))

    async def _on_turn_event(self, event: TurnEvent | None) -> None:
        match event:
            case TurnEvent.NOTICED:
                self._socket.send("pause")
            case TurnEvent.DISMISSED:  # as a turn without words, she resumes after earlier ones
                self._finished.put_nowait(Utterance(self._engines.call_transcriber))
            case TurnEvent.DIPPED:
                self._utterance.transcribe(self._turn_detector.samples)
            case TurnEvent.PAUSED:
                self._utterance.pause()
                await self._judge_pause()
            case TurnEvent.RESUMED:
                self._utterance.resume()
            case TurnEvent.FINISHED:
                self._utterance.transcribe(self._turn_detector.samples)
                self._finished.put_nowait(self._utterance)
                self._utterance = Utterance(self._engines.call_transcriber)

    async def _judge_pause(self) -> None:
        samples = self._turn_detector.samples
        probability = await self._engines.end_of_turn.probability(self._vad, samples)
        # 嗯 sounds unfinished, and must not keep her paused for long.
        may_be_backchannel = len(samples) < BACKCHANNEL_BYTES and self._she_has_more
        if probability is not None and (probability > LIKELY or not may_be_backchannel):
            self._turn_detector.judge_pause(probability)

    async def _converse(self) -> None:
        await self._get_ready()
        words = ""
        while True:
            try:
                words = joined([words, await (await self._finished.get()).words()])
            except SpeechError as error:
                text = say(self._language, "speech.cannot_hear", detail=error.text(self._language))
                self._socket.send("notice", text=text)
            lets_her_go_on = self._she_has_more and is_backchannel(words)
            if words and self._exchanges and not lets_her_go_on:
                await self._exchanges[-1].interrupt()
            if self._turn_detector.may_be_speaking or not self._finished.empty():
                continue  # the owner had more to say
            self._socket.send("resume")
            if words and not lets_her_go_on:
                self._answer(words)
            words = ""

    @property
    def _she_has_more(self) -> bool:
        return bool(self._exchanges) and self._exchanges[-1].has_more

    async def _get_ready(self) -> None:
        self._socket.set_state("loading")
        self._language = await self._session.language()
        await self._vad.voice_probabilities(bytes(FRAME_BYTES))
        await self._engines.call_transcriber.warm(self._language)
        await self._engines.synthesizer.warm(self._language)
        await self._engines.end_of_turn.warm(self._vad)
        with contextlib.suppress(ModelError):  # the first turn will tell the cause
            await self._session.warm_model()
        self._is_ready = True
        self._socket.send("ready", heard_rate=HEARD_RATE, spoken_rate=SPOKEN_RATE)
        self._socket.set_state("listening")

    def _answer(self, words: str) -> None:
        self._language = language_of(words) or self._language
        self._socket.send("heard", text=words)
        self._socket.set_state("thinking")
        reply = SpokenReply(self._engines.synthesizer, self._socket, self._language)
        self._exchanges = [exchange for exchange in self._exchanges if not exchange.is_over]
        self._exchanges.append(CallExchange(self._session, self._socket, reply, words))

    def _relay_progress(self, event: ServiceEvent) -> None:
        if isinstance(event, Progress):
            self._socket.send("progress", **asdict(event))
