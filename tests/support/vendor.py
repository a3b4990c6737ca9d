"""A model vendor on loopback that refuses what real vendors refuse.

    async with FakeVendor() as vendor:
        vendor.answers(Says(calls=[("weather", {"city": "Oslo"})]), Fails(503), "It snows.")
        model = connect(Endpoint(vendor.url, "fake", vendor.key))

It speaks OpenAI's chat completions and Responses, and Anthropic's messages, streamed or not.
"""

import asyncio
import inspect
import itertools
import json
from collections import deque
from dataclasses import dataclass, field, replace

from aiohttp import web

from support.vendor_replies import anthropic_body, anthropic_events, openai_body, openai_events
from support.vendor_responses import responses_body, responses_events
from support.vendor_rules import Heard, complaint, refusal

__all__ = ["Fails", "FakeVendor", "Hangs", "Heard", "Raw", "Says", "Thinks", "capable", "complaint"]

RENDERERS = {
    "openai": (openai_events, openai_body),
    "responses": (responses_events, responses_body),
    "anthropic": (anthropic_events, anthropic_body),
}


@dataclass
class Says:
    text: str = ""
    calls: list = field(default_factory=list)
    """(name, arguments) or (name, arguments, id). Arguments are a dict, or text sent as it is."""
    reasoning: str = ""
    finish: str | None = None
    """In OpenAI's words, such as "length" or "content_filter"."""
    cut_after: int | None = None
    """Drop the connection after this many chunks of text."""
    chunks: list | None = None
    """The text as it is streamed. By default, `text` in two halves."""
    usage: tuple | None = None
    """(input, cached, output) tokens. By default, counted from the sizes."""

    def __post_init__(self):
        if self.chunks is None:
            half = (len(self.text) + 1) // 2
            self.chunks = [part for part in (self.text[:half], self.text[half:]) if part]
        self.text = "".join(self.chunks)


@dataclass
class Fails:
    status: int
    body: object = None
    """JSON, or text sent as it is."""
    headers: dict | None = None


@dataclass
class Hangs:
    """Answers nothing more, until the client leaves."""

    after: str = ""
    """Text that is streamed first."""
    pings: bool = False
    """Send keep-alive comments meanwhile."""


@dataclass
class Thinks:
    """Opens a block of thinking whose text is omitted, and sends only pings, as Claude does."""

    pings: int
    then: str = "ok"


@dataclass
class Raw:
    """A 200 answer, byte for byte."""

    body: bytes | str | list
    """A list is sent piece by piece."""
    content_type: str = "text/event-stream"


def capable(heard):
    """A script that passes each check of connecting a model."""
    if "weather" in heard.tool_names and heard.messages[-1]["role"] == "user":
        return Says(calls=[("weather", {"city": "Hangzhou"})])
    return '{"city": "Chengdu"}' if heard.wants_json else "Red." if heard.images else "So it is."


