"""Answers and notices, and where they go."""

import asyncio
import contextlib
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from xiaoman.messaging.access import Access, group_of
from xiaoman.messaging.announcer import ANYWHERE, Announcement, Announcer
from xiaoman.messaging.connection import ChannelConnection
from xiaoman.messaging.outbound import Destination, OutgoingReply, rows_for
from xiaoman.messaging.terminal import API, LOCAL, PAGE, channel_of, channel_of_answer
from xiaoman.process.background import Background
from xiaoman_harness.clock import Clock
from xiaoman_harness.events import Event, Status
from xiaoman_harness.messages import new_id
from xiaoman_memory import outbox, stories, timeline
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.outbox import OutboxMessage, Routing
from xiaoman_memory.spaces import OWNER, is_story, is_with_owner

SECONDS_A_NOTICE_IS_NEWS = 600


@dataclass(frozen=True)
class Notice:
    """A message from the service while the answer is still to come."""

    text: str


@dataclass(frozen=True)
class Answer:
    """The result of a turn or a command."""

    status: Status
    text: str = ""
    """The model's words, which a watcher has already seen."""
    addendum: str = ""
    """The service's words: a question, why the text was cut, what went wrong."""
    cut: bool = False
    asks: Literal["", "question", "approval"] = ""
    files: Sequence[str] = ()
    """What a job sends with its report, as paths in the media folder."""

    @property
    def whole(self) -> str:
        return "\n\n".join(part for part in (self.text.strip(), self.addendum) if part)


@dataclass
class Waiter:
    """A local client that waits for the answer to its message."""

    streams: bool
    updates: asyncio.Queue[Event | Notice | Answer] = field(default_factory=asyncio.Queue)


def address_of(message: InboxMessage) -> Destination:
    return Destination(message.channel, message.chat, group_of(message.session) is not None)


def _answering(message: InboxMessage) -> Destination:
    """In a group she quotes the message or, if it has no id, mentions its sender."""
    to = address_of(message)
    if to.in_group and not message.message_id:
        return to._replace(mention=(message.sender, message.sender_name))
    return to._replace(quotes=message.message_id) if to.in_group else to


def file_row(asker: InboxMessage, kept: str, now: float) -> OutboxMessage:
    to = ANYWHERE if asker.unattended else address_of(asker)
    routing = Routing(asker.task and asker.task.prefer)
    return OutboxMessage(new_id(), to.channel, to.chat, "", now, file=kept, routing=routing)


def remark_on(db: Connection, asker: InboxMessage, text: str, now: float, file: str = "") -> None:
    """Keep the service's words, or a sent file, for the windows."""
    job = asker.job if asker.unattended else 0
    timeline.remark(db, channel_of_answer(asker), text, now, file, job, asker.session)


class Replies:
    """Gives an answer to the local client that waits for it, or else to the outbox."""

    def __init__(
        self,
        database: Database,
        connections: Mapping[str, ChannelConnection],
        access: Access,
        announcer: Announcer,
        media: Path,
        clock: Clock,
        background: Background,
    ) -> None:
        self._database, self._connections, self._access = database, connections, access
        self._announcer, self._clock, self._background = announcer, clock, background
        self._media = media
        self._waiters: dict[str, Waiter] = {}
        self._one_left = asyncio.Event()

    @contextlib.contextmanager
    def waiting(self, key: str, streams: bool) -> Iterator[Waiter]:
        self._waiters[key] = Waiter(streams)
        try:
            yield self._waiters[key]
        finally:
            del self._waiters[key]
            self._one_left.set()

    async def nobody_waits(self) -> None:
        while self._waiters:
            self._one_left.clear()
            await self._one_left.wait()

    def waiters(self, messages: Sequence[InboxMessage]) -> list[Waiter]:
        return [waiter for message in messages if (waiter := self._waiter(message))]

    def tell_waiters(
        self, messages: Sequence[InboxMessage], update: Event | Notice | Answer
    ) -> None:
        for waiter in self.waiters(messages):
            waiter.updates.put_nowait(update)

    def is_unpaired(self, message: InboxMessage) -> bool:
        """It was the owner's, but its account no longer is. `/unpair` itself is still answered."""
        from_a_chat = is_with_owner(message.session) and message.sender not in ("", OWNER)
        if not from_a_chat or message.state == "command":
            return False
        return not self._access.is_owner(message.channel, message.sender)

    async def rows(
        self, messages: Sequence[InboxMessage], reply: OutgoingReply
    ) -> list[OutboxMessage]:
        """One copy for each chat that the messages came from."""
        if not reply.markdown:
            return []
        if (first := messages[0]).unattended:
            prefer = first.task and first.task.prefer
            words = Announcement(reply.markdown, prefer=prefer, buttons=reply.buttons)
            return await self._announcer.rows(words)
        heard = (m for m in messages if m.channel != API and not self.is_unpaired(m))
        last_in = {address_of(m): m for m in heard if not self._waiter(m)}
        now = self._clock.now().timestamp()
        story = await self._story_of(first)
        return [
            replace(row, story=story)
            for last in last_in.values()
            for row in await rows_for(self._connections, _answering(last), reply, now)
        ]

    async def commit(
        self,
        messages: Sequence[InboxMessage],
        answer: Answer,
        rows: list[OutboxMessage],
        along_with: Callable[[Connection], None],
    ) -> None:
        """Store the rows and the caller's own change together, then let the answer go."""

        def store(db: Connection) -> None:
            along_with(db)
            outbox.add(db, rows)

        self._announcer.send(rows)  # first, so that its look at the outbox can share this commit
        await self._database.write(store)
        self.tell_waiters(messages, answer)

    def notice(self, messages: Sequence[InboxMessage], text: str) -> None:
        self.tell_waiters(messages, Notice(text))
        chats = [each for each in messages if each.unattended or each.channel not in LOCAL]

        async def queue() -> None:
            stale = self._clock.now().timestamp() + SECONDS_A_NOTICE_IS_NEWS
            rows = await self.rows(chats, OutgoingReply(text))
            if chats[0].unattended:
                rows = [replace(x, routing=x.routing._replace(expires_at=stale)) for x in rows]
            await self._announcer.post(rows)

        if chats:
            self._background.start(queue)

    async def send_file(self, asker: InboxMessage, file: Path) -> bool:
        """A copy for the chat that asked, and for the page. False if the asker needs the path."""
        to_a_chat = asker.channel in self._connections and asker.channel not in LOCAL
        if self.is_unpaired(asker):
            return False
        if not (asker.unattended or to_a_chat or channel_of(asker) == PAGE):
            return False
        kept, now = await self.keep_copy(file), self._clock.now().timestamp()
        if asker.session == OWNER:
            await self._database.write(remark_on, asker, file.name, now, kept)
        if asker.unattended or to_a_chat:
            await self._announcer.post([file_row(asker, kept, now)])
        return True

    async def keep_copy(self, file: Path) -> str:
        """Its path in the media folder. The file itself may change before it is sent."""
        copy = self._media / "sent" / new_id() / file.name
        await asyncio.to_thread(copy.parent.mkdir, parents=True)
        await asyncio.to_thread(shutil.copyfile, file, copy)
        return copy.relative_to(self._media).as_posix()

    async def _story_of(self, message: InboxMessage) -> str | None:
        """A command is never stored in a story, but its answer may repeat a line of it."""
        session = message.session
        if message.state == "command" and session == OWNER:
            session = await self._database.read(stories.owners_session)
        return session if is_story(session) else None

    def _waiter(self, message: InboxMessage) -> Waiter | None:
        return self._waiters.get(message.key) if message.channel in LOCAL else None
