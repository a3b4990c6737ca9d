"""Pruning follows a turn: nothing grows without one, so an idle service needs no timer."""

import asyncio
import math

from xiaoman.background import Background
from xiaoman.home import Home
from xiaoman.session.events import ServiceEvent, TurnEnded
from xiaoman_harness.clock import Clock
from xiaoman_memory import values
from xiaoman_memory.database import Database

SECONDS_BETWEEN_SWEEPS = 600
ROWS_SWEPT = ("pruning", "day")


class Sweeper:
    def __init__(
        self, home: Home, database: Database, clock: Clock, background: Background
    ) -> None:
        self._home, self._database = home, database
        self._clock, self._background = clock, background
        self._swept_at = -math.inf
        self._resting = asyncio.Event()
        self._resting.set()

    def see(self, event: ServiceEvent) -> None:
        if isinstance(event, TurnEnded) and self._resting.is_set():
            now = self._clock.now().timestamp()
            if abs(now - self._swept_at) >= SECONDS_BETWEEN_SWEEPS:
                self._swept_at = now
                self._resting.clear()
                self._background.start(self._sweep)

    async def finish(self) -> None:
        """`xiaoman ask` stops right after its turn, and would otherwise never prune."""
        await self._resting.wait()

    async def _sweep(self) -> None:
        try:
            await self._sweep_files()  # first: on a full disk, this needs no room
            await self._sweep_rows()
        finally:
            self._resting.set()

    async def _sweep_files(self) -> None:
        from xiaoman.pruning.stores import STORES, prune
        from xiaoman_memory import pruning

        names = await self._database.read(pruning.names_in_use)
        tasks = await self._database.read(pruning.tasks_in_use)
        for store in STORES:
            in_use = tasks if store.of_tasks else names
            await asyncio.to_thread(prune, self._home, store, in_use, self._swept_at)

    async def _sweep_rows(self) -> None:
        from xiaoman_memory import pruning

        today = self._clock.now().date().isoformat()
        if await self._database.read(values.get, *ROWS_SWEPT) != today:
            while await self._database.write(pruning.drop_old_rows, self._swept_at):
                pass
            await self._database.write(values.put, *ROWS_SWEPT, today)
