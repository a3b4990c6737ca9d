"""Times of day: 八点半, 差一刻六点, 19:30, 7pm, "ten past six", and the parts of the day."""

from dataclasses import replace
from datetime import datetime

from xiaoman.dates.parsing.parts import ClockTime, DayPart, Mark, Part, Unsure
from xiaoman.dates.parsing.results import Doubt
from xiaoman.dates.parsing.rule import Match, Rule, always
from xiaoman.dates.parsing.spelling import COUNTED, EN, SMALL, ZH, any_of, number

BEFORE_DAWN = DayPart(0, 7, usual=5, over=5)
MORNING = DayPart(1, 12, usual=8, over=11)
FORENOON = DayPart(5, 13, usual=9, over=12)
DAYTIME = DayPart(7, 19, usual=10, over=17)
MIDDAY = DayPart(11, 15, usual=12, over=13)
AFTERNOON = DayPart(12, 20, usual=15, over=18)
EVENING = DayPart(17, 28, usual=20, over=24)
EARLY_EVENING = replace(EVENING, usual=19, over=23)
LATE_NIGHT = DayPart(21, 29, usual=23, over=25)

AFTER_A_DAY = r"(?:(?<=[周期拜][一二三四五六日天末1-7])|(?<=[今明后每]天)|(?<=\d[号日]))"
NO_LONGER_WORD = "(?![饭餐点些一会安睡起到退报自操市高茶宴班课跑宵])"  # 周六晚, but not 周六晚会
PERIODS = {
    "凌晨": BEFORE_DAWN,
    r"早[上晨间]|早(?= ?[\d五六七八九十])|\bfirst thing\b": MORNING,
    r"(?:一大?清?|大?清|大)早[上晨]?|清晨|\bbright and early\b": replace(MORNING, usual=7),
    r"\bmid[ -]?morning\b": replace(MORNING, usual=10),
    r"白天|\b(?:during the day|daytime)\b": DAYTIME,
    "上[午昼]|头[午晌]|前晌": FORENOON,
    "中午|正午|晌午": MIDDAY,
    "下午(?!茶)|[下晏]昼|[后下]晌": AFTERNOON,
    "午后": replace(AFTERNOON, usual=14),
    "傍晚|黄昏|傍黑|擦黑": replace(EVENING, usual=18, over=19),
    r"晚[上间]|夜晚|晚(?= ?[\d五六七八九十])": EVENING,
    f"{AFTER_A_DAY}早{NO_LONGER_WORD}": MORNING,
    f"{AFTER_A_DAY}[晚夜]{NO_LONGER_WORD}": EVENING,
    r"深夜|\bovernight\b(?! [a-z]{3})": LATE_NIGHT,
    r"夜[里间]|\blast thing\b": replace(LATE_NIGHT, usual=22),
    r"半夜|午夜|\bmiddle of the night\b": replace(LATE_NIGHT, usual=24),
    r"(?<!good )\bmorn(?:ing)?\b|(?:(?<=day )|(?<=[or]w )|(?<=in the ))am\b": MORNING,
    r"\b(?:(?:mid[ -]?)?afternoon|arvo)\b|(?:(?<=day )|(?<=[or]w )|(?<=in the ))pm\b": AFTERNOON,
    r"(?<!good )\bevening\b|(?:(?<=day )|(?<=[or]w ))eve\b": EARLY_EVENING,
    r"(?<!good )\b(?:night|nite)\b": EVENING,
}
MINUTE_WORDS = {"半": 30, "一刻": 15, "1刻": 15, "三刻": 45, "3刻": 45, "half": 30, "quarter": 15}

ZH_HOUR = rf"(?P<hour>{ZH}) ?(?:点钟?|时(?![间候区]))"
ZH_MINUTE = (
    rf"(?P<minute>半(?!个?小时)|[一三13]刻|{ZH}(?= ?分)"
    rf"|(?:\d\d|[零〇][一二三四五六七八九]|[二三四五]?十[一二三四五六七八九]?)"
    rf"(?![\d一二三四五六七八九点:]|{COUNTED}))(?: ?分钟?|钟)?"
)
ZH_SHORT = rf"差(?P<minute>一刻|{ZH})(?:分钟?|钟)?"
ENDS_AN_HOUR = rf"(?![\d.:/一二三四五六七八九十月日天分小周折]|{COUNTED}|[a-z])"
HALF = r"(?P<half>[ap])(?:\.m\b\.?|m\b)"
EN_HOUR = rf"(?P<hour>{EN}|noon|midday|midnight)(?: ?o'? ?clock)?(?: ?{HALF})?(?![\w:])"
EN_MINUTE = rf"(?P<minute>oh[ -]{any_of(SMALL)}\b|(?=ten|fift|twenty|thirty|forty){EN}|\d\d\b)"
EN_OFFSET = rf"\b(?:a )?(?P<minute>half|quarter|{EN})(?P<unit> min(?:ute)?s?)?"
BEFORE_A_PERIOD = r"(?= (?:in the (?:morn|aftern|even)|at night|tonight|this (?:morn|aftern|even)))"


