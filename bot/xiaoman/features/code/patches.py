"""A task's changes as a patch for `git apply`. Git runs here without any config or hooks."""

import asyncio
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from xiaoman.home.private_files import write_private
from xiaoman.process.environment import COMMAND, child_environment
from xiaoman.workspace.files import disk, path_state
from xiaoman.workspace.files.path_state import FOLDER, PathState
from xiaoman.workspace.files.reverting import by_path, old_version
from xiaoman.workspace.sandbox import running
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory.database import Database
from xiaoman_memory.file_changes import Change

NO_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": os.devnull}
BINARY = re.compile(
    rb"^GIT binary patch\n(?:(?:literal|delta) \d+\n(?:\S++\n)*+\n)++", re.MULTILINE
)
LONGEST_SHOWN = 1_000_000
DIFF = ("diff", "--no-index", "--binary", "--no-prefix", "--no-renames")


Version = tuple[PathState, bytes | None]
"""A file's state and content."""
ABSENT: Version = PathState(), None


@dataclass(frozen=True)
class FileDiff:
    """One file before the task's first change to it, and now."""

    name: str
    old: Version
    new: Version

    @property
    def is_new(self) -> bool:
        return self.old[0].digest is None

    @property
    def is_deleted(self) -> bool:
        return self.new[0].digest is None


async def differences(database: Database, changes: Sequence[Change]) -> list[FileDiff]:
    found = []
    for each in by_path(changes):
        first, data = each[0], await old_version(database, each[0])
        try:
            new = await asyncio.to_thread(version_at, Path(first.path))
        except disk.FileChanged:
            new = ABSENT
        mode = next((c.before_mode for c in each if c.before_mode is not None), new[0].mode)
        before = PathState(first.before, mode if path_state.kind(first.before) == "file" else None)
        old = ABSENT if first.before in (None, FOLDER) else (before, data)
        if old[0] != new[0] and not path_state.is_opaque(new[0].digest):
            found.append(FileDiff(first.name, old, new))
    return sorted(found, key=lambda difference: difference.name)


def patch_of(found: Sequence[FileDiff]) -> bytes:
    if not found:
        return b""
    with tempfile.TemporaryDirectory(prefix="xiaoman-") as made:
        scratch = Path(made).resolve()
        write_tree(scratch / "a", {each.name: each.old for each in found})
        write_tree(scratch / "b", {each.name: each.new for each in found})
        return _git(scratch, "-c", "core.quotePath=false", *DIFF, "a", "b").stdout


def write_tree(folder: Path, files: Mapping[str, Version]) -> None:
    """Makes a new folder that holds these files."""
    folder.mkdir()
    for name, (state, data) in files.items():
        if state.digest:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            path_state.write(folder / name, state, data, PathState())


def apply(patch: Path, folder: Path) -> None:
    """Applies the whole patch, or none of it."""
    done = _git(folder, "apply", "--whitespace=nowarn", str(patch))
    if done.returncode:
        raise ToolFailure(done.stderr.decode(errors="replace").strip())


def save(path: Path, found: Sequence[FileDiff]) -> None:
    store(path, patch_of(found))


def store(path: Path, data: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    write_private(path, data)


def readable(patch: bytes) -> str:
    shown = BINARY.sub(b"[binary]\n", patch)
    text = running.readable(shown[:LONGEST_SHOWN]).rstrip("\n")
    return f"{text}\n[…]" if len(shown) > LONGEST_SHOWN else text


def version_at(path: Path) -> Version:
    """As Git sees it: a folder, or a path behind a link, is no file. Raises `disk.FileChanged`."""
    state, data = ABSENT if disk.has_link(path.parent) else path_state.read(path)
    return ABSENT if state.digest == FOLDER else (state, data)


def _git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    variables = child_environment(COMMAND) | NO_CONFIG
    return subprocess.run(["git", *arguments], cwd=folder, env=variables, capture_output=True)
