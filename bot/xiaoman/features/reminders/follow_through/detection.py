"""Finds what a message asks for, as opposed to what it tells, quotes or asks about.

Code may act on a `sure` request, so any doubt makes it unsure. For an unsure one, the model is
only asked again.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from xiaoman.dates.parsing.parts import (
    ClockTime,
    DayPart,
    Delay,
    Length,
    Routine,
    Unparsed,
    has,
    intervals_in,
    only,
)
from xiaoman.dates.parsing.results import MAX_CHARACTERS
from xiaoman.dates.parsing.sentence import NOTHING, Sentence
from xiaoman.dates.parsing.spelling import plain
from xiaoman.features.reminders.follow_through import patterns
from xiaoman.features.reminders.follow_through.patterns import TIME
from xiaoman.features.reminders.parser import NAMED_CHANNEL


@dataclass(frozen=True)
class UserRequest:
    """A request about a reminder or quiet, found in a message."""

    kind: Literal["remind", "correct", "change", "quiet"]
    """`correct` is about the reminder that was just set, `change` about any."""
    sure: bool = False
    when: str = ""
    """The time words of a correction, or of quiet."""


def requests_in(text: str, now: datetime) -> list[UserRequest]:
    sentence = Sentence(NAMED_CHANNEL.sub("", ",".join(text.strip().splitlines())), now)
    masked = _masked(sentence)
    request = (
        _correction(sentence, masked) or _reminder_request(sentence, masked) or _change(masked)
    )
    return list(filter(None, [request, _quiet(plain(sentence.original), now)]))


def reads_as_a_correction(text: str) -> bool:
    return bool(patterns.CORRECTS.search(words := plain(text)) and not patterns.ADDS.search(words))


def names_a_time(text: str, now: datetime) -> bool:
    sentence = Sentence(text[:MAX_CHARACTERS], now)
    return TIME in _masked(sentence) and not re.search("[?吗呢]|记得", sentence.text)


def leaves_the_hour_unsaid(asked: str, reply: str, due: datetime, now: datetime) -> bool:
    """The owner has named no exact time, and the reply does not state the one that was picked."""
    theirs, hers = (
        [part for each in Sentence(text[:MAX_CHARACTERS], now).phrases for part in each.parts]
        for text in (asked, reply)
    )
    if has(theirs, ClockTime, Delay) or intervals_in(theirs):
        return False
    return all((clock.hour - due.hour) % 12 for clock in only(ClockTime, hers))


def _masked(sentence: Sentence) -> str:
    """The text with `TIME` in place of each time phrase. Words such as 不用提醒 stay."""
    text = sentence.text
    for phrase in reversed(sentence.phrases):
        unread = only(Unparsed, phrase.parts)
        if len(unread) < len(phrase.parts) and not any(each.binding for each in unread):
            text = text[: phrase.start] + TIME * (phrase.end - phrase.start) + text[phrase.end :]
    return text


def _reminder_request(sentence: Sentence, masked: str) -> UserRequest | None:
    requests = [each for each in sentence.requests if patterns.ASKS.search(each[0])]
    if not (request := requests[0] if requests else patterns.ASKS_LOOSELY.search(sentence.text)):
        return None
    before, after = (
        re.sub(f"{TIME}+", TIME, part)
        for part in (masked[: request.start()], masked[request.end() :])
    )
    if re.search("[定设订]", request[0]):
        after = re.sub(f"^{TIME}的?(?:闹钟|提醒|计时)", "", after)
    subject, *later = patterns.BREAK.split(after.lstrip(" ,:"))
    opening = patterns.BREAK_OR_SPACE.split(before)[-1]
    is_a_call = bool(re.search("叫|喊", request[0]))
    opens_the_clause = NOTHING.fullmatch(patterns.INTRODUCES.sub("", opening))
    is_imperative = opens_the_clause or patterns.IMPERATIVE.match(request[0])
    is_talk = (
        any(patterns.REPORTED.search(each) for each in (before, ",".join(later)))
        or patterns.TAKEN_BACK.search(opening + request[0] + after)
        or patterns.THANKS.search(opening)
        or patterns.LONG_AGO.search(sentence.words_of(sentence.phrases))
        or (not is_imperative and (is_a_call or patterns.SOMEONE_ELSE.search(opening)))
        or _is_no_subject(subject)
        or any(patterns.CHANGES.fullmatch(NOTHING.sub("", each)) for each in later)
        or not _has_enough_of_a_time(sentence, request[0], subject)
    )
    if is_talk:
        return None
    is_asking = re.search("[?吗]", after) and not patterns.POLITE_QUESTION.search(masked)
    is_from_now = any(has(each.parts, Delay) for each in sentence.phrases) and TIME in before
    sure = (
        sentence.is_an_order()
        and not (
            is_asking
            or patterns.REPORTED.search(subject)
            or patterns.MAY_BE_A_COMMENT.search(subject)
        )
        # 叫我 is also "told me to", but nobody has told them anything half an hour from now.
        and (not is_a_call or patterns.CALLED_FOR.fullmatch(subject) or is_from_now)
        and all(
            NOTHING.fullmatch(x.replace(TIME, "")) or patterns.GOES_ON.fullmatch(x) for x in later
        )
    )
    return None if is_asking and not later[1:] else UserRequest("remind", bool(sure))


def _has_enough_of_a_time(sentence: Sentence, request: str, subject: str) -> bool:
    """Only "remind me" needs none: "add a timer to the page" and 叫我小王 ask for no reminder."""
    parts = [part for phrase in sentence.phrases for part in phrase.parts]
    if re.search("计时|timer", request):
        return has(parts, Length, Delay) and "还有" not in subject
    if any(not isinstance(part, Unparsed) for part in parts):
        return True
    is_for_them = re.search("提醒一?下?我|我忘|remind|forget", request)
    return bool(is_for_them) and not re.match(" *(?!to |about |later|in )[a-z]", subject)


def _is_no_subject(subject: str) -> bool:
    words = subject.strip(f" {TIME}")
    if patterns.CHANGES_IT.search(subject) and not re.search("把(?![它这那])", subject):
        return True
    is_a_clause = re.search(r"\b(?:that|if|whether|when|what|where|how)\b.* ", words)
    statement = patterns.IS_A_STATEMENT.search(words)
    in_the_subject = statement and is_a_clause and is_a_clause.start() < statement.start()
    return bool(patterns.NO_SUBJECT.search(words) or (statement and not in_the_subject))


def _correction(sentence: Sentence, masked: str) -> UserRequest | None:
    """As 算了还是8点, "make it 8" and "never mind"."""
    rest, retractions = patterns.TAKEN_BACK.subn("", masked)
    if retractions and NOTHING.fullmatch(patterns.HESITATES.sub("", rest)):
        return UserRequest("correct")
    if not reads_as_a_correction(sentence.text):
        return None
    bare = Sentence(patterns.HESITATES.sub(" ", sentence.text), sentence.now)
    timed = [each for each in bare.phrases if not has(each.parts, Unparsed)]
    if hour := re.fullmatch(r"\W*(\d\d?)\W*", bare.text):
        return UserRequest("correct", True, f"at {hour[1]}")
    rest = re.sub(rf"{TIME}|(?:提醒|叫醒?)我|\b(?:remind|wake) me(?: up)?\b", "", _masked(bare))
    if len(timed) == 1 and NOTHING.fullmatch(rest):
        sure = has(timed[0].parts, ClockTime, DayPart, Routine)
        return UserRequest("correct", sure, bare.words_of(timed))
    return None


def _change(masked: str) -> UserRequest | None:
    wanted = patterns.A_REMINDER.search(masked) and (
        patterns.CHANGES.search(masked) or patterns.TAKEN_BACK.search(masked)
    )
    is_talk = patterns.REPORTED.search(masked) or patterns.A_QUESTION.search(masked)
    return UserRequest("change") if wanted and not is_talk else None


def _quiet(text: str, now: datetime) -> UserRequest | None:
    """Only if all else in the message is about the owner, and nobody is quoted."""
    clauses = patterns.BREAK_OR_SPACE.split(text)
    if not (found := next(filter(None, map(patterns.LEAVE_ME_ALONE.fullmatch, clauses)), None)):
        return None
    others = [each for each in clauses if not patterns.LEAVE_ME_ALONE.fullmatch(each)]
    is_asking = "?" in text and not patterns.POLITE_QUESTION.search(text)
    if is_asking or patterns.REPORTED.search(text):
        return None
    if not all(
        NOTHING.fullmatch(x) or patterns.FOR_TODAY.fullmatch(x) or _is_own(x) for x in others
    ):
        return None
    if patterns.FOR_TODAY.fullmatch(tail := found["tail"]):
        return UserRequest("quiet", True, found["head"] or "")
    is_a_time = NOTHING.fullmatch(_masked(Sentence(tail, now)).replace(TIME, ""))
    return UserRequest("quiet", True, tail.strip()) if is_a_time else None


def _is_own(clause: str) -> bool:
    is_their_reason = patterns.A_REASON.search(clause) and not patterns.NOT_THEIR_OWN.search(clause)
    return bool(is_their_reason) or "sorry" in clause
