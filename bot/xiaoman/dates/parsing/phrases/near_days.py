"""Days, weeks, months and years named from today: 明晚, 下个月, "the day after tomorrow"."""

from datetime import date, datetime, timedelta

from xiaoman.dates.calendar.days import LAST, Days, add_months
from xiaoman.dates.parsing.parts import DateRange, DayPart, Part, Unsure
from xiaoman.dates.parsing.phrases.clocks import AFTERNOON, EARLY_EVENING, EVENING, MORNING
from xiaoman.dates.parsing.results import Doubt
from xiaoman.dates.parsing.rule import Match, Meaning, Rule, always
from xiaoman.dates.parsing.spelling import ZH

DAY_BEGINS_AT = 4  # before this hour, "tomorrow" may mean after the night's sleep

TOMORROW = r"\b(?:tomm?orr?ow|tmrw?|tmw|tomo|tmoro|2moro|2morrow)\b"
WEEK = "(?:周|星期|礼拜)"
WHICH = "(?P<which>这一?|本|(?<!一)下{1,3}一?|上{1,2})个?"  # 提醒一下周五 is not about next week


def day(ahead: int, *periods: DayPart) -> Meaning:
    def meaning(match: Match, now: datetime) -> list[Part]:
        if ahead > 0 and now.hour < DAY_BEGINS_AT:
            raise Unsure(Doubt.WHICH_DAY)
        named = now.date() + timedelta(ahead)
        return [DateRange(named, named), *periods]

    return meaning


def steps(which: str) -> int:
    """How many weeks, months or years ahead a word such as 下下 or "next" points."""
    named = {"next": 1, "after next": 2, "last": -1, "明": 1, "来": 1, "后": 2, "去": -1}
    return named.get(which, which.count("下") - which.count("上"))


def week_of(today: date, ahead: int) -> DateRange:
    monday = today + timedelta(days=7 * ahead - today.weekday())
    return DateRange(monday, monday + timedelta(days=6))


def week(match: Match, now: datetime) -> list[Part]:
    return [week_of(now.date(), steps(match["which"]))]


def month(match: Match, now: datetime) -> list[Part]:
    first = add_months(now.date().replace(day=1), steps(match["which"]))
    return [DateRange(first, add_months(first, 1) - timedelta(days=1))]


def end_of_month(match: Match, now: datetime) -> list[Part]:
    return [*month(match, now), Days(monthdays=(LAST,))]


def year(match: Match, now: datetime) -> list[Part]:
    named = now.year + steps(match["which"])
    return [DateRange(date(named, 1, 1), date(named, 12, 31))]


RULES = [
    Rule(r"今[天日]|今儿个?|今个儿?|今(?=[上中下]午|傍晚)|\b(?:today|tdy|2day)\b", day(0)),
    Rule(rf"(?:[等待过一]一?会儿?|稍后|等一?下)(?=[上中下]午|晚上|下班|{ZH}[点:])", day(0)),
    Rule(r"\blater(?: on)?(?= at \d)", day(0)),
    Rule(r"今[早晨]上?|今朝早?|\bthis morning\b", day(0, MORNING)),
    Rule(r"\bthis (?:afternoon|arvo)\b", day(0, AFTERNOON)),
    Rule(r"今[晚夜]上?|\b(?:tonight|tonite|2nite)\b", day(0, EVENING)),
    Rule(r"\bthis eve(?:ning)?\b", day(0, EARLY_EVENING)),
    Rule(
        rf"[明听]日|明天|赶?明儿个?|明个儿?|(?<![说证发聪表清])明(?=[上中下]午|傍晚|一大?早)|{TOMORROW}",
        day(1),
    ),
    Rule("明[早晨]上?|[明听]朝早?", day(1, MORNING)),
    Rule("明[晚夜]上?|听晚", day(1, EVENING)),
    Rule(rf"后[天日]|后儿个?|\bday after {TOMORROW}", day(2)),
    Rule("后晚", day(2, EVENING)),
    Rule("大后天", day(3)),
    Rule("大大后天", day(4)),
    Rule(r"昨[天日晚夜]|大?前天|\b(?:yesterday|last night)\b", day(-1)),
    Rule(WHICH + WEEK, week),
    Rule(r"\b(?P<which>this|next|last) (?:week|wk)\b", week),
    Rule(r"\bweek (?P<which>after next)\b", week),
    Rule(WHICH + "月", month),
    Rule(r"\b(?P<which>this|next|last) month\b", month),
    Rule(WHICH + "月的?月?[底末]", end_of_month),
    Rule(r"最后一[天日]|\blast day(?= of| at)", always(Days(monthdays=(LAST,)))),
    Rule("(?P<which>[今明来后去])年", year),
    Rule(r"\b(?P<which>this|next|last) year\b", year),
]
