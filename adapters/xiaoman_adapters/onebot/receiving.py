"""Hands events over: in order within a chat, what was missed first, and chats side by side."""

import asyncio
from collections import deque
from collections.abc import Coroutine

from xiaoman_adapters.channel import Listener, Store
from xiaoman_adapters.onebot.events import Event, Json, read_event
from xiaoman_adapters.onebot.history import Bookmarks
from xiaoman_adapters.onebot.incoming import read_incoming
from xiaoman_adapters.onebot.link import Link

_SAVING = "bookmarks"  # a job beside those of the chats


class Receiving:
    def __init__(self, store: Store, changed: asyncio.Event) -> None:
        self.waiting: dict[str, deque[Event]] = {}
        """By chat. An event stays until it is stored, also from one link to the next."""
        self._bookmarks = Bookmarks(store)
        self._changed = changed
        self._jobs: dict[str, asyncio.Task[None]] = {}

    def add(self, frame: Json) -> None:
        if frame["post_type"] in ("message", "notice") and (event := read_event(frame)):
            self.waiting.setdefault(event.chat, deque()).append(event)
        self._changed.set()

    async def serve(self, link: Link, listener: Listener) -> None:
        """Until the link is lost or logged out, and nothing is left to do on it."""
        await self._bookmarks.reconnected()
        try:
            while True:
                self._changed.clear()
                for name in [name for name, job in self._jobs.items() if job.done()]:
                    self._jobs.pop(name).result()
                self._start_jobs(link, listener)
                if not (self._jobs or link.is_up):
                    return
                await self._changed.wait()
        finally:
            jobs, self._jobs = self._jobs.values(), {}
            for job in jobs:
                job.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)

    def _start_jobs(self, link: Link, listener: Listener) -> None:
        chats = [] if link.is_replaced else list(self.waiting)
        if not (chats or self._jobs) and link.is_up and link.self_id:
            chats = sorted(self._bookmarks.behind)[:1]  # one at a time, to spare the peer
        for chat in chats:
            if chat not in self._jobs:
                self._start(chat, self._drain(chat, link, listener))
        if self._bookmarks.is_due and _SAVING not in self._jobs:
            self._start(_SAVING, self._bookmarks.save())

    def _start(self, name: str, work: Coroutine[None, None, None]) -> None:
        self._jobs[name] = job = asyncio.create_task(work)
        job.add_done_callback(lambda _: self._changed.set())

    async def _drain(self, chat: str, link: Link, listener: Listener) -> None:
        if chat in self._bookmarks.behind:
            for event in await self._bookmarks.missed(link, chat):
                await self._hand_over(event, link, listener)
        # A newer link's events come after a gap, which that link must fill first.
        while (events := self.waiting.get(chat)) and not link.is_replaced:
            await self._hand_over(events[0], link, listener)
            events.popleft()
            if not events:
                del self.waiting[chat]

    async def _hand_over(self, event: Event, link: Link, listener: Listener) -> None:
        if message := await read_incoming(event, link):
            await listener.accept(message)
            if message.message_id:
                self._bookmarks.advance(event)
