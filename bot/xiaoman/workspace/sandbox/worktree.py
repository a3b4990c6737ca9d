"""Finds the Git folders of a workspace, which for a linked worktree lie outside it."""

import os
from dataclasses import dataclass
from pathlib import Path

from xiaoman.workspace.files import disk
from xiaoman_harness.tools import ToolFailure


@dataclass(frozen=True)
class GitFolders:
    """Where Git keeps a working folder's state. In a main folder, both are its `.git`."""

    own: Path
    """It has HEAD and the index."""
    common: Path
    """It has the objects, branches, config and hooks."""


def git_folders(root: Path) -> GitFolders | None:
    entry = root / ".git"
    if entry.is_dir() and not entry.is_symlink():
        return GitFolders(entry, entry)
    return linked_worktree(root)


def linked_worktree(root: Path) -> GitFolders | None:
    """A command can write a `.git` file that names any repository, so that must point back."""
    own = _named_in(root / ".git")
    if own is None or own.parent.name != "worktrees" or own.is_relative_to(root):
        return None
    is_named_back = _named_in(own / "gitdir") == root / ".git"
    return GitFolders(own, own.parent.parent) if is_named_back else None


def _named_in(file: Path) -> Path | None:
    try:
        text = os.fsdecode(disk.read(file, megabytes=1) or b"") if file.is_file() else ""
        name = text.removeprefix("gitdir:").strip()
        return Path(os.path.realpath(file.parent / name)) if name else None
    except (ToolFailure, OSError, ValueError):
        return None
