"""The gateway that Discord and QQ's official API share: sessions, heartbeats and resuming."""

import asyncio
import contextlib
import itertools

from aiohttp import web

from support.waiting import eventually


async def next_frame(socket, on_pong):
    """The bot's next frame other than a pong, on a socket without `autoping`.

    The bot answers a ping only when it reads again, so a pong shows that it has handled all before.
    """
    while (message := await socket.receive()).type is web.WSMsgType.PONG:
        on_pong()
    return message


class FakeGateway:
    """Events wait in a session while the bot is away. Without a session they are lost."""

    def __init__(self, refusal, greeting):
        self._refusal = refusal
        """Gives the close code for an identify or resume, if any."""
        self._greeting = greeting
        """Gives the first events of a session, from its id."""
        self.heartbeat_milliseconds = 41_250
        self.answers_heartbeats = True
        self.heartbeats = []
        self.identifies = 0
        self.session, self._events = None, []
        self._sessions = itertools.count(1)
        self._transport = self._greeted = None
        self._changed = asyncio.Event()

    def push(self, kind, data):
        if self.session:
            self._events.append({"op": 0, "t": kind, "d": data, "s": len(self._events) + 1})
            self._changed.set()

    async def connected(self):
        await eventually(lambda: self._transport and self._greeted is self._transport, timeout=90)

    def drop(self):
        transport, self._transport = self._transport, None
        if transport:
            transport.abort()

    def expire(self):
        """As when the bot has been away for some minutes."""
        self.drop()
        self.session = None

    async def handle(self, request):
        socket, transport = web.WebSocketResponse(autoping=False), request.transport
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": self.heartbeat_milliseconds}})
        writer = None

        def greeted():
            self._greeted = transport

        try:
            while (message := await next_frame(socket, greeted)).type is web.WSMsgType.TEXT:
                frame = message.json()
                if frame["op"] == 1:
                    self.heartbeats.append(frame["d"])
                    if self.answers_heartbeats:
                        await socket.send_json({"op": 11})
                elif code := self._refusal(frame["d"]):
                    await socket.close(code=code)
                elif (start := self._open(frame)) is None:
                    await socket.send_json({"op": 9, "d": False})
                else:
                    self._transport = transport
                    writer = asyncio.create_task(self._write(socket, start))
            if writer and message.type is web.WSMsgType.CLOSE and message.data in (1000, 1001):
                self.session = None
        finally:
            if writer:
                writer.cancel()
            if self._transport is transport:
                self._transport = None
        return socket

    def _open(self, frame):
        """How many of the session's events the bot has, or None if there is no such session."""
        if frame["op"] == 2:
            self.identifies += 1
            self.session, self._events = f"session{next(self._sessions)}", []
            for event in self._greeting(self.session):
                self.push(*event)
            return 0
        if frame["d"]["session_id"] != self.session:
            return None
        self.push("RESUMED", {})
        return frame["d"]["seq"]

    async def _write(self, socket, sent):
        with contextlib.suppress(ConnectionError):
            for event in self._events[sent:]:  # the greeting, or what waited and RESUMED
                await socket.send_json(event)
                sent += 1
            await socket.ping()
            while True:
                self._changed.clear()
                while sent < len(self._events):
                    await socket.send_json(self._events[sent])
                    sent += 1
                await self._changed.wait()
