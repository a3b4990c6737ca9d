import asyncio
import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from xiaoman.component import component
from xiaoman.features.code import patches
from xiaoman.features.code.patches import FileDiff
from xiaoman.features.code.project import Project
from xiaoman.features.code.record import TaskRecord, Writer
from xiaoman.features.code.snapshot import Snapshot
from xiaoman.workspace.files import disk, rescue, reverting
from xiaoman.workspace.files.path_state import FOLDER, kind
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory import code_tasks, file_changes
from xiaoman_memory.database import Connection
from xiaoman_memory.file_changes import Change

ROLLED_BACK = -1  # in place of the number of an /undo
RESULTS_MEGABYTES = 10


@component
class TaskChanges:
    """A task's journalled file changes: it logs them, saves them as a patch, or reverts them."""

    project: Project
    record: TaskRecord

    @property
    def patch(self) -> Path:
        return self.project.settings.home.patches / f"task-{self.record.id}.patch"

    @property
    def rescue_folder(self) -> Path | None:
        return rescue.folder_for(self.project.settings.home, self.record.ended_journal_name)

    async def snapshot(self) -> Snapshot:
        return await asyncio.to_thread(self.project.scanner.take)

    async def journalled(self) -> list[Change]:
        changes = await self.project.database.read(file_changes.of_task, self.record.journal_name)
        root = Path(self.record.folder)
        return [c for c in changes if c.after == FOLDER or Path(c.path).is_relative_to(root)]

    async def differences(self) -> list[FileDiff]:
        changes = await self._without("command", "check")
        return await patches.differences(self.project.database, changes)

    async def names(self) -> list[str]:
        """The files that the task has changed, by a tool or by a command."""
        return reverting.names_of(await self._without("check"))

    async def unpatched(self) -> list[str]:
        """The ignored and very large files that are still as this task left them."""
        changes = await self.journalled()
        return reverting.names_of([c for c in changes if c.name in self.record.unpatched])

    async def log(self, *lines: str) -> None:
        """Logs the journal's new changes and then these lines, and saves the record."""
        record, now = self.record, self.project.clock.now().timestamp()
        new = [change for change in await self.journalled() if change.id > record.witnessed]
        record.witnessed = max((change.id for change in new), default=record.witnessed)
        results = await asyncio.to_thread(list, _results(new)) if new else []

        def store(db: Connection) -> None:
            for change, data in results:
                file_changes.keep_result(db, change, data)
            record.save(db)
            code_tasks.add_to_log(db, record.id, now, [*map(described, new), *lines])

        await self.project.database.write(store)

    async def save_patch(self) -> None:
        if found := await self.differences():
            self.record.changed = [each.name for each in found]
            await asyncio.to_thread(patches.save, self.patch, found)

    async def roll_back(self) -> dict[str, list[str]]:
        """Keeps what changed during a check, which may be the owner's edit.

        For a held task it also keeps what is not in the patch, since only the patch is reapplied.
        """
        spared: list[Writer] = ["check", "command"] if self.record.held else ["check"]
        return await self.revert(await self._without(*spared))

    async def revert(self, changes: Sequence[Change]) -> dict[str, list[str]]:
        reverter = reverting.Reverter(self.project.database, self.rescue_folder)
        outcomes = await reverter.revert(changes)
        done = [change for change in changes if change.name not in outcomes.get("failed", ())]
        await self.project.database.write(file_changes.mark, done, ROLLED_BACK)
        return outcomes

    async def _without(self, *writers: Writer) -> list[Change]:
        """The task's changes, without the unpatched paths that only these writers changed."""
        changes, unpatched = await self.journalled(), self.record.unpatched
        edited = {c.name for c in changes if _is_from_a_file_tool(c)}
        return [c for c in changes if unpatched.get(c.name) not in writers or c.name in edited]


def _results(changes: Sequence[Change]) -> Iterator[tuple[Change, bytes]]:
    """The new content of each file. With it, a commit can leave out the owner's later edits."""
    room = RESULTS_MEGABYTES * 2**20
    for change in changes:
        with contextlib.suppress(ToolFailure):
            data = disk.read(Path(change.path), megabytes=1) or b""
            if disk.digest(data) == change.after and b"\0" not in data and len(data) <= room:
                room -= len(data)
                yield change, data


def _is_from_a_file_tool(change: Change) -> bool:
    has_no_mode = change.before_mode is None and change.after_mode is None
    return has_no_mode and kind(change.after) == "file"


def described(change: Change) -> str:
    sides = ((change.before, change.before_mode), (change.after, change.after_mode))
    before, after = (f"{digest or 'none'}{f' {mode:o}' if mode else ''}" for digest, mode in sides)
    return f"changed {change.name}: {before} -> {after}"
