import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Literal

from aiohttp import WSMsgType, web
from pydantic import BaseModel, ValidationError

from xiaoman.speech.engine import SAMPLE_BYTES, SPOKEN_RATE, SpeechError
from xiaoman_harness.messages import Json

BYTES_IN_A_FRAME = SPOKEN_RATE * SAMPLE_BYTES

State = Literal["loading", "listening", "thinking", "speaking"]


class Played(BaseModel):
    """The caller's report of how many samples it has played."""

    type: Literal["played"]
    samples: int


class CallSocket:
    """A call's WebSocket, and how much of her speech the caller has really played."""

    def __init__(self, socket: web.WebSocketResponse, via: str) -> None:
        self._socket = socket
        self.via = via
        """The window that calls. Empty for a terminal."""
        self._frames: asyncio.Queue[Json | bytes] = asyncio.Queue()
        self._played_more = asyncio.Event()
        self._state: State | None = None
        self.sent = self.played = 0
        """Samples since the call began. Those that were dropped count as played."""

    def send(self, kind: str, **fields: object) -> None:
        self._frames.put_nowait({"type": kind, **fields})

    def set_state(self, state: State) -> None:
        if state != self._state:
            self._state = state
            self.send("state", state=state)

    def play(self, samples: bytes) -> None:
        self.sent += len(samples) // SAMPLE_BYTES
        for start in range(0, len(samples), BYTES_IN_A_FRAME):
            self._frames.put_nowait(samples[start : start + BYTES_IN_A_FRAME])

    def drop(self) -> None:
        self.played = self.sent
        self.send("drop")

    async def wait_until_left(self, seconds: float) -> None:
        while self.sent - self.played > seconds * SPOKEN_RATE:
            self._played_more.clear()
            await self._played_more.wait()

    async def microphone(self) -> AsyncIterator[bytes]:
        async for frame in self._socket:
            if frame.type is WSMsgType.BINARY:
                yield frame.data
            elif frame.type is WSMsgType.TEXT:
                self._on_text(frame.data)

    async def write(self) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                if isinstance(frame := await self._frames.get(), bytes):
                    await self._socket.send_bytes(frame)
                else:
                    await self._socket.send_json(frame)

    def _on_text(self, text: str) -> None:
        try:
            samples = Played.model_validate_json(text).samples
        except ValidationError:
            raise SpeechError('A caller sends only sound and {"type": "played", ...}.') from None
        self.played = min(max(self.played, samples), self.sent)
        self._played_more.set()
