import asyncio
import contextlib
import logging
import math
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from enum import Enum, auto
from itertools import dropwhile
from pathlib import Path

from xiaoman.i18n import language_of, say
from xiaoman.messaging.connection import ChannelConnection
from xiaoman.messaging.outbound import Destination, OutgoingReply, rows_for
from xiaoman.process.background import Background, KeyedWorkers
from xiaoman_adapters.channel import (
    Button,
    Channel,
    ChannelError,
    Mention,
    Muted,
    OutcomeUnknown,
    Outgoing,
    Receipt,
    RepliesHeld,
    TryLater,
    Undeliverable,
    WindowShut,
)
from xiaoman_harness.clock import CLOCK_ERROR_SECONDS, Clock
from xiaoman_harness.retry import backoff
from xiaoman_memory import outbox
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.outbox import OutboxMessage

log = logging.getLogger(__name__)

Chat = tuple[str, str]

PAUSES_IN_DOUBT = (0.5, 10, 60)  # few, since each further try may show as a double
TRIES_WITH_A_QUOTE = 2  # a platform may fail on a quote of a withdrawn message, and not say so
TRIES_BEFORE_REROUTING = 4
TRIES_UNEXPLAINED = 12  # about five minutes; more would hold up the chat for one bad message
TRIES_AT_MOST = 120


class Stuck(Enum):
    """Why a chat's first message does not go out."""

    OFFLINE = auto()
    SHUT = auto()  # the chat takes nothing until someone writes there
    REFUSED = auto()
    GIVEN_UP = auto()  # it is not tried again in this chat


