"""The two results of parsing. They can be imported without loading the grammar."""

from enum import Enum, auto
from typing import NamedTuple

from xiaoman.dates.calendar.schedule import Schedule
from xiaoman.i18n import Language, say

MAX_CHARACTERS = 2000


class Doubt(Enum):
    """Why a time is not certain. Each has a question in `i18n/reminders.toml`."""

    MISSING = auto()
    UNCLEAR = auto()
    NO_HOUR = auto()
    NO_DAY = auto()
    WHICH_HALF = auto()
    WHICH_DAY = auto()
    PAST = auto()
    NO_SUCH_TIME = auto()
    SEVERAL = auto()
    REPEATS = auto()
    TOO_OFTEN = auto()
    TOO_LONG = auto()


class ParsedTime(NamedTuple):
    """A schedule that was read from a sentence, and the sentence's subject."""

    schedule: Schedule
    words: str
    """The time, as it was said."""
    subject: str


class TimeQuestion(NamedTuple):
    """The question to ask where a time is not certain."""

    doubt: Doubt
    words: str = ""
    subject: str = ""

    def text(self, language: Language) -> str:
        key = f"reminders.ask_{self.doubt.name.lower()}"
        return say(language, key, words=self.words, longest=MAX_CHARACTERS)
