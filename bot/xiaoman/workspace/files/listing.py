"""Lists a folder's files with their sizes and times, without reading them or running Git."""

import math
import os
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from xiaoman.workspace.files import disk, gitignore, path_state, secret_files
from xiaoman.workspace.files.search import SKIPPED
from xiaoman.workspace.files.workspace import Workspace
from xiaoman_harness.tools import ToolFailure

CACHES = SKIPPED | {".pytest_cache", ".hypothesis", ".tox", ".coverage", ".DS_Store"}
BUILD_FOLDERS = (
    *("build", "_build", "build-*", "cmake-build-*", "dist", "target", "obj", "venv", ".nox"),
    *("coverage", "htmlcov", "*.egg-info", ".cache", ".*-cache", ".gradle", ".next", ".nuxt"),
    *(".svelte-kit", ".turbo", ".angular", ".dart_tool", ".pnpm-store", "Pods", "DerivedData"),
)
BUILD_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")
LISTED_TYPES = (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)
MOST_ENTRIES, MOST_IGNORED, MOST_BUILT, BUILT_MEGABYTES = 100_000, 10_000, 1000, 50
SETTLED_NANOSECONDS = 2 * 10**9  # a newer file could change again with no change of its time


class FileStatus(NamedTuple):
    """The `stat` of one file, link or folder, and whether Git ignores it."""

    mode: int
    size: int
    modified: int
    changed: int
    inode: int
    is_ignored: bool

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def opaque(self) -> path_state.PathState:
        return path_state.opaque(self.size, self.modified, self.mode)


@dataclass
class Listing:
    """The files of a workspace at one moment, without its caches and secrets."""

    found: dict[str, FileStatus] = field(default_factory=dict)
    rules: dict[str, str] = field(default_factory=dict)
    """The text of each .gitignore, by its folder."""
    unlisted: list[str] = field(default_factory=list)
    """Ignored paths that were not asked for, and large folders that a build makes again."""
    skipped: list[str] = field(default_factory=list)
    """Caches, `.git` and secrets."""
    crowded: list[str] = field(default_factory=list)
    """Folders with too many entries to list."""
    unread: list[str] = field(default_factory=list)
    """Folders that could not be opened, and names that are not Unicode."""
    at: int = field(default_factory=time.time_ns)

    def is_settled(self, name: str) -> bool:
        """Whether any later change to the file is sure to show in its status."""
        status = self.found[name]
        return self.at - max(status.modified, status.changed) > SETTLED_NANOSECONDS


def list_folder(workspace: Workspace, like: Listing | None = None, ignored: bool = True) -> Listing:
    """Uses the .gitignore rules and limits of `like`, so that a change to them hides nothing."""
    walk = _Walk(workspace, like, ignored, Listing(rules=dict(like.rules) if like else {}))
    walk.add_tree("", (), False, math.inf)
    return walk.listing


@dataclass
class _Walk:
    workspace: Workspace
    like: Listing | None
    lists_ignored: bool
    listing: Listing
    seen: int = 0

    @cached_property
    def left_out(self) -> set[str]:
        return {*self.like.unlisted, *self.like.crowded} if self.like else set()

    def add_tree(self, top: str, ignores: gitignore.Ignores, in_ignored: bool, most: float) -> None:
        """Stops soon after `most` entries."""
        found, waiting = self.listing.found, [(top, ignores)]
        end = len(found) + most
        while waiting and len(found) <= end:
            prefix, ignores = waiting.pop()
            ignores = ignores if in_ignored else self._rules(prefix) + ignores
            for name, entry in self._entries(prefix):
                is_folder = entry.is_dir(follow_symlinks=False)
                is_ignored = in_ignored or gitignore.is_ignored(name + "/" * is_folder, ignores)
                if is_ignored and not self.lists_ignored:
                    self.listing.unlisted.append(name)
                elif not self._add(name, entry, is_ignored) or not is_folder:
                    continue
                elif in_ignored or (prefix and not is_ignored and entry.name != "venv"):
                    waiting.append((f"{name}/", ignores))
                else:
                    self._add_tree_if_small(name, ignores, is_ignored)

    def _add_tree_if_small(self, name: str, ignores: gitignore.Ignores, is_ignored: bool) -> None:
        listing, start = self.listing, len(self.listing.found)
        if self.like and name in self.like.found:
            self.add_tree(f"{name}/", ignores, is_ignored, math.inf)
            return
        # One sign is not enough: a `build` folder may be source, and an ignored one may be data.
        folder = self.workspace.real_root / name
        has_the_name = any(fnmatchcase(folder.name, each) for each in BUILD_FOLDERS)
        is_marked = any(os.path.lexists(folder / marker) for marker in BUILD_MARKERS)
        if is_marked and (is_ignored or has_the_name):
            del listing.found[name]
            listing.unlisted.append(name)
            return
        is_built = is_ignored and has_the_name
        most = MOST_BUILT if is_built else MOST_IGNORED if is_ignored else MOST_ENTRIES
        most = min(most, max(MOST_BUILT, MOST_ENTRIES - self.seen))
        self.add_tree(f"{name}/", ignores, is_ignored, most)
        inside = [listing.found.popitem() for _ in range(len(listing.found) - start)]
        is_large = is_built and sum(status.size for _, status in inside) > BUILT_MEGABYTES * 2**20
        if len(inside) > most or is_large:
            del listing.found[name]
            (listing.unlisted if is_built else listing.crowded).append(name)
        else:
            listing.found.update(reversed(inside))

    def _add(self, name: str, entry: os.DirEntry[str], is_ignored: bool) -> bool:
        self.seen += 1
        if not is_unicode(name):
            self.listing.unread.append(name)
            return False
        try:
            s = entry.stat(follow_symlinks=False)
        except FileNotFoundError:
            return False
        if is_listed := stat.S_IFMT(s.st_mode) in LISTED_TYPES:
            self.listing.found[name] = FileStatus(
                s.st_mode, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino, is_ignored
            )
        return is_listed

    def _rules(self, prefix: str) -> gitignore.Ignores:
        rules = self.listing.rules
        if self.like is None and (text := _rules_in(self.workspace.real_root / prefix)):
            rules[prefix] = text
        return gitignore.parse(prefix, rules[prefix]) if prefix in rules else ()

    def _entries(self, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        folder = self.workspace.real_root / prefix
        try:
            with os.scandir(folder) as entries:
                found = list(entries)
            if not os.access(folder, os.X_OK):
                raise PermissionError
        except FileNotFoundError:
            return
        except OSError:
            self.listing.unread.append(prefix.rstrip("/") or ".")
            return
        folded, home = secret_files.fold(folder.name), str(self.workspace.real_home)
        for entry in found:
            name = prefix + entry.name
            is_secret = secret_files.is_secret(folded, secret_files.fold(entry.name))
            if entry.name in CACHES or is_secret:
                self.listing.skipped.append(name)
            elif entry.path != home and name not in self.left_out:
                yield name, entry


def is_unicode(name: str) -> bool:
    """Whether the name is valid Unicode, which the journal needs."""
    return name.isascii() or name.encode(errors="ignore").decode() == name


def is_within(name: str, paths: set[str]) -> bool:
    """Whether it is one of the paths, or lies in one. `.` is the whole workspace."""
    while paths and name:
        if name in paths:
            return True
        name = name.rpartition("/")[0]
    return "." in paths


def _rules_in(folder: Path) -> str:
    try:
        return (disk.read(folder / ".gitignore", megabytes=1) or b"").decode("utf-8-sig", "replace")
    except ToolFailure:
        return ""
