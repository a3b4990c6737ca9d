"""Friend requests and invitations to groups, which only the owner decides."""

import json
import logging
from collections.abc import Mapping

from xiaoman.component import component
from xiaoman.i18n import say
from xiaoman.i18n.markup import name_list
from xiaoman.messaging.access import ALLOWED, BLOCKED, Access
from xiaoman.messaging.announcer import Announcement, Announcer
from xiaoman.messaging.connection import ChannelConnection
from xiaoman.messaging.language import session_language
from xiaoman.settings import Settings
from xiaoman_adapters.channel import ChannelError, Incoming, Request, RequestKind, Undeliverable
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import well_formed
from xiaoman_memory import values
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.sessions import OWNER

log = logging.getLogger(__name__)

SCOPE = "requests"
KEPT, TOLD_A_DAY = 50, 10
DAY = 86_400
LONGEST_COMMENT = 100


@component
class Requests:
    """Accepts the requests of the owner and of listed accounts, and reports the others."""

    settings: Settings
    clock: Clock
    database: Database
    connections: Mapping[str, ChannelConnection]
    access: Access
    announcer: Announcer

    async def received(self, channel: str, incoming: Incoming, request: Request) -> None:
        verdicts = self.access.accounts(channel)
        who, verdict = incoming.group or incoming.sender, verdicts.get(incoming.sender)
        if verdict != OWNER and BLOCKED in (verdict, verdicts.get(who)):
            return
        # Who joins someone's group is not for `/allow` to decide, so it is stored apart.
        is_hers = request.kind is not RequestKind.JOIN
        key = f"{channel} {who}" if is_hers else f"{channel} {incoming.sender} {who}"
        is_news = await self.database.write(_store, key, request, self.clock.now().timestamp())
        if is_hers and (verdict == OWNER or verdicts.get(who) == ALLOWED):
            try:
                await self.accept(channel, who)
                return
            except ChannelError as error:
                log.warning("A request on %s was not accepted: %s", channel, error)
        if is_news:
            await self._report(channel, incoming, request)

    async def accept(self, channel: str, who: str) -> bool:
        """False if none waits from this person or group. Raises `ChannelError`."""
        stored = await self.database.read(values.get, SCOPE, f"{channel} {who}")
        if not (stored and channel in self.connections):
            return False
        _, kind, token = json.loads(stored)
        try:
            platform = await self.connections[channel].channel()
            await platform.accept_request(Request(RequestKind(kind), token))
        except Undeliverable:
            await self.drop(channel, who)
            raise
        await self.drop(channel, who)
        return True

    async def drop(self, channel: str, who: str) -> None:
        await self.database.write(values.remove, SCOPE, f"{channel} {who}")

    async def waiting(self) -> list[tuple[str, str, str]]:
        """The channel, the id and the kind of each request that `accept` can take."""
        stored = await self.database.read(values.of_scope, SCOPE)
        found = ((*key.split(" ", 1), json.loads(value)[1]) for key, value in stored.items())
        return [(channel, id, kind) for channel, id, kind in found if kind != RequestKind.JOIN]

    async def _report(self, channel: str, incoming: Incoming, request: Request) -> None:
        """The comment is a stranger's text, so it stays out of her conversation."""
        language = await session_language(self.database, self.settings, OWNER)
        names = {"title": self.connections[channel].title, "channel": channel}
        names |= {"sender": incoming.sender, "group": incoming.group or ""}
        text = say(language, f"channels.request_{request.kind}", **names)
        if comment := " ".join(well_formed(request.comment[:LONGEST_COMMENT]).split()):
            text += "\n" + say(language, "channels.request_comment", text=name_list([comment]))
        stale = self.clock.now().timestamp() + DAY
        await self.announcer.announce(Announcement(text, expires_at=stale, in_transcript=False))


def _store(db: Connection, key: str, request: Request, now: float) -> bool:
    """Whether to tell the owner: once for each asker, and not of a flood."""
    times = {name: json.loads(value)[0] for name, value in values.of_scope(db, SCOPE).items()}
    values.put(db, SCOPE, key, json.dumps([now, request.kind, request.token]))
    if key in times:
        return False
    if len(times) >= KEPT:
        values.remove(db, SCOPE, min(times, key=times.__getitem__))
    return sum(abs(now - at) < DAY for at in times.values()) < TOLD_A_DAY
