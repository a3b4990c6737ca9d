"""Reverting journalled changes to files, for `/undo`, `/redo` and Code mode's rollback."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import name_list
from xiaoman.workspace.files import disk, path_state, rescue
from xiaoman.workspace.files.moves import FileMove, moves_among
from xiaoman.workspace.files.path_state import FOLDER, LINK, PathState
from xiaoman_harness.messages import new_id
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory import file_changes
from xiaoman_memory.database import Database
from xiaoman_memory.file_changes import Change

DONE = ("restored", "removed")

Outcomes = dict[str, list[str]]
"""The files' names, by what became of them."""


@dataclass(frozen=True)
class _Plan:
    """One path: what it holds now, and what it goes back to."""

    applied: list[Change]
    now: PathState
    data: bytes | None
    earlier: PathState
    old: bytes | None

    @property
    def changes_it(self) -> bool:
        earlier, now = self.earlier, self.now
        return earlier.digest != now.digest or earlier.mode not in (None, now.mode)

    @property
    def lacks_a_copy(self) -> bool:
        return self.old is None and self.earlier.digest not in (None, FOLDER, self.now.digest)


@dataclass
class Reverter:
    """Restores files to their state before some changes. It is idempotent."""

    database: Database
    rescue_folder: Path | None = None
    journal_as: str = ""
    """If given, the revert is itself journalled as this task, and so can be reverted."""
    at: float = 0
    _room: int = file_changes.KEPT_MEGABYTES * 2**20

    async def without_copies(self, changes: Sequence[Change]) -> list[str]:
        """The files whose earlier version is needed, and is gone or damaged."""
        names, paths = [], by_path(changes)
        moved = {move.source.path for move in await asyncio.to_thread(moves_among, paths)}
        for each in (each for each in paths if each[0].path not in moved):
            with contextlib.suppress(disk.FileChanged):
                names += names_of(each) if (await self._plan(each)).lacks_a_copy else []
        return names

    async def revert(self, changes: Sequence[Change]) -> Outcomes:
        outcomes: Outcomes = defaultdict(list)
        paths, moved = sorted(by_path(changes), key=_revert_order), set[str]()
        # Folders come back first, for what was moved out of them.
        await self._revert_all([each for each in paths if each[0].before == FOLDER], outcomes)
        for move in await asyncio.to_thread(moves_among, paths):
            if await self._revert_move(move):
                moved |= {move.source.path, move.target.path}
                outcomes["restored"].append(move.source.name)
        rest = [each for each in paths if each[0].before != FOLDER and each[0].path not in moved]
        await self._revert_all(rest, outcomes)
        return {outcome: names for outcome, names in outcomes.items() if names}

    async def _revert_move(self, move: FileMove) -> bool:
        digest, mode, numbers = move.state.digest, move.state.mode, []
        source, target, task = move.source, move.target, self.journal_as
        if task:
            reverse = (
                Change(task, target.path, target.name, digest, None, self.at, before_mode=mode),
                Change(task, source.path, source.name, None, digest, self.at, after_mode=mode),
            )
            numbers = await self.database.write(file_changes.add_all, [(c, None) for c in reverse])
        try:
            await asyncio.to_thread(move.revert)
        except OSError:
            await self.database.write(file_changes.remove, numbers)
            return False
        return True

    async def _revert_all(self, paths: Sequence[Sequence[Change]], outcomes: Outcomes) -> None:
        for each in paths:
            names = names_of(each)
            try:
                outcome, names = await self._revert_path(each)
            except disk.FileChanged:
                outcome = "kept"
            except ToolFailure:  # without names: a new folder that is not empty
                outcome = "failed"
            outcomes[outcome] += names

    async def _plan(self, changes: Sequence[Change]) -> _Plan:
        """Goes back through one path's changes, as far as nobody else has changed it."""
        path, original = Path(changes[0].path), changes[0].before
        now, data = await asyncio.to_thread(path_state.read, path)
        state, applied = now.digest, list[Change]()
        for change in reversed(changes):
            if change.after == state:
                applied.insert(0, change)
                state = change.before
        if not applied and now.digest != original:
            raise disk.FileChanged(path)
        earlier = PathState(
            original if now.digest == original else state, _earlier_mode(applied, now)
        )
        old = data if earlier.digest == now.digest else await old_version(self.database, applied[0])
        return _Plan(applied, now, data, earlier, old)

    async def _revert_path(self, changes: Sequence[Change]) -> tuple[str, list[str]]:
        plan, names = await self._plan(changes), names_of(changes)
        if plan.lacks_a_copy:
            return "pruned", names
        self._room -= len(plan.data or b"") if self.journal_as else 0
        if path_state.is_opaque(plan.now.digest) or (plan.data and self._room < 0):
            if plan.changes_it:
                return await self._without_a_copy(changes[0], plan)
        elif self.rescue_folder:
            await rescue.copy_versions(self.database, plan.applied, plan.data, self.rescue_folder)
        if plan.changes_it:
            await self._restore(changes[0], plan)
        if plan.earlier.digest is None:
            return "removed", names
        return "restored" if plan.earlier.digest == changes[0].before else "partly", names

    async def _restore(self, first: Change, plan: _Plan) -> None:
        now, earlier, numbers = plan.now, plan.earlier, []
        if self.journal_as:
            keeps_mode = earlier.mode is None and path_state.kind(earlier.digest) == "file"
            sides = now.digest, earlier.digest, self.at, None if keeps_mode else now.mode
            reverse = Change(self.journal_as, first.path, first.name, *sides, earlier.mode)
            numbers.append(await self.database.write(file_changes.insert, reverse, plan.data))
        try:
            await asyncio.to_thread(path_state.write, Path(first.path), earlier, plan.old, now)
        except ToolFailure:
            await self.database.write(file_changes.remove, numbers)
            raise

    async def _without_a_copy(self, first: Change, plan: _Plan) -> tuple[str, list[str]]:
        """A file too large to copy is never destroyed. It is renamed, if its path is needed."""
        if plan.earlier.digest in (None, plan.now.digest):
            return "too_large", [first.name]
        path, ending = Path(first.path), f".undone-{new_id()[:4]}"
        if await asyncio.to_thread(disk.has_link, path.parent):
            raise disk.FileChanged(path)
        try:
            await asyncio.to_thread(path.rename, f"{path}{ending}")
        except OSError as error:
            raise ToolFailure(f"cannot move {first.name}: {error.strerror}") from None
        await asyncio.to_thread(path_state.write, path, plan.earlier, plan.old, PathState())
        return "moved_aside", [f"{first.name}{ending}"]


