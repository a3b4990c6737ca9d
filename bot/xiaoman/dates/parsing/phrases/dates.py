"""Dates: 3月5日, 15号, 农历八月十五, "Jan 3", "the 15th", 2027-01-03."""

import re
from datetime import date, datetime

from xiaoman.dates.calendar import lunar
from xiaoman.dates.calendar.days import LAST, Days
from xiaoman.dates.parsing.parts import DateRange, Part, Unsure
from xiaoman.dates.parsing.results import Doubt
from xiaoman.dates.parsing.rule import Match, Rule, always
from xiaoman.dates.parsing.spelling import (
    BEFORE_THE_REQUEST,
    COUNTED,
    EN,
    HAN_DIGITS,
    NTH,
    ZH,
    number,
)
from xiaoman.i18n import HAN

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
LUNAR_MONTHS = {"正": 1, "元": 1, "冬": 11, "腊": 12}
YEARS = range(1900, 2200)

EN_MONTH = (
    r"\b(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
NO_HOUR = r"(?![\d:]|\.\d| ?(?:[ap]\.?m\b|o'? ?clock|点))"
EN_DAY = rf"(?P<days>{NTH}|(?<!:)\d\d?\b{NO_HOUR})"
EN_YEAR = r"(?:,? (?P<year>20\d\d)\b)?"
# What shows that a number names a thing and no day: 3号楼, "the 3rd floor".
ZH_THING = "(?![楼线门口院厅馆床位桌机房窗柜站店厂车球仓栋]|会议室|教室|电池|航站)"
EN_THING = r"(?! (?:floor|grade|street|st|ave|avenue|draft|round|dose|half|one|time|chapter)\b)"
ZH_DAYS = rf"(?P<days>{ZH}(?:[号日]?[、和与及,]{ZH}){{0,9}}) ?[号日]{ZH_THING}"
# 1.20 is a date only before a time of day or a "remind me".
AS_A_DATE = rf"(?:(?= ?(?:[早晚凌]|[上中下]午|那天|[之以]?前)| \d\d?[:点])|{BEFORE_THE_REQUEST})"
ONES = "[一二三四五六七八九]"
LUNAR_DAY = rf"(?:初(?:{ONES}|十|10|[1-9])|三十|(?:二十|廿|十){ONES}?(?!点))"
LUNAR_DAYS = (
    rf"(?P<days>{LUNAR_DAY}(?:[、和与及,]?{LUNAR_DAY}){{0,5}}|\d\d?{NO_HOUR}|{ONES}(?!点))[日号]?"
)
LUNAR = "(?:农历|阴历|旧历)的?"
LUNAR_YEAR = r"(?:(?P<year>\d{4})年)?"


def year_range(year: int, is_lunar: bool = False) -> DateRange:
    if year not in YEARS:
        raise Unsure(Doubt.NO_SUCH_TIME)
    if is_lunar:
        months = lunar.months_of(year)
        return DateRange(months[0].first, months[-1].last, from_today=False)
    return DateRange(date(year, 1, 1), date(year, 12, 31), from_today=False)


def valid_days(months: list[int], days: list[int], is_lunar: bool = False) -> Days:
    if not all(1 <= abs(month) <= 12 for month in months):
        raise Unsure(Doubt.NO_SUCH_TIME)
    if not all(day == LAST or 1 <= day <= (30 if is_lunar else 31) for day in days):
        raise Unsure(Doubt.NO_SUCH_TIME)
    return Days(monthdays=tuple(sorted(set(days))), months=tuple(months), lunar=is_lunar)


def solar(match: Match, now: datetime) -> list[Part]:
    found = match.groupdict()
    months = []
    if month := found.get("month"):
        months = [MONTHS.index(month[:3]) + 1 if month[:3] in MONTHS else number(month)]
    days = [number(day) for day in re.findall(f"{NTH}|{ZH}", found.get("days") or "", re.ASCII)]
    pattern = valid_days(months, [LAST] if found.get("end") else days)
    return [year_range(int(found["year"])), pattern] if found.get("year") else [pattern]


def slashed_date(match: Match, now: datetime) -> list[Part]:
    """3/4 is in March or in April, depending on the country."""
    month, day = int(match["one"]), int(match["other"])
    if month > 12:
        month, day = day, month
    elif day <= 12 and day != month and not HAN.search(match.string):
        raise Unsure(Doubt.WHICH_DAY)
    pattern = valid_days([month], [day])
    return [year_range(int(match["year"])), pattern] if match["year"] else [pattern]


def numbered_year(match: Match, now: datetime) -> list[Part]:
    return [year_range(int("".join(str(HAN_DIGITS.get(digit, digit)) for digit in match["year"])))]


def lunar_date(match: Match, now: datetime) -> list[Part]:
    found = match.groupdict()
    months = []
    if month := found.get("month"):
        months = [(LUNAR_MONTHS.get(month) or number(month)) * (-1 if "闰" in match[0] else 1)]
    days = [
        number(day.lstrip("初")) for day in re.findall(rf"{LUNAR_DAY}|\d+|{ONES}", found["days"])
    ]
    pattern = valid_days(months, days, is_lunar=True)
    return [year_range(int(found["year"]), True), pattern] if found.get("year") else [pattern]


RULES = [
    Rule(r"(?P<year>\d{4}|二[零〇][零〇一二三四五六七八九]{2}) ?年", numbered_year),
    Rule(rf"(?:[公阳]历)?(?P<month>{ZH}) ?月份?(?: ?{ZH_DAYS}|(?P<end>[底末]))?", solar),
    Rule(rf"(?P<month>{ZH})月(?P<days>\d\d?{NO_HOUR}|(?:[二三]?十{ONES}?)(?!点|{ONES}))", solar),
    Rule(ZH_DAYS, solar),
    Rule(rf"(?<=[每个下本这]月)(?P<days>\d\d?){NO_HOUR}(?!{COUNTED}|[天万千百])", solar),
    Rule(
        r"(?<!\d)(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<days>\d\d?)(?:t(?=\d)|(?!\d)日?)",
        solar,
    ),
    Rule(r"(?<![\d.])(?P<month>\d\d?)[./-](?P<days>\d\d?)[号日]", solar),
    Rule(
        rf"(?<![\d.午上晨晚早-])(?P<month>1[0-2]|0?[1-9])[.-](?P<days>[0-3]?\d){AS_A_DATE}", solar
    ),
    Rule(r"(?<![\d/])(?P<one>\d\d?)/(?P<other>\d\d?)(?:/(?P<year>\d{4}))?(?![\d/])", slashed_date),
    Rule(rf"{EN_MONTH} ?(?:the )?{EN_DAY}{EN_YEAR}", solar),
    Rule(
        rf"(?<!\d){EN_DAY} (?:of )?{EN_MONTH}{EN_YEAR}(?! ?{EN}(?:st|nd|rd|th)?\b{NO_HOUR})", solar
    ),
    Rule(rf"(?:(?<=\bin )|(?<=\bof )){EN_MONTH}{EN_YEAR}", solar),
    Rule(
        rf"(?:(?<=\bthe )|(?=\d))(?P<days>{NTH}(?:(?:,| and| &) (?:the )?{NTH}){{0,9}})"
        rf"(?: day(?= of))?{EN_THING}",
        solar,
    ),
    Rule(rf"{LUNAR_YEAR}{LUNAR}闰?(?P<month>[正元冬腊]|{ZH})月{LUNAR_DAYS}", lunar_date),
    Rule(rf"{LUNAR_YEAR}(?P<month>[正冬腊])月{LUNAR_DAYS}", lunar_date),
    Rule(rf"{LUNAR_YEAR}闰?(?P<month>{ZH})月(?=初[^\d]|廿){LUNAR_DAYS}", lunar_date),
    Rule(rf"(?:{LUNAR}|(?=初[一二三四五六七八九十])){LUNAR_DAYS}(?!月)", lunar_date),
    Rule(LUNAR, always(Days(lunar=True))),
]