class FakeVendor:
    def __init__(self, key="sk-fake-0123456789", window=None, sees_images=True):
        self.key = key
        """Empty for a server that needs none."""
        self.window = window
        self.sees_images = sees_images
        self.models = ["fake"]
        self.thinking_tokens = 0
        """How long it thinks before each answer. That counts against the request's cap."""
        self.script = lambda request: "ok"
        """Answers when nothing is queued. It may be async."""
        self.rule = lambda request: None
        """One more rule of this vendor: a text that it returns is a 400."""
        self.requests = []
        """All that arrived, refused ones too."""
        self.rejections = []
        """Why requests were refused. A scripted `Fails` is not among them."""
        self._queue = deque()
        self._numbers = itertools.count(1)
        self._arrival = asyncio.Condition()

    def answers(self, *replies):
        self._queue.extend(replies)

    async def was_called(self, times=1):
        """Wait until that many requests have arrived in all."""
        async with asyncio.timeout(30), self._arrival:
            await self._arrival.wait_for(lambda: len(self.requests) >= times)

    async def __aenter__(self):
        app = web.Application(client_max_size=64 * 2**20, middlewares=[_client_may_vanish])
        app.router.add_get("/v1/models", self._list_models)
        app.router.add_post("/v1/chat/completions", self._respond)
        app.router.add_post("/v1/responses", self._respond)
        app.router.add_post("/v1/messages", self._respond)
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.origin}/v1"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def _refuse(self, status, reason):
        self.rejections.append(reason)
        kind = "authentication_error" if status == 401 else "invalid_request_error"
        body = {"type": "error", "error": {"message": reason, "type": kind}}
        return web.json_response(body, status=status)

    def _refuse_key(self, http):
        given = http.headers.get("x-api-key") or http.headers.get("Authorization", "")
        given = given.removeprefix("Bearer ")
        if self.key and given != self.key:
            return self._refuse(401, f"Incorrect API key provided: {given}")
        return None

    async def _list_models(self, http):
        if (refused := self._refuse_key(http)) is not None:
            return refused
        models = [{"id": name, "object": "model"} for name in self.models]
        return web.json_response({"object": "list", "data": models, "has_more": False})

    async def _respond(self, http):
        heard = Heard(await http.read(), http.headers, http.path.endswith("/messages"))
        heard.peer = http.transport.get_extra_info("peername")
        self.requests.append(heard)
        async with self._arrival:
            self._arrival.notify_all()
        if (refused := self._refuse_key(http)) is not None:
            return refused
        if reason := refusal(heard, self.window, self.sees_images) or self.rule(heard):
            return self._refuse(400, reason)
        reply = self._queue.popleft() if self._queue else self.script(heard)
        if inspect.isawaitable(reply):
            reply = await reply
        reply = Says(reply) if isinstance(reply, str) else reply
        if isinstance(reply, Thinks):
            return await self._stream(http, heard, Says(reply.then, reasoning=" "), reply.pings)
        if self.thinking_tokens and isinstance(reply, Says):
            is_starved = heard.cap <= self.thinking_tokens
            reply = replace(Says(finish="length") if is_starved else reply, reasoning="Hm.")
        return await self._send(http, heard, reply)

    async def _send(self, http, heard, reply):
        match reply:
            case Fails(status, str(body), headers):
                return web.Response(status=status, text=body, headers=headers)
            case Fails(status, body, headers):
                body = body or {"error": {"message": f"The vendor failed with {status}."}}
                return web.json_response(body, status=status, headers=headers)
            case Raw(list(pieces), content_type):
                return web.Response(body=_one_by_one(pieces), content_type=content_type)
            case Raw(body, content_type):
                body = body.encode() if isinstance(body, str) else body
                return web.Response(body=body, content_type=content_type)
            case Hangs(after, pings):
                says = Says(chunks=[after] if after else [], cut_after=1)
                stream = await self._stream(http, heard, says) if after or pings else None
                while pings:
                    await stream.write(b": keep-alive\n\n")
                    await asyncio.sleep(0.01)
                await asyncio.Event().wait()
        response = web.Response()
        if heard.body.get("stream"):
            response = await self._stream(http, heard, reply)
        elif reply.cut_after is None:
            _, render = RENDERERS[heard.protocol]
            response = web.json_response(render(reply, heard, self._calls(reply)))
        if reply.cut_after is not None:
            http.transport.close()
        return response

    async def _stream(self, http, heard, says, pings=0):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(http)
        render, _ = RENDERERS[heard.protocol]
        for event in render(says, heard, self._calls(says)):
            name = f"event: {event['type']}\n" if heard.protocol != "openai" else ""
            data = event if isinstance(event, str) else json.dumps(event)
            await response.write(f"{name}data: {data}\n\n".encode())
            if pings and event.get("content_block", {}).get("type") == "thinking":
                for _ in range(pings):
                    await response.write(b'event: ping\ndata: {"type": "ping"}\n\n')
                    await asyncio.sleep(0.01)
        return response

    def _calls(self, says):
        """Each as (id, name, arguments in text)."""
        return [
            (
                own_id[0] if own_id else f"call_{next(self._numbers)}",
                name,
                arguments if isinstance(arguments, str) else json.dumps(arguments),
            )
            for name, arguments, *own_id in says.calls
        ]


@web.middleware
async def _client_may_vanish(http, handler):
    """A write can meet a killed client just before aiohttp cancels the handler."""
    try:
        return await handler(http)
    except ConnectionError:
        if http.transport and not http.transport.is_closing():
            raise  # a test's own script has failed
        return web.Response()


async def _one_by_one(pieces):
    for piece in filter(None, pieces):
        yield piece
