"""Messages that nobody has just asked for, such as reminders, check-ins and alerts."""

import contextlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from xiaoman.i18n import Language, language_of, say
from xiaoman.messaging.access import Access
from xiaoman.messaging.connection import ChannelConnection, Health
from xiaoman.messaging.delivery import Delivery, Stuck
from xiaoman.messaging.outbound import (
    Destination,
    OutgoingReply,
    batch_of,
    rows_for,
    stored_buttons,
)
from xiaoman.messaging.terminal import TERMINAL
from xiaoman.process.background import Background, KeyedWorkers
from xiaoman_adapters.channel import Button
from xiaoman_harness.clock import CLOCK_ERROR_SECONDS, Clock
from xiaoman_harness.messages import new_id
from xiaoman_memory import outbox, sessions, stories, transcript, values
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.outbox import OutboxMessage, Routing
from xiaoman_memory.sessions import OWNER

ANYWHERE = Destination(outbox.ANY_CHANNEL, OWNER)
"""Where a message for the owner waits in the outbox until a channel can take it."""
LAST_CHATS = "owner's chats"
SECONDS_TO_CONNECT = 15  # just after a start, the right channel is worth a short wait
SECONDS_TO_OPEN_A_TERMINAL = 0.5
SECONDS_KEPT_IF_REFUSED = 7 * 86_400


class Announcement(NamedTuple):
    """A message to send unasked."""

    markdown: str
    session: str = OWNER
    to: Destination = ANYWHERE
    prefer: str | None = None
    """A channel to try before the one where the owner was last active."""
    buttons: Sequence[Button] = ()
    expires_at: float | None = None
    """If no channel of the owner has taken it by then, it is not sent."""
    in_transcript: bool = True
    """False for the service's own notices, which are not her words."""
    foreign: bool = False
    """Worded from outside text, which it may repeat."""


def waiting_row(announcement: Announcement, now: float) -> OutboxMessage:
    return OutboxMessage(
        new_id(),
        ANYWHERE.channel,
        ANYWHERE.chat,
        announcement.markdown,
        now,
        buttons=stored_buttons(announcement.buttons),
        routing=Routing(announcement.prefer, announcement.expires_at),
    )


def note_owner_chat(db: Connection, message: InboxMessage) -> None:
    values.put(
        db, LAST_CHATS, message.channel, json.dumps([message.at, message.chat, message.sender])
    )