def _clock_time(match: Match) -> ClockTime:
    found = match.groupdict()
    said = found.get("minute") or "0"
    minute = MINUTE_WORDS.get(said) or number(said)
    named = {"noon": 12, "midday": 12, "midnight": 24}.get(found["hour"])
    hour = named or number(found["hour"])
    half = found.get("half")
    if hour > 24 or minute > 59 or (half == "a" and hour > 12):
        raise Unsure(Doubt.NO_SUCH_TIME)
    if half:
        return ClockTime(hour % 12 + 12 * (half == "p"), minute, "exact")
    if named or hour == 0 or hour > 12:
        return ClockTime(hour, minute, "exact")
    if found["hour"].startswith("0"):
        return ClockTime(hour, minute, "padded")
    return ClockTime(hour, minute, "digits" if ":" in match[0] else "spoken")


def clock(match: Match, now: datetime) -> list[Part]:
    return [_clock_time(match)]


def minutes_before(match: Match, now: datetime) -> list[Part]:
    whole = _clock_time(match)
    return [replace(whole, minute=-whole.minute)]


def just_past(match: Match, now: datetime) -> list[Part]:
    return [replace(_clock_time(match), minute=10)]


def minutes_to(match: Match, now: datetime) -> list[Part]:
    """Reads "ten to six". It refuses "9 to 5", which is a range and not 4:51."""
    if match["unit"] or match["minute"] == "quarter" or number(match["minute"]) in (5, 10, 20, 25):
        return minutes_before(match, now)
    raise Unsure


def this_time(match: Match, now: datetime) -> list[Part]:
    return [ClockTime(now.hour, now.minute, "exact")]


RULES = [
    Rule(r"这个?时[候间]|这个点|\b(?:this|same) time\b", this_time),
    *(Rule(pattern, always(period)) for pattern, period in PERIODS.items()),
    Rule("早晚各?", always(Mark.BOTH_HALVES)),
    Rule(r"整点|\bon the hour\b", always(Mark.ON_THE_HOUR)),
    Rule("(?P<hour>十一)二点钟?", clock),
    Rule("(?=一两|两三|三四|四五|五六|六七|七八|八九|九十)(?P<hour>.).点钟?", clock),
    Rule(rf"{ZH_HOUR}(?:整(?![理顿合改])| ?过?{ZH_MINUTE})?", clock),
    Rule(rf"{ZH_HOUR}(?:多钟?(?![喝吃穿带])|来钟|出头)", just_past),
    Rule(
        rf"(?:(?<=around )|(?<=about )|(?<=\bby )|(?<=before )|(?<=after ))(?P<hour>{EN})"
        r"(?= (?:to|today|tomorrow|on)\b|,|$)",
        clock,
    ),
    Rule(
        r"(?<![\d:.])(?P<hour>\d\d?|\b(?:noon|five|six|seven|eight|nine|ten))(?=[ -]?ish\b)", clock
    ),
    # With the 点 or the "at" left out: 明早8, 早八晚八, "tonight 9".
    Rule(
        rf"(?:(?<=[早晚午晨])|(?<=[早晚]上))(?P<hour>\d\d?|[五六七八九十])(?P<minute>半)?{ENDS_AN_HOUR}",
        clock,
    ),
    Rule(r"(?:(?<=night )|(?<=ning )|(?<=noon ))(?P<hour>\d\d?)(?= to |,|$)", clock),
    Rule(ZH_HOUR + ZH_SHORT, minutes_before),
    Rule(f"{ZH_SHORT}到?{ZH_HOUR}", minutes_before),
    Rule(
        rf"(?<![\d:])(?P<hour>\d\d?) ?: ?(?P<minute>\d\d)(?::00)?(?![\d:])分?(?: ?{HALF})?", clock
    ),
    Rule(rf"(?<![\d.])(?P<hour>\d\d?)\.?(?P<minute>\d\d) ?{HALF}", clock),
    Rule(r"(?<![\d.:])(?P<hour>\d\d?)(?::(?P<minute>\d\d))?(?P<half>[ap])(?= |$)(?! ?m\b)", clock),
    Rule(r"(?<=[午上晨晚早])(?P<hour>\d\d?)\.(?P<minute>\d\d)(?![\d.号日元块折])", clock),
    Rule(r"\bat (?P<hour>\d\d?)\.(?P<minute>\d\d)\b(?! ?[ap]\.?m\b)", clock),
    Rule(
        r"\bat (?P<hour>[01]\d|2[0-3])(?P<minute>[03]0|[14]5)(?: ?h(?:ou)?rs)?\b(?! ?[ap]m)", clock
    ),
    Rule(rf"(?P<hour>{EN})(?:[ -]{EN_MINUTE})?(?: ?o'? ?clock)? ?{HALF}", clock),
    Rule(rf"(?P<hour>{EN})(?:[ -]{EN_MINUTE})?(?: ?o'? ?clock\b|{BEFORE_A_PERIOD})", clock),
    Rule(rf"(?:(?<=\bat )|(?<=@)|(?<=@ ))(?P<hour>{EN})(?:[ -]{EN_MINUTE})?(?![\w:%]|\.\d)", clock),
    Rule(rf"\b(?:(?:12|twelve)(?::00)? ?)?(?P<hour>{any_of('noon midday midnight')})\b", clock),
    Rule(rf"{EN_OFFSET}[ -](?:past|after)[ -]{EN_HOUR}", clock),
    Rule(rf"\b(?P<minute>half) {EN_HOUR}", clock),
    Rule(rf"(?<!from ){EN_OFFSET} (?:to|till?) {EN_HOUR}", minutes_to),
]
