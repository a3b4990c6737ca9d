import asyncio
import importlib
import posixpath
from collections.abc import Sequence
from typing import TYPE_CHECKING

from xiaoman.features.code.insight import imports, repo_map
from xiaoman.features.code.insight.diagnostics import Diagnostics
from xiaoman.features.code.insight.index import OutlineIndex, current_index
from xiaoman.features.code.insight.sources import Sources
from xiaoman.settings import Settings
from xiaoman.workspace.files.workspace import Workspace
from xiaoman_harness.clock import Clock

if TYPE_CHECKING:
    from xiaoman.features.code.insight.navigator import Navigator


class CodeInsight:
    """The repo map and language servers of a trusted folder. Each call checks the disk first."""

    def __init__(self, workspace: Workspace, settings: Settings, clock: Clock) -> None:
        self.sources = Sources(workspace, settings.permissions)
        self._settings, self._clock = settings, clock
        self._navigator: Navigator | None = None
        self._indexing = asyncio.Lock()

    async def repo_map(self, task: str, tokens: int = 1000) -> str:
        return await asyncio.to_thread(repo_map.repo_map, await self._index(), task, tokens)

    async def related_tests(self, paths: Sequence[str], required: Sequence[str] = ()) -> list[str]:
        """The nearest first, or none if a `required` path has none. A file may be deleted."""
        files, names = (await self._index()).files, [*map(posixpath.normpath, paths)]
        return await asyncio.to_thread(imports.related_tests, files, names, required)

    async def diagnostics(self, paths: Sequence[str]) -> Diagnostics:
        """Deleted files, and those that no server reads, are passed over."""
        return await (await self.navigator()).diagnose(paths)

    async def rename(self, old: str, new: str, path: str = "", line: int = 0) -> dict[str, bytes]:
        """Each file's new bytes, which are not written. A refusal is a `ToolFailure`."""
        navigator = await self.navigator()
        from xiaoman.features.code.insight.renaming import Rename

        rename = Rename(navigator, old, new)
        return await rename.edits(path or rename.file_in(await self._index()), line)

    async def navigator(self) -> "Navigator":
        """The protocol's types take most of a second to import, and the map needs none."""
        module = await asyncio.to_thread(importlib.import_module, f"{__package__}.navigator")
        navigator = self._navigator or module.Navigator(self.sources, self._settings, self._clock)
        self._navigator = navigator
        return navigator

    async def close(self) -> None:
        for server in self._navigator.servers.values() if self._navigator else ():
            await server.close()

    async def _index(self) -> OutlineIndex:
        async with self._indexing:
            return await asyncio.to_thread(current_index, self.sources)
