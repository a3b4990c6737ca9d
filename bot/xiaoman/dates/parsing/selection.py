"""Separates the reminder's own time from its subject, which may name times too.

In 今晚九点提醒我订周五的票, Friday belongs to the ticket. An unclear case raises `Unsure`.
"""

import re
from functools import partial

from xiaoman.dates.calendar.days import Days
from xiaoman.dates.parsing.parts import (
    ClockTime,
    DateRange,
    DayPart,
    Delay,
    Early,
    Except,
    Length,
    Mark,
    Part,
    Repeat,
    Routine,
    Shift,
    Unparsed,
    Unsure,
    Zone,
    has,
    intervals_in,
    only,
)
from xiaoman.dates.parsing.phrases.lengths import SECONDS_A_DAY
from xiaoman.dates.parsing.results import Doubt
from xiaoman.dates.parsing.scan import Phrase, parts_in
from xiaoman.dates.parsing.sentence import NOTHING, REQUEST, Sentence

CONDITION = re.compile(r" *(?:on|in|of|when|if|once|during|the day)\b")
A_PLACE = re.compile(r"(?<=[mM\d]) [A-Z]\w+(?: [A-Z]\w+)? to ")  # "at 3pm Berlin to call"
BARE_PERIOD = re.compile("morning|afternoon|evening|night")
NAMES_A_DAY = re.compile("day|week|month|[天日周月年]")
TIMED = (ClockTime, Delay)
# More of a time, in words that no rule knows: 明天开完会, "tomorrow when I land".
AN_EVENT = re.compile(
    r" *(?:when|if|once|during|while|as soon as)\b| *(?:on|in|at|with)\b.* to "
    r"|[^,。 ]{0,4}完(?![成善整])|[^,。 ]{1,8}(?:的时候|时,|[之以]?后,)"
)
UNKNOWN_WORD = re.compile(
    r" (?!(?:to|go|get|talk|speak|reply|write|drive|need|have|not|about|remember) )[a-z]+ to "
)
NO_ADVERB = re.compile(rf"the (?!day)|(?:{BARE_PERIOD.pattern}|weekend)$")


def time_phrases(sentence: Sentence) -> list[Phrase]:
    """The phrases that say when to remind, in the order of the sentence."""
    if not sentence.phrases:
        raise Unsure(Doubt.MISSING)
    main = _leading_loose_time(sentence) or max(sentence.phrases, key=partial(_rank, sentence))
    chosen = [each for each in sentence.phrases if each is main or _adds_to(sentence, main, each)]
    if not has(parts_in(chosen), Early) and _is_doubtful(sentence, main, chosen):
        raise Unsure
    return chosen


def _leading_loose_time(sentence: Sentence) -> Phrase | None:
    """The first phrase, if later hours have their own day: 今晚提醒我明天8点开会."""
    first, *later = sentence.phrases
    if sentence.describes(first) or not (sentence.beside_request(first) and _needs_no_clock(first)):
        return None
    timed = [each for each in later if has(each.parts, *TIMED) or intervals_in(each.parts)]
    return first if all(has(each.parts, DateRange, Days) for each in timed) else None


def _needs_no_clock(phrase: Phrase) -> bool:
    """It has no clock time, and needs none: it names one day, or a time of day."""
    if has(phrase.parts, *TIMED, Unparsed):
        return False
    return _names_one_day(phrase) or has(phrase.parts, DayPart, Routine)


def _names_one_day(phrase: Phrase) -> bool:
    spans = only(DateRange, phrase.parts)
    named = any(days.weekdays or days.monthdays for days in only(Days, phrase.parts))
    return named or any(span.first == span.last for span in spans)


def _rank(sentence: Sentence, phrase: Phrase) -> tuple[bool, ...]:
    return (
        has(phrase.parts, *TIMED) or bool(intervals_in(phrase.parts)),
        sentence.beside_request(phrase),
        not sentence.describes(phrase),
        sentence.at_edge(phrase),
    )


