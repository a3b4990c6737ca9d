"""Times that are said roughly: 一会儿, 月初, "in a couple of hours", "late next week"."""

from datetime import datetime

from xiaoman.dates.calendar.days import LAST, Days
from xiaoman.dates.parsing.parts import (
    ClockTime,
    Delay,
    Early,
    Length,
    Mark,
    Part,
    Repeat,
    Shift,
    Unparsed,
    Unsure,
)
from xiaoman.dates.parsing.phrases import near_days
from xiaoman.dates.parsing.phrases.dates import EN_MONTH, MONTHS
from xiaoman.dates.parsing.phrases.lengths import LENGTH, later_by, length_of
from xiaoman.dates.parsing.phrases.near_days import TOMORROW, WEEK
from xiaoman.dates.parsing.phrases.weekdays import EN_NAME
from xiaoman.dates.parsing.results import Doubt
from xiaoman.dates.parsing.rule import Match, Rule, always
from xiaoman.dates.parsing.spelling import BEFORE_THE_REQUEST, EN, ZH, number

# The day that is picked for the start, the middle, the later part and the end of each.
STAGES = {
    "week": [Days(weekdays=(day,)) for day in (0, 2, 3, 4)],
    "month": [Days(monthdays=(day,)) for day in (1, 15, 25, LAST)],
    "year": [Days(months=(m,), monthdays=(d,)) for m, d in ((1, 5), (6, 25), (12, 1), (12, 28))],
}
STAGE_WORDS = [
    "初 头 上旬 early start beginning",
    "中 中旬 mid middle",
    "下旬 late later",
    "底 末 尾 end",
]
EN_STAGE = (
    r"\b(?:(?:towards?|near) (?:the )?)?"
    r"(?P<stage>early|later?|mid|(?:start|beginning|middle|end)(?= of| next| this))"
    r"(?: of| in| on)?[ -]?"
)
ZH_STAGE = r"(?P<stage>[上中下]旬|初(?![一二三四五六七八九十\d])|中(?![午秋饭间国文])|[头底末尾])"
FEW = {"几": 3, "好几": 5, "few": 3, "several": 4}
ZH_SOME = "(?P<count>好?几|[二三四五]?十[几来多])"
ZH_UNIT = "(?P<unit>分钟|小时|钟头|天|周|星期|礼拜|月)"
ZH_LATER = rf"(?:左右)?(?:[之以过]?后|{BEFORE_THE_REQUEST})"
EN_UNIT = r"(?P<unit>min(?:ute)?|h(?:ou)?r|day|week|month)s?\b(?:'? time)?"
A_DAY_OR_PART = (
    rf"(?:on |in the |at |this |next )?"
    rf"(?:{TOMORROW}|{EN_NAME}|today|tonight|morning|afternoon|evening|night)"
)
A_WHILE = "(?:再?[等待过呆]一?|一)小?(?:会[儿子]?|阵[儿子]?间?)(?:[之以]?后)?"
SOON = {
    # Elsewhere it is how long something takes: 休息一会儿.
    rf"(?:^|(?<=[我你天,。 ])){A_WHILE}|{A_WHILE}{BEFORE_THE_REQUEST}|稍后|稍等": 20,
    r"\bin a (?:little )?(?:bit|while)\b|\bshortly\b"
    r"|\ba (?:little )?(?:bit|while|little) later\b": 20,
    rf"(?:^|(?<=[我你, ]))等一?下(?![午班周个课雨])|等一?下{BEFORE_THE_REQUEST}": 15,
    r"\bin (?:just )?a (?:moment|sec|jiffy|tick)\b": 5,
    r"\b(?:with)?in the (?:next )?hour\b": 30,
    f"过?个把(?:小时|钟头){ZH_LATER}": 60,
    f"过?半天{ZH_LATER}": 240,
}


def _stage(unit: str, match: Match) -> Days:
    index = next(n for n, words in enumerate(STAGE_WORDS) if match["stage"] in words.split())
    return STAGES[unit][index]