class Announcer:
    """Stores announcements, and sends the owner's to the best private chat that can take them."""

    def __init__(
        self,
        database: Database,
        connections: Mapping[str, ChannelConnection],
        access: Access,
        delivery: Delivery,
        clock: Clock,
        background: Background,
    ) -> None:
        self._database, self._connections, self._access = database, connections, access
        self._delivery, self._clock = delivery, clock
        self._router = KeyedWorkers(background, self._route)
        self._some_wait, self._retries_refused = True, False
        self._listeners: list[Callable[[], None]] = []
        delivery.on_stuck = self._take_back
        for connection in connections.values():
            connection.on_change.append(
                lambda connection: self.retry() if connection.up.is_set() else self.route()
            )

    async def announce(
        self, announcement: Announcement, along_with: Callable[[Connection], bool] = lambda _: True
    ) -> bool:
        """Store her words and the caller's own change together, unless that returns False."""
        rows = await self.rows(announcement)

        def store(db: Connection) -> bool:
            if not along_with(db):
                return False
            if announcement.in_transcript:
                source = transcript.Source(announcement.to.channel, rows[0].at)
                transcript.append_unasked(
                    db, announcement.session, announcement.markdown, source, announcement.foreign
                )
            outbox.add(db, rows)
            return True

        if stored := await self._database.write(store):
            self.send(rows)
            for listener in self._listeners:
                listener()
        return stored

    @contextlib.contextmanager
    def listening(self, listener: Callable[[], None]) -> Iterator[None]:
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    async def rows(self, announcement: Announcement) -> list[OutboxMessage]:
        now = self._clock.now().timestamp()
        whole = waiting_row(announcement, now)
        if announcement.to == ANYWHERE:
            return [whole]
        first, *rest = await self._parts_of(whole, announcement.to, now)
        if announcement.to.mention:  # it is a member's, and must never be passed on to the owner
            return [replace(first, whole=None), *rest]
        return [replace(first, for_this_chat=True), *rest]

    async def post(self, rows: Sequence[OutboxMessage]) -> None:
        """Store and send rows that belong to no other change."""
        await self._database.write(outbox.add, rows)
        self.send(rows)

    def send(self, rows: Sequence[OutboxMessage]) -> None:
        """The rows must be stored, or be handed to the database before the caller next waits."""
        self._delivery.send(rows)
        if any(row.channel == ANYWHERE.channel for row in rows):
            self.route()

    def route(self) -> None:
        """Look again for a chat that can take what waits."""
        self._router.wake(OWNER)

    def retry(self) -> None:
        """As `route`, and also in the chats that have refused it."""
        self._retries_refused = True
        self.route()

    def owner_wrote(self) -> None:
        if self._some_wait:  # this chat may be new to her, or its window open again
            self.retry()

    @property
    def idle(self) -> bool:
        return self._router.idle and self._delivery.idle

    async def owner_is_reachable(self) -> bool:
        return any(self._is_open(chat) for chat in await self._owner_chats(None))

    async def _route(self, _: str) -> None:
        retries, self._retries_refused = self._retries_refused, False
        rows = await self._database.read(outbox.pending, ANYWHERE.channel, ANYWHERE.chat)
        self._some_wait = bool(rows)
        for row in rows:
            if retries and row.routing.refused:
                row = replace(_refused_by(row, ()), refused_before=True)
            now = self._clock.now().timestamp()
            if _is_stale(row, now):
                await self._database.write(_give_up, row)
            elif to := await self._choose(row):
                parts = await self._parts_of(row, to, now)
                await self._database.write(outbox.replace, [row], parts)
                self._delivery.send(parts)

    async def _parts_of(
        self, row: OutboxMessage, to: Destination, now: float
    ) -> list[OutboxMessage]:
        if row.file:
            part = OutboxMessage(new_id(), to.channel, to.chat, "", now, file=row.file)
            return [replace(part, unasked=True, whole=row, refused_before=row.refused_before)]
        text = await self._database.read(_marked, row.text) if not to.in_group else row.text
        reply = OutgoingReply(text, [Button(*each) for each in row.buttons], unasked=True)
        first, *rest = await rows_for(self._connections, to, reply, now)
        return [replace(first, whole=row, refused_before=row.refused_before), *rest]

    async def _choose(self, row: OutboxMessage) -> Destination | None:
        chats = await self._owner_chats(row.routing.prefer)
        for chat in (chat for chat in chats if chat.channel not in row.routing.refused):
            connection = self._connections[chat.channel]
            while self._is_starting(connection):
                await self._clock.sleep(0.1)
            if self._is_open(chat):
                return chat
        return None

    async def _take_back(self, rows: list[OutboxMessage], stuck: Stuck) -> bool:
        """Return to the router each message that no part of has gone out, or may have.

        One that every chat refuses waits there for a `retry`. A group's goes to the owner.
        """
        is_closed = stuck in (Stuck.OFFLINE, Stuck.SHUT)
        untouched = [
            (row, row.whole)
            for row in (rows if is_closed else rows[:1])
            if row.whole and row.tried_at is None
            if stuck in (Stuck.GIVEN_UP, Stuck.SHUT) or not row.for_this_chat
        ]
        for first, again in untouched:
            if not is_closed and not first.for_this_chat:
                again = _refused_by(again, {*again.routing.refused, first.channel})
            if stuck is Stuck.REFUSED and await self._choose(again) is None:
                return False
            is_old = self._clock.now().timestamp() - again.at > SECONDS_KEPT_IF_REFUSED
            if stuck is Stuck.GIVEN_UP and is_old and again.refused_before:
                return False
            parts = [row for row in rows if batch_of(row) == batch_of(first)]
            await self._database.write(outbox.replace, parts, [again])
            self.route()
        return any(row is rows[0] for row, _ in untouched)

    async def _owner_chats(self, prefer: str | None) -> list[Destination]:
        """The preferred one first, then by when the owner last wrote there."""
        stored = await self._database.read(values.of_scope, LAST_CHATS)
        found = []
        for name, connection in self._connections.items():
            at, chat, sender = json.loads(stored[name]) if name in stored else (0, None, "")
            if name != TERMINAL and not self._access.is_owner(name, sender):
                at, chat = 0, None  # that account has been unlinked since
            if chat is None and connection.up.is_set() and (owner := self._access.owner_on(name)):
                chat = (await connection.channel()).private_chat(owner)
            if chat is None and name == TERMINAL and connection.up.is_set():
                at, chat = -1, OWNER  # never written in, so only where no chat app can take it
            if chat is not None:
                found.append((name == prefer, at, Destination(name, chat)))
        return [chat for *_, chat in sorted(found, key=lambda each: each[:2], reverse=True)]

    def _is_open(self, chat: Destination) -> bool:
        shut = self._delivery.is_shut((chat.channel, chat.chat))
        return self._connections[chat.channel].up.is_set() and not shut

    def _is_starting(self, connection: ChannelConnection) -> bool:
        timeout = SECONDS_TO_OPEN_A_TERMINAL if connection.name == TERMINAL else SECONDS_TO_CONNECT
        return connection.health is Health.CONNECTING and connection.seconds_unchanged < timeout


def outside_the_story(text: str, language: Language) -> str:
    return f"{say(language, 'stories.outside')}\n\n{text}"


def _marked(db: Connection, text: str) -> str:
    """What reaches the owner in the middle of a story must not be taken for a part of it."""
    if not stories.current(db):
        return text
    usual: Language = "zh" if sessions.preferences(db, OWNER).language == "zh" else "en"
    return outside_the_story(text, language_of(text) or usual)


def _refused_by(row: OutboxMessage, channels: Iterable[str]) -> OutboxMessage:
    return replace(row, routing=row.routing._replace(refused=list(channels)))


def _is_stale(row: OutboxMessage, now: float) -> bool:
    expires_at = row.routing.expires_at
    return expires_at is not None and not row.at - CLOCK_ERROR_SECONDS <= now <= expires_at


def _give_up(db: Connection, row: OutboxMessage) -> None:
    """Nobody has read it, so she must not believe that she said it."""
    outbox.replace(db, [row], [])
    transcript.withdraw_unasked(db, OWNER, row.text, row.at)
