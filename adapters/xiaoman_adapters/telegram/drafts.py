"""Shows a reply as it grows: as Telegram's own draft in private, else as a message she edits."""

import asyncio
import json
import time
import zlib
from typing import NamedTuple

from aiogram.methods import SendMessageDraft

from xiaoman_adapters.channel import ChannelError, Outgoing, Store, TryLater, Undeliverable
from xiaoman_adapters.markdown import TELEGRAM, render
from xiaoman_adapters.telegram.api import Api
from xiaoman_adapters.telegram.chats import Place
from xiaoman_adapters.telegram.outgoing import post_text

SECONDS_BETWEEN_EDITS = 5  # a group takes 20 messages and edits a minute
SHORTEST_EDITED = 200  # a shorter reply is soon whole, and its notification should be too


class _Edited(NamedTuple):
    """The message that shows a draft. It is stored, so that a restart does not double it."""

    draft: str = ""
    message_id: int | None = None
    final_key: str | None = None


class Drafts:
    def __init__(self, api: Api, store: Store) -> None:
        self._api = api
        self._store = store
        self._showing: dict[str, asyncio.Task[None]] = {}
        self._quiet_until: dict[int, float] = {}

    async def show(self, chat: str, place: Place, draft: str, markdown: str) -> None:
        if chat in self._showing or time.monotonic() < self._quiet_until.get(place.chat_id, 0):
            return
        task = self._showing[chat] = asyncio.create_task(self._show(chat, place, draft, markdown))
        task.add_done_callback(lambda _: self._showing.pop(chat))
        await asyncio.shield(task)  # cut short, it could leave a message whose id nobody knows

    async def claim(self, message: Outgoing) -> int | None:
        """The id of the message that this one is to be written over."""
        if not message.draft:
            return None
        if showing := self._showing.get(message.chat):
            await asyncio.wait([showing])
        edited = await self._edited(message.chat)
        if edited.draft != message.draft or edited.final_key not in (None, message.key):
            return None
        await self._keep(message.chat, edited._replace(final_key=message.key))
        return edited.message_id

    async def close(self) -> None:
        for task in self._showing.values():
            task.cancel()
        await asyncio.gather(*self._showing.values(), return_exceptions=True)

    async def _show(self, chat: str, place: Place, draft: str, markdown: str) -> None:
        if not (parts := render(markdown, TELEGRAM)):
            return
        try:
            shown = not place.is_group and await self._show_native(place, draft, parts[-1])
            if not shown and len(markdown) >= SHORTEST_EDITED:
                self._pause(place, SECONDS_BETWEEN_EDITS)
                await self._edit(chat, place, draft, parts[0])
        except ChannelError as error:  # the final message will say what is wrong
            wait = error.retry_after if isinstance(error, TryLater) else None
            self._pause(place, max(wait or 0, SECONDS_BETWEEN_EDITS))

    async def _show_native(self, place: Place, draft: str, text: str) -> bool:
        method = SendMessageDraft(
            chat_id=place.chat_id,
            message_thread_id=place.topic,
            draft_id=zlib.crc32(draft.encode()) // 2 or 1,
            text=text,
            parse_mode="HTML",
        )
        try:
            return await self._api.call(method)
        except Undeliverable:  # an older Bot API server
            return False

    async def _edit(self, chat: str, place: Place, draft: str, text: str) -> None:
        edited = await self._edited(chat)
        if edited.draft != draft:
            await self._keep(chat, _Edited(draft))  # one try only, whatever its outcome
            await self._keep(chat, _Edited(draft, await post_text(self._api, place, text)))
        elif edited.message_id and not edited.final_key:
            await post_text(self._api, place, text, over=edited.message_id)

    def _pause(self, place: Place, seconds: float) -> None:
        self._quiet_until[place.chat_id] = time.monotonic() + seconds

    async def _edited(self, chat: str) -> _Edited:
        return _Edited(*json.loads(await self._store.get(f"draft:{chat}") or "[]"))

    async def _keep(self, chat: str, edited: _Edited) -> None:
        await self._store.set(f"draft:{chat}", json.dumps(edited))
