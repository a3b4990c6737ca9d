import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from xiaoman.component import component
from xiaoman.dates.calendar import workdays
from xiaoman.dates.calendar.schedule import (
    Once,
    from_json,
    is_official,
    is_past_holiday_data,
    upcoming,
)
from xiaoman.dates.moments import instant, moment_in_words
from xiaoman.i18n import Language, say
from xiaoman_memory.reminders import Reminder
from xiaoman_memory.words import bare

LATE = timedelta(minutes=2)
LISTED = 50
LOOKS_LIKE_MARKUP = re.compile(r"(\*|`|~~).+\1|\]\(|\\[*`_]")
PRONOUNS = re.compile(r"\b(?:my|your|me|you|i|the|an?)\b|[我你]的?", re.IGNORECASE)


@component
class ReminderWording:
    """What she says about reminders. Times are absolute, so that a mistake shows at once."""

    zone: ZoneInfo
    language: Language
    markdown: bool = True
    reader: str = ""
    """The session that reads it. A group is not told its own name."""

    def times(self, reminder: Reminder) -> list[datetime]:
        if reminder.due is None:
            return []
        due = instant(reminder.due)
        later = upcoming(from_json(reminder.schedule), due + timedelta(seconds=1), self.zone, 2)
        return [moment.astimezone(self.zone) for moment in (due, *later)]

    def confirmation(self, reminder: Reminder) -> str:
        kind = "task" if reminder.mode else "reminder"
        first = self._say(f"{kind}_set", line=self.line(reminder))
        return "\n".join(filter(None, [first, *self.details(reminder)]))

    def details(self, reminder: Reminder) -> list[str]:
        later = [self.moment(each) for each in self.times(reminder)[1:]]
        then = self._say("then", times=self._say("comma").join(later)) if later else ""
        return [line for line in (then, self.caveat(reminder)) if line]

    def caveat(self, reminder: Reminder) -> str:
        soon = self.times(reminder)[-1:] or [instant(reminder.since)]
        schedule = from_json(reminder.schedule)
        lines = self.unreadable_holidays() if is_official(schedule) else []
        if is_past_holiday_data(schedule, soon[0] + timedelta(days=30)):
            lines.append(self._no_holiday_data())
        return "\n".join(lines)

    def unreadable_holidays(self) -> list[str]:
        return [
            self._say("bad_holidays", file=self._literal(str(path)), cause=self._literal(cause))
            for path, cause in workdays.published().unreadable.items()
        ]

    def listing(self, reminders: list[Reminder]) -> str:
        lines = [f"- {self.line(reminder)}" for reminder in reminders[:LISTED]]
        if len(reminders) > LISTED:
            lines.append(self._say("more", count=len(reminders) - LISTED))
        return "\n".join(lines) or self._say("none")

    def line(self, reminder: Reminder) -> str:
        repeats = not isinstance(from_json(reminder.schedule), Once)
        group = "" if reminder.session == self.reader else reminder.session
        place = group if reminder.chat else reminder.channel
        notes = [reminder.words * repeats, self._say("task") if reminder.mode else "", place]
        notes += [reminder.watch, ", ".join(reminder.grants)]
        when = self.moment(instant(reminder.due or reminder.since))
        text = " · ".join(filter(None, [when, reminder.text, *notes]))
        return f"[{reminder.id}] " * bool(reminder.id) + self._literal(text)

    def headline(self, reminder: Reminder) -> str:
        """One line. Where her own message leaves a part of the subject out, the subject follows."""
        text = self._literal(reminder.text)
        if reminder.message:
            is_whole = _to_compare(reminder.text) in _to_compare(reminder.message)
            phrase = "own_alarm" if is_whole else "own_alarm_with_subject"
            return self._say(phrase, message=self._literal(reminder.message), text=text)
        return self._say("alarm", text=text) if text else self._say("bare_alarm")

    def alarm(self, reminder: Reminder, now: datetime, held_up: bool) -> str:
        """One that is `held_up` will wait for a channel, so it says when it was due."""
        assert reminder.due
        due = instant(reminder.due).astimezone(self.zone)
        lines = [self.headline(reminder)]
        if now - due > LATE:
            lines.append(self._say("late", due=self.moment(due)))
        elif held_up:
            lines.append(self._say("due", due=self.moment(due)))
        # Once in each year that the data lacks: the first time that it fires there.
        fired = instant(reminder.fired_at or reminder.since).astimezone(self.zone)
        if fired.year < due.year and is_past_holiday_data(from_json(reminder.schedule), due):
            lines.append(self._no_holiday_data())
        return "\n".join(lines)

    def instruction(self, task: Reminder, now: datetime) -> str:
        assert task.due
        due = instant(task.due)
        if now - due > LATE:
            return self._say("late_task", text=task.text, due=self.moment(due))
        return task.text

    def moment(self, moment: datetime) -> str:
        return moment_in_words(moment, self.zone, self.language)

    def _no_holiday_data(self) -> str:
        year = workdays.last_published_year()
        return self._say("no_holiday_data", year=year, next=year + 1)

    def _literal(self, text: str) -> str:
        if not (self.markdown and LOOKS_LIKE_MARKUP.search(text)):
            return text
        ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
        return f"{ticks} {text} {ticks}"

    def _say(self, name: str, **values: object) -> str:
        return say(self.language, f"reminders.{name}", **values)


def _to_compare(text: str) -> str:
    """She says "call your mother" for "call my mother"."""
    return bare(PRONOUNS.sub("", text))
