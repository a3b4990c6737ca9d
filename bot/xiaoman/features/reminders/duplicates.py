"""Whether a new reminder is one that is set already."""

from collections.abc import Callable
from dataclasses import replace
from operator import attrgetter

from xiaoman.dates.calendar.schedule import Interval, Recurring, from_json
from xiaoman_memory.reminders import Reminder
from xiaoman_memory.words import adds_nothing, bare, folded

SAID_AGAIN_SECONDS = 300  # for "in 20 minutes", whose time moves on
SCOPE = attrgetter("session", "chat", "member", "mode", "watch")

DuplicateTest = Callable[[Reminder, Reminder], bool]
"""Given the new reminder and a pending one."""


def is_duplicate(new: Reminder, old: Reminder) -> bool:
    return _wording(new) == _wording(old) and same_times(new, old)


def same_times(new: Reminder, old: Reminder) -> bool:
    """Whether both fire at the same times, for the same chat, member, mode and watched page."""
    if SCOPE(new) != SCOPE(old):
        return False
    match from_json(new.schedule), from_json(old.schedule):
        case Recurring() as ours, Recurring() as theirs:
            in_step = ours.every == 1 or new.due == old.due
            return in_step and replace(ours, first=theirs.first) == theirs
        case Interval() as ours, Interval() as theirs:
            same_end = ours.last == theirs.last or new.words == old.words
            return ours.seconds == theirs.seconds and same_end
        case ours, theirs if ours.kind == theirs.kind:
            just_now = abs(new.since - old.since) <= SAID_AGAIN_SECONDS
            return ours == theirs or (just_now and new.words == old.words and same_delay(new, old))
    return False


def same_delay(new: Reminder, old: Reminder) -> bool:
    return abs(((new.due or 0) - new.since) - ((old.due or 0) - old.since)) < 1


def same_subject(one: str, other: str) -> bool:
    """Loosely: 起床 and 叫我起床, or "call my mother" and "call your mother"."""
    pairs = ((one, other), (other, one))
    return any(bare(part) in bare(whole) or adds_nothing(part, whole) for part, whole in pairs)


def _wording(reminder: Reminder) -> str:
    return "".join(folded(reminder.text).split()).strip(".!。")
