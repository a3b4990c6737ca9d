"""What a folder holds at one moment. Git is not asked, so its hooks and config have no say."""

import contextlib
import hashlib
import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from xiaoman.coding import gitignore
from xiaoman.files import closed, disk, entries
from xiaoman.files.entries import FOLDER, Entry
from xiaoman.files.finding import SKIPPED
from xiaoman.files.workspace import Workspace
from xiaoman_harness.tools import ToolFailure

MOST_ENTRIES, MOST_MEGABYTES = 100_000, 2000
TOO_LARGE = (
    f"the folder has more than {MOST_ENTRIES:,} files or {MOST_MEGABYTES:,} MB that .gitignore "
    "does not name, which is too much to snapshot"
)
CACHES = SKIPPED | {".pytest_cache", ".hypothesis", ".tox", ".coverage", ".DS_Store"}
OPAQUE = "opaque:"  # too large or not readable: noticed by size and time, but never copied
SETTLED_NANOSECONDS = 2 * 10**9  # a newer file could change again with no change of its time


@dataclass
class Snapshot:
    found: dict[str, Entry] = field(default_factory=dict)
    rules: dict[str, str] = field(default_factory=dict)
    """The text of each .gitignore, by its folder."""
    ignored: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """Folders that could not be listed. Nothing in them may be taken for new or deleted."""

    @property
    def files(self) -> list[str]:
        return [name for name, entry in self.found.items() if entry.digest != FOLDER]

    @property
    def tree(self) -> str:
        """One hash for the files' names, contents and executable bits."""
        files = ((name, self.found[name]) for name in sorted(self.files))
        listing = [(name, entry.digest, bool((entry.mode or 0) & 0o100)) for name, entry in files]
        return hashlib.sha256(ascii(listing).encode()).hexdigest()

    def differences(self, later: "Snapshot") -> list[str]:
        unread = (*self.unread, *later.unread)
        names = (n for n in self.found.keys() | later.found.keys() if not n.startswith(unread))
        return sorted(name for name in names if self.found.get(name) != later.found.get(name))


@dataclass
class Scanner:
    """Its methods read the disk, so call them in a thread."""

    workspace: Workspace
    _known: dict[str, tuple[tuple[int, ...], Entry]] = field(default_factory=dict)

    def take(self, like: Snapshot | None = None) -> Snapshot:
        """With the rules of `like`, so that a change to .gitignore can hide nothing."""
        snapshot, size = Snapshot(rules=dict(like.rules) if like else {}), 0
        known, self._known = self._known, {}
        for name, status in self._walk(snapshot, reads_rules=like is None):
            mark = (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
            size += status.st_size * (status.st_size <= disk.MEGABYTES * 2**20)
            if len(snapshot.found) >= MOST_ENTRIES or size > MOST_MEGABYTES * 2**20:
                raise ToolFailure(TOO_LARGE)
            is_settled = time.time_ns() - max(mark[1:3]) > SETTLED_NANOSECONDS
            seen, entry = known.get(name, ((), Entry()))
            entry = entry if seen == mark else self._look(name, status)
            self._known[name] = (mark if is_settled else (), entry)
            if entry.digest:
                snapshot.found[name] = entry
        return snapshot

    def keep(self, snapshot: Snapshot, names: Iterable[str], store: Path) -> None:
        """Copy these files aside, under their hashes."""
        store.mkdir(parents=True, exist_ok=True)
        for name in names:
            if not is_opaque(entry := snapshot.found[name]) and not copy_of(entry, store).exists():
                snapshot.found[name], data = entries.look(self.workspace.real_root / name)
                (partial := store / "partial").write_bytes(data or b"")
                partial.replace(copy_of(snapshot.found[name], store))

    def _look(self, name: str, status: os.stat_result) -> Entry:
        try:
            return entries.look(self.workspace.real_root / name)[0]
        except disk.Changed:
            return Entry(f"{OPAQUE}{status.st_size}-{status.st_mtime_ns}")

    def _walk(self, snapshot: Snapshot, reads_rules: bool) -> Iterator[tuple[str, os.stat_result]]:
        waiting: list[tuple[str, gitignore.Ignores]] = [("", ())]
        while waiting:
            prefix, ignores = waiting.pop()
            folder = self.workspace.real_root / prefix
            if reads_rules and (rules := _rules_in(folder)):
                snapshot.rules[prefix] = rules
            if prefix in snapshot.rules:
                ignores = gitignore.parse(prefix, snapshot.rules[prefix]) + ignores
            for entry in self._open_entries(prefix, snapshot):
                name, is_folder = prefix + entry.name, entry.is_dir(follow_symlinks=False)
                if gitignore.is_ignored(name + "/" * is_folder, ignores):
                    snapshot.ignored.append(name)
                    continue
                with contextlib.suppress(FileNotFoundError):
                    yield name, entry.stat(follow_symlinks=False)
                waiting += [(f"{name}/", ignores)] * is_folder

    def _open_entries(self, prefix: str, snapshot: Snapshot) -> list[os.DirEntry[str]]:
        folder = self.workspace.real_root / prefix
        try:
            with os.scandir(folder) as listing:
                found = list(listing)
            if not os.access(folder, os.X_OK):
                raise PermissionError
        except FileNotFoundError:
            return []
        except OSError:
            snapshot.unread.append(prefix)
            return []
        folded, home = closed.fold(folder.name), str(self.workspace.real_home)
        return [
            entry
            for entry in found
            if entry.name not in CACHES
            and entry.path != home
            and entry.name.encode(errors="ignore").decode() == entry.name  # or no journal holds it
            and not closed.is_secret(folded, closed.fold(entry.name))
        ]


def is_opaque(entry: Entry) -> bool:
    return (entry.digest or "").startswith(OPAQUE)


def copy_of(entry: Entry, store: Path) -> Path:
    return store / str(entry.digest).replace(":", "-")


def _rules_in(folder: Path) -> str:
    try:
        return (disk.read(folder / ".gitignore", megabytes=1) or b"").decode("utf-8-sig", "replace")
    except ToolFailure:
        return ""
