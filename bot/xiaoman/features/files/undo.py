"""`/undo` and `/redo`. An undo is journalled like any change, and a redo reverts that record."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from xiaoman.component import component
from xiaoman.features.files.last_task import LAST_TASK
from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import name_list, one_line
from xiaoman.settings import Settings
from xiaoman.workspace.files import rescue, reverting
from xiaoman.workspace.files.change_tracker import is_command_running
from xiaoman.workspace.files.reverting import Reverter
from xiaoman_harness.clock import Clock
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, ToolFailure, tool
from xiaoman_memory import file_changes, inbox, transcript, values
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.file_changes import UNDO, Change
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.sessions import OWNER

UNASKED_SECONDS = 3600
LONGEST_REQUEST = 60
YES = ("yes", "y", "确认", "是")
REDO = "redo "
CHANGED = {*reverting.DONE, "partly", "moved_aside"}

Verb = Literal["undo", "redo"]


@dataclass(frozen=True)
class UndoStep:
    """The changes that one `/undo` or `/redo` reverts, and the request that they were for."""

    verb: Verb
    changes: list[Change]
    asker: str
    request: str
    is_latest: bool

    @property
    def task(self) -> str:
        return self.changes[0].task.removeprefix(UNDO)


@component
class UndoHistory:
    """Undoes or redoes the last task in the journal, for one message of the owner's."""

    settings: Settings
    database: Database
    clock: Clock
    lock: asyncio.Lock
    message: InboxMessage
    language: Language

    async def command(self, verb: Verb, argument: str) -> str:
        async with self.lock:
            # A start runs a command again if a crash came before its answer was stored.
            if done := await self.database.read(file_changes.reverted_by, self.message.id):
                step = await self.database.read(_step, verb, done)
                return f"{self._say(f'{verb}_done')} {self.describe(step)}"
            try:
                step = await self.next_step(verb)
            except ToolFailure as error:
                return str(error)
            if argument.lower() not in YES:
                reasons = await self.reasons_to_ask(step)
                if reasons or argument:  # an argument may be the name of just one file
                    confirm = self._say("undo_confirm", command=verb)
                    return "\n\n".join([self.describe(step), *reasons, confirm])
            return await self.revert(step, tell_model=True)

    async def next_step(self, verb: Verb) -> UndoStep:
        if await asyncio.to_thread(is_command_running, self.settings.home):
            raise ToolFailure(self._say("undo_busy"))
        if not (changes := await self.database.read(file_changes.last_step, verb == "redo")):
            raise ToolFailure(self._say(f"nothing_to_{verb}"))
        return await self.database.read(_step, verb, changes)

    def describe(self, step: UndoStep) -> str:
        when = datetime.fromtimestamp(step.changes[-1].at, self.settings.timezone)
        names = reverting.names_of(step.changes) or [change.name for change in step.changes]
        text = self._say(
            f"{step.verb}_which", when=f"{when:%Y-%m-%d %H:%M}", names=name_list(names)
        )
        return f"{text} {self._request(step)}".strip()

    async def reasons_to_ask(self, step: UndoStep) -> list[str]:
        lost = await Reverter(self.database).without_copies(step.changes)
        is_running = await self.database.read(_job_is_running, step.asker)
        reasons = {
            self._say("undo_job_running"): is_running,
            self._say(f"{step.verb}_not_latest"): not step.is_latest,
            self._say("undo_old"): abs(self.message.at - step.changes[-1].at) > UNASKED_SECONDS,
            self._say("undo_incomplete", names=name_list(lost)): lost,
        }
        return [reason for reason, holds in reasons.items() if holds]

    async def revert(self, step: UndoStep, tell_model: bool = False) -> str:
        """Returns the report. A file that could not be written stays for the next try."""
        is_undo = step.verb == "undo"
        copies = rescue.folder_for(self.settings.home, step.task) if is_undo else None
        reverse = UNDO + step.task if is_undo else step.task
        reverter = Reverter(self.database, copies, reverse, self.clock.now().timestamp())
        outcomes = await reverter.revert(step.changes)
        failed = set(outcomes.get("failed", ()))
        did_some = not outcomes or not CHANGED.isdisjoint(outcomes)
        title = self._say(f"{step.verb}_done" if did_some else "undo_nothing_done")
        told = f"{title}\n\n{reverting.report(outcomes, self.language, step.verb)}".strip()

        def store(db: Connection) -> None:
            done = [change for change in step.changes if change.name not in failed]
            file_changes.mark(db, done, self.message.id)
            file_changes.prune(db, reverse)
            if not failed:
                values.put(db, *LAST_TASK, (UNDO if is_undo else REDO) + step.asker)
            if tell_model:
                source = transcript.Source(self.message.channel, self.message.at)
                transcript.append_unasked(db, OWNER, told, source)

        await self.database.write(store)
        way_back = self._say(f"{step.verb}_way_back") if did_some else ""
        notice = await rescue.notice(copies, self.language)
        return "\n\n".join(
            filter(None, [told, f"{self._request(step)} {way_back}".strip(), notice])
        )

    def _request(self, step: UndoStep) -> str:
        short = one_line(step.request, LONGEST_REQUEST)
        return self._say("undo_request", request=name_list([short])) if short else ""

    def _say(self, phrase: str, **values: object) -> str:
        return say(self.language, f"files.{phrase}", **values)


def _step(db: Connection, verb: Verb, changes: list[Change]) -> UndoStep:
    asker, request = file_changes.request_of(db, changes[0].task.removeprefix(UNDO))
    last = values.get(db, *LAST_TASK)
    if verb == "undo":
        is_latest = last in (None, asker, REDO + asker)
    else:
        is_latest = not (last or "").isdecimal() or file_changes.is_newest(db, changes[-1])
    return UndoStep(verb, changes, asker, request, is_latest)


def _job_is_running(db: Connection, asker: str) -> bool:
    """Whether an unattended job is still at work on that request."""
    rows = (row for row in inbox.open_in(db, OWNER) if row.unattended)
    return any(str(row.answers.asker if row.answers else row.id) == asker for row in rows)


async def _undoes(history: UndoHistory, redo: bool) -> Intent:
    step = await history.next_step("redo" if redo else "undo")
    warning = " ".join(await history.reasons_to_ask(step))
    return Intent(Risk.WRITE, shown=history.describe(step), warning=warning)


@tool(effect=Effect.ONCE, family="files", intent=_undoes, timeout=600)
async def undo(history: UndoHistory, redo: bool = False) -> str:
    """If the user asks: take back your last task's file changes. `redo` takes back an undo."""
    async with history.lock:
        return await history.revert(await history.next_step("redo" if redo else "undo"))
