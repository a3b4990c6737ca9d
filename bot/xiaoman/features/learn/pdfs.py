"""The PDFs in a vault. Obsidian links to a page as `[[lecture.pdf#page=3]]`."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from xiaoman.component import component
from xiaoman.features.learn.vault import Vault
from xiaoman.process.parsers import run_parser
from xiaoman.workspace.documents.reading import SECONDS, DocumentReader
from xiaoman_harness.tools import WithImages

PAGES = re.compile(r"page ?= ?(\d+(?:-\d*)?)(&.*)?")
SHORT, MOST_BOOKMARKS = 5, 80
# A line's end is no gap in Chinese.
BROKEN_CHINESE = re.compile(r"(?<=[\u4e00-\u9fff])\s+(?=[\u4e00-\u9fff])")


@component
class VaultPdfs:
    """Reads the vault's PDFs, each time in a child process."""

    vault: Vault

    async def all_pages(self, name: str) -> list[str]:
        return [*map(_in_one_line, await _parsed("all_pages", await self._path(name)))]

    async def some_pages(self, hits: Sequence[tuple[str, int]]) -> list[str]:
        wanted = [(await self._path(name), number) for name, number in hits]
        return [*map(_in_one_line, await _parsed("some_pages", wanted))] if wanted else []

    async def read(self, name: str, place: tuple[str, ...], remark: str) -> str:
        """The pages that the link names. Without any, a long PDF gives its contents."""
        path, link = await self._path(name), self.vault.cite(name).note
        heading = f"{name}. Read pages as [[{link}#page=3-5]], and cite one as [[{link}#page=3]]."
        heading += " Pages count from the file's first, not as printed." + remark
        if pages := PAGES.fullmatch(place[0]) if place else None:
            part = pages[1]
        else:
            count, bookmarks = await _parsed("contents", path)
            if count > SHORT and bookmarks:
                return f"{heading}\n{count} pages. Contents:\n{_contents(bookmarks)}"
            part = f"1-{SHORT}"
        # A model that cannot see is given a scan's text with the request.
        result = await DocumentReader(self.vault.workspace.home.media, True).read(path, part=part)
        text = re.sub(r'part="(\d+-)"', lambda at: f"[[{link}#page={at[1]}]]", result, count=1)
        return WithImages(f"{heading}\n{text}", result.images)

    async def _path(self, name: str) -> Path:
        return await asyncio.to_thread(self.vault.workspace.readable, name)


async def _parsed(function: str, argument: object) -> Any:
    return await run_parser(
        f"xiaoman.workspace.documents.pdf_index:{function}", argument, seconds=SECONDS
    )


def _in_one_line(text: str) -> str:
    return " ".join(BROKEN_CHINESE.sub("", text).split())


def _contents(bookmarks: list[tuple[int, str, int]]) -> str:
    """As many levels as fit."""
    depths = sorted(depth for depth, _, _ in bookmarks)
    deepest = max(depths[MOST_BOOKMARKS] - 1, 0) if len(depths) > MOST_BOOKMARKS else depths[-1]
    lines = (
        f"{'  ' * depth}{title}: {page}" for depth, title, page in bookmarks if depth <= deepest
    )
    return "\n".join(lines)
