"""The server's side of Feishu's long connection, encoded with the official SDK's `Frame`."""

import asyncio
import json
import secrets
import time
from contextlib import suppress

from aiohttp import WSMsgType, web

from xiaoman_adapters.feishu.websocket import Frame  # straight from the SDK, it takes seconds

SERVICE = 33554678
ACK_SECONDS = 3


class LongConnection:
    def __init__(self):
        self.socket = None
        self.ping_seconds = 120
        self.later_settings = {}
        """What a pong changes."""
        self.answers_pings = True
        self.refusal = None
        """The headers with which to refuse the upgrade."""
        self.part_bytes = 64 * 1024
        self.pings = []
        self.acks = []
        self.unacknowledged = {}
        """Delivered again on the next connection."""
        self._tickets = set()
        self._pinged = None
        self._sent_at = {}
        self._writing = asyncio.Lock()

    @property
    def is_up(self):
        """The bot sends its first ping once it counts itself as connected."""
        return self.socket is not None and self.socket is self._pinged

    def endpoint(self, url):
        self._tickets.add(ticket := secrets.token_hex())
        query = f"device_id=7&service_id={SERVICE}&ticket={ticket}"
        address = f"{url.replace('http', 'ws')}/ws/v2?{query}"
        return {"URL": address, "ClientConfig": self._config()}

    async def push(self, event):
        frame_id = secrets.token_hex(8)
        self.unacknowledged[frame_id] = json.dumps(event, ensure_ascii=False).encode()
        async with self._writing:
            await self._deliver(frame_id)

    def drop(self):
        if self.socket is not None:
            self.socket = None
            self._transport.abort()

    async def serve(self, request):
        if self.refusal or request.query.get("ticket") not in self._tickets:
            stale = {"handshake-status": "514", "handshake-msg": "auth failed"}
            return web.Response(status=400, headers=self.refusal or stale)
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.socket, self._transport = socket, request.transport
        try:
            async with self._writing:
                for frame_id in list(self.unacknowledged):
                    await self._deliver(frame_id)
            async for message in socket:
                if message.type == WSMsgType.BINARY:
                    await self._read(socket, message.data)
        finally:
            if self.socket is socket:
                self.socket = None
        return socket

    async def _deliver(self, frame_id):
        if self.socket is None or frame_id not in self.unacknowledged:
            return
        socket, payload = self.socket, self.unacknowledged[frame_id]
        parts = [
            payload[at : at + self.part_bytes] for at in range(0, len(payload), self.part_bytes)
        ]
        self._sent_at[frame_id] = time.monotonic()
        for number, part in reversed(list(enumerate(parts))):  # their order is not promised
            headers = {"message_id": frame_id, "trace_id": "t", "sum": len(parts), "seq": number}
            with suppress(ConnectionError):
                await socket.send_bytes(_frame(1, part, type="event", **headers))

    async def _read(self, socket, data):
        frame = Frame.FromString(data)
        headers = {header.key: header.value for header in frame.headers}
        if not frame.IsInitialized() or frame.service != SERVICE:
            await socket.close()
        elif frame.method == 0 and headers["type"] == "ping":
            self.pings.append(data)
            self._pinged = socket
            if self.answers_pings:
                settings = json.dumps(self._config() | self.later_settings).encode()
                await socket.send_bytes(_frame(0, settings, type="pong"))
        elif frame.method == 1:
            self.acks.append(frame)
            in_time = time.monotonic() - self._sent_at[headers["message_id"]] < ACK_SECONDS
            if in_time and json.loads(frame.payload)["code"] == 200:
                self.unacknowledged.pop(headers["message_id"], None)

    def _config(self):
        reconnecting = {"ReconnectCount": -1, "ReconnectInterval": 120, "ReconnectNonce": 30}
        return reconnecting | {"PingInterval": self.ping_seconds}


def _frame(method, payload, **headers):
    frame = Frame(SeqID=1, LogID=2, service=SERVICE, method=method, payload=payload)
    for key, value in headers.items():
        frame.headers.add(key=key, value=str(value))
    return frame.SerializeToString()
