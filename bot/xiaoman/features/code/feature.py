"""Code mode's hooks. Its other modules are imported when first needed."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from xiaoman.component import component
from xiaoman.feature import Command, CommandCall, Feature, Handler, Parts, Turn
from xiaoman.messaging.replies import Answer
from xiaoman.session.jobs.service import Jobs
from xiaoman_harness.clock import Clock
from xiaoman_harness.events import Ending
from xiaoman_harness.run import Setup
from xiaoman_harness.tools import Tool
from xiaoman_memory import code_tasks
from xiaoman_memory.database import Database
from xiaoman_memory.sessions import OWNER

if TYPE_CHECKING:
    from xiaoman.features.code.service import CodeService

COMMANDS = ("trust", "init", "breaker", "witness")


@component
class CodeFeature(Feature):
    """Code mode's hooks, and its part of the answer to /stop and /deny."""

    task_dropped: Handler


def build(parts: Parts, jobs: Jobs) -> CodeFeature:
    def make_service() -> "CodeService":
        from xiaoman.features.code.service import CodeService

        return CodeService(
            parts.settings, parts.clock, parts.database, parts.roles, parts.replies, jobs
        )

    hooks = CodeHooks(make_service, parts.database, parts.clock)
    return CodeFeature(
        note=hooks.note,
        tools=hooks.tools,
        adjust=hooks.adjust,
        conclude=hooks.conclude,
        commands=[Command(n, f"code.help_{n}", partial(hooks.command, n)) for n in COMMANDS],
        task_dropped=hooks.dropped,
        close=hooks.close,
    )


@dataclass
class CodeHooks:
    """Passes Code mode's turns and commands to `CodeService`, which it loads on first use."""

    make_service: Callable[[], "CodeService"]
    database: Database
    clock: Clock
    _service: "CodeService | None" = None

    async def note(self, turn: Turn) -> str:
        return await (await self._load()).note(turn) if _is_code(turn) else ""

    async def tools(self, turn: Turn) -> list[Tool]:
        return (await self._load()).tools(turn) if _is_code(turn) else []

    async def adjust(self, turn: Turn, setup: Setup) -> Setup:
        if turn.session != OWNER:
            return setup
        if _is_code(turn):
            return await (await self._load()).adjust(turn, setup)
        if not ("files" in turn.mode.tools and await self._has_open_tasks()):
            return setup
        from xiaoman.features.code.path_locks import enforce_in_other_modes

        return enforce_in_other_modes(setup, turn.space, turn.workspace, self.database, self.clock)

    async def conclude(self, turn: Turn, end: Ending, answer: Answer) -> Answer:
        return await (await self._load()).conclude(turn, end, answer) if _is_code(turn) else answer

    async def command(self, name: str, call: CommandCall) -> str:
        return await (await self._load()).command(name, call)

    async def dropped(self, call: CommandCall) -> str:
        return await (await self._load()).dropped(call) if await self._has_open_tasks() else ""

    async def close(self) -> None:
        if self._service:
            await self._service.close()

    async def _has_open_tasks(self) -> bool:
        return bool(await self.database.read(code_tasks.still_open))

    async def _load(self) -> "CodeService":
        service = self._service or await asyncio.to_thread(self.make_service)  # a slow import
        self._service = self._service or service
        return self._service


def _is_code(turn: Turn) -> bool:
    return "code" in turn.mode.tools
