"""Runs Git in the sandbox, since Git runs whatever the repository's config names."""

import asyncio
import contextlib
import shlex
from dataclasses import replace

from xiaoman.features.code.turn import CodeTurn
from xiaoman.workspace.sandbox.view import SandboxView
from xiaoman.workspace.sandbox.worktree import GitFolders, git_folders
from xiaoman_harness.tools import ToolFailure

SECONDS, SECONDS_TO_WRITE = 50, 600
CAN_RUN_CODE = ("config", "config.worktree", "hooks", "modules", "worktrees")
IN_A_WORKTREE = ("config.worktree", "modules", "commondir", "gitdir")
GIT = ("git", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "safe.directory=*")


async def read_git(turn: CodeTurn, *arguments: str) -> str:
    await _require_sandbox(turn)
    ran = await turn.shell.run(shlex.join([*GIT, *arguments]), SECONDS, adapt=_for_git)
    if ran.code != 0:
        raise ToolFailure(ran.report[:1000])
    return ran.output.rstrip("\n")


async def write_git(turn: CodeTurn, script: str) -> str:
    """Lets Git write `.git`, except the config and hooks that the owner's own Git would run."""
    await _require_sandbox(turn)
    folders = await asyncio.to_thread(folders_of, turn)
    folder, own = folders.common, folders.own

    def open_git(view: SandboxView) -> SandboxView:
        (folder / "hooks").mkdir(exist_ok=True)
        protected = [p for p in folder.iterdir() if p.name in CAN_RUN_CODE and not p.is_symlink()]
        read_only = [*(path for path in view.read_only if path != folder), *protected]
        if own == folder:
            return replace(view.with_history(), read_only=read_only, pinned=[*view.pinned, folder])
        (own / "config.worktree").touch()  # or a hook could make one
        read_only += [p for p in own.iterdir() if p.name in IN_A_WORKTREE and not p.is_symlink()]
        return replace(view.with_history(), read_only=read_only, writable=[folder, own])

    try:
        ran = await turn.shell.run(script, SECONDS_TO_WRITE, adapt=open_git)
    finally:  # it would name another folder's config, and no main folder has one
        with contextlib.suppress(OSError):
            await asyncio.to_thread((folder / "commondir").unlink)
    if ran.code != 0:
        raise ToolFailure(ran.report)
    return ran.output.strip()


def folders_of(turn: CodeTurn) -> GitFolders:
    if folders := git_folders(turn.project.workspace.real_root):
        return folders
    raise ToolFailure("the workspace is not the top folder of a Git repository or worktree")


async def _require_sandbox(turn: CodeTurn) -> None:
    if not await turn.shell.has_sandbox():
        raise ToolFailure(
            "without a sandbox, Git could run whatever this repository's config names"
        )


def _for_git(view: SandboxView) -> SandboxView:
    """A hidden file would look deleted, so denied files are left out by name instead."""
    return replace(view.with_read_only(["."]).with_history(), denied=())
