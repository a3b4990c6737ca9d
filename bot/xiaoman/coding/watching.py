"""What a command does to the folder: noticed, held to the contract, and put in the journal."""

import asyncio
import contextlib
import math
import os
import re
import shutil
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pydantic import BaseModel

from xiaoman.coding import patches
from xiaoman.coding.changes import Changes, described
from xiaoman.coding.fence import fence_for, is_behind
from xiaoman.coding.record import Record
from xiaoman.coding.snapshot import Snapshot, copy_of, is_opaque
from xiaoman.files import reverting
from xiaoman.files.entries import FOLDER, Entry
from xiaoman_harness.messages import new_id
from xiaoman_memory import file_changes
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.file_changes import Change

PULSE_SECONDS = 1
DRAFT = re.compile(r"(.*/)?\.xiaoman-\w+\.partial")


class Watch(BaseModel):
    """The folder before a command. It is on disk, for the case that the command is cut short."""

    before: Snapshot
    fence: list[str]
    strays: list[str] = []


@dataclass(frozen=True)
class Watcher:
    changes: Changes

    @property
    def record(self) -> Record:
        return self.changes.record

    @contextlib.asynccontextmanager
    async def watching(self, can_fence: bool) -> AsyncIterator[Watch]:
        """If the block is cut short, `recover` does the rest."""
        before = await self.changes.snapshot()
        fence = (
            await asyncio.to_thread(fence_for, self.record.contract, before) if can_fence else []
        )
        await asyncio.to_thread(self._store_watch, watch := Watch(before=before, fence=fence))
        self.record.watching = True
        await self.changes.witness()
        pulse = asyncio.create_task(_pulse(self._watch_file))
        try:
            yield watch
        finally:
            pulse.cancel()
        await self._account_for(watch)

    async def recover(self) -> None:
        """After a stop or a crash: learn what the last step had changed by then."""
        if self.record.watching:
            with contextlib.suppress(FileNotFoundError):  # a restored backup has no snapshots
                watch = Watch.model_validate_json(
                    await asyncio.to_thread(self._watch_file.read_bytes)
                )
                last_pulse = (await asyncio.to_thread(self._watch_file.stat)).st_mtime
                await self._account_for(watch, until=last_pulse + 2 * PULSE_SECONDS)
        self.record.watching = False
        await asyncio.to_thread(_remove_drafts, await self.changes.journalled())

    async def drop_snapshots(self) -> None:
        await asyncio.to_thread(shutil.rmtree, self._store, ignore_errors=True)

    async def _account_for(self, watch: Watch, until: float = math.inf) -> None:
        """What was written after `until`, while she was down, is the owner's."""
        before, fence = watch.before, set(watch.fence)
        after = await self.changes.snapshot(like=before)
        names = [
            name
            for name in before.differences(after)
            if not (is_behind(name, fence) or DRAFT.fullmatch(name))
            and not any(is_opaque(each.found.get(name, Entry())) for each in (before, after))
        ]
        names = await asyncio.to_thread(_written_by, until, Path(self.record.folder), names)
        hers = self._within_contract(names, after)
        if strays := [name for name in names if name not in hers]:
            watch.strays = await self._revert(strays, before, after)
        rows = await asyncio.to_thread(self._rows, self.record.journal_name, hers, before, after)
        self.record.watching = False

        def store(db: Connection) -> None:
            file_changes.add_all(db, rows)
            self.record.save(db)

        await self._database.write(store)
        await self.changes.witness()

    def _within_contract(self, names: Sequence[str], after: Snapshot) -> set[str]:
        """With the folders that lead to them."""
        contract = self.record.contract
        hers = set(filter(contract.permits, names))
        ends = [*map(PurePosixPath, hers), *contract.stems]
        ways = {str(folder) for path in ends for folder in path.parents}
        return hers | {
            n for n in names if n in ways and after.found.get(n, Entry(FOLDER)).digest == FOLDER
        }

    async def _revert(self, names: Sequence[str], before: Snapshot, after: Snapshot) -> list[str]:
        """A patch keeps them, since the owner may have made a file at that very moment."""
        key = f"stray-{self.record.id}-{new_id()[:6]}"
        rows = await asyncio.to_thread(self._rows, key, names, before, after)
        await self._database.write(file_changes.add_all, rows)
        changes = await self._database.read(file_changes.of_task, key)
        found, patch = (
            await patches.differences(self._database, changes),
            self.changes.patch.with_stem(key),
        )
        await asyncio.to_thread(lambda: patches.store(patch, patches.patch_of(found)))
        await self.changes.take_back(changes)
        if reverted := reverting.names_of(changes):
            self.record.strays[str(patch)] = reverted
        await self.changes.witness(
            *(f"out of scope: {described(change)}, in {patch}" for change in changes)
        )
        return reverted

    def _rows(
        self, task: str, names: Iterable[str], before: Snapshot, after: Snapshot
    ) -> list[tuple[Change, bytes | None]]:
        rows, now = [], self.changes.project.parts.clock.now().timestamp()
        for name in sorted(names):
            old, new = before.found.get(name, Entry()), after.found.get(name, Entry())
            path = str(Path(self.record.folder, name))
            change = Change(task, path, name, old.digest, new.digest, now, old.mode, new.mode)
            rows.append((change, copy_of(old, self._store).read_bytes() if old.digest else None))
        return rows

    def _store_watch(self, watch: Watch) -> None:
        fence = set(watch.fence)
        at_risk = [name for name in watch.before.found if not is_behind(name, fence)]
        self.changes.project.scanner.keep(watch.before, at_risk, self._store)
        self._watch_file.write_text(watch.model_dump_json(), encoding="utf-8")

    @property
    def _store(self) -> Path:
        return self.changes.project.parts.settings.home.snapshots / str(self.record.id)

    @property
    def _watch_file(self) -> Path:
        return self._store / "watch.json"

    @property
    def _database(self) -> Database:
        return self.changes.project.parts.database


async def _pulse(file: Path) -> None:
    """A command dies with her, so the file's time tells until when it ran."""
    while True:
        await asyncio.sleep(PULSE_SECONDS)
        await asyncio.to_thread(os.utime, file)


def _written_by(moment: float, root: Path, names: Sequence[str]) -> list[str]:
    paths = {name: root / name for name in names}
    return [
        n
        for n, path in paths.items()
        if not os.path.lexists(path) or path.lstat().st_ctime < moment
    ]


def _remove_drafts(changes: Sequence[Change]) -> None:
    """A write that was cut short leaves its draft beside the file."""
    for folder in {Path(change.path).parent for change in changes}:
        for draft in folder.glob(".xiaoman-*.partial"):
            draft.unlink(missing_ok=True)
