"""Separates her uncommitted edits of a file from the owner's, by the journal."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from xiaoman.features.code.git import hunks
from xiaoman.features.code.patches import Version
from xiaoman.workspace.files import disk
from xiaoman.workspace.files.path_state import PathState, kind
from xiaoman_memory import file_changes
from xiaoman_memory.database import Database
from xiaoman_memory.file_changes import Change

MOST_EDITS = 20

Edit = tuple[bytes, bytes]
"""A file before and after."""


@dataclass(frozen=True)
class FileVersions:
    """One file in the last commit, in Git's index and on the disk."""

    head: Version
    staged: Version
    working: Version


@dataclass(frozen=True)
class OwnEdits:
    """One file with only her edits added: to the last commit, and to what is staged."""

    committed: Version
    staged: Version


async def edits_of(database: Database, path: Path) -> list[Change]:
    """Her edits that still stand, oldest first. A task's unbroken changes are joined into one."""
    joined: list[Change] = []
    for change in await database.read(file_changes.of_path, str(path)):
        if joined and (joined[-1].task, joined[-1].after) == (change.task, change.before):
            first = joined[-1]
            old = first.before_mode or change.before_mode
            new = change.after_mode or first.after_mode
            joined[-1] = replace(first, after=change.after, before_mode=old, after_mode=new)
        else:
            joined.append(change)
    return joined[-MOST_EDITS:]


async def own_edits(
    database: Database, edits: Sequence[Change], file: FileVersions
) -> OwnEdits | None:
    """None if her last task's edits cannot be told apart from the owner's."""
    known = {entry.digest: data for entry, data in (file.head, file.working)} | {None: b""}
    for digest in {side for edit in edits for side in (edit.before, edit.after)} - known.keys():
        data = await database.read(file_changes.version, edits[0].path, digest)
        known[digest] = data if await asyncio.to_thread(disk.digest, data) == digest else None
    # Earlier edits may since have been committed or discarded, and then do not fit.
    for start in range([edit.task for edit in edits].index(edits[-1].task) + 1):
        if own := await asyncio.to_thread(_separate, edits[start:], file, known):
            return own
    return None


def _separate(
    edits: Sequence[Change], file: FileVersions, known: Mapping[str | None, bytes | None]
) -> OwnEdits | None:
    (head, head_data), (working, working_data) = file.head, file.working
    pairs = [(known[edit.before], known[edit.after]) for edit in edits]
    texts = [(old, new) for old, new in pairs if old is not None and new is not None]
    ends_as_she_left_it = edits[-1].after == working.digest
    is_all_hers = edits[0].before == head.digest and all(
        one.after == other.before for one, other in pairwise(edits)
    )
    if ends_as_she_left_it and (is_all_hers or working.digest is None):
        data = working_data
    elif (
        len(texts) < len(edits)
        or kind(working.digest) != "file"
        or kind(head.digest) != kind(edits[0].before)  # the owner's file, which Git never had
        or _replayed(((new, old) for old, new in reversed(texts)), working_data) is None
        or (data := _closer(texts, head_data, working_data)) is None
    ):
        return None
    sets_mode = any(edit.before_mode != edit.after_mode for edit in edits)
    entry = PathState(working.digest, working.mode if sets_mode else head.mode or working.mode)
    if file.staged == file.head:
        return OwnEdits((entry, data), (entry, data))
    staged = file.staged[1]
    for edit in texts if file.staged[0].digest and working.digest else ():
        staged = _closer([edit], staged, working_data) or staged  # or it is staged already
    return OwnEdits((entry, data), (file.staged[0], staged) if working.digest else file.working)


def _closer(edits: Sequence[Edit], onto: bytes | None, working: bytes | None) -> bytes | None:
    """The edits applied to `onto`, but only if that makes it more like the working file."""
    result, goal = _replayed(edits, onto), working or b""
    if result is None or hunks.distance(result, goal) >= hunks.distance(onto or b"", goal):
        return None
    return result


def _replayed(edits: Iterable[Edit], onto: bytes | None) -> bytes | None:
    result: bytes | None = onto or b""
    for old, new in edits:
        result = None if result is None else hunks.replay(old, new, result)
    return result
