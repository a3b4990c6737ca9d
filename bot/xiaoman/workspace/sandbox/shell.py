import asyncio
import os
import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from xiaoman.component import component
from xiaoman.i18n.markup import name_list
from xiaoman.process.environment import COMMAND, ONLINE_COMMAND, child_environment
from xiaoman.settings.sections.shell import ShellSettings
from xiaoman.workspace.files.protection import Protection
from xiaoman.workspace.files.workspace import Workspace
from xiaoman.workspace.sandbox import private_network, programs, running
from xiaoman.workspace.sandbox.home_files import with_home_files
from xiaoman.workspace.sandbox.running import CommandResult, OutputBuffer
from xiaoman.workspace.sandbox.sandbox import NoSandbox, Sandbox, SharedProbe, in_shell
from xiaoman.workspace.sandbox.view import SandboxView, view_of
from xiaoman_harness.tools import ToolFailure

Adapter = Callable[[SandboxView], SandboxView]
VENV_PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"


@component
class Shell:
    """Runs command lines in a workspace, in the sandbox if there is one."""

    workspace: Workspace
    settings: ShellSettings
    probe: SharedProbe
    python: Path | None = None
    """A virtual environment that comes first on the PATH."""

    async def has_sandbox(self) -> bool:
        return isinstance(await self.probe.result(), Sandbox)

    async def run(
        self,
        command: str,
        seconds: float,
        network: bool = False,
        read_only: Collection[str] = (),
        adapt: Adapter = lambda view: view,
        output: OutputBuffer | None = None,
    ) -> CommandResult:
        """Without a sandbox, `read_only` and `adapt` have no effect."""
        folder, sandbox = self.workspace.real_root, await self.probe.result()
        try:
            await asyncio.to_thread(folder.mkdir, parents=True, exist_ok=True)
            if isinstance(sandbox, NoSandbox):
                variables = child_environment(ONLINE_COMMAND if network else COMMAND)
                variables |= self._python_variables()
                return await running.run(in_shell(command), folder, variables, seconds, output)
            view = await asyncio.to_thread(view_of, self.workspace, self.settings.readable, network)
            view = await asyncio.to_thread(lambda: adapt(view.with_read_only(read_only)))
            return await sandbox.run(command, view, seconds, self._python_variables(), output)
        except OSError as error:
            raise ToolFailure(f"the command could not start: {error}") from None

    def for_the_model(self, view: SandboxView) -> SandboxView:
        """Adds what her own commands get, and a project's checks or Git do not."""
        if self.python:
            base = programs.toolchain(Path(sys.base_prefix))
            readable = programs.outermost([*view.readable, *base])
            view = replace(view, readable=readable, opened=[self.python])
        entry = () if view.network else private_network.entry_to(view.workspace)
        return with_home_files(replace(view, network_entry=entry), self.workspace)

    async def unlocked(self, paths: Collection[str]) -> list[str]:
        """The names that a command may change without a copy: all, if there is no sandbox."""
        if not await self.has_sandbox():
            return ["."]
        names = (self.workspace.name(self.workspace.resolve(path)) for path in paths)
        return await asyncio.to_thread(list, names)

    def _python_variables(self) -> dict[str, str]:
        if not self.python:
            return {}
        path = os.pathsep.join([str(self.python / VENV_PROGRAMS), *os.get_exec_path()])
        return {"PATH": path, "MATPLOTLIBRC": str(self.python), "PYTHONUTF8": "1"}


def read_only_hint(protection: Protection, result: CommandResult) -> str:
    """Tells the model why a write may have failed."""
    if not protection.locked or not (result.code or result.was_blocked):
        return ""
    return (
        f"\n[Read-only, since undo can keep no copy: {name_list(protection.locked)}. If the task "
        "must change or move one, run it again with that path in `unlock`, which asks the user.]"
    )
