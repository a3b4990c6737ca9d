"""Commands that keep running while she works, such as a dev server."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from xiaoman.workspace.files import listing
from xiaoman.workspace.files.workspace import Workspace
from xiaoman.workspace.sandbox import private_network
from xiaoman.workspace.sandbox.running import CommandResult, OutputBuffer
from xiaoman.workspace.sandbox.shell import Shell
from xiaoman.workspace.sandbox.view import SandboxView
from xiaoman_harness.tools import ToolFailure

MOST_RUNNING, MOST_SECONDS = 4, 3600
SECONDS_TO_START, SECONDS_BETWEEN_CHECKS = 2, 1
READ_ONLY = (
    "[In the background only $TMPDIR and existing cache and build folders can be written. "
    "Its output is kept for you, so it needs no log file.]"
)


@dataclass(frozen=True)
class BackgroundCommand:
    """One command's task, and the output that the model has not read yet."""

    task: asyncio.Task[CommandResult]
    output: OutputBuffer


@dataclass
class BackgroundCommands:
    """The background commands of one job. They end with its task."""

    is_task_open: Callable[[], Awaitable[bool]]
    _commands: list[BackgroundCommand] = field(default_factory=list)
    _watcher: asyncio.Task[None] | None = None

    async def start(self, shell: Shell, command: str, network: bool) -> str:
        if len(self._running()) >= MOST_RUNNING:
            raise ToolFailure(f"{MOST_RUNNING} background commands are running; stop one first")
        output, has_begun = OutputBuffer(), asyncio.Event()
        task = asyncio.create_task(_run(shell, command, network, output, has_begun))
        self._commands.append(BackgroundCommand(task, output))
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._stop_when_task_ends())
        task.add_done_callback(lambda _: has_begun.set())
        await has_begun.wait()
        report = await self.read(len(self._commands), SECONDS_TO_START)
        if task.done() or not await shell.has_sandbox():
            return report
        if network:
            return f"{report}\n[Its ports are reached by the user, and by commands with `network`.]"
        if private_network.entry_to(shell.workspace.real_root):
            return f"{report}\n[Its ports are reached only by your commands without `network`.]"
        return f"{report}\n[To reach a port of it, both it and your command need `network`.]"

    async def read(self, number: int, seconds: float, stop: bool = False) -> str:
        """Its state and new output, once it has ended or `seconds` have passed."""
        if not 0 < number <= len(self._commands):
            raise ToolFailure(f"there is no background command {number}; each ends with its task")
        command = self._commands[number - 1]
        await asyncio.wait([command.task], timeout=seconds)
        if stop and command.task.cancel():
            await asyncio.wait([command.task])
        new = CommandResult(command.output.take(), None)
        lines = [f"[Background command {number}: {_state(command.task)}]", new.output.rstrip()]
        return "\n".join(filter(None, [*lines, READ_ONLY * new.was_blocked]))

    async def stop_all(self) -> None:
        running = self._running()
        self._commands.clear()
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    def _running(self) -> list[asyncio.Task[CommandResult]]:
        return [each.task for each in self._commands if not each.task.done()]

    async def _stop_when_task_ends(self) -> None:
        """A task that waits for the owner can be stopped or denied with no further turn."""
        while running := self._running():
            await asyncio.wait(running, timeout=SECONDS_BETWEEN_CHECKS)
            if self._running() and not await self.is_task_open():
                await self.stop_all()


async def _run(
    shell: Shell, command: str, network: bool, output: OutputBuffer, has_begun: asyncio.Event
) -> CommandResult:
    def adapt(view: SandboxView) -> SandboxView:
        """Undo cannot tell its writes from the owner's, so it may write only what needs no copy."""
        return shell.for_the_model(view).writing_only(list(_disposable(shell.workspace)))

    async with contextlib.AsyncExitStack() as stack:
        if not network and await shell.has_sandbox():
            await stack.enter_async_context(private_network.kept_open(shell.workspace.real_root))
        has_begun.set()
        return await shell.run(command, MOST_SECONDS, network, adapt=adapt, output=output)


def _state(task: asyncio.Task[CommandResult]) -> str:
    if not task.done():
        return "running"
    return "stopped" if task.cancelled() else task.result().ending


def _disposable(workspace: Workspace) -> Iterator[Path]:
    """The cache and build folders."""
    files = listing.list_folder(workspace)
    caches = (name for name in files.skipped if Path(name).name in listing.CACHES)
    built = (
        name
        for name, status in files.found.items()
        if status.is_ignored
        and status.is_folder
        and any(fnmatchcase(Path(name).name, each) for each in listing.BUILD_FOLDERS)
    )
    paths = (workspace.real_root / name for name in (*caches, *files.unlisted, *built))
    return (path for path in paths if path.is_dir() and not path.is_symlink())
