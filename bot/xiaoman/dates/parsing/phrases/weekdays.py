"""Days of the week: 下周三, 周一到周五, "Mon, Wed and Fri", 工作日, "the last Friday"."""

import re
from datetime import datetime, timedelta

from xiaoman.dates.calendar.days import LAST, Days
from xiaoman.dates.calendar.workdays import MAINLAND_ZONES
from xiaoman.dates.parsing.parts import DateRange, Except, Mark, Part, Repeat, Unsure
from xiaoman.dates.parsing.phrases.clocks import EVENING
from xiaoman.dates.parsing.phrases.near_days import TOMORROW, WEEK, WHICH, day, steps, week, week_of
from xiaoman.dates.parsing.results import Doubt
from xiaoman.dates.parsing.rule import Match, Rule, always
from xiaoman.dates.parsing.spelling import EN, NTH, ZH, any_of, number

WEEKDAYS, WEEKEND = (0, 1, 2, 3, 4), (5, 6)
NAMES = ["一|1|mon", "二|2|tue", "三|3|wed", "四|4|thu", "五|5|fri", "六|6|sat", "日|天|7|sun"]

# The 三 of 周一三点 is the hour, and the 一 of 每周一次 is a count.
ZH_NAME = r"(?:[一二三四五六日天]|[1-7](?![\d:]))(?![点次号]|时(?!候)|天(?!天))"
ZH_LIST = (
    rf"{WEEK}{ZH_NAME}(?: ?[、,和与及跟到至~-]? ?"
    rf"(?:每?{WEEK}|(?!二十|\d|天天|一大?早)){ZH_NAME}){{0,6}}"
)
# "Sat", "sun" and "wed" are also ordinary words.
SHORT_NAME = (
    r"(?:sat|sun|wed)(?=\W*$|[,./&-]| (?:\d|&|(?:at|and|to|thru|next|this|noon|morning|afternoon"
    r"|evening|night|remind|mon|tue|thu|fri|sat|sun)\b))"
)
EN_NAME = (
    rf"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|{any_of('mon tue tues weds thu thur')}"
    rf"|thurs|fri|{SHORT_NAME})\b"
)
RANGE = "到|至|~|-|to|through|thru"
EN_LIST = rf"{EN_NAME}(?:(?:,? ?(?:and|&|/|{RANGE}) ?|,? ?){EN_NAME}){{0,6}}"
ANY_LIST = rf"(?P<names>{ZH_LIST}|{EN_LIST}|周末|双休日?|\bweekends?\b)"
OF_A_MONTH = " (?:of|in|every|each) "
WORKDAY = r"(?:法定)?工作日|上班日|\b(?:work(?:ing)? ?|business )days?\b"


def weekday_numbers(names: str) -> tuple[int, ...]:
    if re.fullmatch("周末|双休日?|weekends?", names):
        return WEEKEND
    days: list[int] = []
    for word in re.finditer(
        rf" ?({RANGE})? ?{WEEK}?([a-z]{{3}}|[一二三四五六日天1-7])[a-z]*", names
    ):
        for index, spellings in enumerate(NAMES):
            if word[2] in spellings.split("|"):
                span = (index - days[-1]) % 7 if word[1] else 1
                days += [(index - back) % 7 for back in reversed(range(span))]
    return tuple(sorted(set(days)))


def weekdays(match: Match, now: datetime) -> list[Part]:
    days = Days(weekdays=weekday_numbers(match["names"]))
    if re.search("days|weekends", match[0]):
        return [Repeat(), days]
    return [days, Mark.ANY_TIME] if re.search("周末|双休|weekend", match[0]) else [days]


def of_a_week(match: Match, now: datetime) -> list[Part]:
    return [*week(match, now), *weekdays(match, now)]


def this_weekday(match: Match, now: datetime) -> list[Part]:
    """At the weekend, "this Tuesday" is the one to come."""
    (weekday,) = weekday_numbers(match["names"])
    over = weekday < now.weekday() and now.weekday() in WEEKEND
    return [week_of(now.date(), int(over)), Days(weekdays=(weekday,))]


