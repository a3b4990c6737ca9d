"""Who is the owner, and who else she answers. Everyone else is ignored at no cost."""

from collections.abc import Mapping

from xiaoman.settings import ChannelSettings
from xiaoman_adapters.channel import Incoming
from xiaoman_memory import values
from xiaoman_memory.database import Database
from xiaoman_memory.sessions import OWNER

SCOPE = "access"
ALLOWED, BLOCKED = "allowed", "blocked"
KNOCKS_KEPT = 10


class Access:
    """The settings, and on top of them what the owner has paired, allowed and blocked."""

    def __init__(self, database: Database, channels: Mapping[str, ChannelSettings]) -> None:
        self._database, self._channels = database, channels
        self.decided: dict[str, str] = {}
        """By "channel id"."""
        self.knocks: dict[str, str] = {}
        """The names of those whom she has lately ignored, so that the owner can find their ids."""

    async def load(self) -> None:
        self.decided = await self._database.read(values.of_scope, SCOPE)

    def is_owner(self, channel: str, user: str) -> bool:
        return user == self._channels[channel].owner or self._verdict(channel, user) == OWNER

    def owner_on(self, channel: str) -> str | None:
        paired = (key.split(" ", 1) for key, verdict in self.decided.items() if verdict == OWNER)
        return self._channels[channel].owner or next((u for c, u in paired if c == channel), None)

    def allows(self, channel: str, user_or_group: str) -> bool:
        if verdict := self._verdict(channel, user_or_group):
            return verdict != BLOCKED
        return not self._channels[channel].allow.isdisjoint(("*", user_or_group))

    def session_of(self, channel: str, message: Incoming) -> str | None:
        sender, group = message.sender, message.group
        owner = self.is_owner(channel, sender)
        ids = [sender] if group is None else [sender, group]
        blocked = any(self._verdict(channel, each) == BLOCKED for each in ids)
        if not owner and (blocked or not any(self.allows(channel, each) for each in ids)):
            return None
        if group is not None:
            return f"{channel}:group:{group}"
        return OWNER if owner else f"{channel}:user:{sender}"

    def note_knock(self, channel: str, message: Incoming) -> None:
        if message.addressed:
            self.knocks[f"{channel} {message.group or message.sender}"] = message.sender_name[:40]
        if len(self.knocks) > KNOCKS_KEPT:
            del self.knocks[next(iter(self.knocks))]

    async def decide(self, channel: str, user_or_group: str, verdict: str) -> None:
        key = f"{channel} {user_or_group}"
        await self._database.write(values.put, SCOPE, key, verdict)
        self.decided[key] = verdict
        self.knocks.pop(key, None)

    def _verdict(self, channel: str, user_or_group: str) -> str | None:
        return self.decided.get(f"{channel} {user_or_group}")


def group_of(session: str) -> str | None:
    _, _, group = session.partition(":group:")
    return group or None
