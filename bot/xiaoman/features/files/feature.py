"""The file tools' hooks and commands. The other modules are imported when first needed."""

import asyncio
from collections.abc import Callable
from dataclasses import field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from xiaoman.component import component
from xiaoman.feature import Command, CommandCall, Feature, Parts, Turn
from xiaoman.features.files.last_task import LastTaskRecorder
from xiaoman.i18n import Language
from xiaoman.messaging.replies import Answer, Replies
from xiaoman.session import media
from xiaoman.settings import Settings
from xiaoman.workspace.files.undo_requests import mentions_undo
from xiaoman.workspace.files.workspace import Workspace
from xiaoman_harness.clock import Clock
from xiaoman_harness.events import Ending, Status
from xiaoman_harness.run import Setup
from xiaoman_harness.tools import Tool
from xiaoman_memory import file_changes
from xiaoman_memory.database import Database
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.sessions import OWNER

if TYPE_CHECKING:
    from xiaoman.features.files.tools import FileTools
    from xiaoman.features.files.undo import UndoHistory, Verb


def build(parts: Parts) -> Feature:
    hooks = FileHooks(parts.settings, parts.database, parts.clock, parts.replies)
    return Feature(
        note=hooks.note,
        tools=hooks.tools,
        adjust=hooks.adjust,
        conclude=hooks.conclude,
        commands=[
            Command("undo", "files.help_undo", partial(hooks.command, "undo")),
            Command("redo", "files.help_redo", partial(hooks.command, "redo")),
        ],
    )


@component
class FileHooks:
    """Offers the file tools and `undo`, and sends what a job has made with its report."""

    settings: Settings
    database: Database
    clock: Clock
    replies: Replies
    _seen: dict[str, dict[Path, str | None]] = field(default_factory=dict)
    """By space: a file that one job has read is still unread for another."""
    _undo_lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def tools(self, turn: Turn) -> list[Tool]:
        if "files" not in turn.mode.tools:
            offered = [self._undo_tool(turn)] if await _may_ask_to_undo(turn, self.database) else []
            return offered + _attachment_readers(turn, self._file_tools)
        from xiaoman.features.files.tools import TOOLS

        return [*(tool.bind(self._file_tools(turn)) for tool in TOOLS), self._undo_tool(turn)]

    async def adjust(self, turn: Turn, setup: Setup) -> Setup:
        policy = setup.policy and LastTaskRecorder(setup.policy, self.database, turn.asker.id)
        return replace(setup, policy=policy) if turn.session == OWNER else setup

    async def note(self, turn: Turn) -> str:
        if "files" not in turn.mode.tools or turn.session != OWNER:
            return ""
        from xiaoman.features.files import notes

        return await asyncio.to_thread(notes.note, self._file_tools(turn))

    async def conclude(self, turn: Turn, ending: Ending, answer: Answer) -> Answer:
        if ending.question or not (turn.is_unattended and "files" in turn.mode.tools):
            return answer
        from xiaoman.features.files.results import made_by

        is_done = ending.status is Status.SUCCESS
        files = await made_by(self._file_tools(turn)) if is_done else ()
        self._seen.pop(turn.space, None)
        return replace(answer, files=files)

    async def command(self, verb: "Verb", call: CommandCall) -> str:
        return await self._history(call.message, call.language).command(verb, call.argument)

    def _file_tools(self, turn: Turn) -> "FileTools":
        from xiaoman.features.files.tools import FileTools
        from xiaoman.workspace.files.editor import Editor

        workspace = Workspace.of(self.settings, turn.workspace)
        editor = Editor(workspace, self.database, self.clock, str(turn.asker.id))
        seen = self._seen.setdefault(turn.space, {})
        return FileTools(editor, turn, self.settings.permissions, self.replies, seen)

    def _history(self, message: InboxMessage, language: Language) -> "UndoHistory":
        from xiaoman.features.files.undo import UndoHistory

        lock = self._undo_lock
        return UndoHistory(self.settings, self.database, self.clock, lock, message, language)

    def _undo_tool(self, turn: Turn) -> Tool:
        from xiaoman.features.files.undo import undo

        return undo.bind(self._history(turn.messages[0], turn.language))


def _attachment_readers(turn: Turn, file_tools: Callable[[Turn], "FileTools"]) -> list[Tool]:
    if not ("read_file" in turn.mode.tools and media.has_attachment(turn)):
        return []
    from xiaoman.features.files.tools import read_file

    return [media.for_attachments(read_file.bind(file_tools(turn)))]


async def _may_ask_to_undo(turn: Turn, database: Database) -> bool:
    """Whether to offer `undo` in Chat and Learn, where it would otherwise only cost tokens."""
    is_mentioned = mentions_undo(turn.text) or mentions_undo(turn.asker.text)
    return is_mentioned and await database.read(file_changes.has_steps)
