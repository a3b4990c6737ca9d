import asyncio
import hashlib
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from xiaoman_adapters.channel import (
    Attachment,
    Capabilities,
    Channel,
    ChannelError,
    Listener,
    OutcomeUnknown,
    Outgoing,
    Receipt,
    Store,
    TryLater,
    Undeliverable,
    WindowShut,
)
from xiaoman_adapters.markdown import WECHAT, render
from xiaoman_adapters.transport import ResponseTimeout
from xiaoman_adapters.wechat import media
from xiaoman_adapters.wechat.api import POLL_SECONDS, ILinkApi
from xiaoman_adapters.wechat.incoming import FROM_BOT, TEXT_ITEM, read_message
from xiaoman_adapters.wechat.send_window import SendWindows

FINISHED = 2
TYPING, NOT_TYPING = 1, 2
OPTIONAL_CALL_SECONDS = 2
SHORTEST_IDLE_POLL_SECONDS = 1
GIVES_IDS = "gives ids"


class WeChat(Channel):
    """The WeChat channel: a long poll, and replies within each user's send window."""

    capabilities = Capabilities(
        seconds_between_sends=1.5,  # three in a second are refused
        max_bubbles=1,  # each one is taken from a quota of ten
        seconds_between_typing=5,
    )

    def __init__(
        self,
        store: Store,
        *,
        token: str,
        api_url: str | None = None,
        cdn_url: str = media.CDN_URL,
        now: Callable[[], float] = time.time,
    ) -> None:
        self._store = store
        self._api = ILinkApi(api_url, token)
        self._cdn_url = cdn_url
        # A cursor and a context token are good only with the login that they came from.
        login = hashlib.sha256(token.encode()).hexdigest()[:12]
        self._cursor_name = f"{login}:cursor"
        self._windows = SendWindows(store, login, now)
        self._typing_tickets: dict[str, str] = {}
        self._announced = False

    async def listen(self, listener: Listener) -> None:
        with suppress(Undeliverable, WindowShut):  # polling works without it
            await self._api.post("msg/notifystart", {})
        self._announced = True
        listener.connected()

        cursor = await self._store.get(self._cursor_name) or ""
        seconds: float = POLL_SECONDS
        while True:
            updates = await self._poll(cursor, seconds)
            for message in updates.get("msgs") or []:
                if incoming := read_message(message, self._cdn_url):
                    # First, because the reply may be on its way before `accept` has returned.
                    await self._windows.open(incoming, message.get("context_token") or "")
                    await listener.accept(incoming)
            if (after := updates.get("get_updates_buf")) and after != cursor:
                cursor = after
                await self._store.set(self._cursor_name, cursor)
            seconds = (updates.get("longpolling_timeout_ms") or 0) / 1000 or seconds

    def render(self, markdown: str) -> Sequence[str]:
        return render(markdown, WECHAT)

    async def send(self, message: Outgoing) -> Receipt:
        user = message.chat
        await self._stop_typing(user)
        item: dict[str, Any] = {"type": TEXT_ITEM, "text_item": {"text": message.text}}
        if message.file:
            await self._windows.require_open(user, unasked=message.unasked)
            item = await media.upload(self._api, self._cdn_url, user, message.file)
        async with self._windows.spend(user, unasked=message.unasked) as window:
            if window.is_used_up(unasked=message.unasked) and not message.file:
                item["text_item"]["text"] = f"{message.text}\n\n{message.if_last}".rstrip()
            sending = {
                "from_user_id": "",
                "to_user_id": user,
                "client_id": message.key,
                "message_type": FROM_BOT,
                "message_state": FINISHED,
                "context_token": window.context_token,
                "item_list": [item],
            }
            response = await self._api.post("sendmessage", {"msg": sending})
        return await self._receipt(str(response.get("message_id") or ""))

    async def _receipt(self, message_id: str) -> Receipt:
        """A message that gets no id may have been dropped, unless this server never gives one."""
        gives_ids = await self._store.get(GIVES_IDS)
        if gives_ids and not message_id:
            raise OutcomeUnknown("WeChat took the message, but gave it no id")
        if message_id and not gives_ids:
            await self._store.set(GIVES_IDS, "yes")
        return Receipt(message_id)

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        return await media.download(self._api, attachment.source, max_bytes)

    async def show_typing(self, chat: str) -> None:
        if chat not in self._typing_tickets:
            window = await self._windows.of(chat)
            request = {"ilink_user_id": chat, "context_token": window.context_token}
            config = await self._api.post("getconfig", request)
            self._typing_tickets[chat] = config.get("typing_ticket") or ""
        if ticket := self._typing_tickets[chat]:
            await self._set_typing(chat, ticket, TYPING)

    async def close(self) -> None:
        if self._announced:
            self._announced = False
            await self._try_post("msg/notifystop", {})
        await self._api.transport.close()

    async def _poll(self, cursor: str, seconds: float) -> dict[str, Any]:
        began = time.monotonic()
        try:
            updates = await self._api.post("getupdates", {"get_updates_buf": cursor}, seconds)
        except ResponseTimeout:
            return {}
        except WindowShut:
            raise TryLater("WeChat refused a poll") from None
        if not updates.get("msgs"):  # no busy loop, if the server does not hold the poll
            await asyncio.sleep(began + SHORTEST_IDLE_POLL_SECONDS - time.monotonic())
        return updates

    async def _stop_typing(self, user: str) -> None:
        if ticket := self._typing_tickets.pop(user, None):
            await self._set_typing(user, ticket, NOT_TYPING)

    async def _set_typing(self, user: str, ticket: str, status: int) -> None:
        request = {"ilink_user_id": user, "typing_ticket": ticket, "status": status}
        await self._try_post("sendtyping", request)

    async def _try_post(self, path: str, request: dict[str, Any]) -> None:
        with suppress(ChannelError, TimeoutError):
            async with asyncio.timeout(OPTIONAL_CALL_SECONDS):
                await self._api.post(path, request)