def stage_of_a_period(match: Match, now: datetime) -> list[Part]:
    unit, which = match["unit"], match["which"]
    if which in ("every", "each"):
        return [Repeat(), _stage(unit, match)]
    if match["stage"] == "later" and which != "next":
        rest = {"week": (now.weekday(), 3), "month": (now.day, 25)}.get(unit)
        if rest and rest[0] >= rest[1]:
            return list(near_days.day(1)(match, now))
    period = {"week": near_days.week, "month": near_days.month, "year": near_days.year}[unit]
    return [*(period(match, now) if which else []), _stage(unit, match)]


def stage_of_a_named_month(match: Match, now: datetime) -> list[Part]:
    return [Days(months=(MONTHS.index(match["month"][:3]) + 1,)), _stage("month", match)]


def about(match: Match, now: datetime) -> list[Part]:
    """Takes the first number of "two or three hours", since early is better than late."""
    said, unit = match["count"], match["unit"]
    tens = said.rstrip("几来多")  # 二十几 is about 25
    count = FEW.get(said) or (2 if said == "couple" else number(tens) + 5 * said.endswith("几"))
    length = length_of(f"{count} {unit}" if unit.isascii() else f"{count}个{unit}")
    if said in FEW:
        if not length.seconds:
            raise Unsure(Doubt.NO_DAY)  # 过几天 could be any day
        length = Length(seconds=max(length.seconds, 300))
    return [later_by(length, now)]


def tens_of_minutes(match: Match, now: datetime) -> list[Part]:
    return [Delay(600 * number(match["tens"]))]


def a_little_over(match: Match, now: datetime) -> list[Part]:
    return [Delay((30 if match["count"] == "半" else number(match["count"]) * 60) * 60 + 600)]


