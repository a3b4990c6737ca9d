"""The reminder commands and tools, and the timer that fires what is due."""

from collections.abc import Awaitable, Callable
from functools import partial

from xiaoman.component import component
from xiaoman.dates.calendar import workdays
from xiaoman.feature import Command, Feature, Parts, Turn
from xiaoman.features.reminders.commands import manage, remind, schedule
from xiaoman.features.reminders.firing import ReminderTimer, SilentGroups
from xiaoman.features.reminders.follow_through.hooks import FollowThroughHooks
from xiaoman.features.reminders.follow_through.tracker import SetQuiet
from xiaoman.features.reminders.members import tools_for_members
from xiaoman.features.reminders.service import ReminderService
from xiaoman.features.reminders.tasks import ScheduledTasks
from xiaoman.features.reminders.tools import tools_for
from xiaoman.features.reminders.watching import PageReader
from xiaoman.session.jobs.service import Jobs
from xiaoman_harness.run import Setup


@component
class RemindersFeature(Feature):
    """The hooks of reminders, and the service that the page uses too."""

    service: ReminderService
    follow_through: Callable[[Turn, Setup], Awaitable[Setup]]
    """An `adjust` hook that must run after Code's, later than this feature's other hooks."""


def build(
    parts: Parts,
    set_quiet: SetQuiet,
    jobs: Jobs,
    read_page: PageReader,
    silent_groups: SilentGroups,
) -> RemindersFeature:
    database, clock, settings = parts.database, parts.clock, parts.settings
    workdays.use_files_in(settings.home.path)
    tasks = ScheduledTasks(database, jobs, parts.announcer, parts.background, read_page)
    timer = ReminderTimer(database, clock, settings, parts.announcer, tasks, silent_groups)
    service = ReminderService(database, clock, settings.timezone, timer.changed.set)
    hooks = FollowThroughHooks(service, set_quiet, parts.replies)
    return RemindersFeature(
        note=hooks.note,
        tools=partial(tools_for, service, read_page),
        group_tools=partial(tools_for_members, service),
        conclude=hooks.conclude,
        commands=[
            Command("remind", "reminders.remind_help", partial(remind, service), in_groups=True),
            Command(
                "reminders", "reminders.reminders_help", partial(manage, service), in_groups=True
            ),
            Command("schedule", "reminders.schedule_help", partial(schedule, service)),
        ],
        jobs=[timer.run],
        service=service,
        follow_through=hooks.adjust,
    )
