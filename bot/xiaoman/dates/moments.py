"""Converts a timestamp to a time, and writes a time for the owner or for the model."""

from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from xiaoman.i18n import Language, say

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")  # strftime's depend on the locale


def instant(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)


def moment_in_words(moment: datetime, zone: ZoneInfo, language: Language) -> str:
    local = moment.astimezone(zone)
    weekday = say(language, "reminders.weekdays").split()[local.weekday()]
    return say(language, "reminders.moment", at=local, weekday=weekday)


def stamp(at: float, zone: tzinfo | None) -> str:
    """A moment as the model reads it: `Sat 2027-01-02 08:05`."""
    moment = datetime.fromtimestamp(at, zone)
    return f"{WEEKDAYS[moment.weekday()]} {moment:%Y-%m-%d %H:%M}"
