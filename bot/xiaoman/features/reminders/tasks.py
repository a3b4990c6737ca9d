"""Starts the job of a scheduled task that is due."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

from xiaoman.component import component
from xiaoman.features.reminders.watching import FAILURES_UNTIL_TOLD, PageReader, PageState
from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import name_list
from xiaoman.messaging.announcer import Announcement, Announcer
from xiaoman.process.background import Background
from xiaoman.session.jobs.reports import NO_NEWS
from xiaoman.session.jobs.service import JobRequest, Jobs
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory import inbox, jobs, reminders, sessions
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.reminders import Reminder

UNLESS_TRIVIAL = f"[If that is not the kind of change that they mean, answer only {NO_NEWS}.]"

AlongWith = Callable[[Connection], bool]


@component
class ScheduledTasks:
    """Makes each run of a task a job. A task that watches a page runs only after a change."""

    database: Database
    jobs: Jobs
    announcer: Announcer
    background: Background
    read_page: PageReader

    async def run(self, task: Reminder, instruction: str, at: float, mark_fired: AlongWith) -> None:
        note = f"[A task that the user scheduled is due now: {instruction}]"
        if not task.watch:
            await self._start(task, note, at, mark_fired)
        elif await self.database.write(mark_fired):  # a slow page must hold up no reminder
            self.background.start(partial(self._check_page, task, note, at))

    async def _check_page(self, task: Reminder, note: str, at: float) -> None:
        before = PageState.from_json(task.watched)
        try:
            text = await self.read_page(task.watch)
        except ToolFailure:
            await self._failed(task, before.after_a_failure())
            return
        save = partial(_save_state, task=task, state=PageState.of(text))
        if change := before.change_in(text):
            page = f"[It watches this page: {task.watch}]"
            await self._start(task, "\n".join([note, page, change, UNLESS_TRIVIAL]), at, save)
        else:
            await self.database.write(save)

    async def _failed(self, task: Reminder, state: PageState) -> None:
        save = partial(_save_state, task=task, state=state)
        if state.failures != FAILURES_UNTIL_TOLD:
            await self.database.write(save)
            return
        blanks = {"address": name_list([task.watch]), "number": task.id, "count": state.failures}
        text = say(cast(Language, task.language), "reminders.watch_fails", **blanks)
        await self.announcer.announce(Announcement(text), along_with=save)

    async def _start(self, task: Reminder, note: str, at: float, along_with: AlongWith) -> None:
        assert task.mode
        key = f"{_key_of(task)}{zlib.crc32(task.text.encode())}:"
        grants = [(name, True) for name in task.grants]
        if before := await self.database.read(jobs.last_with_prefix, key):
            # `/approve task` in one run holds for the later ones, while the text stays the same.
            grants += (await self.database.read(sessions.state, before.space)).granted
            if before.outcome == "asking":  # nobody has answered, and it is stale now
                await self.jobs.stop(before)
        request = JobRequest(
            f"{key}{at}",
            "scheduled",
            note,
            task.text,
            mode=task.mode,
            tools=task.tools,
            grants=tuple(dict.fromkeys(grants)),
            approved=f"{task.text} {task.watch}",
            prefer=task.channel or None,
        )
        await self.jobs.start(request, along_with)


def is_running(db: Connection, task: Reminder) -> bool:
    last = jobs.last_with_prefix(db, _key_of(task))
    return bool(last and inbox.open_in_space(db, last.space))


def _key_of(task: Reminder) -> str:
    return f"schedule:{task.id}:"


def _save_state(db: Connection, task: Reminder, state: PageState) -> bool:
    """False if the task was cancelled meanwhile, or another read was quicker."""
    old = reminders.get(db, task.id)
    if old is None or (old.watch, old.watched) != (task.watch, task.watched):
        return False
    return reminders.swap(db, old, replace(old, watched=state.to_json()))
