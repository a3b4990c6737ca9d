import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field

from xiaoman.feature import Feature, Parts
from xiaoman.home import Home
from xiaoman.home.daily_copy import copied_at, is_due, is_stale, renew_if_due
from xiaoman.messaging.events import Forgot, ServiceEvent, StoryChanged, TurnEnded
from xiaoman_harness.clock import Clock
from xiaoman_memory import transcript
from xiaoman_memory.database import Database
from xiaoman_memory.errors import DamagedError, StorageError

SECONDS_BETWEEN_CHECKS = 600
SECONDS_TO_BECOME_IDLE = 60


def build(parts: Parts, on_failure: Callable[[Exception], None]) -> Feature:
    def is_idle() -> bool:
        return parts.queue.idle and parts.announcer.idle

    daily_copy = DailyCopy(parts.settings.home, parts.database, parts.clock, is_idle, on_failure)
    parts.events.listen(daily_copy.on_event)
    return Feature(jobs=[daily_copy.run], close=daily_copy.close)


@dataclass
class DailyCopy:
    """Renews the daily copy when it is due: at a start, after a turn or an erasure, and idle."""

    home: Home
    database: Database
    clock: Clock
    is_idle: Callable[[], bool]
    on_failure: Callable[[Exception], None]
    _woken: asyncio.Event = field(default_factory=asyncio.Event)
    _copying: asyncio.Future[None] | None = None
    _copied_at: float | None = None
    """As last read, so that the end of a turn need not ask the disk."""

    def on_event(self, event: ServiceEvent) -> None:
        if isinstance(event, Forgot | StoryChanged) or (
            isinstance(event, TurnEnded) and is_due(self._copied_at, self._now())
        ):
            self._woken.set()

    async def run(self) -> None:
        """It waits by the event loop's timer, which no jump of the clock moves."""
        while not self.database.damage:
            self._woken.clear()
            if await asyncio.to_thread(is_stale, self.home):
                await self._copy()
            elif await self._is_due():
                await self._wait_until_idle()
                await self._copy()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(SECONDS_BETWEEN_CHECKS):
                    await self._woken.wait()

    async def _is_due(self) -> bool:
        """A copy of a home in which nothing was said would be its only copy for a day."""
        self._copied_at = await asyncio.to_thread(copied_at, self.home)
        is_old = is_due(self._copied_at, self._now())
        return is_old and not await self.database.read(transcript.is_empty)

    async def _wait_until_idle(self) -> None:
        """A turn or a send that is under way in the copy would be done again after a restore."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(SECONDS_TO_BECOME_IDLE):
                while not self.is_idle():  # noqa: ASYNC110
                    await asyncio.sleep(0.1)

    async def _copy(self) -> None:
        self._copied_at = None
        work = asyncio.to_thread(renew_if_due, self.home, self._now())
        self._copying = asyncio.ensure_future(work)
        try:
            await asyncio.shield(self._copying)
        except DamagedError as error:
            self.database.note_damage(error)
        except (StorageError, OSError) as error:
            self.on_failure(error)
            await asyncio.sleep(SECONDS_BETWEEN_CHECKS)

    async def close(self) -> None:
        if self._copying:
            await asyncio.gather(self._copying, return_exceptions=True)

    def _now(self) -> float:
        return self.clock.now().timestamp()
