"""A channel's connection, its health and its stored values."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from enum import StrEnum

from xiaoman.component import component
from xiaoman.messaging.catalogue import ChannelEntry
from xiaoman_adapters.channel import Channel, ChannelError, Incoming, Listener, NeedsOwner
from xiaoman_harness.clock import Clock
from xiaoman_harness.retry import backoff
from xiaoman_memory import values
from xiaoman_memory.database import Database

log = logging.getLogger(__name__)

STEADY_SECONDS = 60  # a connection that lasted this long starts the backoff afresh
NEEDS_OWNER_SECONDS = 3600


class Health(StrEnum):
    """The state of a channel connection."""

    CONNECTING = "connecting"
    UP = "up"
    DOWN = "down"
    NEEDS_OWNER = "needs_owner"


@component
class ChannelStore:
    """A channel's own values in the database, such as its read position."""

    database: Database
    scope: str

    async def get(self, name: str) -> str | None:
        return await self.database.read(values.get, self.scope, name)

    async def set(self, name: str, value: str) -> None:
        await self.database.write(values.put, self.scope, name, value)


class ChannelConnection:
    """Loads one channel, keeps it connected with backoff, and reports its health."""

    def __init__(self, entry: ChannelEntry, database: Database, clock: Clock) -> None:
        self.name, self.title, self.settings = entry.name, entry.title, entry.settings
        self.health, self.reason, self.since = Health.CONNECTING, "", clock.now()
        self._changed_at = clock.monotonic()
        self.up = asyncio.Event()
        self.on_change: list[Callable[[ChannelConnection], None]] = []
        self._entry, self._database, self._clock = entry, database, clock
        self._channel: Channel | None = None
        self._loading = asyncio.Lock()

    @property
    def seconds_unchanged(self) -> float:
        return self._clock.monotonic() - self._changed_at

    async def channel(self) -> Channel:
        async with self._loading:
            if self._channel is None:
                store = ChannelStore(self._database, f"channel:{self.name}")
                try:
                    factory = await asyncio.to_thread(self._entry.load)
                    self._channel = factory(store, **self._entry.options)
                except (ImportError, TypeError, ValueError) as error:
                    raise NeedsOwner(f"it cannot be started: {error}") from error
            return self._channel

    async def keep_connected(self, accept: Callable[[Incoming], Awaitable[None]]) -> None:
        self._notify()
        listener, failures = Listener(accept, lambda: self._set_health(Health.UP)), 0
        while True:
            error = await self._listen(listener)
            steady = self.seconds_unchanged > STEADY_SECONDS
            failures = 0 if self.health is Health.UP and steady else failures + 1
            if isinstance(error, NeedsOwner):
                self._set_health(Health.NEEDS_OWNER, str(error))
                usual: float = NEEDS_OWNER_SECONDS
            else:
                self._set_health(Health.DOWN, str(error))
                usual = backoff(failures, longest=60)
            if pause := usual if error.retry_after is None else error.retry_after:
                await self._clock.sleep(pause)

    async def close(self) -> None:
        if self._channel:
            await self._channel.close()

    async def _listen(self, listener: Listener) -> ChannelError:
        try:
            await (await self.channel()).listen(listener)
        except ChannelError as error:
            return error
        except Exception as error:  # an adapter's bug is that channel's outage, and no more
            log.exception("%s failed", self.title)
            return ChannelError(f"{type(error).__name__}; see the log")
        return ChannelError("the connection ended")

    def _set_health(self, health: Health, reason: str = "") -> None:
        self.reason = reason
        if health is self.health:
            return
        log.info("%s is %s. %s", self.title, health, reason)
        self.health, self.since = health, self._clock.now()
        self._changed_at = self._clock.monotonic()
        self.up.set() if health is Health.UP else self.up.clear()
        self._notify()

    def _notify(self) -> None:
        for tell in self.on_change:
            tell(self)
