"""The shell's hooks. Its other modules are imported when first needed."""

import asyncio
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

from xiaoman.feature import Feature, Parts, Turn
from xiaoman.messaging.replies import Answer
from xiaoman.session import parking
from xiaoman.settings import Settings
from xiaoman.workspace.files.workspace import Workspace
from xiaoman_harness.clock import Clock
from xiaoman_harness.events import Ending
from xiaoman_harness.tools import Tool
from xiaoman_memory import inbox, sessions
from xiaoman_memory.database import Connection, Database

if TYPE_CHECKING:
    from xiaoman.features.shell.background import BackgroundCommands
    from xiaoman.features.shell.python import OwnPython
    from xiaoman.workspace.files.change_tracker import ChangeTracker
    from xiaoman.workspace.sandbox.sandbox import SharedProbe


def build(parts: Parts) -> Feature:
    hooks = ShellHooks(parts.settings, parts.database, parts.clock)
    return Feature(tools=hooks.tools, conclude=hooks.conclude, close=hooks.close)


@dataclass
class ShellHooks:
    """Offers the shell's tools, and cleans up after a task's commands."""

    settings: Settings
    database: Database
    clock: Clock
    _background: dict[str, "BackgroundCommands"] = field(default_factory=dict)
    """By space."""

    async def tools(self, turn: Turn) -> list[Tool]:
        if "shell" not in turn.mode.tools:
            return []
        from xiaoman.features.shell.background import BackgroundCommands
        from xiaoman.features.shell.tools import ShellTools, tools_for
        from xiaoman.workspace.sandbox.shell import Shell

        if tracker := self._tracker(turn):
            await tracker.record(was_cut_short=True)  # by a crash
        is_open = partial(self.database.read, _is_task_open, turn.space)
        background = self._background.setdefault(turn.space, BackgroundCommands(is_open))
        python = None if "code" in turn.mode.tools else self._python
        current = await asyncio.to_thread(python.current) if python else None
        workspace = Workspace.of(self.settings, turn.workspace)
        shell = Shell(workspace, self.settings.shell, self._probe, current)
        return tools_for(ShellTools(shell, turn.language, tracker, background, python))

    async def conclude(self, turn: Turn, ending: Ending, answer: Answer) -> Answer:
        if tracker := self._tracker(turn):
            await tracker.record(was_cut_short=True)  # by a stop
            if not ending.question:
                await tracker.drop_copies()
        may_end = turn.space in self._background and not ending.question
        # After talk in between, an earlier approval may still wait.
        if may_end and not await self.database.read(parking.open_approval, turn.space):
            await self._background.pop(turn.space).stop_all()
        return answer

    async def close(self) -> None:
        await asyncio.gather(*(each.stop_all() for each in self._background.values()))

    @cached_property
    def _probe(self) -> "SharedProbe":
        from xiaoman.workspace.sandbox.sandbox import SharedProbe

        return SharedProbe()

    @cached_property
    def _python(self) -> "OwnPython":
        from xiaoman.features.shell.python import OwnPython

        return OwnPython(self.settings.home.python, self.settings.shell.python_packages)

    def _tracker(self, turn: Turn) -> "ChangeTracker | None":
        """Code mode tracks its commands itself, under the contract."""
        if "shell" not in turn.mode.tools or "code" in turn.mode.tools:
            return None
        from xiaoman.workspace.files.change_tracker import ChangeTracker

        workspace, task = Workspace.of(self.settings, turn.workspace), str(turn.asker.id)
        store = self.settings.home.snapshots / f"work-{task}"
        return ChangeTracker(workspace, self.database, self.clock, task, store)


def _is_task_open(db: Connection, space: str) -> bool:
    is_asking = sessions.state(db, space).question or parking.open_approval(db, space)
    return bool(is_asking or inbox.open_in_space(db, space))
