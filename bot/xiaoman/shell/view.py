"""What a command sees of this machine, whichever sandbox enforces it."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from xiaoman.files import closed
from xiaoman.files.workspace import Workspace
from xiaoman.shell import programs
from xiaoman_harness.tools import ToolFailure

SECONDS_TO_SCAN = 20
MOST_GUARDED = 500
TOO_LARGE = "the workspace is too large to hide its secrets from a command; use a smaller folder"


@dataclass(frozen=True)
class View:
    workspace: Path
    """The one folder that can be written."""
    network: bool
    readable: Sequence[Path]
    hidden: Sequence[Path] = ()
    frozen: Sequence[Path] = ()
    """In the workspace, but read-only."""
    pinned: Sequence[Path] = ()
    """Folders that cannot be renamed, or the next command would not know what they hold."""


Adapt = Callable[[View], View]
"""Changes what one command may write."""


def view_of(workspace: Workspace, also: Sequence[Path], network: bool) -> View:
    root, extra = workspace.real_root, [_real(path.expanduser()) for path in also]
    readable = [
        path
        for path in (*programs.installed(), *filter(Path.exists, extra))
        if not any(p.is_relative_to(root) or workspace.is_in_home(p) for p in (path, _real(path)))
    ]
    scanned = [root, *(path for path in extra if path in readable and path.is_dir())]
    guarded = dict(_scan(workspace, scanned))
    for path in (workspace.real_home, _real(Path(".env")), *_sockets()):
        if any(map(path.is_relative_to, (root, *readable))) and os.access(path, os.F_OK):
            guarded[path] = True
    hidden = [p for p in guarded if guarded[p] and not any(map(guarded.get, p.parents))]
    frozen = [p for p in guarded if not guarded[p] and not any(map(guarded.get, p.parents))]
    if len(hidden) + len(frozen) > MOST_GUARDED:
        raise ToolFailure(TOO_LARGE)
    by_place = [path for path in hidden if not closed.is_secret("", closed.fold(path.name))]
    pinned = {folder for path in by_place for folder in path.parents if root in folder.parents}
    writable = [folder for folder in pinned if not any(map(folder.is_relative_to, frozen))]
    return View(root, network, readable, hidden, frozen, writable)


def _scan(workspace: Workspace, roots: Sequence[Path]) -> Iterator[tuple[Path, bool]]:
    """Each path to guard, and whether to hide it rather than only keep it from being written."""
    deadline, folders = time.monotonic() + SECONDS_TO_SCAN, list(roots)
    while folders:
        if time.monotonic() > deadline:
            raise ToolFailure(TOO_LARGE)
        folder = folders.pop()
        entries = None if workspace.is_in_home(folder) else _entries(folder)
        if entries is None:
            yield folder, True
        folded = closed.fold(folder.name)
        for entry in entries or ():
            name = closed.fold(entry.name)
            is_secret = closed.is_secret(folded, name)
            if is_secret or name == ".git":
                real = _real(folder / entry.name)
                if any(root in real.parents for root in roots) and os.access(real, os.F_OK):
                    yield real, is_secret
            if entry.is_dir(follow_symlinks=False):
                folders += [] if is_secret else [folder / entry.name]
            elif not (entry.is_symlink() or entry.is_file()):  # a socket or a pipe
                yield folder / entry.name, True


def _entries(folder: Path) -> list[os.DirEntry[str]] | None:
    """None if it cannot be looked into, which a command could change."""
    try:
        with os.scandir(folder) as entries:
            return list(entries) if os.access(folder, os.X_OK) else None
    except FileNotFoundError:
        return []
    except OSError:
        return None


def _sockets() -> Iterator[Path]:
    """A read-only folder does not keep a command from a socket in it."""
    with contextlib.suppress(OSError):
        for line in Path("/proc/net/unix").read_bytes().splitlines():
            name = line.split(maxsplit=7)[-1]
            if name.startswith(b"/"):
                yield _real(Path(os.fsdecode(name)))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
