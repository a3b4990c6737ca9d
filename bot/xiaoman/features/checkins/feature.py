"""The check-in scheduler, its commands, and the `quiet` tool."""

from collections.abc import Sequence
from functools import partial

from xiaoman.component import component
from xiaoman.feature import Command, Feature, Parts
from xiaoman.features.checkins.commands import accept, dismiss, why
from xiaoman.features.checkins.drafting import BriefWriter, CheckInDrafter
from xiaoman.features.checkins.quiet import QuietContext, QuietService, quiet
from xiaoman.features.checkins.scheduler import CheckInScheduler
from xiaoman.features.checkins.sensor_signals import SensorSignals
from xiaoman.features.checkins.sources import SOURCES
from xiaoman.messaging.signals import SignalSource
from xiaoman.session.jobs.service import Jobs


@component
class CheckInsFeature(Feature):
    """The hooks of check-ins, and the quiet that reminders and the page can set too."""

    quiet: QuietService


def build(
    parts: Parts,
    other_sources: Sequence[SignalSource],
    sensors: SensorSignals,
    brief: BriefWriter,
    jobs: Jobs,
) -> CheckInsFeature:
    database, clock, settings = parts.database, parts.clock, parts.settings
    quiet_service = QuietService(database, clock, settings.timezone)
    sources = [*SOURCES, *other_sources, sensors.signals]
    drafter = CheckInDrafter(database, parts.roles, settings, brief)
    scheduler = CheckInScheduler(
        database, clock, settings, drafter, parts.announcer, parts.queue, jobs, sources, sensors
    )
    return CheckInsFeature(
        tools=lambda turn: [quiet.bind(QuietContext(quiet_service, turn))],
        commands=[
            Command("quiet", "checkins.quiet_help", quiet_service.command),
            Command("accept", "checkins.accept_help", partial(accept, database, jobs)),
            Command("dismiss", "checkins.dismiss_help", partial(dismiss, database)),
        ],
        why=partial(why, database, clock, settings.timezone),
        jobs=[scheduler.run],
        quiet=quiet_service,
    )
