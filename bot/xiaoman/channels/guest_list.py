"""The commands by which the owner says who else she answers: /allow and /block."""

from collections.abc import Collection
from dataclasses import dataclass

from xiaoman.channels.access import ALLOWED, BLOCKED, Access, group_of
from xiaoman.errors import UserError
from xiaoman.feature import Command, CommandCall, Feature
from xiaoman.phrases import say
from xiaoman_memory.sessions import OWNER


@dataclass(frozen=True)
class GuestList:
    access: Access
    channels: Collection[str]

    def feature(self) -> Feature:
        return Feature(
            commands=[
                Command("allow", "channels.help_allow", self.allow, in_groups=True),
                Command("block", "channels.help_block", self.block, in_groups=True),
            ]
        )

    async def allow(self, call: CommandCall) -> str:
        if not call.argument and call.message.session == OWNER:
            return self._listing(call)
        return await self._decide(call, ALLOWED)

    async def block(self, call: CommandCall) -> str:
        return await self._decide(call, BLOCKED)

    async def _decide(self, call: CommandCall, verdict: str) -> str:
        match call.argument.split():
            case [] if group := group_of(call.message.session):
                channel, who = call.message.channel, group
            case [who]:
                channel = call.message.channel
            case [channel, who]:
                channel = channel.lower()
            case _:
                channel = who = ""
        if channel not in self.channels or who == "*":
            names = ", ".join(self.channels) or "-"
            raise UserError(say(call.language, "channels.allow_usage", channels=names))
        if verdict == ALLOWED and self.access.is_owner(channel, who):
            raise UserError(say(call.language, "channels.is_owner"))
        await self.access.decide(channel, who, verdict)
        return say(call.language, f"channels.{verdict}", who=f"{channel} {who}")

    def _listing(self, call: CommandCall) -> str:
        language, access = call.language, self.access
        lines = [
            f"- `{key}`: {say(language, f'channels.as_{v}')}" for key, v in access.decided.items()
        ]
        for key, name in access.knocks.items():
            plain = "".join(c for c in name if c.isalnum() or c == " ")
            lines.append(f"- `{key}`: {say(language, 'channels.as_ignored', name=plain)}")
        return "\n".join(lines) or say(language, "channels.nobody")
