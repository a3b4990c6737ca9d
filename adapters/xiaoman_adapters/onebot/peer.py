import asyncio
import itertools
import json
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from aiohttp import ClientWebSocketResponse, WSMsgType, web

from xiaoman_adapters.channel import (
    ChannelError,
    Muted,
    NeedsOwner,
    OutcomeUnknown,
    TryLater,
    Undeliverable,
)
from xiaoman_adapters.onebot.events import Json

log = logging.getLogger(__name__)

Socket = ClientWebSocketResponse | web.WebSocketResponse

MISSED_HEARTBEATS = 3
UNANSWERED_CALLS = 3
RESPONSE_SECONDS = 10
WRONG_TOKEN = "the QQ peer refused the token: give it the same one as XIAOMAN_QQ__TOKEN"

_PERMANENT_CODES = (100, 404, 1400, 1404)  # bad parameters, or an unknown action
# No such user, not a friend, kicked, answered already.
_PERMANENT_WORDS = ("无法获取用户信息", "好友", "移出", "No such request")
_MUTED = 120  # QQ's own code, which NapCat quotes inside its text
_MUTED_WORDS = re.compile(rf'禁言|"result":\s*{_MUTED}\b')
_UNCONFIRMED = 9000  # Lagrange: QQ gave the message no number


class Peer:
    """One WebSocket to NapCat or Lagrange, which carries events and the responses to calls."""

    def __init__(self, socket: Socket, self_id: str, on_event: Callable[[Json], None]) -> None:
        self.self_id = self_id
        self.lost: ChannelError | None = None
        self.logged_out = False
        self.is_replaced = False
        self._socket = socket
        self._on_event = on_event
        self._responses: dict[str, asyncio.Future[Json | None]] = {}
        self._echoes = itertools.count(1)
        self._unanswered = 0
        self._last_heartbeat_online = True
        self._silence_seconds: float | None = None
        self._reader = asyncio.create_task(self._read())

    @property
    def is_up(self) -> bool:
        return not (self.lost or self.logged_out)

    async def call(self, action: str, params: Json, seconds: float = RESPONSE_SECONDS) -> Json:
        """The action's `data`."""
        if self.lost or self._socket.closed:
            raise TryLater("no QQ peer is connected")
        echo = str(next(self._echoes))
        self._responses[echo] = waiter = asyncio.get_running_loop().create_future()
        response = None
        try:
            async with asyncio.timeout(seconds):
                await self._socket.send_json({"action": action, "params": params, "echo": echo})
                response = await waiter
        except (TimeoutError, ConnectionError):
            self._unanswered += 1
            if self._unanswered >= UNANSWERED_CALLS:
                self.end(TryLater("the QQ peer has stopped answering"))
        finally:
            del self._responses[echo]
        if response is None:
            raise OutcomeUnknown(f"the QQ peer did not answer {action}")
        self._unanswered = 0
        return _data(action, response)

    def end(self, reason: ChannelError) -> None:
        if self.lost:
            return
        self.lost = reason
        self._reader.cancel()
        for waiter in self._responses.values():
            if not waiter.done():
                waiter.set_result(None)

    async def closed(self, on_end: Callable[[], None]) -> None:
        """Wait for the end, then close the socket."""
        try:
            await asyncio.wait([self._reader])
        finally:
            self.end(TryLater("the QQ peer disconnected", retry_after=0))
            on_end()
        with suppress(TimeoutError):
            async with asyncio.timeout(1):  # a dead peer never answers the close frame
                await self._socket.close()

    async def _read(self) -> None:
        try:
            while True:
                async with asyncio.timeout(self._silence_seconds):
                    message = await self._socket.receive()
                if message.type not in (WSMsgType.TEXT, WSMsgType.BINARY):
                    return
                if frame := _decode(message.data):
                    self._route(frame)
        except TimeoutError:
            self.end(TryLater("the QQ peer's heartbeat has stopped", retry_after=0))
        except ConnectionError:  # from answering a ping that came just before the end
            return

    def _route(self, frame: Json) -> None:
        if "post_type" in frame:
            self.self_id = str(frame.get("self_id") or self.self_id)
            self._watch_health(frame)
            self._on_event(frame)
        elif waiter := self._responses.get(str(frame.get("echo"))):
            if not waiter.done():
                waiter.set_result(frame)
        elif frame.get("retcode") == 1403:  # NapCat refuses only after the handshake
            self.end(NeedsOwner(WRONG_TOKEN))

    def _watch_health(self, frame: Json) -> None:
        match frame:
            case {"notice_type": "bot_offline"}:
                self.logged_out = True
            case {"notice_type": "bot_online"} | {"post_type": "message"}:
                self.logged_out = False
            case {"status": {"online": bool(online)}} if not (
                online and self._last_heartbeat_online
            ):
                # Lagrange's heartbeat always says online, so only a change is believed.
                self.logged_out, self._last_heartbeat_online = not online, online
        match frame:
            case {"meta_event_type": "heartbeat", "interval": int(ms)} if 0 < ms < 10**9:
                self._silence_seconds = MISSED_HEARTBEATS * ms / 1000


def _decode(data: str | bytes) -> Json | None:
    try:
        frame = json.loads(data)
        if isinstance(data, bytes) or "\\ud" in data or "\\uD" in data:
            # A name that QQ cut in the middle of an emoji could not be stored.
            frame = json.loads(json.dumps(frame, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        log.warning("QQ: skipped a frame that is not JSON")
        return None
    return frame if isinstance(frame, dict) else None


def _data(action: str, response: Json) -> Json:
    code: Any = response.get("retcode")
    if code in (0, 1):  # 1 is "accepted, and done later"
        data = response.get("data")
        return data if isinstance(data, dict) else {}
    cause = str(response.get("message") or response.get("wording") or "no reason given")
    reason = f"QQ refused {action} (code {code}): {cause[:200]}"
    if code == _UNCONFIRMED or "timeout" in cause.lower():
        raise OutcomeUnknown(f"QQ did not confirm {action} in time")
    if code == _MUTED or _MUTED_WORDS.search(cause):
        raise Muted
    if code in _PERMANENT_CODES or any(word in cause for word in _PERMANENT_WORDS):
        raise Undeliverable(reason)
    raise TryLater(reason)
