import asyncio
from dataclasses import dataclass
from pathlib import Path

from xiaoman.component import component
from xiaoman.workspace.files import disk
from xiaoman.workspace.files.path_state import FOLDER
from xiaoman.workspace.files.workspace import Workspace
from xiaoman_harness.clock import Clock
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory import file_changes
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.file_changes import Change


@dataclass(frozen=True)
class OpenFile:
    """A file that may be written, as it was when it was read."""

    path: Path
    name: str
    data: bytes | None
    """None if it does not exist."""


@component
class Editor:
    """Writes files for the tools. It journals each change first, so that it can be undone."""

    workspace: Workspace
    database: Database
    clock: Clock
    task: str
    """`/undo` reverts all changes of one task together. If empty, nothing is journalled."""

    async def open(self, given: str) -> OpenFile:
        def load() -> OpenFile:
            path = self.workspace.writable(given)
            return OpenFile(path, self.workspace.name(path), disk.read(path))

        return await asyncio.to_thread(load)

    async def save(self, file: OpenFile, data: bytes) -> None:
        """Raises `disk.FileChanged` if the file is no longer as it was when it was opened."""
        if len(data) > disk.MEGABYTES * 2**20:
            raise ToolFailure(f"{file.name} would be larger than the limit of {disk.MEGABYTES} MB")
        if data == file.data:
            return
        *folders, change = await asyncio.to_thread(self._describe, file, data)

        def journal(db: Connection) -> list[int]:
            made = [file_changes.add(db, folder, None) for folder in folders]
            return [*made, file_changes.add(db, change, file.data)]

        numbers = await self.database.write(journal) if self.task else []
        try:
            await asyncio.to_thread(disk.replace, file.path, data, change.before)
        except ToolFailure:
            await self.database.write(file_changes.remove, numbers)
            raise

    def _describe(self, file: OpenFile, data: bytes) -> list[Change]:
        """Each folder that must be made for it, then the file."""
        now, new = self.clock.now().timestamp(), [p for p in file.path.parents if not p.exists()]
        before, after = disk.digest(file.data), disk.digest(data)
        return [
            *(Change(self.task, str(path), path.name, None, FOLDER, now) for path in new),
            Change(self.task, str(file.path), file.name, before, after, now),
        ]