def _adds_to(sentence: Sentence, main: Phrase, other: Phrase) -> bool:
    """Whether `other` is more of the time, or else a part of the subject."""
    binding = any(unparsed.binding for unparsed in only(Unparsed, other.parts))
    if binding or has(other.parts, Except, Zone):
        return True
    if has(other.parts, Early):
        return _brings_forward(sentence, main, other)
    later_time = has(other.parts, *TIMED) and other.start > main.start
    if later_time and sentence.opens_another_request(other):
        raise Unsure(Doubt.SEVERAL)
    if not _bounds_a_repeat(main, other) and _is_subject(sentence, main, other):
        return False
    if sentence.at_edge(other) and not sentence.describes(other):
        return True
    raise Unsure


def _brings_forward(sentence: Sentence, main: Phrase, early: Phrase) -> bool:
    """Whether `early` moves the reminder. In 四点提醒我提前十分钟到 it is part of the subject."""
    if not sentence.beside_request(main) or early.start < main.start or sentence.is_clause(early):
        return True
    if sentence.beside_request(early) and (
        sentence.closes(early) or not sentence.is_chinese(early)
    ):
        return True
    if sentence.closes(early):
        raise Unsure
    return False


def _bounds_a_repeat(main: Phrase, other: Phrase) -> bool:
    """Whether `other` limits a repeat, as "for two weeks" does and "run for ten minutes" not."""
    step = min(intervals_in(main.parts), default=SECONDS_A_DAY)
    lengths = only(Length, other.parts)
    outlasts_a_step = any(each.months or each.days or each.seconds > step for each in lengths)
    marked = Mark.UNTIL in other.parts or other.parts[0] is Mark.FROM
    return has(main.parts, Repeat) and (marked or outlasts_a_step)


def _is_subject(sentence: Sentence, main: Phrase, other: Phrase) -> bool:
    if _is_a_length(other):
        return True
    if sentence.is_clause(other):
        return False
    if _is_ordinary_word(sentence, main, other):
        return True
    if not (sentence.beside_request(main) or sentence.opens(main)):
        return _names_its_day(main) and sentence.describes(other)
    if sentence.describes(other) or _is_time_of_subject(sentence, main, other):
        return True
    if has(other.parts, Repeat):
        return has(main.parts, Repeat) and not sentence.at_edge(other)
    if not has(main.parts, *TIMED):
        return False
    if _names_its_day(main):
        return other.start > main.start or not sentence.beside_request(other)
    # Chinese names the day before the hour, so a day that comes later is not this hour's.
    hour_first = sentence.is_chinese(main) and other.start > main.start
    if hour_first and sentence.closes(other) and has(other.parts, DateRange):
        raise Unsure  # unless it is an afterthought
    # "At 3pm that the shop shuts at 5pm" is one reminder.
    second_hour = has(other.parts, ClockTime) and not has(other.parts, DateRange, Days)
    return hour_first or (second_hour and other.start > main.start)


def _is_time_of_subject(sentence: Sentence, main: Phrase, later: Phrase) -> bool:
    """Whether `later` is the subject's deadline or day: "at 9am to send it by Friday"."""
    if later.start < main.start:
        return False
    if has(main.parts, *TIMED):
        is_a_deadline = Mark.BEFORE in later.parts or Mark.BY in later.parts
        return is_a_deadline or all(map(_is_loose, later.parts))
    if not _needs_no_clock(main) or has(later.parts, Repeat):
        return False
    if later.parts == [Unparsed()]:  # "tomorrow to book the spa day"
        has_a_number = re.search(r"\d|点", sentence.text[later.start : later.end])
        return _names_one_day(main) and not (has_a_number or sentence.beside_request(later))
    if has(later.parts, DateRange, Days):
        is_weekday = not has(main.parts, DateRange) and not _names_one_day(later)  # of next week
        is_chinese = sentence.is_chinese(main)
        return (_names_one_day(main) and not is_weekday) or is_chinese or has(later.parts, *TIMED)
    return has(main.parts, Routine) and has(later.parts, Routine)


def _is_a_length(phrase: Phrase) -> bool:
    return all(isinstance(part, Length) for part in phrase.parts)


def _is_loose(part: Part) -> bool:
    return isinstance(part, Routine | Shift) or part is Mark.ANY_TIME


