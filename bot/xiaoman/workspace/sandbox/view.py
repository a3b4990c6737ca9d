import contextlib
import os
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import Self

from xiaoman.workspace.files import secret_files
from xiaoman.workspace.files.workspace import Workspace
from xiaoman.workspace.permissions.paths import PathSet
from xiaoman.workspace.sandbox import programs
from xiaoman.workspace.sandbox.worktree import linked_worktree
from xiaoman_harness.tools import ToolFailure

SECONDS_TO_SCAN = 20
MOST_RESTRICTED = 500
TOO_LARGE = (
    "the workspace is too large to hide its secrets and denied files from a command; "
    "use a smaller folder"
)


class Restriction(Enum):
    """Why a command is kept from a path."""

    SECRET = auto()
    DENIED = auto()
    READ_ONLY = auto()


@dataclass(frozen=True)
class SandboxView:
    """Which paths a command can read and write, whichever sandbox enforces it."""

    workspace: Path
    """The folder that can be written."""
    network: bool
    readable: Sequence[Path]
    hidden: Sequence[Path] = ()
    read_only: Sequence[Path] = ()
    """Parts of the workspace."""
    pinned: Sequence[Path] = ()
    """Folders that cannot be renamed, or the next command would not know what they hold."""
    denied: Sequence[Path] = ()
    """Hidden too, by the owner's rules."""
    repositories: Sequence[Path] = ()
    """Each `.git`. It is hidden if its history holds a path that is `hidden` or `unreadable`."""
    unreadable: PathSet = field(default_factory=PathSet)
    opened: Sequence[Path] = ()
    """Readable, also inside a hidden folder."""
    writable: Sequence[Path] = ()
    """Writable, also outside the workspace or inside a read-only folder."""
    network_entry: Sequence[str] = ()
    """The program that joins the network of the folder's background commands, if there are any."""

    def writing_only(self, folders: Collection[Path]) -> Self:
        """Makes the rest of the workspace read-only. It opens nothing that was closed."""
        closed = {*self.read_only, *self.hidden, *self.denied}
        writable = [path for path in folders if closed.isdisjoint((path, *path.parents))]
        return replace(self.with_read_only(["."]), writable=writable[:MOST_RESTRICTED])

    def with_history(self) -> Self:
        """Shows each `.git`. Only for a Git command whose arguments the model did not choose."""
        return replace(self, repositories=())

    def with_read_only(self, names: Collection[str]) -> Self:
        """Also pins their folders, or a command could move a file by moving its folder."""
        root = self.workspace
        paths = {root / name for name in names}
        above = {folder for path in paths for folder in path.parents if root in folder.parents}
        pinned = [p for p in {*self.pinned, *above} if paths.isdisjoint((p, *p.parents))]
        return replace(self, read_only=[*self.read_only, *paths], pinned=pinned)


def view_of(workspace: Workspace, also: Sequence[Path], network: bool) -> SandboxView:
    root, extra = workspace.real_root, [_real(path.expanduser()) for path in also]
    repository = [linked.common] if (linked := linked_worktree(root)) else []
    readable = [
        path
        for path in (*programs.installed(network), *filter(Path.exists, extra), *repository)
        if not any(p.is_relative_to(root) or workspace.is_in_home(p) for p in (path, _real(path)))
    ]
    scanned = [root, *(path for path in extra if path in readable and path.is_dir())]
    restricted = dict(_scan(workspace, scanned))
    if workspace.unreadable.has_all_in(root) or workspace.unwritable.has_all_in(root):
        restricted.setdefault(root, Restriction.READ_ONLY)
    for path in (workspace.real_home, _real(Path(".env")), *_sockets()):
        if any(map(path.is_relative_to, (root, *readable))) and os.access(path, os.F_OK):
            restricted[path] = Restriction.SECRET
    unseen = {path for path, why in restricted.items() if why is not Restriction.READ_ONLY}
    outermost = {path: why for path, why in restricted.items() if unseen.isdisjoint(path.parents)}
    if len(outermost) > MOST_RESTRICTED:
        raise ToolFailure(TOO_LARGE)
    hidden, denied, read_only = (
        [p for p in outermost if outermost[p] is why] for why in Restriction
    )
    by_place = [
        *(path for path in hidden if not secret_files.is_secret("", secret_files.fold(path.name))),
        *denied,
        *(path for path in read_only if workspace.unwritable or workspace.unreadable),
    ]
    pinned = {folder for path in by_place for folder in path.parents if root in folder.parents}
    writable = [folder for folder in pinned if not any(map(folder.is_relative_to, read_only))]
    repositories = [p for p in read_only if p.name == ".git" and (hidden or workspace.unreadable)]
    return SandboxView(
        root,
        network,
        readable,
        hidden,
        read_only,
        writable,
        denied,
        repositories,
        workspace.unreadable,
    )


def _scan(workspace: Workspace, roots: Sequence[Path]) -> Iterator[tuple[Path, Restriction]]:
    deadline, folders = time.monotonic() + SECONDS_TO_SCAN, list(roots)
    has_rules = bool(workspace.unreadable or workspace.unwritable)
    while folders:
        if time.monotonic() > deadline:
            raise ToolFailure(TOO_LARGE)
        folder = folders.pop()
        entries = None if workspace.is_in_home(folder) else _entries(folder)
        if entries is None:
            yield folder, Restriction.SECRET
        folded = secret_files.fold(folder.name)
        for entry in entries or ():
            name, why = secret_files.fold(entry.name), None
            is_secret = secret_files.is_secret(folded, name)
            if is_secret or name == ".git":
                real = _real(folder / entry.name)
                if any(root in real.parents for root in roots) and os.access(real, os.F_OK):
                    yield real, Restriction.SECRET if is_secret else Restriction.READ_ONLY
            elif has_rules and (why := _by_rule(workspace, folder, entry)):
                yield folder / entry.name, why
            if entry.is_dir(follow_symlinks=False):
                folders += [] if is_secret or why is Restriction.DENIED else [folder / entry.name]
            elif not (entry.is_symlink() or entry.is_file()):  # a socket or a pipe
                yield folder / entry.name, Restriction.SECRET


def _by_rule(workspace: Workspace, folder: Path, entry: os.DirEntry[str]) -> Restriction | None:
    if entry.is_symlink():  # to mount a link would be to mount what it points at
        return None
    path, is_folder = folder / entry.name, entry.is_dir()

    def is_in(paths: PathSet) -> bool:
        return paths.has_all_in(path) if is_folder else path in paths

    if is_in(workspace.unreadable):
        return Restriction.DENIED
    is_read_only = is_in(workspace.unwritable) and not workspace.unwritable.has_all_in(folder)
    return Restriction.READ_ONLY if is_read_only else None


def _entries(folder: Path) -> list[os.DirEntry[str]] | None:
    """None if the folder cannot be listed. It is then hidden, since a command could chmod it."""
    try:
        with os.scandir(folder) as entries:
            return list(entries) if os.access(folder, os.X_OK) else None
    except FileNotFoundError:
        return []
    except OSError:
        return None


def _sockets() -> Iterator[Path]:
    """The machine's Unix sockets. They must be hidden, since read-only does not block them."""
    with contextlib.suppress(OSError):
        for line in Path("/proc/net/unix").read_bytes().splitlines():
            name = line.split(maxsplit=7)[-1]
            if name.startswith(b"/"):
                yield _real(Path(os.fsdecode(name)))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
