"""Learn's hooks and `/vault`. The modules that read a vault are imported when first needed."""

import asyncio
import importlib
import logging
from collections.abc import Callable
from pathlib import Path

from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.feature import Command, CommandCall, Feature, Parts, Turn
from xiaoman.features.learn.reviews import open_question
from xiaoman.i18n import Language, say
from xiaoman.settings import Settings, load_settings
from xiaoman.settings.saved import save_settings
from xiaoman.workspace.files.workspace import Workspace
from xiaoman_harness.clock import Clock
from xiaoman_harness.tools import Tool, ToolFailure
from xiaoman_memory import exercises, vault_index
from xiaoman_memory.database import Database
from xiaoman_memory.sessions import OWNER

log = logging.getLogger(__name__)

SYNC_SECONDS = 300
OFF = ("off", "关", "关闭")


@component
class LearnFeature(Feature):
    """Learn's hooks, and the vault that its job belongs to."""

    vault: Callable[[], Path | None]


def build(parts: Parts) -> LearnFeature:
    service = LearnService(parts.settings, parts.database, parts.clock)
    return LearnFeature(
        note=service.note,
        tools=service.tools,
        commands=[Command("vault", "learn.help_vault", service.command)],
        jobs=[service.sync_periodically],
        vault=lambda: service.root,
    )


async def _load(*modules: str) -> None:
    for name in modules:
        await asyncio.to_thread(importlib.import_module, f"xiaoman.features.learn.{name}")


class LearnService:
    """Knows which vault is in use, offers its tools, and keeps the exercises in sync."""

    def __init__(self, settings: Settings, database: Database, clock: Clock) -> None:
        self._settings, self._database, self._clock = settings, database, clock
        vault = settings.learn.vault
        self.root = vault and vault.expanduser().absolute()
        self._has_vault = asyncio.Event()
        if vault:
            self._has_vault.set()

    async def tools(self, turn: Turn) -> list[Tool]:
        if not self.root or not (self._is_learning(turn) or self._open_question(turn)):
            return []
        await _load("exercise_tools", "note_tools")
        from xiaoman.features.learn.context import LearnContext
        from xiaoman.features.learn.exercise_tools import add_exercises, list_exercises, mark_answer
        from xiaoman.features.learn.note_tools import read_note, search_notes, write_note

        tools = (search_notes, read_note, write_note, add_exercises, list_exercises, mark_answer)
        context = LearnContext(self._settings, self._database, self._clock, turn, self.root)
        return [each.bind(context) for each in tools]  # other modes offer only `mark_answer`

    async def note(self, turn: Turn) -> str:
        if not self.root:
            return say(turn.language, "learn.say_how_to_bind") if self._is_learning(turn) else ""
        if id := self._open_question(turn):
            await self._sync()
            if asked := await self._database.read(exercises.get, id):
                return say(turn.language, "learn.expected", **vars(asked.exercise))
        return ""

    async def command(self, call: CommandCall) -> str:
        language, lines = call.language, []
        if named := call.argument.strip("\"'“”`"):
            root = None if named.lower() in OFF else await self._folder(named, language)
            if not await asyncio.to_thread(self._save, root):
                lines.append(say(language, "learn.until_restart"))
            if root != self.root:
                await self._database.write(vault_index.clear)
            self.root = root
            (self._has_vault.set if root else self._has_vault.clear)()
        await self._sync()
        if not self.root:
            return "\n".join([say(language, "learn.no_vault"), *lines])
        all_progress = await self._database.read(exercises.all_progress)
        due = sum(each.due <= call.message.at for each in all_progress)
        status = say(language, "learn.vault_is", path=self.root, count=len(all_progress), due=due)
        return "\n".join([status, *lines])

    async def sync_periodically(self) -> None:
        """Syncs now and then, so that a review asks the question as the owner last edited it."""
        while True:
            await self._sync()
            await self._has_vault.wait()
            await self._clock.sleep(SYNC_SECONDS)

    async def _sync(self) -> None:
        settings, database = self._settings, self._database
        if root := self.root:
            await _load("exercise_notes")
            from xiaoman.features.learn.exercise_notes import sync_exercises
            from xiaoman.features.learn.vault import Vault

            vault = Vault(Workspace.of(settings, root, is_vault=True))
            try:
                await sync_exercises(vault, settings.learn.folder, database, self._clock)
                return
            except ToolFailure as error:
                log.warning("Cannot read her folder in the vault: %s", error)
        if await database.read(exercises.all_progress):
            await database.write(exercises.keep_only, [], 0)

    def _is_learning(self, turn: Turn) -> bool:
        return "vault" in turn.mode.tools

    def _open_question(self, turn: Turn) -> str | None:
        is_on = turn.session == OWNER and "vault" not in self._settings.permissions.off
        return open_question(turn.history) if is_on and not turn.is_unattended else None

    async def _folder(self, named: str, language: Language) -> Path:
        def look() -> Path:
            folder = Path(named).expanduser() if named[:2] == "~/" else Path(named)
            if not (folder.is_absolute() and folder.is_dir()):
                raise UserError(say(language, "learn.no_folder", path=named))
            Workspace(folder, self._settings.home).resolve(".")
            return folder

        try:
            return await asyncio.to_thread(look)
        except OSError:
            raise UserError(say(language, "learn.no_folder", path=named[:200])) from None
        except ToolFailure:
            raise UserError(say(language, "learn.closed_folder", path=named)) from None

    def _save(self, root: Path | None) -> bool:
        """False if an environment variable overrides the saved setting."""
        save_settings(self._settings.home, {"learn.vault": str(root) if root else None})
        return load_settings().learn.vault == root