def next_weekday(match: Match, now: datetime) -> list[Part]:
    """People agree on "next Friday" only when this week has no Friday left."""
    (weekday,) = weekday_numbers(match["names"])
    if match["which"] == "next" and weekday > now.weekday():
        raise Unsure(Doubt.WHICH_DAY)
    return [week_of(now.date(), steps(match["which"])), Days(weekdays=(weekday,))]


def weeks_from(match: Match, now: datetime) -> list[Part]:
    """On a Friday, "a week from Friday" could count from today or from the next one."""
    ahead = (weekday_numbers(match["names"])[0] - now.weekday()) % 7 if match["names"] else 1
    if ahead == 0:
        raise Unsure(Doubt.WHICH_DAY)
    weeks = 1 if match["weeks"] == "a" else number(match["weeks"])
    return list(day(ahead + 7 * weeks)(match, now))


def is_in_mainland(now: datetime) -> bool:
    return str(now.tzinfo) in MAINLAND_ZONES


def working_days(now: datetime, nth: int = 0) -> Days:
    return Days(official="working", nth=nth) if is_in_mainland(now) else Days(WEEKDAYS, nth=nth)


def workdays(match: Match, now: datetime) -> list[Part]:
    return [Repeat(), working_days(now)]


def rest_days(match: Match, now: datetime) -> list[Part]:
    return [Repeat(), Days(official="resting") if is_in_mainland(now) else Days(WEEKEND)]


def next_workday(match: Match, now: datetime) -> list[Part]:
    (tomorrow,) = day(1)(match, now)
    assert isinstance(tomorrow, DateRange)
    found = next(working_days(now).between(tomorrow.first, tomorrow.first + timedelta(days=30)))
    return [DateRange(found, found, official=is_in_mainland(now))]


def nth_of_month(match: Match, now: datetime) -> list[Part]:
    nth = number(match["nth"]) if match["nth"] else LAST
    if nth == 0 or nth > (5 if match["names"] else 23):
        raise Unsure(Doubt.NO_SUCH_TIME)
    if not match["names"]:
        return [working_days(now, nth)]
    return [Days(weekdays=weekday_numbers(match["names"]), nth=nth)]


def excepted(match: Match, now: datetime) -> list[Part]:
    return [Except(weekday_numbers(match["names"]))]


RULES = [
    Rule(ANY_LIST, weekdays),
    Rule(rf"{WHICH}(?P<names>{ZH_LIST}|周末)", of_a_week),
    Rule(r"\b(?P<which>this|next) (?:coming )?(?P<names>weekend)\b", of_a_week),
    Rule(r"\b(?P<names>weekend) (?P<which>after next)\b", of_a_week),
    Rule(rf"\bthis (?P<names>{EN_NAME})", this_weekday),
    Rule(rf"\b(?:this |the )?coming (?P<names>{EN_NAME})", weekdays),
    Rule(rf"\b(?P<which>next|last) (?P<names>{EN_NAME})(?!{OF_A_MONTH})", next_weekday),
    Rule(rf"\b(?P<weeks>a|{EN}) weeks? from (?:(?P<names>{EN_NAME})|{TOMORROW})", weeks_from),
    Rule(r"\bweek ?days?\b", always(Repeat(), Days(WEEKDAYS))),
    Rule(r"\bweeknights?\b", always(Repeat(), Days(WEEKDAYS), EVENING)),
    Rule(WORKDAY, workdays),
    Rule("休息日|非工作日", rest_days),
    Rule(rf"(?:下一?个|\bnext )(?:{WORKDAY})", next_workday),
    Rule(rf"(?:第(?P<nth>{ZH})|最后一)个(?:(?P<names>{WEEK}{ZH_NAME})|{WORKDAY})", nth_of_month),
    Rule(
        rf"(?:(?P<nth>{NTH})|\blast) (?:(?P<names>{EN_NAME})|{WORKDAY})(?={OF_A_MONTH})",
        nth_of_month,
    ),
    Rule(
        rf"(?:除了?|\b(?:except|but not|excluding) (?:on |for )?){ANY_LIST}(?:[以之]?外)?", excepted
    ),
    Rule(rf"{ANY_LIST}除外", excepted),
]
