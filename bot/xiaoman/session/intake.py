import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Protocol

from xiaoman.component import component
from xiaoman.i18n import say
from xiaoman.messaging import pairing
from xiaoman.messaging.access import Access, group_of
from xiaoman.messaging.announcer import Announcer, note_owner_chat
from xiaoman.messaging.connection import ChannelConnection
from xiaoman.messaging.delivery import Delivery
from xiaoman.messaging.events import Events, MessageReceived
from xiaoman.messaging.language import session_language
from xiaoman.messaging.queue import Queue
from xiaoman.messaging.replies import Replies
from xiaoman.messaging.reply_gate import HoldReason, ReplyGate
from xiaoman.messaging.requests import Requests
from xiaoman.messaging.storage_alerts import StorageAlerts
from xiaoman.messaging.terminal import API
from xiaoman.session.commands import Commands
from xiaoman.settings import Settings
from xiaoman_adapters.channel import Attachment, Incoming, Quote
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import Json, well_formed
from xiaoman_memory import inbox, spaces, stories
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.errors import DamagedError, StorageError
from xiaoman_memory.inbox import InboxMessage, StoredAttachment, StoredQuote
from xiaoman_memory.sessions import OWNER

log = logging.getLogger(__name__)

SECONDS_BETWEEN_TRIES = 5


class GroupFilter(Protocol):
    """Decides which of a group's messages she takes up."""

    async def hear(
        self, message: InboxMessage, incoming: Incoming, is_admin: Callable[[], Awaitable[bool]]
    ) -> InboxMessage | None:
        """The message in the state in which to store it, or None to keep nothing."""
        ...

    async def withdrawn(self, session: str, message_id: str) -> None: ...


