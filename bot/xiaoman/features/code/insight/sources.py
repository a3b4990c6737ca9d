import re
import time
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from xiaoman.component import component
from xiaoman.settings.sections.permissions import PermissionSettings
from xiaoman.workspace.files import gitignore, search, text
from xiaoman.workspace.files.workspace import Workspace
from xiaoman.workspace.permissions.decision import is_denied
from xiaoman_harness.tools import ToolFailure

MEGABYTES = 1
SKIPPED = search.SKIPPED | {"site-packages"}
TICK_SECONDS = 2  # the coarsest clock of a file system, FAT's
UNPRINTABLE = re.compile(r"[\0-\x1f\ud800-\udfff]")


class Stamp(NamedTuple):
    """A file's times and size, which show whether it has changed."""

    modified: int
    changed: int
    size: int


@component
class Sources:
    """Lists and reads a project's source files. Each method reads the disk: use a thread."""

    workspace: Workspace
    rules: PermissionSettings

    def is_denied(self, name: str) -> bool:
        """A rule against reading a file holds here too, whichever tool it names."""
        readers = (("read_file", "files"), ("inspect_code", "code"), ("repo_map", "code"))
        return bool(self.rules.rules) and (
            self.workspace.real_root / name in self.workspace.unreadable
            or any(is_denied(self.rules, *reader, name) for reader in readers)
        )

    def name(self, given: str) -> str:
        name = self.workspace.name(self.workspace.readable(given))
        if self.is_denied(name):
            raise ToolFailure(f"the owner's rules keep {name} from being read")
        return name

    def read(self, name: str) -> text.FileText:
        """Also reads a denied file, since a rename must know whether one uses the symbol."""
        return text.decode(self._without_rules.read(name, MEGABYTES), name)

    @cached_property
    def _without_rules(self) -> Workspace:
        return Workspace(self.workspace.root, self.workspace.home)

    def stamp(self, name: str) -> Stamp | None:
        """None if the file is so new that a second write might not change its time."""
        try:
            status = (self.workspace.real_root / name).lstat()
        except OSError:
            return None
        if abs(time.time() - status.st_mtime) < TICK_SECONDS:
            return None
        return Stamp(status.st_mtime_ns, status.st_ctime_ns, status.st_size)

    def walk(self, endings: tuple[str, ...], *, ignored_too: bool = False) -> Iterator[str]:
        """Names, denied ones too. Unlike `Workspace.walk`, it stays out of ignored folders."""
        folders = [("", () if ignored_too else self._ignores("", ".git/info/exclude"))]
        while folders:
            folder, ignores = folders.pop()
            found = self.workspace.entries(self.workspace.real_root / folder)
            entries = {e.name: e for e in found if not UNPRINTABLE.search(e.name)}
            if not ignored_too and ".gitignore" in entries:
                ignores = self._ignores(folder, folder + ".gitignore") + ignores
            for base, entry in entries.items():
                name = folder + base
                if entry.is_dir(follow_symlinks=False):
                    if base not in SKIPPED and not gitignore.is_ignored(name + "/", ignores):
                        folders.append((name + "/", ignores))
                elif base.endswith(endings) and not gitignore.is_ignored(name, ignores):
                    yield name

    def _ignores(self, folder: str, file: str) -> gitignore.Ignores:
        try:
            return gitignore.parse(folder, self.read(file).content)
        except ToolFailure:
            return ()
