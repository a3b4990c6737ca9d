"""Finds the period that a question names, in English or Chinese."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

DAY = timedelta(days=1)
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NUMERALS = ("一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二")
MONTH_NUMBERS = {name: n for names in (MONTHS, NUMERALS) for n, name in enumerate(names, 1)}
WEEKDAY_NUMBERS = {"天": 6} | {
    name: n for names in (WEEKDAYS, "一二三四五六日") for n, name in enumerate(names)
}
COUNTS = {"两": 2} | {
    name: n
    for names in (("one", "two", "three", "four", "five", "six", "seven"), NUMERALS)
    for n, name in enumerate(names, 1)
}

_MONTH = f"(?P<month>{'|'.join(MONTHS)})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
CALENDAR = (
    rf"{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
    rf"\b{_DAY} (?:of )?{_MONTH}\b(?:,? ?{_YEAR})?",
    rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH},? (?:of )?{_YEAR}",
    rf"\b(?:in|during|last|of|early|late) {_MONTH}\b",
    rf"(?:{_YEAR}年)?(?P<month>\d\d?|十[一二]?|[一二三四五六七八九])月(?:(?P<day>\d\d?)[日号])?",
    rf"\b(?:in|during) {_YEAR}\b",
    rf"{_YEAR}年",
)
WEEKDAY = re.compile(
    rf"(?<!next )\b(?P<english>{'|'.join(WEEKDAYS)})\b"
    r"|(?<![下每个])(?P<back>上{0,2})个?(?:周|星期|礼拜)(?P<chinese>[一二三四五六日天])(?![起共直些下])"
)
DAYS_AGO = re.compile(rf"(\d{{1,3}}|{'|'.join(COUNTS)})(?: days? ago|天前)")
# Each names a unit of the calendar, and how many of them back. The first that fits wins.
RELATIVE = {
    "大前天": ("day", 3),
    "day before yesterday|前天": ("day", 2),
    "yesterday|last night|昨天|昨晚": ("day", 1),
    "today|this (morning|afternoon)|今天|今早": ("day", 0),
    "week before last|上上个?(周|星期|礼拜)": ("week", 2),
    "last week|上个?(周|星期|礼拜)": ("week", 1),
    "this week|[这本]个?(周|星期|礼拜)": ("week", 0),
    "month before last|上上个?月": ("month", 2),
    "last month|上个?月": ("month", 1),
    "year before last|前年": ("year", 2),
    "last year|去年": ("year", 1),
}


class Period(NamedTuple):
    """A span of past time."""

    start: datetime
    end: datetime

    def nearness(self, at: datetime) -> float:
        """1 inside. It falls slowly afterwards, since people tell of a thing days later."""
        if at < self.start:
            return float(0.5 ** ((self.start - at) / DAY))
        return float(0.5 ** max(0, (at - self.end) / DAY / 5))


def period_in(text: str, now: datetime, *, relative: bool) -> Period | None:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    text = text.lower()
    may_have_a_date = any(map(text.__contains__, (*MONTHS, "月", "19", "20")))  # most have none
    for pattern in CALENDAR if may_have_a_date else ():
        if found := re.search(pattern, text):
            try:
                return _on_calendar(found.groupdict(), today, last_year="去年" in text)
            except ValueError:  # no such day
                return None
    return _relative(text, today) if relative else None


def without_dates(text: str) -> str:
    for pattern in (*CALENDAR, WEEKDAY.pattern, DAYS_AGO.pattern, *RELATIVE):
        text = re.sub(pattern, " ", text, flags=re.IGNORECASE)
    return text


def _relative(text: str, today: datetime) -> Period | None:
    if found := WEEKDAY.search(text):
        back = today.weekday() - WEEKDAY_NUMBERS[found["english"] or found["chinese"]]
        # 上周二 is in the week before this one; "last Tuesday" and 周二 are the latest Tuesday.
        weeks = len(found["back"] or "") or ("last week" in text or back <= 0)
        return _before(today, "day", back + 7 * weeks)
    if found := DAYS_AGO.search(text):
        return _before(today, "day", COUNTS.get(found[1]) or int(found[1]))
    named = (each for pattern, each in RELATIVE.items() if re.search(pattern, text))
    return next((_before(today, unit, back) for unit, back in named), None)


def _on_calendar(named: dict[str, str | None], today: datetime, last_year: bool) -> Period:
    year, month, day = (named.get(part) for part in ("year", "month", "day"))
    number = (MONTH_NUMBERS.get(month) or int(month)) if month else 1
    start = today.replace(year=int(year or today.year), month=number, day=int(day or 1))
    if not year and (last_year or start > today):
        start = start.replace(year=today.year - 1)
    if day:
        return Period(start, start + DAY)
    return Period(start, _months_on(start, 1 if month else 12))


def _before(today: datetime, unit: str, back: int) -> Period:
    if unit in ("day", "week"):
        days, into = (1, 0) if unit == "day" else (7, today.weekday())
        start = today - DAY * (into + days * back)
        return Period(start, start + DAY * days)
    months, into = (1, 0) if unit == "month" else (12, today.month - 1)
    start = _months_on(today, -into - months * back)
    return Period(start, _months_on(start, months))


def _months_on(day: datetime, months: int) -> datetime:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return day.replace(year=year, month=month + 1, day=1)
