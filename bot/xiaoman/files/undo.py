"""`/undo`: take back the last task's changes to files, and nobody else's."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from xiaoman.feature import CommandCall, Parts
from xiaoman.files import disk
from xiaoman.phrases import say
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory import file_changes
from xiaoman_memory.file_changes import Change

UNASKED_SECONDS = 3600
YES = ("yes", "y", "确认", "是")
MOST_NAMED = 20


async def undo(parts: Parts, call: CommandCall) -> str:
    database, language, number = parts.database, call.language, call.message.id
    changes = await database.read(file_changes.to_undo, number)
    if not changes:
        return say(language, "files.nothing_to_undo")
    by_path: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        by_path[change.path].append(change)

    # An argument may be a file's name, and old work may be long forgotten: neither is a yes.
    is_old = call.message.at - changes[-1].at > UNASKED_SECONDS
    if (is_old or call.argument) and call.argument.lower() not in YES:
        when = datetime.fromtimestamp(changes[-1].at, parts.settings.timezone)
        names = _listed([each[0].name for each in by_path.values()])
        return say(language, "files.undo_which", when=f"{when:%Y-%m-%d %H:%M}", names=names)

    await database.write(file_changes.mark, changes, number)
    outcomes: dict[str, list[str]] = defaultdict(list)
    for each in reversed(by_path.values()):  # the first file in a new folder goes last
        try:
            outcome = await _take_back(parts, each)
        except disk.Changed:
            outcome = "kept"
        except ToolFailure:
            await database.write(file_changes.mark, each, None)
            outcome = "failed"
        outcomes[outcome].insert(0, each[0].name)
    return "\n\n".join(
        say(language, f"files.undo_{outcome}", names=_listed(names))
        for outcome, names in sorted(outcomes.items(), reverse=True)
    )


async def _take_back(parts: Parts, changes: Sequence[Change]) -> str:
    """Go back through one file's changes for as long as the file was as she left it."""
    path, original = Path(changes[0].path), changes[0].before
    state = now = await asyncio.to_thread(_digest_now, path)
    earliest = None
    for change in reversed(changes):
        if change.after == state:
            earliest, state = change, change.before
    if now == original:
        return "removed" if original is None else "restored"
    if earliest is None:
        return "kept"
    old = await parts.database.read(file_changes.old_bytes, earliest.id)
    if old is None and state is not None:
        return "pruned"
    await asyncio.to_thread(disk.replace, path, old, now)
    if old is None:
        await asyncio.to_thread(_remove_empty, path.parents[: earliest.new_folders])
        return "removed"
    return "restored" if state == original else "partly"


def _digest_now(path: Path) -> str | None:
    try:
        return disk.digest(disk.read(path))
    except ToolFailure:  # it has become a link, a folder, or the like
        raise disk.Changed(path) from None


def _remove_empty(folders: Sequence[Path]) -> None:
    with contextlib.suppress(OSError):
        for folder in folders:
            folder.rmdir()


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(f"`{name.replace('`', 'ˋ')}`" for name in names[:MOST_NAMED])
    return f"{shown} (+{len(names) - MOST_NAMED})" if len(names) > MOST_NAMED else shown
