"""Reading and writing whatever is at a path: a file, a link or a folder."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

from xiaoman.workspace.files import disk
from xiaoman_harness.tools import ToolFailure

FOLDER, LINK, OPAQUE = "folder", "link:", "opaque:"


@dataclass(frozen=True, slots=True)
class PathState:
    """The content hash and the mode of what is at a path."""

    digest: str | None = None
    """A file's hash, `LINK` and the hash of its target, `FOLDER`, or None if nothing is there."""
    mode: int | None = None


def opaque(size: int, modified: int, mode: int) -> PathState:
    """The state of a file that is too large to copy or is unreadable: its size and time."""
    return PathState(f"{OPAQUE}{size}-{modified}", stat.S_IMODE(mode))


def unlisted(path: Path) -> PathState:
    """The state of a path that is never read, such as `.git` or a secret: its inode."""
    return PathState(f"{OPAQUE}inode-{path.lstat().st_ino}")


def is_opaque(digest: str | None) -> bool:
    return (digest or "").startswith(OPAQUE)


def kind(digest: str | None) -> str | None:
    return digest and next((k for k in (FOLDER, LINK) if digest.startswith(k)), "file")


def read(path: Path) -> tuple[PathState, bytes | None]:
    """The state and the content. Raises `disk.FileChanged` for a path that cannot be read."""
    try:
        mode = (status := path.lstat()).st_mode
        if stat.S_ISLNK(mode):
            target = os.fsencode(os.readlink(path))  # noqa: PTH115 (a Path would tidy it)
            return PathState(f"{LINK}{disk.digest(target)}"), target
        if stat.S_ISDIR(mode):
            return PathState(FOLDER, stat.S_IMODE(mode)), b""
        if status.st_size > disk.MEGABYTES_TO_COPY * 2**20:
            return opaque(status.st_size, status.st_mtime_ns, mode), None
        data = disk.read(path, disk.MEGABYTES_TO_COPY)
    except (FileNotFoundError, NotADirectoryError):
        return PathState(), None
    except (OSError, ToolFailure):
        raise disk.FileChanged(path) from None
    return PathState(disk.digest(data), stat.S_IMODE(mode)), data


def write(path: Path, state: PathState, data: bytes | None, now: PathState) -> None:
    """Replaces `now` with `state`. If that has no mode, a file keeps its own."""
    if disk.has_link(path.parent):
        raise disk.FileChanged(path)
    old, new = kind(now.digest), kind(state.digest)
    try:
        if old == FOLDER and new != FOLDER:
            path.rmdir()
        elif old == LINK or (old == "file" and new != "file"):
            if read(path)[0] != now:
                raise disk.FileChanged(path)
            path.unlink()
        if new == FOLDER:
            path.mkdir(parents=True, exist_ok=True)
            path.chmod(state.mode or stat.S_IMODE(path.stat().st_mode))
        elif new == LINK:
            path.symlink_to(os.fsdecode(data or b""))
        elif new:
            disk.replace(path, data or b"", now.digest if old == new else None, state.mode)
    except OSError as error:
        raise ToolFailure(f"cannot write {path.name}: {error.strerror}") from None