@component
class Intake:
    """Checks each incoming message, stores it, and hands it to its session or to a command."""

    settings: Settings
    clock: Clock
    database: Database
    events: Events
    queue: Queue
    announcer: Announcer
    replies: Replies
    access: Access
    requests: Requests
    gate: ReplyGate
    groups: GroupFilter
    commands: Commands
    delivery: Delivery
    storage_alerts: StorageAlerts

    async def accept(self, connection: ChannelConnection, incoming: Incoming) -> None:
        """Returns once the message is stored. QQ delivers only once, so on a full disk it waits."""
        session = self.access.session_of(connection.name, incoming)
        from_owner = self.access.is_owner(connection.name, incoming.sender)
        if session and from_owner and (session == OWNER or incoming.addressed):
            await self.storage_alerts.owner_wrote(_received(connection.name, session, incoming, 0))
        while True:
            try:
                await self._accept(connection, incoming)
            except StorageError as error:
                log.error("%s", error)
                if session:
                    await self.storage_alerts.failed(error, session)
                if isinstance(error, DamagedError):  # waiting would only hold up later messages
                    return
                await self.clock.sleep(SECONDS_BETWEEN_TRIES)
            else:
                return

    async def accept_local(self, message: InboxMessage) -> None:
        """From a client that has shown the token, and so is the owner."""
        text, now = well_formed(message.text), self.clock.now().timestamp()
        message = await self.commands.spelled_out(message._replace(text=text, at=now))
        state: inbox.State = "command" if self.commands.is_command(message.text) else "waiting"
        message = message._replace(state=state)
        await self.storage_alerts.owner_wrote(message)
        if stored := await asyncio.shield(self._store_and_wake(message, burst_seconds=0)):
            await self._hand_over(stored)

    async def _accept(self, connection: ChannelConnection, incoming: Incoming) -> None:
        session = self.access.session_of(connection.name, incoming)
        if incoming.recalls:
            await self.database.write(
                inbox.withdraw, connection.name, incoming.chat, incoming.recalls
            )
            if session and incoming.group:
                await self.groups.withdrawn(session, incoming.recalls)
            return
        if session != OWNER and incoming.group is None and await self._pair(connection, incoming):
            return
        if incoming.request:
            await self.requests.received(connection.name, incoming, incoming.request)
            return
        if session is None:
            self.access.note_ignored(connection.name, incoming)
            return

        message = _received(connection.name, session, incoming, self.clock.now().timestamp())
        message = await self.commands.spelled_out(message)
        from_owner = self.access.is_owner(connection.name, message.sender)
        if from_owner and incoming.addressed and self.commands.is_command(message.text):
            message = message._replace(state="command")
        elif incoming.group:
            message = message._replace(by_owner=from_owner)
            if not (heard := await self._in_group(connection, message, incoming)):
                return
            message = heard
        if message.state == "overheard":
            await self.database.write(_store, message)
        else:
            await self._admit(connection, message, incoming.from_bot)

    async def _in_group(
        self, connection: ChannelConnection, message: InboxMessage, incoming: Incoming
    ) -> InboxMessage | None:
        is_admin = partial(_is_admin, connection, message)
        command = self.commands.find(message.text)
        if (
            command
            and command.in_groups
            and (message.by_owner or (command.for_admins and await is_admin()))
        ):
            return message._replace(state="command")
        return await self.groups.hear(message, incoming, is_admin)

    async def _admit(
        self, connection: ChannelConnection, message: InboxMessage, from_bot: bool
    ) -> None:
        channel = await connection.channel()
        from_owner = self.access.is_owner(connection.name, message.sender)
        hold: HoldReason | None = None
        if message.state == "waiting":
            is_muted = group_of(message.session) and await channel.is_muted(message.chat)
            hold = HoldReason.MUTED if is_muted else self.gate.hold(message, from_owner, from_bot)
            message = message._replace(state="overheard") if hold else message

        burst = self.settings.burst_seconds
        if burst is None:
            burst = channel.capabilities.burst_seconds
        if (stored := await asyncio.shield(self._store_and_wake(message, burst))) is None:
            return
        self.delivery.user_wrote(connection.name, message.chat)
        if hold and not message.optional and self.gate.is_news(message.session, hold):
            await self._say(stored, f"channels.{hold}")
        if stored.state == "waiting":
            self.gate.admit(stored._replace(session=message.session), from_owner, from_bot)
        await self._hand_over(stored)

    async def _store_and_wake(
        self, message: InboxMessage, burst_seconds: float
    ) -> InboxMessage | None:
        """None if it was stored before. Shield it, or a cut connection may leave it unanswered."""
        if message.state == "waiting":
            # First, so that the worker's look at the inbox can share this commit.
            self.queue.wake(message.session, burst_seconds)
        stored = await self.database.write(_store, message)
        if stored and stored.session != message.session:
            self.queue.wake(stored.session, burst_seconds)
        return stored

    async def _hand_over(self, message: InboxMessage) -> None:
        if message.state == "overheard":
            return
        self.events.publish(MessageReceived(message))
        if spaces.is_with_owner(message.session):
            self.announcer.owner_wrote()
        if message.state == "command":
            await self.commands.run(message)

    async def _pair(self, connection: ChannelConnection, incoming: Incoming) -> bool:
        database, now = self.database, self.clock.now().timestamp()
        code, account = pairing.code_in(incoming.text), f"{connection.name} {incoming.sender}"
        if incoming.request:
            code = pairing.code_in_comment(incoming.request.comment)
        if not code or not await database.write(pairing.redeem, code, account, now):
            return False
        message = _received(connection.name, OWNER, incoming, now)._replace(text="", state="done")
        await database.write(_store, message)
        await self.access.decide(connection.name, incoming.sender, OWNER)
        if incoming.request:
            await self.requests.received(connection.name, incoming, incoming.request)
        await self._say(message, "channels.paired")
        return True

    async def _say(self, message: InboxMessage, phrase: str) -> None:
        language = await session_language(
            self.database, self.settings, message.session, message.text
        )
        self.replies.notice([message], say(language, phrase))


async def _is_admin(connection: ChannelConnection, message: InboxMessage) -> bool:
    channel = await connection.channel()
    return message.by_owner or await channel.is_admin(message.chat, message.sender)


def _received(channel: str, session: str, incoming: Incoming, now: float) -> InboxMessage:
    attachments = [StoredAttachment(**_well_formed(each)) for each in incoming.attachments]
    spoken = [attachment.transcript for attachment in attachments]
    fields = _well_formed(incoming)
    return InboxMessage(
        session,
        channel,
        text="\n".join(filter(None, [fields["text"].strip(), *spoken])),
        # A message that was missed while she was down keeps the time when it was written.
        at=incoming.sent_at if 0 < incoming.sent_at < now - 60 else now,
        attachments=attachments,
        quote=StoredQuote(**_well_formed(incoming.quote)) if incoming.quote else None,
        outside=fields["outside"],
        **{name: fields[name] for name in ("key", "chat", "sender", "sender_name", "message_id")},
    )


def _well_formed(record: Incoming | Attachment | Quote) -> Json:
    fields = vars(record).items()
    return {name: well_formed(each) if isinstance(each, str) else each for name, each in fields}


def _store(db: Connection, message: InboxMessage) -> InboxMessage | None:
    """It joins a story as it arrives, so a later `/story` cannot move it in or out of one."""
    is_talk = message.state != "command" and message.options.mode in (None, "chat")
    session = stories.owners_session(db) if message.session == OWNER and is_talk else None
    stored = inbox.add(db, message._replace(session=session or message.session))
    if stored and message.session == OWNER and message.channel != API:
        note_owner_chat(db, message)
    return stored
