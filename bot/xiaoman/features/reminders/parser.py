"""Turns the owner's words into a reminder that is ready to be stored."""

import contextlib
import re
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from xiaoman.component import component
from xiaoman.dates.calendar.schedule import Once, from_json, next_due, to_json
from xiaoman.dates.moments import instant
from xiaoman.dates.parsing.results import MAX_CHARACTERS, Doubt, ParsedTime, TimeQuestion
from xiaoman.errors import UserError
from xiaoman.i18n import Language
from xiaoman_memory.reminders import Reminder

CHANNELS = {
    "微信": "wechat",
    "飞书": "feishu",
    "电报": "telegram",
    "终端": "terminal",
    "lark": "feishu",
}
NAMES = "|".join([*CHANNELS, *CHANNELS.values(), "qqbot", "qq", "discord", "satori"])
# Only beside the "remind me": in "message Bob on WeChat", the channel is the subject's.
NAMED_CHANNEL = re.compile(
    rf"(?:[在用]|通过) ?({NAMES}) ?[上里]?(?=提醒|叫我|喊我|通知我)"
    rf"|(?:^|(?<=remind me ))(?:on|in|via) (?:the )?({NAMES})\b",
    re.IGNORECASE,
)


class UnclearTime(UserError):
    """The time is not certain. The message is the question to put to the owner."""

    def __init__(self, question: TimeQuestion, language: Language) -> None:
        super().__init__(question.text(language))
        self.subject, self.doubt = question.subject, question.doubt


@component
class ReminderParser:
    """Parses one request. "In ten minutes" counts from `at`, however late it is read."""

    key: str
    at: datetime
    zone: ZoneInfo
    language: Language

    def from_sentence(self, sentence: str) -> Reminder:
        from xiaoman.dates.parsing.parse import parse_time

        named = NAMED_CHANNEL.search(sentence)
        rest = NAMED_CHANNEL.sub("", sentence, count=1)
        parsed = self._or_ask(parse_time(rest, self.at, self.zone))
        return self._reminder(parsed, parsed.subject, named[1] or named[2] if named else "")

    def from_fields(self, when: str, text: str, channel: str = "", message: str = "") -> Reminder:
        from xiaoman.dates.parsing.parse import parse_when

        parsed = self._or_ask(parse_when(when, self.subject(text), self.at, self.zone))
        reminder = self._reminder(parsed, parsed.subject, channel)
        return replace(reminder, message=self.subject(message))

    def subject(self, text: str) -> str:
        if len(text) > MAX_CHARACTERS:
            raise UnclearTime(TimeQuestion(Doubt.TOO_LONG), self.language)
        return " ".join(text.split())

    def moved(self, reminder: Reminder, when: str) -> Reminder:
        """What `when` leaves out stays as it is."""
        from xiaoman.dates.parsing.parse import parse_change
        from xiaoman.dates.parsing.rescheduling import Reschedule

        due = instant(reminder.due or reminder.since)
        move = Reschedule(from_json(reminder.schedule), reminder.words, due, self.at, self.zone)
        parsed = self._or_ask(parse_change(when, move))
        if parsed.subject.lower() not in reminder.text.lower():  # time words that no rule has read
            raise UnclearTime(TimeQuestion(Doubt.UNCLEAR, when), self.language)
        return with_times_of(self._reminder(parsed, "", ""), reminder)

    def retimed(self, reminder: Reminder, when: str) -> Reminder:
        return with_times_of(self.from_fields(when, reminder.text), reminder)

    def _or_ask(self, parsed: ParsedTime | TimeQuestion) -> ParsedTime:
        if isinstance(parsed, TimeQuestion):
            raise UnclearTime(parsed, self.language)
        return parsed

    def _reminder(self, parsed: ParsedTime, text: str, channel: str) -> Reminder:
        return Reminder(
            self.key,
            text,
            parsed.words,
            to_json(parsed.schedule),
            self.language,
            since=self.at.timestamp(),
            due=next_due(parsed.schedule, self.at, self.zone),
            channel=CHANNELS.get(channel.lower(), channel.lower()),
        )


def with_times_of(new: Reminder, old: Reminder) -> Reminder:
    """Her message goes if it names a time of its own, as "It's eight, get up!" does."""
    from xiaoman.dates.parsing.parse import times_named

    at = instant(new.since)
    message = old.message if times_named(old.message, at) <= times_named(old.text, at) else ""
    return replace(
        old, words=new.words, schedule=new.schedule, since=new.since, due=new.due, message=message
    )


def with_todays_holidays(reminder: Reminder, zone: ZoneInfo) -> Reminder:
    """One for "the next working day" is read again: it may be older than the holiday notice."""
    schedule = from_json(reminder.schedule)
    if isinstance(schedule, Once) and schedule.official and reminder.fired_at is None:
        parser = ReminderParser("", instant(reminder.since), zone, "en")
        with contextlib.suppress(UnclearTime):
            return replace(reminder, schedule=parser.from_sentence(reminder.words).schedule)
    return reminder