class Delivery:
    """Sends what is in the outbox, with retries: in order within a chat, each chat on its own."""

    def __init__(
        self,
        database: Database,
        connections: Mapping[str, ChannelConnection],
        media: Path,
        clock: Clock,
        background: Background,
    ) -> None:
        self._database, self._connections, self._clock = database, connections, clock
        self._workers = KeyedWorkers(background, self._drain)
        self._media = media
        self._sent_at: dict[Chat, float] = {}
        self._tries: set[asyncio.Future[None]] = set()
        self._stopping = False
        self._shut_at: dict[Chat, float] = {}
        self._replies_held: set[Chat] = set()
        self._silent_since_try: set[Chat] = set()
        """Chats with a send under way, in which nobody has written since it began."""
        self.on_stuck: Callable[[list[OutboxMessage], Stuck], Awaitable[bool]] | None = None
        """May take rows away, to another channel or for later, and says if it took the first."""
        self.on_failure: Callable[[OutboxMessage, ChannelError], None] | None = None
        for connection in connections.values():
            connection.on_change.append(lambda _: background.start(self.resume))

    async def resume(self) -> None:
        for chat in await self._database.read(outbox.chats_with_pending):
            self._workers.wake(chat)

    def send(self, rows: Iterable[OutboxMessage]) -> None:
        """The rows must be stored, or be handed to the database before the caller next waits."""
        for chat in dict.fromkeys((row.channel, row.chat) for row in rows):
            self._workers.wake(chat)

    def user_wrote(self, channel: str, chat: str) -> None:
        self._silent_since_try.discard(key := (channel, chat))
        if key in self._shut_at or key in self._replies_held:
            self._shut_at.pop(key, None)
            self._replies_held.discard(key)
            self._workers.wake(key)

    def is_shut(self, chat: Chat) -> bool:
        """It takes nothing until its user writes, unless a clock that ran ahead shut it."""
        return self._shut_at.get(chat, math.inf) <= self._now() + CLOCK_ERROR_SECONDS

    @property
    def idle(self) -> bool:
        return self._workers.idle

    async def finish(self) -> None:
        """Begin no more sends, and wait for those under way: one that is cut stays in doubt."""
        self._stopping = True
        if self._tries:
            await asyncio.wait(self._tries)

    @contextlib.contextmanager
    def _under_way(self) -> Iterator[None]:
        self._tries.add(ended := asyncio.get_running_loop().create_future())
        try:
            yield
        finally:
            self._tries.remove(ended)
            ended.set_result(None)

    async def _drain(self, chat: Chat) -> None:
        connection = self._connections.get(chat[0])
        errors: list[ChannelError] = []
        while connection and not self._stopping:
            with self._under_way():
                rows, begun = await self._database.write(self._begin_next, connection, chat)
                error = await self._try(connection, rows[0], len(errors)) if begun else None
            if not rows or (begun and not error and len(rows) == 1):  # a new row wakes it again
                return
            if begun:
                errors = [*errors, error] if error else []
                if errors and await self._handle(chat, rows[0].key, errors):
                    errors = []
            elif not self._is_open(connection, chat):
                await self._reroute(rows, Stuck.SHUT if self.is_shut(chat) else Stuck.OFFLINE)
                return
            elif rows[0].unrendered:
                await self._render(connection, rows)
            else:
                await self._clock.sleep(self._pause(chat, rows[0]))

    def _begin_next(
        self, db: Connection, connection: ChannelConnection, chat: Chat
    ) -> tuple[list[OutboxMessage], bool]:
        """The chat's waiting rows. If the first can go now, its try is put on record."""
        rows = outbox.pending(db, *chat)
        if chat in self._replies_held:
            rows = [row for row in rows if row.unasked]
        if not rows or not self._is_open(connection, chat):
            return rows, False
        first = rows[0]
        if first.unrendered or self._pause(chat, first):
            return rows, False
        outbox.set_tried(db, first.key, first.tried_at or self._now())
        return rows, True

    def _is_open(self, connection: ChannelConnection, chat: Chat) -> bool:
        return connection.up.is_set() and not self.is_shut(chat)

    async def _render(self, connection: ChannelConnection, rows: list[OutboxMessage]) -> None:
        """The first row was stored while its channel was off. The others stay behind it."""
        first = rows[0]
        to, reply = Destination(first.channel, first.chat), OutgoingReply(first.text)
        parts = await rows_for({connection.name: connection}, to, reply, first.at)
        parts = [replace(part, story=first.story) for part in parts]
        await self._database.write(outbox.replace, rows, [*parts, *rows[1:]])

    def _pause(self, chat: Chat, row: OutboxMessage) -> float:
        gap = row.gap or 0
        since = self._now() - self._sent_at.get(chat, 0)
        return gap - since if 0 <= since < gap - 0.001 else 0

    async def _try(
        self, connection: ChannelConnection, row: OutboxMessage, tries: int
    ) -> ChannelError | None:
        message = Outgoing(
            row.key,
            row.chat,
            row.text,
            file=self._media / row.file if row.file else None,
            buttons=tuple(Button(*button) for button in row.buttons),
            voice_seconds=row.voice_seconds,
            draft=row.draft,
            unasked=row.unasked,
            maybe_sent_at=row.tried_at,
            quotes=row.quotes if row.quotes and tries < TRIES_WITH_A_QUOTE else "",
            mention=Mention(*row.mention) if row.mention else None,
            if_last=say(language_of(row.text) or "en", "channels.last_reply"),
        )
        channel = await connection.channel()
        self._silent_since_try.add(chat := (row.channel, row.chat))
        try:
            receipt = await _send(channel, message)
        except OutcomeUnknown as error:
            return error
        except ChannelError as error:
            # A message that crossed the refusal may have opened the chat again.
            if chat in self._silent_since_try and not (row.optional or row.voice_seconds):
                self._note_closing(chat, error)
            await self._database.write(outbox.set_tried, row.key, row.tried_at, str(error))
            return error
        except Exception as error:  # an adapter's bug must not block the chat for ever
            log.exception("%s failed to send", connection.title)
            return OutcomeUnknown(type(error).__name__)
        finally:
            self._silent_since_try.discard(chat)
        self._sent_at[chat] = self._now()
        await self._database.write(outbox.settle, row.key, "sent", receipt.message_id)
        return None

    def _note_closing(self, chat: Chat, error: ChannelError) -> None:
        """Before any wait, or a message that opens the chat again meanwhile would be missed."""
        if isinstance(error, RepliesHeld):
            self._replies_held.add(chat)
        elif isinstance(error, WindowShut):
            self._shut_at[chat] = self._now()

    async def _handle(self, chat: Chat, key: str, errors: list[ChannelError]) -> bool:
        """Wait, or give up the row that met these. True if it is no longer the next to go."""
        error, tries = errors[-1], len(errors)
        pending = await self._database.read(outbox.pending, *chat)
        rows = list(dropwhile(lambda row: row.key != key, pending))  # held replies may be before it
        if not rows:  # `/forget` has taken it
            return True
        if rows[0].optional or rows[0].voice_seconds:  # the words have gone as text
            log.info("A sticker or voice note on %s is given up: %s", chat[0], error)
            await self._database.write(outbox.replace, rows[:1], [])
            return True
        if isinstance(error, WindowShut):
            return isinstance(error, RepliesHeld)
        # One that was refused before must not hold up the chat's replies for minutes again.
        is_refused_again = rows[0].refused_before and rows[0].tried_at is None
        final = isinstance(error, Undeliverable) or is_refused_again
        if (final or tries >= TRIES_BEFORE_REROUTING) and await self._reroute(rows, Stuck.REFUSED):
            return True
        if final or (pause := _pause_after(errors)) is None:
            outcome: outbox.Outcome = "failed" if rows[0].tried_at is None else "unknown"
            log.warning("A send on %s is given up as %s: %s", chat[0], outcome, error)
            if not await self._reroute(rows, Stuck.GIVEN_UP):
                await self._database.write(outbox.settle, rows[0].key, outcome, error=str(error))
            if self.on_failure:
                self.on_failure(rows[0], error)
            return True
        await self._clock.sleep(pause)
        return False

    async def _reroute(self, rows: list[OutboxMessage], stuck: Stuck) -> bool:
        return self.on_stuck is not None and await self.on_stuck(rows, stuck)

    def _now(self) -> float:
        return self._clock.now().timestamp()


async def _send(channel: Channel, message: Outgoing) -> Receipt:
    try:
        return await channel.send(message)
    except Undeliverable as refusal:
        if not message.quotes or isinstance(refusal, Muted):
            raise
    return await channel.send(replace(message, quotes=""))


def _pause_after(errors: list[ChannelError]) -> float | None:
    """The seconds until the next try, or None if there have been enough."""
    error, tries = errors[-1], len(errors)
    if isinstance(error, OutcomeUnknown):
        doubts = sum(isinstance(each, OutcomeUnknown) for each in errors)
        return PAUSES_IN_DOUBT[doubts - 1] if doubts <= len(PAUSES_IN_DOUBT) else None
    asked = error.retry_after if isinstance(error, TryLater) else None
    if tries >= (TRIES_UNEXPLAINED if asked is None else TRIES_AT_MOST):
        return None
    return asked or backoff(tries - 1, longest=60)
