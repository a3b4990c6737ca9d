from collections.abc import Mapping, Sequence

from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.feature import Command, CommandCall, Feature, Handler, Parts
from xiaoman.features.controls.status import StatusCommand
from xiaoman.i18n import say
from xiaoman.llm.budget import Budget
from xiaoman.messaging.connection import ChannelConnection
from xiaoman.messaging.events import Events, SittingEnded
from xiaoman.messaging.queue import Queue
from xiaoman.messaging.replies import Answer, Replies
from xiaoman.modes import find_mode, modes
from xiaoman.session import parking
from xiaoman.session.jobs.reports import label
from xiaoman.session.jobs.routing import attended_spaces
from xiaoman.session.jobs.service import Jobs
from xiaoman_harness.events import Status
from xiaoman_memory import inbox, sessions, stories
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.jobs import attended
from xiaoman_memory.sessions import OWNER


def build(
    parts: Parts,
    connections: Mapping[str, ChannelConnection],
    budget: Budget,
    task_dropped: Handler,
    jobs: Jobs,
) -> Feature:
    database = parts.database
    controls = Controls(database, parts.events, parts.queue, parts.replies, task_dropped, jobs)
    report = StatusCommand(parts.settings.budget, database, parts.roles, connections, budget, jobs)
    handlers = (controls.stop, controls.new, controls.mode, report.status)
    return Feature(
        commands=[Command(h.__name__, f"commands.help_{h.__name__}", h) for h in handlers]
    )


@component
class Controls:
    """The handlers of /stop, /new and /mode."""

    database: Database
    events: Events
    queue: Queue
    replies: Replies
    task_dropped: Handler
    jobs: Jobs

    async def stop(self, call: CommandCall) -> str:
        """A job that runs beside the talk is stopped only if nothing else can be meant."""
        language, spaces = call.language, await self.database.read(attended_spaces)
        running = [space for space in spaces if self.queue.stop(space)]
        dropped, was_parked = await self.database.write(_stop_waiting, spaces, call.message.id)
        self.replies.tell_waiters(dropped, Answer(Status.CANCELLED))
        others, has_stopped = await self.jobs.statuses(ended=0), running or dropped or was_parked
        others = [each for each in others if each.job.kind != "subagent"]
        lines = [say(language, "commands.stopped")] if has_stopped else []
        if len(others) == 1 and not has_stopped:
            await self.jobs.stop(others[0].job)
            lines.append(say(language, "jobs.stopped", job=label(others[0].job, language)))
        elif others:
            listed = (f"- {each.line(language)}" for each in others)
            lines.append("\n".join([say(language, "jobs.still_open"), *listed]))
        lines = lines or [say(language, "commands.idle")]
        return "\n\n".join([*lines, await self.task_dropped(call)]).rstrip()

    async def new(self, call: CommandCall) -> str:
        await self._refuse_in_a_story(call)
        await self.database.write(self._start_over, call.message.id)
        self.events.publish(SittingEnded(OWNER))
        return say(call.language, "commands.started_over")

    async def _refuse_in_a_story(self, call: CommandCall) -> None:
        if await self.database.read(stories.current):
            raise UserError(say(call.language, "stories.leave_first"))

    def _start_over(self, db: Connection, after: int) -> None:
        """A repository or a vault keeps its history, unless the owner is working in it."""
        last, inside = inbox.last_answered(db, OWNER), self.jobs.router.inside(db)
        in_use = {last and last.job, inside and inside.id}
        ending = (x for x in attended(db) if x.mode == "work" or x.id in in_use)
        for space in (OWNER, *(job.space for job in ending)):
            sessions.start_over_after(db, space, after)
            parking.drop_approval(db, space)

    async def mode(self, call: CommandCall) -> str:
        database, language = self.database, call.language
        choices = ", ".join(modes())
        await self._refuse_in_a_story(call)
        if not call.argument:
            current = modes()[(await database.read(sessions.preferences, OWNER)).mode]
            return say(language, "commands.mode_is", mode=current.title[language], choices=choices)
        if (mode := find_mode(call.argument)) is None:
            raise UserError(say(language, "commands.no_such_mode", choices=choices))
        await database.write(sessions.set_mode, OWNER, mode.name)
        await database.write(lambda db: [parking.drop_question(db, x) for x in attended_spaces(db)])
        return say(language, "commands.mode_set", mode=mode.title[language])


def _stop_waiting(
    db: Connection, spaces: Sequence[str], before: int
) -> tuple[list[InboxMessage], bool]:
    """Drop what the owner wrote before /stop and she has not begun on, and any open question."""
    rows = [row for space in spaces for row in inbox.open_in_space(db, space) if row.id < before]
    dropped = [row for row in rows if row.state == "waiting" and not row.unattended]
    inbox.mark(db, dropped, "done")
    parked = [
        drop(db, x) for x in spaces for drop in (parking.drop_question, parking.drop_approval)
    ]
    return dropped, any(parked)
