"""What time words can mean. A phrase is a few of these: 下周三 is `DateRange` and `Days`."""

from dataclasses import dataclass, field
from datetime import date
from enum import Enum, auto
from typing import Literal, TypeVar

from xiaoman.dates.calendar.days import Days, Unit
from xiaoman.dates.parsing.results import Doubt

T = TypeVar("T")


class Unsure(Exception):
    """Raised where the words have no single certain meaning."""

    def __init__(self, doubt: Doubt = Doubt.UNCLEAR) -> None:
        self.doubt = doubt


@dataclass(frozen=True)
class ClockTime:
    """An hour and minute, as they were said."""

    hour: int
    minute: int = 0
    """Negative in "a quarter to six"."""
    style: Literal["spoken", "digits", "padded", "exact"] = "spoken"
    """八点, 8:00, 08:00, or one with no second reading, such as 8pm and 20:00."""

    @staticmethod
    def exact(minute_of_day: int) -> "ClockTime":
        return ClockTime(*divmod(minute_of_day, 60), "exact")


@dataclass(frozen=True)
class DayPart:
    """A part of the day, in hours. The night runs past 24."""

    start: int
    end: int
    usual: float = field(default=0, compare=False)
    """The default hour, for when no clock time is given."""
    over: float = field(default=0, compare=False)
    """From this hour, the words by themselves mean the next day's."""

    def holds(self, hour: float) -> bool:
        return self.start <= hour < self.end


@dataclass(frozen=True)
class Routine:
    """A time that is named by a daily event, such as "after lunch"."""

    hours: tuple[float, ...]
    """The usual one first."""
    slack: float = 1
    """How many hours after its usual time it still counts as today's."""
    recurs: bool = False
    """It happens at each of the hours, as a meal does."""


@dataclass(frozen=True)
class Shift:
    """Earlier or later than the usual hour, as in "late tonight"."""

    hours: float


@dataclass(frozen=True)
class DateRange:
    """A known day, week, month or year."""

    first: date
    last: date
    from_today: bool = True
    official: bool = False
    """It was found in China's calendar of working days."""


@dataclass(frozen=True)
class Length:
    """A length of time."""

    months: int = 0
    days: int = 0
    seconds: int = 0


@dataclass(frozen=True)
class Delay:
    """A time from now, as in "in ten minutes"."""

    seconds: int


@dataclass(frozen=True)
class Early:
    """A time before the named one, as in "ten minutes before"."""

    length: Length
    at_most: bool = False
    """Whether to shorten it when less time is left."""


@dataclass(frozen=True)
class Repeat:
    """A repetition, as in "every two weeks"."""

    unit: Unit | Literal["second"] | None = None
    """None for a bare "every", which leaves it to the words that follow."""
    every: int = 1
    times: int = 0
    """As in "twice a day", which needs that many hours."""


@dataclass(frozen=True)
class Except:
    """Weekdays that are left out."""

    weekdays: tuple[int, ...]


@dataclass(frozen=True)
class Zone:
    """A named time zone."""

    key: str


@dataclass(frozen=True)
class Unparsed:
    """Words that sound like a time and have no sure reading."""

    doubt: Doubt = Doubt.UNCLEAR
    binding: bool = False
    """Whether they affect the schedule wherever they stand, as "except" does."""
    side: "Mark | None" = None
    """What they mean if they are attached to a time: the 前 of 周五前, but not of 开会前."""


class Mark(Enum):
    """A word that relates other parts, such as "from" or "until"."""

    FROM = auto()  # before a start
    ONWARDS = auto()  # after a start
    UNTIL = auto()
    THROUGH = auto()  # "to" and 到, which mean a time only between two others
    BOTH_HALVES = auto()  # 早晚八点
    ON_THE_HOUR = auto()
    BEFORE = auto()
    BY = auto()
    AFTER = auto()
    ANY_TIME = auto()  # the parser may pick: "sometime tomorrow", or a day of the weekend


Part = (
    ClockTime
    | DayPart
    | Routine
    | Shift
    | DateRange
    | Days
    | Length
    | Delay
    | Early
    | Repeat
    | Except
    | Zone
    | Unparsed
    | Mark
)


def only(kind: type[T], parts: list[Part]) -> list[T]:
    return [part for part in parts if isinstance(part, kind)]


def has(parts: list[Part], *kinds: type) -> bool:
    return any(isinstance(part, kinds) for part in parts)


def intervals_in(parts: list[Part]) -> set[int]:
    """In seconds: the repeats that count elapsed time and no calendar days."""
    return {repeat.every for repeat in only(Repeat, parts) if repeat.unit == "second"}


def at_most_one(kind: type[T], parts: list[Part]) -> T | None:
    found = set(only(kind, parts))
    if len(found) > 1:
        raise Unsure
    return found.pop() if found else None