def within(match: Match, now: datetime) -> list[Part]:
    """Takes half of "within an hour", which leaves time to do the thing."""
    length = length_of(match["length"])
    days = length.months * 30 + length.days
    half = Length(days=days // 2) if days else Length(seconds=length.seconds // 2)
    return [later_by(half, now)]


def minutes_from_now(match: Match, now: datetime) -> list[Part]:
    return [Delay(60 * number(match["count"]))]


def next_full_hour(match: Match, now: datetime) -> list[Part]:
    return [ClockTime((now.hour + 1) % 24, 0, "exact")]


def end_of_the_quarter(match: Match, now: datetime) -> list[Part]:
    return [Days(months=((now.month + 2) // 3 * 3,), monthdays=(LAST,))]


def half_a_month(match: Match, now: datetime) -> list[Part]:
    return [later_by(Length(days=15), now)]


RULES = [
    *(Rule(words, always(Delay(minutes * 60))) for words, minutes in SOON.items()),
    Rule(rf"(?:再?[过等]个?){ZH_SOME}个?{ZH_UNIT}(?:[之以]?后)?", about),
    Rule(rf"{ZH_SOME}个?{ZH_UNIT}{ZH_LATER}", about),
    Rule(
        rf"(?:再?[过等]个?)?(?P<count>[一两三四五七]|\d+(?=[-~到]))(?:[两二三四五六八]|[-~到]\d+)个?{ZH_UNIT}{ZH_LATER}",
        about,
    ),
    Rule(rf"(?:再?[过等]个?)?(?P<count>{ZH}|半)个[多来](?:小时|钟头){ZH_LATER}", a_little_over),
    Rule(rf"(?:再?[过等]个?)?(?P<tens>[一二三四五])[二三四五六]十分钟{ZH_LATER}", tens_of_minutes),
    Rule(rf"(?:再?过)?半个月{ZH_LATER}", half_a_month),
    Rule(rf"\b(?:in|after) (?:a )?(?P<count>few|couple|several)(?: of)? {EN_UNIT}", about),
    Rule(rf"\ba (?P<count>few|couple)(?: of)? {EN_UNIT} (?:later|from now)\b", about),
    Rule(rf"\bin (?P<count>{EN})(?: or | to |-(?=\d)){EN} {EN_UNIT}", about),
    Rule(
        r"\bin (?P<count>5|[1-4][05]|five|ten|fifteen|twenty|thirty)(?= to |,|$)", minutes_from_now
    ),
    Rule(r"下一?个整点|\btop of the hour\b", next_full_hour),
    Rule(r"(?:这个?|本)?季度?[末底]|\bend of (?:the |this )?quarter\b", end_of_the_quarter),
    Rule(r"\b(?:by )?eow\b", always(STAGES["week"][-1])),
    Rule(r"\b(?:by )?(?:eom|month[ -]end)\b", always(STAGES["month"][-1])),
    Rule(
        r"(?<=[月份的])(?:第一|头一?)个?(?:周|星期)(?![一二三四五六日天])"
        r"|\bfirst week(?= of)|\bfirst(?= of (?:the|next|every|each) month)",
        always(STAGES["month"][0]),
    ),
    Rule(
        r"最后(?:一个?(?:周|星期)(?![一二三四五六日天])|几天)|\blast week(?= of)",
        always(STAGES["month"][2]),
    ),
    Rule(r"这两天|\bin (?:a|the next) day or (?:two|so)\b", near_days.day(1)),
    Rule("(?<=[今明后]天)一整?天(?:[之以]?内)?(?!天)", always(Mark.ANY_TIME)),
    Rule(rf"{LENGTH}[之以]?内", within),
    Rule(rf"\b(?:within (?:the next )?|in the next ){LENGTH}", within),
    Rule(rf"\bin (?P<count>{EN})(?: or so|-?ish) {EN_UNIT}", about),
    Rule(rf"(?:{WEEK}|(?<=[周期拜])){ZH_STAGE}(?<!末)", lambda match, _: [_stage("week", match)]),
    Rule(
        rf"(?:月|(?<=月)|(?<=月[份的])|(?=.旬)){ZH_STAGE}",
        lambda match, _: [_stage("month", match)],
    ),
    Rule(rf"(?:年|(?<=年)){ZH_STAGE}", lambda match, _: [_stage("year", match)]),
    Rule(
        rf"{EN_STAGE}(?:the |(?P<which>this|next|every|each) )?(?P<unit>week|month|year)\b",
        stage_of_a_period,
    ),
    Rule(rf"{EN_STAGE}{EN_MONTH}(?! ?\d)", stage_of_a_named_month),
    Rule(rf"早一?[点些]儿?{BEFORE_THE_REQUEST}|\bearly(?= {A_DAY_OR_PART})", always(Shift(-1))),
    Rule(r"(?:(?<=day )|(?<=row )|(?<=ning ))early(?= to |,|$)", always(Shift(-1))),
    Rule(
        rf"稍?晚一?[点些]儿?(?:的?时候|{BEFORE_THE_REQUEST})|(?<=[今明]天)晚一?[点些]儿?"
        rf"|\blater?(?: on)?(?= {A_DAY_OR_PART})",
        always(Shift(1.5)),
    ),
    Rule("(?:快到?|临近|将近|接近)(?=中午|傍晚|晚上|半夜|周末|月[底末])", always(Mark.BEFORE)),
    Rule(rf"(?:快到?|临近|将近|接近|不到)(?={ZH}点)", always(Early(Length(seconds=600)))),
    Rule(
        r"有空|有时间|抽空|[找抽挑]个?(?:时间|空)|[哪某]一?天(?<=[周月末].天)|(?<=[周月天日期拜])[之以]?内(?![容部科衣存])"
        r"|\b(?:some ?time|any ?time|at some point)\b",
        always(Mark.ANY_TIME),
    ),
    Rule(r"改天|回头|过[些阵段]|\b(?:someday|eventually)\b", always(Unparsed(Doubt.NO_DAY))),
    Rule(r"晚[点些]|\b(?:later|soon)\b", always(Unparsed(Doubt.NO_HOUR))),
]
