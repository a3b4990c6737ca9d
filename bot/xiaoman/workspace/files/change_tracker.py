import asyncio
import contextlib
import hashlib
import json
import math
import os
import re
import shutil
import stat
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from weakref import WeakValueDictionary

from xiaoman.component import component
from xiaoman.home import Home
from xiaoman.home.private_files import write_private
from xiaoman.workspace.files import disk, path_state
from xiaoman.workspace.files.listing import FileStatus, Listing, is_unicode, is_within, list_folder
from xiaoman.workspace.files.path_state import FOLDER, LINK, PathState
from xiaoman.workspace.files.protection import Protection, protect
from xiaoman.workspace.files.workspace import Workspace
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import Json
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory import file_changes
from xiaoman_memory.database import Database
from xiaoman_memory.file_changes import Change

STATE_FILE = "watch.json"
HEARTBEAT_SECONDS = 1
TEMPORARY_FILE = re.compile(r"(.*/)?\.xiaoman-\w+\.partial")

_LOCKS: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()

Picker = Callable[[Listing], list[str]]
"""Picks the paths that a command may not change."""


@dataclass(frozen=True)
class DetectedChange:
    """One change that a command made, not yet in the journal."""

    change: Change
    copy: Path | None
    is_ignored: bool


@component
class ChangeTracker:
    """Journals what a task's commands change: it copies files before each, and compares after."""

    workspace: Workspace
    database: Database
    clock: Clock
    task: str
    store: Path
    """Holds the copies until the task ends, so that a file is copied once and not per command."""

    @property
    def lock(self) -> asyncio.Lock:
        """Hold it from a command's start until it is journalled, or two jobs' changes would mix."""
        return _LOCKS.setdefault(self.workspace.real_root, asyncio.Lock())

    async def plan(self, unlock: Collection[str], off_limits: Picker = lambda _: []) -> Protection:
        kept = await self.database.read(file_changes.kept_bytes, self.task)
        room = file_changes.KEPT_MEGABYTES * 2**20 - kept
        newest = await self.database.read(file_changes.newest_id)
        listing = await asyncio.to_thread(list_folder, self.workspace)
        read_only = await asyncio.to_thread(off_limits, listing)
        await asyncio.to_thread(self._leave_out_denied, listing)
        protection = await asyncio.to_thread(protect, listing, room, read_only, unlock)
        return replace(protection, journalled=newest)

    @contextlib.asynccontextmanager
    async def tracking(self, protection: Protection) -> AsyncIterator[None]:
        """Follow it with `compare`, also after a stop or a crash."""
        try:
            await asyncio.to_thread(self._begin, protection)
        except OSError as error:
            raise ToolFailure(f"cannot copy the files that it may change: {error}") from None
        heartbeat = asyncio.create_task(_heartbeat(self.store / STATE_FILE))
        try:
            yield
        finally:
            heartbeat.cancel()

    async def compare(self, was_cut_short: bool = False) -> list[DetectedChange]:
        """What the last command changed, until `finish` is called."""
        if not (state := await asyncio.to_thread(self._read_state)):
            return []
        found = await asyncio.to_thread(lambda: list(self._compare(state, was_cut_short)))
        since = state.get("journalled", math.inf)
        others = await self.database.read(file_changes.of_other_tasks, self.task, since)
        theirs = {(change.path, change.after) for change in others}  # a job wrote them meanwhile
        return [each for each in found if (each.change.path, each.change.after) not in theirs]

    async def journal(self, found: Sequence[DetectedChange]) -> None:
        if found:
            rows = ((each.change, _read_copy(each.copy)) for each in found)  # one at a time
            await self.database.write(file_changes.add_all, rows)

    async def finish(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            await asyncio.to_thread((self.store / STATE_FILE).unlink)
            await self.database.write(file_changes.prune, self.task)

    async def record(self, was_cut_short: bool = False) -> None:
        """Journal all that the last command changed, if that is not done yet."""
        await self.journal(await self.compare(was_cut_short))
        await self.finish()

    async def drop_copies(self) -> None:
        await asyncio.to_thread(shutil.rmtree, self.store, ignore_errors=True)

    def _leave_out_denied(self, listing: Listing) -> None:
        """A command cannot reach a file that the owner's rules deny, so it needs no copy."""
        root, denied = self.workspace.real_root, self.workspace.unreadable
        for name, status in list(listing.found.items()) if denied else ():
            if not status.is_folder and root / name in denied:
                del listing.found[name]
                listing.unlisted.append(name)

    def _begin(self, protection: Protection) -> None:
        listing = protection.listing
        self.store.mkdir(parents=True, exist_ok=True)
        wanted = {_copy_name(listing, name): name for name in protection.copied}
        present = set(os.listdir(self.store))  # noqa: PTH208 (a Path for each is slow)
        for stale in present - wanted.keys():
            (self.store / stale).unlink(missing_ok=True)
        for copy, name in wanted.items():
            if copy not in present or not listing.is_settled(name):
                self._copy(name, self.store / copy)
        state: Json = {"listing": vars(listing), "read_only": protection.read_only}
        state["journalled"] = protection.journalled
        write_private(self.store / STATE_FILE, json.dumps(state))

    def _copy(self, name: str, copy: Path) -> None:
        with contextlib.suppress(disk.FileChanged):
            if (data := path_state.read(self.workspace.real_root / name)[1]) is not None:
                (partial := self.store / "partial").write_bytes(data)
                partial.replace(copy)

    def _read_state(self) -> Json:
        try:
            return dict(json.loads((self.store / STATE_FILE).read_bytes()))
        except FileNotFoundError:
            return {}

    def _compare(self, state: Json, was_cut_short: bool) -> Iterator[DetectedChange]:
        try:
            before = Listing(**state["listing"])
            last_heartbeat = (self.store / STATE_FILE).stat().st_mtime
        except (FileNotFoundError, KeyError):
            return
        before.found = {name: FileStatus(*status) for name, status in before.found.items()}
        after = list_folder(self.workspace, like=before)
        moved = dict(self._moved_unlisted(before, after))
        unseen = {*state["read_only"], *before.unread, *after.unread, *moved.values()}
        # What was written while the service was down is the owner's.
        until = (last_heartbeat + 2 * HEARTBEAT_SECONDS) * 10**9 if was_cut_short else math.inf
        for source, target in moved.items():
            with contextlib.suppress(OSError):
                entry = path_state.unlisted(self.workspace.real_root / target)
                yield DetectedChange(self._change(source, entry, PathState()), None, True)
                yield DetectedChange(self._change(target, PathState(), entry), None, True)
        for name in sorted(before.found.keys() | after.found.keys()):
            old, new = before.found.get(name), after.found.get(name)
            if (old == new and before.is_settled(name)) or (new and new.changed > until):
                continue
            if not (is_within(name, unseen) or TEMPORARY_FILE.fullmatch(name)):
                yield from self._difference(name, before, after)

    def _moved_unlisted(self, before: Listing, after: Listing) -> Iterator[tuple[str, str]]:
        """The old and new name of each unlisted path, such as `.git`, whose folder was moved."""
        root, folders = self.workspace.real_root, after.found.items()
        places = {status.inode: name for name, status in folders if status.is_folder}
        for name in filter(is_unicode, (*before.skipped, *before.unlisted, *before.crowded)):
            folder, _, last = name.rpartition("/")
            status = before.found.get(folder)
            place = places.get(status.inode, folder) if status and status.inode else folder
            if place != folder and not os.path.lexists(root / name):
                yield name, f"{place}/{last}"

    def _difference(self, name: str, before: Listing, after: Listing) -> Iterator[DetectedChange]:
        status, path = before.found.get(name), self.workspace.real_root / name
        copy = self.store / _copy_name(before, name) if status else None
        old, new = _earlier(status, copy), PathState()
        if later := after.found.get(name):
            new = later.opaque
            if path_state.is_opaque(old.digest) and new == old:
                return
            with contextlib.suppress(disk.FileChanged):
                new = path_state.read(path)[0]
        if old != new:
            is_ignored = (status or after.found[name]).is_ignored
            yield DetectedChange(self._change(name, old, new), copy, is_ignored)

    def _change(self, name: str, old: PathState, new: PathState) -> Change:
        path, now = str(self.workspace.real_root / name), self.clock.now().timestamp()
        return Change(self.task, path, name, old.digest, new.digest, now, old.mode, new.mode)


def is_command_running(home: Home) -> bool:
    for state in home.snapshots.glob(f"*/{STATE_FILE}"):
        with contextlib.suppress(FileNotFoundError):
            if abs(time.time() - state.stat().st_mtime) < 3 * HEARTBEAT_SECONDS:
                return True
    return False


async def _heartbeat(file: Path) -> None:
    """Touches the file, so that after a crash its time shows when the command was killed."""
    while True:
        await asyncio.sleep(HEARTBEAT_SECONDS)
        with contextlib.suppress(FileNotFoundError):
            await asyncio.to_thread(os.utime, file)


def _copy_name(listing: Listing, name: str) -> str:
    """A hash of the file's name and status, so a copy that exists is up to date."""
    version = name, *listing.found[name], listing.is_settled(name)
    return hashlib.sha256(ascii(version).encode()).hexdigest()


def _earlier(status: FileStatus | None, copy: Path | None) -> PathState:
    if status is None:
        return PathState()
    if status.is_folder:
        return PathState(FOLDER, stat.S_IMODE(status.mode))
    if (digest := disk.digest(_read_copy(copy))) is None:
        return status.opaque
    is_link = stat.S_ISLNK(status.mode)
    return PathState(f"{LINK}{digest}") if is_link else PathState(digest, stat.S_IMODE(status.mode))


def _read_copy(copy: Path | None) -> bytes | None:
    return disk.read(copy, disk.MEGABYTES_TO_COPY) if copy else None
