import math
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple

KEPT = 4
LONGEST_STEP = timedelta(days=2)
DAY = timedelta(days=1)


class DaysOfUse(NamedTuple):
    """The last days on which the service was used, in UTC and in the order seen.

    They tell whether the clock can be trusted. A wrong clock looks the same as a long pause, and
    pruning cannot be undone. So after either, ages are counted only up to the day before it, until
    the service has been used on three more days.
    """

    days: tuple[date, ...]

    @classmethod
    def parse(cls, text: str) -> "DaysOfUse":
        return cls(tuple(map(date.fromisoformat, text.split())))

    def __str__(self) -> str:
        return " ".join(map(str, self.days))

    def with_day(self, day: date) -> "DaysOfUse":
        return self if self.days[-1:] == (day,) else DaysOfUse((*self.days, day)[-KEPT:])

    @property
    def trusted_until(self) -> float:
        """Infinite if the clock has not jumped."""
        jumps = [(a, b) for a, b in pairwise(self.days) if not a < b <= a + LONGEST_STEP]
        return min((_start(min(jump)) for jump in jumps), default=math.inf)

    def is_misdated(self, at: float) -> bool:
        """Whether it falls on a day that the clock went back to, and has since returned from."""
        return any(
            _start(day) <= at < _start(day + DAY) and day < max(self.days[:n]) <= self.days[-1]
            for n, day in enumerate(self.days)
            if n
        )


def _start(day: date) -> float:
    return datetime.combine(day, time(), UTC).timestamp()
