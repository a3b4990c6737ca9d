"""Signals: the reasons for a check-in. Any feature can supply them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from xiaoman.i18n import Language
from xiaoman_memory.database import Connection


class SignalKind(StrEnum):
    """The occasion for a check-in. The values are stored."""

    FOLLOW_UP = "follow_up"
    PROMISE = "promise"
    ANNIVERSARY = "anniversary"
    UNFINISHED = "unfinished"
    SILENCE = "silence"
    MORNING = "morning"
    EVENING = "evening"
    REVIEW = "review"
    MACHINE = "machine"
    ACTIVITY = "activity"


@dataclass(frozen=True)
class SignalAction:
    """A task that she would run, in a mode and with tools that the owner already allows."""

    mode: str
    tools: tuple[str, ...]
    job: int = 0
    """The job whose history it goes on with. 0 is the conversation."""


class Signal(NamedTuple):
    """A reason to check in, which holds until it expires."""

    kind: SignalKind
    key: str
    """The same each time that its source is asked, so that it leads to one check-in at most."""
    about: str
    expires: datetime
    important: bool = False
    action: SignalAction | None = None
    words: Mapping[Language, str] | None = None
    """The message itself, if it needs no model to word it."""
    foreign: bool = False
    """`about` holds text from outside, such as a window's title."""


SignalSource = Callable[[Connection, datetime, datetime], Iterator[Signal]]
"""Gives the signals that hold now, from the owner's local time and when they last wrote."""
