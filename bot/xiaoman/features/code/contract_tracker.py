import asyncio
import contextlib
import stat
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from xiaoman.component import component
from xiaoman.features.code import patches
from xiaoman.features.code.changes import ROLLED_BACK, TaskChanges, described
from xiaoman.features.code.contract import Contract
from xiaoman.features.code.file_kinds import TEST, TEST_SETUP
from xiaoman.features.code.record import TaskRecord, Writer
from xiaoman.workspace.files import reverting
from xiaoman.workspace.files.change_tracker import ChangeTracker, DetectedChange
from xiaoman.workspace.files.listing import Listing
from xiaoman.workspace.files.path_state import FOLDER, is_opaque
from xiaoman.workspace.files.protection import MOST_MOUNTS, Protection
from xiaoman_harness.messages import new_id
from xiaoman_memory import file_changes
from xiaoman_memory.file_changes import Change


@component
class ContractTracker:
    """Journals what a task's commands change within its contract, and reverts the rest.

    It also picks their read-only paths. No change there can come from the command, so the owner
    can keep editing those files.
    """

    changes: TaskChanges

    @property
    def record(self) -> TaskRecord:
        return self.changes.record

    async def plan(
        self, writer: Writer, can_restrict: bool, unlock: Collection[str] = ()
    ) -> Protection:
        """Without `can_restrict`, nothing is read-only, so what is too large to copy is exposed."""
        if not can_restrict:
            return await self.files.plan(["."])
        unlock = [*self.record.unlocked, *unlock]
        if writer == "command":
            return await self.files.plan(unlock, partial(_outside_contract, self.record.contract))
        changed = {change.name for change in await self.changes.journalled()}
        return await self.files.plan(unlock, partial(_under_check, changed))

    @contextlib.asynccontextmanager
    async def tracking(self, writer: Writer, protection: Protection) -> AsyncIterator[list[str]]:
        """On exit, the list gets the reverted files. If it is cancelled, call `recover`."""
        self.record.writer, strays = writer, list[str]()
        await self.changes.log()
        async with self.files.lock:
            async with self.files.tracking(protection):
                yield strays
            strays += await self._apply_contract(await self.files.compare())

    async def recover(self) -> None:
        """After a stop or a crash, journals what the last command had changed."""
        if found := await self.files.compare(was_cut_short=True):
            await self._apply_contract(found)
        await self.files.finish()
        await asyncio.to_thread(_remove_temporary_files, await self.changes.journalled())

    async def _apply_contract(self, found: Sequence[DetectedChange]) -> list[str]:
        record, strays = self.record, list[str]()
        unpatched = {f.change.name for f in found if f.is_ignored or _is_too_large(f.change)}
        others = [each for each in found if each.change.name not in unpatched]
        if record.writer == "command":
            names = self._within_contract([each.change for each in found])
            strays = await self._revert([f for f in others if f.change.name not in names])
        else:
            # The owner may be at work while the checks run, so nothing is reverted.
            names = set()
            existing = [f for f in others if f.change.before not in (None, FOLDER)]
            await self._report_overwritten(existing)
        for name in unpatched:
            if record.unpatched.get(name) != "command":
                record.unpatched[name] = record.writer
        await self.changes.log()
        names |= unpatched
        await self.files.journal([each for each in found if each.change.name in names])
        await self.files.finish()
        await self.changes.log()
        return strays

    def _within_contract(self, changes: Sequence[Change]) -> set[str]:
        """The changed paths that the contract permits, and the folders that lead to them."""
        contract = self.record.contract
        permitted = {change.name for change in changes if contract.permits(change.name)}
        ends = [*map(PurePosixPath, permitted), *contract.stems]
        parents = {str(folder) for path in ends for folder in path.parents}
        folders = {c.name for c in changes if c.after in (None, FOLDER)}
        return permitted | (folders & parents)

    async def _revert(self, found: Sequence[DetectedChange]) -> list[str]:
        """Saves them as a patch first, since the owner may have made a file at that moment."""
        if not found:
            return []
        changes, patch = await self._as_patch(found)
        await self.changes.revert(changes)
        if reverted := reverting.names_of(changes):
            self.record.strays[str(patch)] = reverted
        await self.changes.log(
            *(f"out of scope: {described(change)}, in {patch}" for change in changes)
        )
        return reverted

    async def _report_overwritten(self, found: Sequence[DetectedChange]) -> None:
        if found:
            changes, patch = await self._as_patch(found)
            await self.changes.project.database.write(file_changes.mark, changes, ROLLED_BACK)
            self.record.overwritten[str(patch)] = reverting.names_of(changes)

    async def _as_patch(self, found: Sequence[DetectedChange]) -> tuple[list[Change], Path]:
        key = f"stray-{self.record.id}-{new_id()[:6]}"
        await self.files.journal([replace(f, change=replace(f.change, task=key)) for f in found])
        changes = await self.changes.project.database.read(file_changes.of_task, key)
        differences = await patches.differences(self.changes.project.database, changes)
        patch = self.changes.patch.with_stem(key)
        await asyncio.to_thread(patches.save, patch, differences)
        return changes, patch

    @property
    def files(self) -> ChangeTracker:
        project = self.changes.project
        store = project.settings.home.snapshots / str(self.record.id)
        task = self.record.journal_name
        return ChangeTracker(project.workspace, project.database, project.clock, task, store)


def _outside_contract(contract: Contract, listing: Listing) -> list[str]:
    """The fewest paths that cover what the contract does not permit, folders first."""
    # Ignored paths stay writable too: that is where builds put their output.
    free = {n for n, status in listing.found.items() if status.is_ignored or contract.permits(n)}
    inner = [*map(PurePosixPath, (*free, *listing.unlisted)), *(s / "_" for s in contract.stems)]
    free |= {str(folder) for path in inner for folder in path.parents} | {"."}
    off_limits = [
        name
        for name, status in listing.found.items()
        # To mount a link would be to mount what it points at.
        if name not in free
        and str(PurePosixPath(name).parent) in free
        and not stat.S_ISLNK(status.mode)
    ]
    return sorted(off_limits, key=lambda name: not listing.found[name].is_folder)[:MOST_MOUNTS]


def _under_check(changed: Collection[str], listing: Listing) -> list[str]:
    """A check must not rewrite what it checks: changed files first, then tests, then the rest.

    Files only, since tests and builds make new ones where they like.
    """
    files = [n for n, s in listing.found.items() if stat.S_ISREG(s.mode) and not s.is_ignored]
    files.sort(key=lambda n: (n not in changed, not (TEST.search(n) or TEST_SETUP.search(n))))
    return files[:MOST_MOUNTS]


def _is_too_large(change: Change) -> bool:
    return is_opaque(change.before) or is_opaque(change.after)


def _remove_temporary_files(changes: Sequence[Change]) -> None:
    """An interrupted write leaves a temporary file beside its target."""
    for folder in {Path(change.path).parent for change in changes}:
        for temporary in folder.glob(".xiaoman-*.partial"):
            temporary.unlink(missing_ok=True)
