"""The QQ channel: the peer dials us (reverse WebSocket), or we dial it (forward)."""

import asyncio
import hmac
from collections.abc import Sequence
from contextlib import suppress

import aiohttp
from aiohttp import web

from xiaoman_adapters.channel import (
    Attachment,
    Capabilities,
    Channel,
    ChannelError,
    Codec,
    Listener,
    NeedsOwner,
    Outgoing,
    Quote,
    Receipt,
    Store,
    TryLater,
    Undeliverable,
)
from xiaoman_adapters.markdown import PLAIN, render
from xiaoman_adapters.onebot import files
from xiaoman_adapters.onebot.events import address, is_group
from xiaoman_adapters.onebot.incoming import as_quote, fetch_message
from xiaoman_adapters.onebot.link import WRONG_TOKEN, Link, Socket
from xiaoman_adapters.onebot.outgoing import Sending
from xiaoman_adapters.onebot.receiving import Receiving

LARGEST_FRAME = 64 * 2**20
PING_SECONDS = 60
LOGGED_OUT = "QQ is logged out: log in again in NapCat or Lagrange"


class OneBot(Channel):
    capabilities = Capabilities(max_bubbles=3, seconds_between_typing=5, voice_codec=Codec.SILK)

    def __init__(self, store: Store, *, token: str, url: str | None = None) -> None:
        self._token = token
        self._url = url
        self._link: Link | None = None
        self._dialled: asyncio.Task[None] | None = None
        self._changed = asyncio.Event()
        self._receiving = Receiving(store, self._changed)
        self._sending = Sending()
        self._cannot_type: Link | None = None

    async def handle(self, request: web.Request) -> web.StreamResponse:
        """Serve a peer that dials us."""
        header = request.headers.get("Authorization", "")
        offered = header.split(" ", 1)[-1] or request.query.get("access_token", "")
        if not (offered and hmac.compare_digest(_bytes(offered), _bytes(self._token))):
            raise web.HTTPUnauthorized(text="Set the peer's token to XIAOMAN_QQ__TOKEN.")
        if self._url:
            raise web.HTTPConflict(text="Xiaoman dials the peer, because XIAOMAN_QQ__URL is set.")
        if request.headers.get("X-Client-Role", "Universal").lower() != "universal":
            raise web.HTTPBadRequest(text="Use one Universal connection for events and calls.")
        socket = web.WebSocketResponse(
            max_msg_size=LARGEST_FRAME, heartbeat=PING_SECONDS, compress=False
        )
        await socket.prepare(request)
        await self._serve(socket, request.headers.get("X-Self-ID", ""))
        return socket

    async def listen(self, listener: Listener) -> None:
        link = await self._logged_in_link()
        listener.connected()
        await self._receiving.serve(link, listener)
        raise link.lost or TryLater(LOGGED_OUT, retry_after=0)

    def render(self, markdown: str) -> Sequence[str]:
        return render(markdown, PLAIN)

    async def send(self, message: Outgoing) -> Receipt:
        if not self._link or self._link.lost:
            raise TryLater("no QQ peer is connected")
        if self._link.logged_out:
            raise TryLater(LOGGED_OUT)
        return await self._sending.send(self._link, message)

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        return await files.download(attachment, max_bytes, self._link)

    async def look_up(self, chat: str, message_id: str) -> Quote | None:
        found = await fetch_message(self._link, chat, message_id) if self._link else None
        return as_quote(message_id, found) if found else None

    async def show_typing(self, chat: str) -> None:
        if not (link := self._link) or link is self._cannot_type or is_group(chat):
            return
        with suppress(ChannelError):
            try:
                await link.call("set_input_status", address(chat) | {"event_type": 1})
            except Undeliverable:  # only NapCat has it
                self._cannot_type = link

    async def close(self) -> None:
        if self._link:
            self._link.end(TryLater("Xiaoman is stopping"))
        if self._dialled:
            self._dialled.cancel()
            await asyncio.wait([self._dialled])

    async def _logged_in_link(self) -> Link:
        if self._url and (not self._dialled or not self._link or self._link.lost):
            await self.close()
            self._link = None
            self._dialled = asyncio.create_task(self._dial(self._url))
            self._dialled.add_done_callback(lambda _: self._changed.set())
        while not (link := self._link) or not (link.is_up or self._receiving.waiting):
            if self._dialled and self._dialled.done():
                self._dialled.result()
            if self._dialled and link and link.lost:
                raise link.lost
            self._changed.clear()
            await self._changed.wait()
        return link

    async def _dial(self, url: str) -> None:
        headers = {"Authorization": f"Bearer {self._token}"}
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=15)) as http:
            try:
                socket = await http.ws_connect(
                    url, headers=headers, max_msg_size=LARGEST_FRAME, heartbeat=PING_SECONDS
                )
            except (aiohttp.ClientError, TimeoutError) as error:  # its text may hold a token
                if isinstance(error, aiohttp.ClientResponseError) and error.status in (401, 403):
                    raise NeedsOwner(WRONG_TOKEN) from None
                cause = type(error).__name__
                raise TryLater(f"no QQ peer answers at XIAOMAN_QQ__URL ({cause})") from None
            await self._serve(socket, "")

    async def _serve(self, socket: Socket, self_id: str) -> None:
        if self._link:
            self._link.is_replaced = True
            self._link.end(TryLater("the QQ peer connected anew", retry_after=0))
        self._link = link = Link(socket, self_id, self._receiving.add)
        self._changed.set()
        await link.closed(on_end=self._changed.set)


def _bytes(token: str) -> bytes:
    return token.encode(errors="replace")
