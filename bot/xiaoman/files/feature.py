"""The file tools' place in the service. Their modules are imported when first needed."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from xiaoman.feature import Command, CommandCall, Feature, Parts, Turn
from xiaoman_harness.tools import Tool
from xiaoman_memory.sessions import OWNER

if TYPE_CHECKING:
    from xiaoman.files.tools import Desk


def build(parts: Parts) -> Feature:
    seen: dict[Path, str | None] = {}
    one_undo = asyncio.Lock()

    def desk(turn: Turn) -> "Desk":
        from xiaoman.files.editor import Editor
        from xiaoman.files.tools import Desk

        return Desk(parts, turn, Editor.of(parts, turn), seen)

    def tools(turn: Turn) -> list[Tool]:
        if "files" not in turn.mode.tools:
            return []
        from xiaoman.files.tools import TOOLS

        return [tool.bind(desk(turn)) for tool in TOOLS]

    async def note(turn: Turn) -> str:
        if "files" not in turn.mode.tools or turn.session != OWNER:
            return ""
        from xiaoman.files import notes

        return await asyncio.to_thread(notes.note, desk(turn))

    async def undo(call: CommandCall) -> str:
        from xiaoman.files.undo import undo

        async with one_undo:
            return await undo(parts, call)

    return Feature(note=note, tools=tools, commands=[Command("undo", "files.help_undo", undo)])
