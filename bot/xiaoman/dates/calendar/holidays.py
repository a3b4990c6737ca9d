"""Reads China's holiday schedules: a JSON file for each year, in holiday-cn's format."""

from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from xiaoman.home.text_files import read_text
from xiaoman.settings.extension_problems import cause_of

SHIPPED = Path(__file__).with_name("china")

Versions = tuple[tuple[Path, int, int], ...]
"""Files, each with its time and size."""


class _Day(BaseModel):
    date: date
    is_off: bool = Field(alias="isOffDay")


class _Year(BaseModel):
    year: int
    days: list[_Day]


@dataclass
class Holidays:
    """The days that differ from a five-day week, and the years for which that is known."""

    is_off: dict[date, bool] = field(default_factory=dict)
    years: set[int] = field(default_factory=set)
    unreadable: dict[Path, str] = field(default_factory=dict)
    """Files that were left out, each with the cause."""


def versions_in(folder: Path) -> Versions:
    try:
        found = [(path, path.stat()) for path in folder.iterdir() if ".json" in path.name.lower()]
    except OSError:
        return ()
    return tuple(sorted((p, s.st_mtime_ns, s.st_size) for p, s in found if p.name[0] != "."))


@lru_cache(maxsize=1)
def read_all(owners: Versions) -> Holidays:
    """The owner's file for a year replaces the shipped one. One with no days is ignored."""
    holidays, by_year = Holidays(), {}
    for path, _, _ in versions_in(SHIPPED) + owners:
        try:
            if (schedule := _read(path)).days:
                by_year[schedule.year] = schedule.days
        except (OSError, ValueError) as error:
            holidays.unreadable[path] = str(error)
    for year in sorted(by_year):  # the notice for a year can change the December before it
        holidays.years.add(year)
        holidays.is_off |= {day.date: day.is_off for day in by_year[year]}
    return holidays


def _read(path: Path) -> _Year:
    try:
        schedule = _Year.model_validate_json(read_text(path))
    except ValidationError as error:
        raise ValueError(cause_of(error)) from None
    for day in schedule.days:
        if schedule.year not in (day.date.year, day.date.year + (day.date.month == 12)):
            raise ValueError(f"{day.date} is not in the year {schedule.year}")
    return schedule
