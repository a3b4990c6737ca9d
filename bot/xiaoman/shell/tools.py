"""The tool that runs a command."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from xiaoman.files.workspace import Workspace
from xiaoman.phrases import Language, say
from xiaoman.shell import running
from xiaoman.shell.environment import environment
from xiaoman.shell.running import Finished
from xiaoman.shell.sandbox import NoSandbox, SharedProbe, in_shell
from xiaoman.shell.settings import ShellSettings
from xiaoman.shell.view import Adapt, view_of
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, ToolFailure, tool

MOST_SECONDS = 1800
LONGEST_COMMAND = 30_000


@dataclass(frozen=True)
class Shell:
    workspace: Workspace
    settings: ShellSettings
    language: Language
    probe: SharedProbe

    async def run(
        self,
        command: str,
        seconds: float,
        network: bool = False,
        adapt: Adapt = lambda view: view,
    ) -> Finished:
        """Without a sandbox, `adapt` has no effect."""
        folder, sandbox = self.workspace.real_root, await self.probe.result()
        try:
            await asyncio.to_thread(folder.mkdir, parents=True, exist_ok=True)
            if isinstance(sandbox, NoSandbox):
                return await running.run(in_shell(command), folder, environment(network), seconds)
            also = self.settings.readable
            view = await asyncio.to_thread(lambda: adapt(view_of(self.workspace, also, network)))
            return await sandbox.run(command, view, seconds)
        except OSError as error:
            raise ToolFailure(f"the command could not start: {error}") from None


async def _runs(shell: Shell, command: str, seconds: int, network: bool) -> Intent:
    if not command.strip() or "\0" in command or len(command) > LONGEST_COMMAND:
        raise ToolFailure(f"a command has 1 to {LONGEST_COMMAND:,} characters, and no NUL")
    folder = await asyncio.to_thread(shell.workspace.resolve, ".")
    warning = say(shell.language, "files.command_network") if network else ""
    if isinstance(await shell.probe.result(), NoSandbox):
        warning = say(shell.language, "files.command_unconfined")
    return Intent(Risk.COMMAND, command, f"{folder}$ {command}", warning)


@tool(effect=Effect.ONCE, family="shell", intent=_runs, foreign=True, timeout=MOST_SECONDS + 60)
async def run_command(
    shell: Shell,
    command: str,
    seconds: Annotated[int, Field(ge=1, le=MOST_SECONDS)] = 120,
    network: bool = False,
) -> str:
    """Run a shell command in the workspace, for 120 seconds unless told. Other folders are out of
    reach, .git is read-only, secret files look empty, and nothing stays running. Set `network`
    only if it needs that."""
    return (await shell.run(command, seconds, network)).report
