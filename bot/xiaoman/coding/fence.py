"""Which paths the sandbox makes read-only while one of her commands runs.

A change there cannot be hers, so the owner can go on working beside her.
"""

from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath

from xiaoman.coding.contract import Contract
from xiaoman.coding.routes import TEST, TEST_SETUP
from xiaoman.coding.snapshot import Snapshot, is_opaque
from xiaoman.files.entries import FOLDER, LINK, kind
from xiaoman.shell.view import View

MOST_MOUNTS = 300


def fence_for(contract: Contract, snapshot: Snapshot) -> list[str]:
    """The fewest paths that cover what the contract does not permit, folders first."""
    free = {n for n, e in snapshot.found.items() if contract.permits(n) and not is_opaque(e)}
    # Ignored paths stay writable too: that is where builds put their output.
    inner = [*map(PurePosixPath, (*free, *snapshot.ignored)), *(s / "_" for s in contract.stems)]
    free |= {str(folder) for path in inner for folder in path.parents} | {"."}
    fenced = [
        name
        for name, entry in snapshot.found.items()
        # To mount a link would be to mount what it points at.
        if name not in free
        and str(PurePosixPath(name).parent) in free
        and kind(entry.digest) != LINK
    ]
    return sorted(fenced, key=lambda name: snapshot.found[name].digest != FOLDER)[:MOST_MOUNTS]


def fence_for_checks(changed: Collection[str], snapshot: Snapshot) -> list[str]:
    """No journal holds what a check writes, so it may rewrite nothing: hers first, then tests.

    Files only, since tests and builds make new ones where they like.
    """
    files = [name for name, entry in snapshot.found.items() if kind(entry.digest) == "file"]
    files.sort(key=lambda n: (n not in changed, not (TEST.search(n) or TEST_SETUP.search(n))))
    return files[:MOST_MOUNTS]


def is_behind(name: str, fence: Collection[str]) -> bool:
    return name in fence or any(str(folder) in fence for folder in PurePosixPath(name).parents)


def fenced(fence: Collection[str], view: View) -> View:
    """The folders above are pinned, or a command could move a fenced file by moving them."""
    frozen = [view.workspace / name for name in fence]
    above = {
        folder for path in frozen for folder in path.parents if view.workspace in folder.parents
    }
    pinned = [p for p in {*view.pinned, *above} if not any(map(p.is_relative_to, frozen))]
    return replace(view, frozen=[*view.frozen, *frozen], pinned=pinned)


def read_only(view: View) -> View:
    return fenced(["."], view)