async def old_version(database: Database, change: Change) -> bytes | None:
    """What the path held before the change. None if the copy is gone or damaged."""
    data = await database.read(file_changes.old_bytes, change.id)
    expected = (change.before or "").removeprefix(LINK)
    return data if await asyncio.to_thread(disk.digest, data) == expected else None


def report(outcomes: Mapping[str, Sequence[str]], language: Language, verb: str = "undo") -> str:
    lines = []
    for outcome, names in sorted(outcomes.items(), reverse=True):
        phrase = f"files.{verb if outcome in DONE else 'undo'}_{outcome}"
        lines.append(say(language, phrase, names=name_list(names), command=verb))
    return "\n\n".join(lines)


def by_path(changes: Sequence[Change]) -> list[list[Change]]:
    found: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        found[change.path].append(change)
    return list(found.values())


def names_of(changes: Sequence[Change]) -> list[str]:
    """The names of the changed files and links, without folders."""
    return list({c.name: None for c in changes if {c.before, c.after} - {None, FOLDER}})


def _revert_order(changes: Sequence[Change]) -> int:
    """New paths are removed first, deepest first. Others are restored from the top down."""
    depth = len(Path(changes[0].path).parts)
    return -depth if changes[0].before is None else depth


def _earlier_mode(applied: Sequence[Change], now: PathState) -> int | None:
    """The mode to restore. One that the owner has set since is kept."""
    left = next((c.after_mode for c in reversed(applied) if c.before_mode or c.after_mode), None)
    kind = path_state.kind
    if left not in (None, now.mode) and kind(applied[0].before) == kind(now.digest):
        return now.mode
    return next((c.before_mode for c in applied if c.before_mode is not None), None)
