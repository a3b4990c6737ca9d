"""How the owner says who she answers: /allow, /block and /unpair."""

import re
import unicodedata
from collections.abc import Collection

from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.feature import Command, CommandCall, Feature, Parts
from xiaoman.i18n import Language, say
from xiaoman.messaging.access import ALLOWED, BLOCKED, Access, group_of
from xiaoman.messaging.announcer import Announcer
from xiaoman.messaging.queue import Queue
from xiaoman.messaging.requests import Requests
from xiaoman.messaging.terminal import TERMINAL
from xiaoman_adapters.channel import ChannelError
from xiaoman_memory import inbox
from xiaoman_memory.database import Database
from xiaoman_memory.sessions import OWNER

ONE_ID = re.compile(r"[^\s,;、*`]+")
NUMBERED = ("qq", "telegram", "discord")  # a nickname or a handle would match nobody there


@component
class AccessFeature(Feature):
    """The access commands, and the object through which the page makes the same changes."""

    editor: "AccessCommands"


def build(parts: Parts, access: Access, requests: Requests) -> AccessFeature:
    platforms = [name for name in requests.connections if name != TERMINAL]
    editor = AccessCommands(
        parts.database, parts.queue, parts.announcer, access, requests, platforms
    )
    return AccessFeature(
        commands=[
            Command("allow", "channels.help_allow", editor.on_allow, in_groups=True),
            Command("block", "channels.help_block", editor.on_block, in_groups=True),
            Command("unpair", "channels.help_unpair", editor.on_unpair),
        ],
        editor=editor,
    )


@component
class AccessCommands:
    """Allows, blocks and unpairs accounts, for the chat commands and the page."""

    database: Database
    queue: Queue
    announcer: Announcer
    access: Access
    requests: Requests
    channels: Collection[str]
    """Those that are on."""

    async def decide(self, channel: str, who: str, verdict: str | None, language: Language) -> bool:
        """True if that has also accepted a friend request or an invitation."""
        was_owner = self.access.is_owner(channel, who)
        if was_owner and verdict != BLOCKED:
            if await self._accept_request(channel, who, language):
                return True
            raise UserError(say(language, "channels.is_owner"))
        if who == self.access.channels[channel].owner:
            raise UserError(say(language, "channels.unpair_first", who=f"{channel} {who}"))
        await self.access.decide(channel, who, verdict)
        if was_owner:
            await self._stop_serving(channel, who)
        if verdict == BLOCKED:
            await self.requests.drop(channel, who)
        return verdict == ALLOWED and await self._accept_request(channel, who, language)

    async def _accept_request(self, channel: str, who: str, language: Language) -> bool:
        try:
            return await self.requests.accept(channel, who)
        except ChannelError as error:
            values = {"who": f"{channel} {who}", "reason": error}
            raise UserError(say(language, "channels.not_accepted", **values)) from None

    async def unpair(self, channel: str, who: str, language: Language) -> None:
        await self.access.unpair(channel, who, language)
        await self._stop_serving(channel, who)

    async def _stop_serving(self, channel: str, who: str) -> None:
        """Stop the turn that this account has asked for, and send on what waited for it."""
        for message in await self.database.read(inbox.open_in, OWNER):
            if (message.channel, message.sender, message.state) == (channel, who, "taken"):
                self.queue.stop(message.space)
        self.announcer.route()

    async def on_allow(self, call: CommandCall) -> str:
        if not call.argument and call.message.session == OWNER:
            lines = [*self._accounts(call.language), *self._ignored_senders(call.language)]
            for channel, id, kind in await self.requests.waiting():
                lines.append(f"- `{channel} {id}`: {say(call.language, f'channels.as_{kind}')}")
            return "\n".join(lines) or say(call.language, "channels.nobody")
        return await self._set(call, ALLOWED)

    async def on_block(self, call: CommandCall) -> str:
        return await self._set(call, BLOCKED)

    async def _set(self, call: CommandCall, verdict: str) -> str:
        channel, who = _named(call)
        if channel not in self.channels or not ONE_ID.fullmatch(who):
            names = ", ".join(self.channels) or "-"
            raise UserError(say(call.language, "channels.allow_usage", channels=names))
        if channel in NUMBERED and not re.fullmatch("-?[0-9]+", who):
            raise UserError(say(call.language, "channels.not_a_number", channel=channel))
        accepted = await self.decide(channel, who, verdict, call.language)
        phrase = "channels.accepted" if accepted else f"channels.{verdict}"
        return say(call.language, phrase, who=f"{channel} {who}")

    async def on_unpair(self, call: CommandCall) -> str:
        channel, who = _named(call)
        if not who:
            usage = say(call.language, "channels.unpair_usage")
            return "\n".join([usage, *self._accounts(call.language, only=OWNER)])
        await self.unpair(channel, who, call.language)
        return say(call.language, "channels.unpaired", who=f"{channel} {who}")

    def _accounts(self, language: Language, only: str = "") -> list[str]:
        return [
            f"- `{channel} {id}`: {say(language, f'channels.as_{verdict}')}"
            for channel in self.access.channels
            for id, verdict in self.access.accounts(channel).items()
            if only in ("", verdict)
        ]

    def _ignored_senders(self, language: Language) -> list[str]:
        return [
            f"- `{key}`: {say(language, 'channels.as_ignored', name=_plain(name))}"
            for key, name in self.access.ignored.items()
        ]


def _named(call: CommandCall) -> tuple[str, str]:
    """The channel and the id, or empty texts."""
    match unicodedata.normalize("NFKC", call.argument).split():
        case [] if group := group_of(call.message.session):
            return call.message.channel, group
        case [who]:
            return call.message.channel, who
        case [channel, who]:
            return channel.lower(), who
    return "", ""


def _plain(name: str) -> str:
    return "".join(c for c in name if c.isalnum() or c == " ")
