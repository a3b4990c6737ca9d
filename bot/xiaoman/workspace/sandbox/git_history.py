"""Whether Git holds a copy of a secret or denied file, which `git show` would print."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import field
from functools import lru_cache
from pathlib import Path

from xiaoman.component import component
from xiaoman.process.environment import COMMAND, child_environment
from xiaoman.workspace.permissions.paths import PathSet
from xiaoman.workspace.sandbox.worktree import linked_worktree

SECONDS = 60
GIT = ("git", "-c", "core.fsmonitor=false", "-c", "safe.directory=*")
LISTINGS = (
    ("ls-files", "-z"),
    (
        *("log", "--all", "--reflog", "--full-history", "--root", "-c", "--no-renames"),
        *("--name-only", "--format=", "-z"),
    ),
)


@component
class HistoryCheck:
    """The paths to look for in Git's history, and the sandbox to run Git in."""

    denied: PathSet
    secrets: tuple[Path, ...]
    sandbox: Sequence[str] = field(compare=False)  # its scratch folder differs each time


def to_hide(check: HistoryCheck, repository: Path) -> Path | None:
    """The folder with this `.git`'s history, if its index, commits or stashes hold such a file.

    Also if Git cannot tell. Call it in a thread.
    """
    trees: dict[Path, Path | None]
    if linked := linked_worktree(repository.parent):
        history, trees = (
            linked.common,
            dict.fromkeys((linked.own, linked.common), repository.parent),
        )
    elif repository.is_dir():
        modules = (index.parent for index in repository.glob("modules/**/index"))
        history, trees = repository, dict.fromkeys((repository, *modules))
    else:  # a submodule's history lies in another `.git`
        return None
    try:
        times = tuple(map(_times, trees))
        holds_one = any(_ask_git(check, folder, tree, times) for folder, tree in trees.items())
    except (OSError, subprocess.SubprocessError):
        return history
    return history if holds_one else None


def _times(folder: Path) -> tuple[int, ...]:
    """The times of the index and the object folders, which change with each new object."""
    watched = sorted([*folder.glob("objects/*"), *folder.glob("index")])
    return tuple(path.stat().st_mtime_ns for path in watched)


@lru_cache(maxsize=64)
def _ask_git(
    check: HistoryCheck, folder: Path, given_tree: Path | None, _cache_key: object
) -> bool:
    def ask(*arguments: str) -> str:
        command = [*check.sandbox, *GIT, "-C", str(folder), f"--git-dir={folder}", *arguments]
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=child_environment(COMMAND),
            timeout=SECONDS,
            check=True,
        )
        return os.fsdecode(done.stdout)

    tree = given_tree or Path(
        os.path.normpath(folder / ask("config", "--default=..", "core.worktree").strip())
    )

    def listed(*pathspecs: str) -> Iterator[str]:
        for listing in LISTINGS:
            yield from filter(None, set(ask(*listing, "--", *pathspecs).split("\0")))

    # Git finds a few named paths far quicker than it lists all.
    names = [path.relative_to(tree).as_posix() for path in check.secrets if tree in path.parents]
    if names and any(listed(*(f":(top,literal){name}" for name in names))):
        return True
    return bool(check.denied) and any(tree / name in check.denied for name in listed())
