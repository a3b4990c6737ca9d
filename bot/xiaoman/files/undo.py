"""`/undo`: take back the last task's changes to files, and nobody else's."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from xiaoman.feature import CommandCall, Parts
from xiaoman.files import disk, entries
from xiaoman.files.entries import Entry
from xiaoman.phrases import Language, say
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory import file_changes
from xiaoman_memory.database import Database
from xiaoman_memory.file_changes import Change

UNASKED_SECONDS = 3600
YES = ("yes", "y", "确认", "是")
MOST_NAMED = 20


async def undo(parts: Parts, call: CommandCall) -> str:
    database, language, number = parts.database, call.language, call.message.id
    changes = await database.read(file_changes.to_undo, number)
    if not changes:
        return say(language, "files.nothing_to_undo")

    # An argument may be a file's name, and old work may be long forgotten: neither is a yes.
    is_old = call.message.at - changes[-1].at > UNASKED_SECONDS
    if (is_old or call.argument) and call.argument.lower() not in YES:
        when = datetime.fromtimestamp(changes[-1].at, parts.settings.timezone)
        names = listed(names_of(changes))
        return say(language, "files.undo_which", when=f"{when:%Y-%m-%d %H:%M}", names=names)

    await database.write(file_changes.mark, changes, number)
    outcomes = await take_back(database, changes)
    return reported(outcomes, language) or say(language, "files.undo_folders")


async def take_back(database: Database, changes: Sequence[Change]) -> dict[str, list[str]]:
    """The files' names, by what became of them. Doing it twice is the same as once."""
    outcomes: dict[str, list[str]] = defaultdict(list)
    for each in sorted(by_path(changes), key=_place_in_line):
        try:
            outcome = await _take_back(database, each)
        except disk.Changed:
            outcome = "kept"
        except ToolFailure:
            if not names_of(each):  # a folder of hers, with something of the owner's in it
                continue
            await database.write(file_changes.mark, each, None)
            outcome = "failed"
        outcomes[outcome] += names_of(each)
    return {outcome: names for outcome, names in outcomes.items() if names}


def reported(outcomes: Mapping[str, Sequence[str]], language: Language) -> str:
    return "\n\n".join(
        say(language, f"files.undo_{outcome}", names=listed(names))
        for outcome, names in sorted(outcomes.items(), reverse=True)
    )


def by_path(changes: Sequence[Change]) -> list[list[Change]]:
    found: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        found[change.path].append(change)
    return list(found.values())


def names_of(changes: Sequence[Change]) -> list[str]:
    """Folders go without saying."""
    return list({c.name: None for c in changes if {c.before, c.after} - {None, entries.FOLDER}})


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(f"`{name.replace('`', 'ˋ')}`" for name in names[:MOST_NAMED])
    return f"{shown} (+{len(names) - MOST_NAMED})" if len(names) > MOST_NAMED else shown


def _place_in_line(changes: Sequence[Change]) -> int:
    """What is new goes first, from the inside out. The rest comes back from the outside in."""
    depth = len(Path(changes[0].path).parts)
    return -depth if changes[0].before is None else depth


async def _take_back(database: Database, changes: Sequence[Change]) -> str:
    """Go back through one path's changes for as long as it was as she left it."""
    path, original = Path(changes[0].path), changes[0].before
    now, _ = await asyncio.to_thread(entries.look, path)
    state, hers = now.digest, list[Change]()
    for change in reversed(changes):
        if change.after == state:
            hers.insert(0, change)
            state = change.before
    if not hers and now.digest != original:
        return "kept"
    earlier = Entry(original if now.digest == original else state, _earlier_mode(hers, now))
    if earlier.digest != now.digest or earlier.mode not in (None, now.mode):
        old = await database.read(file_changes.old_bytes, hers[0].id)
        if earlier.digest == now.digest:
            _, old = await asyncio.to_thread(entries.look, path)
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