def _is_ordinary_word(sentence: Sentence, main: Phrase, other: Phrase) -> bool:
    """Whether `other` only looks like a time: a count, an "or", the night of "movie night"."""
    words, follows = sentence.text[other.start : other.end], other.start > main.end
    if not all(isinstance(part, Unparsed | DayPart) or _is_loose(part) for part in other.parts):
        return False
    if re.fullmatch(r"(?:\w+ )?\d+", words) or (follows and BARE_PERIOD.fullmatch(words)):
        return True
    return not sentence.at_edge(other) and (follows or not NAMES_A_DAY.search(words))


def _is_doubtful(sentence: Sentence, main: Phrase, chosen: list[Phrase]) -> bool:
    """Whether the chosen time may be the subject's, or depends on words that no rule knows."""
    parts = parts_in(chosen)
    if sentence.beside_request(main):
        if A_PLACE.match(sentence.original, main.end):
            return True
    elif sentence.describes(main):
        return True
    is_loose = not has(parts, ClockTime, Unparsed) and not intervals_in(parts)
    if (
        is_loose
        and not _is_a_length(main)
        and (may_belong_to_subject(sentence, main) or _depends_on_an_event(sentence, chosen))
    ):
        return True
    clocks = only(ClockTime, main.parts)
    if main.parts == clocks and clocks[0].style == "spoken" and not sentence.at_edge(main):
        return True  # "look at 3 flats", 买一点水果
    return not has(parts, DateRange, Delay) and _has_an_unknown_day(sentence, main)


def may_belong_to_subject(sentence: Sentence, loose: Phrase) -> bool:
    """Whether it may be part of the subject, as in 提醒我买中秋月饼 and "plan movie night"."""
    if sentence.beside_request(loose) or sentence.opens(loose) or sentence.is_clause(loose):
        return False
    if sentence.is_chinese(loose):
        return not (sentence.closes(loose) and has(loose.parts, Delay))
    words = sentence.text[loose.start : loose.end]
    is_adverb = has(loose.parts, DateRange, Routine, Delay) or re.match("(?:on|in|at) ", words)
    return bool(NO_ADVERB.match(words)) or not (is_adverb or sentence.closes(loose))


def _depends_on_an_event(sentence: Sentence, chosen: list[Phrase]) -> bool:
    """Whether an event sets the hour, so that the usual one is wrong: 明天开会提醒我带电脑."""
    if has(parts_in(chosen), Delay):
        return False
    for request in sentence.requests[:1]:
        if ends := [each.end for each in chosen if each.end <= request.start()]:
            between = sentence.text[ends[-1] : request.start()]
            if not (NOTHING.fullmatch(between) or re.search("[,.;。 ]", between)):
                return request[0] != "提醒"  # 明天生日提醒
        if AN_EVENT.match(sentence.text, request.end(), chosen[0].start):
            return True
        if sentence.beside_request(chosen[-1]) and UNKNOWN_WORD.match(
            sentence.text, chosen[-1].end
        ):
            return True  # "tomorrow mornign to call"
    rest = sentence.text[chosen[-1].end :]
    return bool(AN_EVENT.match(REQUEST.split(rest, maxsplit=1)[0]))


def _has_an_unknown_day(sentence: Sentence, main: Phrase) -> bool:
    """Whether words that no rule knows name the day: "on payday at nine", 开学上午九点."""
    request = sentence.requests[0] if sentence.requests else None
    since = request.end() if request and request.end() <= main.start else 0
    lead_in = re.split(r"[,.;:!?。]", sentence.text[since : main.start])[-1]
    after = sentence.text[main.end :]
    if sentence.is_chinese(main):
        return not NOTHING.fullmatch(lead_in.split(" ")[-1]) and not sentence.closes(main)
    if CONDITION.match(after) or CONDITION.match(lead_in):
        return True
    is_enclosed = request and (request.start() >= main.end or re.match(" *to ", after))
    return bool(is_enclosed) and not (NOTHING.fullmatch(lead_in) or re.match(" *to ", lead_in))


def _names_its_day(phrase: Phrase) -> bool:
    dated = any(days.monthdays and days.months for days in only(Days, phrase.parts))
    return dated or has(phrase.parts, DateRange, Delay)
