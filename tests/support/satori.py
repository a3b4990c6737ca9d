"""A Satori server on loopback, which replays the events after a sequence number."""

import asyncio
import base64
import contextlib
import itertools
import time
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

from aiohttp import web

from support.gateway import next_frame
from support.loopback import hang_up, serve
from support.peer import Peer, Said, Seen
from support.waiting import eventually

TOKEN = "loopback-satori-token"
BOT, PLATFORM = "700", "kook"
TAGS = {"image": "img", "voice": "audio", "file": "file"}


def login(platform=PLATFORM, status=1):
    return {"sn": 1, "platform": platform, "user": {"id": BOT}, "status": status, "adapter": "x"}


class FakeSatori(Peer):
    name = "satori"
    owner, stranger, group = "802", "803", "601"

    def __init__(self):
        self.token = TOKEN
        self.sent = []
        self.logins = [login()]
        self._ids = itertools.count(1)
        self._events, self._messages, self._files = [], {}, {}
        self._changed = asyncio.Event()
        self._transport = self._greeted = None
        self._too_frequent = 0

    async def __aenter__(self):
        routes = [
            web.get("/satori/v1/events", self._socket),
            web.get("/satori/v1/proxy/{url:.*}", self._file),
            web.post("/satori/v1/{method}", self._call),
        ]
        self._runner, url = await serve(routes)
        self.url = f"{url}/satori"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    @property
    def env(self):
        settings = {"URL": self.url, "TOKEN": TOKEN, "OWNER": self.owner}
        return {f"XIAOMAN_SATORI__{name}": value for name, value in settings.items()}

    def channel(self, store, **options):
        from xiaoman_adapters.bridge.satori import Satori

        return Satori(store, url=self.url, token=TOKEN, **options)

    async def connect(self, service_url=None):
        await eventually(lambda: self._transport and self._greeted is self._transport, timeout=90)

    async def drop(self):
        transport, self._transport = self._transport, None
        if transport:
            transport.abort()

    def rate_limit(self, times):
        self._too_frequent = times

    async def say(self, text, user=None, group=None, mention=True, media=None, quote=None, **more):
        """`more` may have `elements` to add, and further fields of the event."""
        user, message_id = user or self.owner, str(next(self._ids))
        content = (f'<at id="{BOT}"/> ' if group and mention else "") + escape(text)
        if media:
            self._files[source := f"internal:{PLATFORM}/{BOT}/{message_id}"] = media.data
            content += f'<{TAGS[media.kind]} src="{source}" title={quoteattr(media.name)}/>'
        content += more.pop("elements", "")
        self._messages[message_id] = {"id": message_id, "content": content, "user": {"id": user}}
        if quote:
            old = self._messages[quote.message_id]
            author = f'<author id="{old["user"]["id"]}"/>'
            content = f'<quote id="{old["id"]}">{author}{old["content"]}</quote>{content}'
        event = {
            "type": "message-created",
            "channel": {"id": group, "type": 0} if group else {"id": f"private:{user}", "type": 1},
            "user": {"id": user, "name": f"user{user}"},
            "message": {"id": message_id, "content": content},
        }
        self.push(event | more)
        return Said(message_id, text, event | more)

    async def redeliver(self, said):
        self.push(said.wire)

    def push(self, event):
        stamp = {"sn": len(self._events) + 1, "timestamp": int(time.time() * 1000)}
        self._events.append({"login": login(), **stamp, **event})
        self._changed.set()

    async def _socket(self, request):
        socket, transport = web.WebSocketResponse(autoping=False), request.transport
        await socket.prepare(request)
        identify = (await socket.receive_json(timeout=10))["body"]
        if identify.get("token") != self.token:
            await socket.close(code=4004)
            return socket
        start = identify.get("sn") or len(self._events)
        await socket.send_json({"op": 4, "body": {"logins": self.logins, "proxy_urls": []}})
        await socket.ping()
        self._transport = transport

        def greeted():
            self._greeted = transport

        writer = asyncio.create_task(self._write(socket, start))
        try:
            while (await next_frame(socket, greeted)).type is web.WSMsgType.TEXT:
                await socket.send_json({"op": 2})
        finally:
            writer.cancel()
            if self._transport is transport:
                self._transport = None
        return socket

    async def _write(self, socket, sent):
        with contextlib.suppress(ConnectionError):
            while True:
                self._changed.clear()
                while sent < len(self._events):
                    await socket.send_json({"op": 0, "body": self._events[sent]})
                    sent += 1
                await self._changed.wait()

    async def _file(self, request):
        return web.Response(body=self._files[request.match_info["url"]])

    async def _call(self, request):
        headers, body = request.headers, await request.json()
        if headers.get("Authorization") != f"Bearer {self.token}":
            return web.Response(status=401)
        if (headers["Satori-Platform"], headers["Satori-User-ID"]) != (PLATFORM, BOT):
            return web.Response(status=403)
        match request.match_info["method"]:
            case "user.channel.create":
                return web.json_response({"id": f"private:{body['user_id']}", "type": 1})
            case "channel.get":
                channel = {"id": body["channel_id"], "type": 0, "name": self.group_name}
                return web.json_response(channel)
            case "message.get":
                return web.json_response(self._messages[body["message_id"]])
            case "message.create":
                return self._create(request, body)
        return web.Response(status=404)

    def _create(self, request, body):
        if self._too_frequent:
            self._too_frequent -= 1
            return web.Response(status=429)
        if self._lose_send:
            self._lose_send = False
            return hang_up(request)
        root = ElementTree.fromstring(f"<message>{body['content']}</message>")
        sources = [each.get("src") for each in root if each.tag in TAGS.values()]
        seen = Seen(
            body["channel_id"].removeprefix("private:"),
            "".join(root.itertext()).strip(),
            str(next(self._ids)),
            base64.b64decode(sources[0].partition(";base64,")[2]) if sources else None,
            is_voice=root.find("audio") is not None,
            quotes="".join(each.get("id") for each in root.iter("quote")),
            mentions=tuple(each.get("id") for each in root.iter("at")),
        )
        message = {"id": seen.message_id, "content": escape(seen.text), "user": {"id": BOT}}
        self._messages[seen.message_id] = message
        self.sent.append(seen)
        if self._lose_answer:
            self._lose_answer = False
            return hang_up(request)
        return web.json_response([message])
