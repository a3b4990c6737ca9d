"""Reverting journalled changes to files, for `/undo` and for Code mode's rollback."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from xiaoman.files import disk, entries, rescue
from xiaoman.files.entries import Entry
from xiaoman.markup import name_list
from xiaoman.phrases import Language, say
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory import file_changes
from xiaoman_memory.database import Database
from xiaoman_memory.file_changes import Change


async def revert(
    database: Database, changes: Sequence[Change], rescue_folder: Path
) -> dict[str, list[str]]:
    """The files' names, by what became of them. Doing it twice is the same as once."""
    outcomes: dict[str, list[str]] = defaultdict(list)
    for each in sorted(by_path(changes), key=_revert_order):
        try:
            outcome = await _revert_path(database, each, rescue_folder)
        except disk.Changed:
            outcome = "kept"
        except ToolFailure:
            if not names_of(each):  # a folder of hers, with something of the owner's in it
                continue
            await database.write(file_changes.mark, each, None)
            outcome = "failed"
        outcomes[outcome] += names_of(each)
    return {outcome: names for outcome, names in outcomes.items() if names}


def report(outcomes: Mapping[str, Sequence[str]], language: Language) -> str:
    return "\n\n".join(
        say(language, f"files.undo_{outcome}", names=name_list(names))
        for outcome, names in sorted(outcomes.items(), reverse=True)
    )


def by_path(changes: Sequence[Change]) -> list[list[Change]]:
    found: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        found[change.path].append(change)
    return list(found.values())


def names_of(changes: Sequence[Change]) -> list[str]:
    """Of the files and links, without the folders."""
    return list({c.name: None for c in changes if {c.before, c.after} - {None, entries.FOLDER}})


def _revert_order(changes: Sequence[Change]) -> int:
    """What is new goes first, from the inside out. The rest comes back from the outside in."""
    depth = len(Path(changes[0].path).parts)
    return -depth if changes[0].before is None else depth


async def _revert_path(database: Database, changes: Sequence[Change], rescue_folder: Path) -> str:
    """Go back through one path's changes for as long as it was as she left it."""
    path, original = Path(changes[0].path), changes[0].before
    now, data = await asyncio.to_thread(entries.look, path)
    state, hers = now.digest, list[Change]()
    for change in reversed(changes):
        if change.after == state:
            hers.insert(0, change)
            state = change.before
    if not hers and now.digest != original:
        return "kept"
    await rescue.copy_versions(database, hers, data, rescue_folder)
    earlier = Entry(original if now.digest == original else state, _earlier_mode(hers, now))
    if earlier.digest != now.digest or earlier.mode not in (None, now.mode):
        old = await database.read(file_changes.old_bytes, hers[0].id)
        if earlier.digest == now.digest:
            old = data
        if old is None and earlier.digest is not None:
            return "pruned"
        await asyncio.to_thread(entries.put, path, earlier, old, now)
    if earlier.digest is None:
        return "removed"
    return "restored" if earlier.digest == original else "partly"


def _earlier_mode(hers: Sequence[Change], now: Entry) -> int | None:
    """A mode that the owner has set since stays."""
    left = next((c.after_mode for c in reversed(hers) if c.before_mode or c.after_mode), None)
    if left not in (None, now.mode) and entries.kind(hers[0].before) == entries.kind(now.digest):
        return now.mode
    return next((c.before_mode for c in hers if c.before_mode is not None), None)
