import asyncio
import math
import random
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from xiaoman import character
from xiaoman.features.mood import lexicon, stickers
from xiaoman.features.mood.activity_feed import ActivityFeed
from xiaoman.features.mood.stickers import BUILT_IN, Sticker, StickerChooser
from xiaoman.messaging.announcer import Announcer
from xiaoman.messaging.terminal import LOCAL, WINDOWS, channel_of
from xiaoman.settings import Settings
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import new_id
from xiaoman_memory.database import Database
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.outbox import OutboxMessage
from xiaoman_memory.sessions import OWNER

LONGEST_REPLY = 400  # a longer one is no small talk, and may need all of WeChat's quota
BUILT_IN_SPACING = 18  # times `minutes_between`: her own are few, and nobody asked for them
SERIOUS = {"sad", "worried", "angry"}
ROUTE = "/api/pet/stickers/"


class StickerSender:
    """Sends a sticker after a reply, if one suits it and the last was long enough ago."""

    def __init__(
        self,
        settings: Settings,
        clock: Clock,
        database: Database,
        announcer: Announcer,
        feed: ActivityFeed,
    ) -> None:
        self._settings, self._clock = settings.stickers, clock
        self._announcer, self._feed = announcer, feed
        self._database, self._language = database, settings.language
        self.folder: Path = settings.home.path / stickers.FOLDER
        self.chooser = StickerChooser()
        self._last: dict[str, tuple[float, Sticker | None]] = {}
        """By session."""

    async def offered_in(self, session: str) -> list[Sticker]:
        """With no folder this costs one `stat`, which is less than a trip to a thread."""
        if not (self._is_allowed(session) and self.folder.is_dir()):
            return []
        return await asyncio.to_thread(stickers.find, self.folder)

    async def send_after(
        self, message: InboxMessage, reply: str, names: set[str], offered: list[Sticker]
    ) -> None:
        now = self._clock.monotonic()
        sent_at, last = self._last.get(message.session, (-math.inf, None))
        waited, gap = now - sent_at, self._settings.minutes_between * 60
        takes_pictures = message.channel not in LOCAL or channel_of(message) in WINDOWS
        if not (waited >= gap and takes_pictures and len(reply) <= LONGEST_REPLY):
            return
        matching = offered and await asyncio.to_thread(self.chooser.matching, offered, reply, names)
        if not matching and waited >= gap * BUILT_IN_SPACING:
            matching = await self._built_in(message, names)
        if matching:
            sticker = random.choice([each for each in matching if each != last] or matching)
            self._last[message.session] = now, sticker
            await self._send(message, sticker, self._clock.now().timestamp())

    def _is_allowed(self, session: str) -> bool:
        allowed = self._settings.allow
        return session == OWNER or not allowed.isdisjoint(("*", session.split(":", 2)[-1]))

    async def _built_in(self, message: InboxMessage, names: set[str]) -> list[Sticker]:
        """They show her face, so another character sends none."""
        suited = [each for each in BUILT_IN if each.phrases[0] in names]
        if not (suited and self._settings.built_in and self._is_allowed(message.session)):
            return []
        if SERIOUS & {*names, *lexicon.names_in(message.text)}:
            return []
        her = await character.current(self._database, self._language, session=message.session)
        return suited if her.is_built_in else []

    async def _send(self, message: InboxMessage, sticker: Sticker, now: float) -> None:
        if message.session == OWNER:
            url = ROUTE + quote(sticker.name, errors="replace")
            self._feed.show({"type": "sticker", "name": sticker.phrases[0], "url": url})
        if message.channel not in LOCAL:
            row = OutboxMessage(new_id(), message.channel, message.chat, "", now)
            await self._announcer.post([replace(row, file=str(sticker.path), optional=True, gap=1)])
