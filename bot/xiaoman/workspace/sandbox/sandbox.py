"""Finds the system's sandbox, and runs a command line in it."""

import asyncio
import os
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from xiaoman.process.environment import COMMAND, ONLINE_COMMAND, child_environment
from xiaoman.workspace.sandbox import bubblewrap, git_history, programs, running, seatbelt
from xiaoman.workspace.sandbox.running import CommandResult, OutputBuffer
from xiaoman.workspace.sandbox.view import SandboxView
from xiaoman.workspace.scratch import scratch_folder

SECONDS_TO_PROBE = 20
NAMES_IN_A_NOTE = 10


@dataclass(frozen=True)
class Sandbox:
    """A sandbox program, and how to build its arguments."""

    name: str
    program: str
    arguments: Callable[[SandboxView, Path], list[str]]
    remedy: str

    async def run(
        self,
        command: str,
        view: SandboxView,
        seconds: float,
        variables: Mapping[str, str] | None = None,
        output: OutputBuffer | None = None,
    ) -> CommandResult:
        async with scratch_folder() as scratch:
            if view.repositories:
                view = await asyncio.to_thread(self._without_denied_history, view, scratch)
            arguments = await asyncio.to_thread(self.arguments, view, scratch)
            environment = child_environment(ONLINE_COMMAND if view.network else COMMAND)
            environment |= {"TMPDIR": str(scratch), **(variables or {})}
            program = [*view.network_entry, self.program, *arguments, *in_shell(command)]
            result = await running.run(program, view.workspace, environment, seconds, output)
        return replace(result, note=_note_on(view))

    def _without_denied_history(self, view: SandboxView, scratch: Path) -> SandboxView:
        # Git obeys the repository's config, so it runs in the sandbox.
        offline = replace(view, network=False, network_entry=())
        sandboxed = [self.program, *self.arguments(offline, scratch)]
        check = git_history.HistoryCheck(view.unreadable, tuple(view.hidden), sandboxed)
        found = [path for each in view.repositories if (path := git_history.to_hide(check, each))]
        return replace(view, denied=[*view.denied, *found])


def _note_on(view: SandboxView) -> str:
    """Names the denied files. Otherwise the model would report them as empty."""
    names = sorted(os.path.relpath(path, view.workspace) for path in view.denied)
    listed = ", ".join(names[:NAMES_IN_A_NOTE]) + ", …" * (len(names) > NAMES_IN_A_NOTE)
    return f"[Hidden by the owner's rules; do not work around it: {listed}]" if names else ""


@dataclass(frozen=True)
class NoSandbox:
    """Why this machine has no working sandbox, and how to get one."""

    why: str
    remedy: str = ""


SANDBOXES = {
    "linux": Sandbox(
        "bubblewrap",
        "bwrap",
        bubblewrap.arguments,
        "Install the package bubblewrap, and let it make user namespaces.",
    ),
    "darwin": Sandbox(
        "Seatbelt",
        "/usr/bin/sandbox-exec",
        seatbelt.arguments,
        "Start Xiaoman outside any other sandbox.",
    ),
}


def in_shell(command: str) -> list[str]:
    if sys.platform == "win32":
        return ["powershell", "-NoProfile", "-NonInteractive", "-Command", command]
    return [shutil.which("bash", path="/usr/bin:/bin") or "/bin/sh", "-c", "--", command]


async def probe() -> Sandbox | NoSandbox:
    """Finds the sandbox, and tests that it runs a command and hides a file from it."""
    sandbox = SANDBOXES.get(sys.platform)
    if sandbox is None:
        return NoSandbox("this system has none")
    program = shutil.which(sandbox.program)
    if program is None:
        return NoSandbox(f"{sandbox.name} is not installed", sandbox.remedy)
    sandbox = replace(sandbox, program=program)
    async with scratch_folder() as scratch:
        view = await asyncio.to_thread(_trial_view, scratch)
        test = "echo > made && ! cat ../outside && echo confined"
        tried = await sandbox.run(test, view, SECONDS_TO_PROBE)
    if tried.output.endswith("confined\n"):
        return sandbox
    said = " ".join(tried.output.split())[:200]
    return NoSandbox(f"{sandbox.name} does not work here ({said})", sandbox.remedy)


@dataclass
class SharedProbe:
    """Caches the result of `probe`, which has to run a trial command."""

    found: Sandbox | NoSandbox | None = None

    async def result(self) -> Sandbox | NoSandbox:
        self.found = self.found or await probe()
        return self.found


def _trial_view(folder: Path) -> SandboxView:
    (folder / "outside").touch()
    (folder / "inside").mkdir()
    return SandboxView(folder / "inside", False, programs.installed())
