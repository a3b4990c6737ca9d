"""From a sentence to a schedule and an errand, or to a question."""

from datetime import datetime
from zoneinfo import ZoneInfo

from xiaoman.proactive.calendar.schedule import Once
from xiaoman.proactive.times.choosing import time_phrases
from xiaoman.proactive.times.errand import errand_of
from xiaoman.proactive.times.parts import Clock, Doubt, Period, Unsure
from xiaoman.proactive.times.reading import LONGEST, Question, Understood
from xiaoman.proactive.times.resolve import resolve
from xiaoman.proactive.times.sentence import Sentence


def read(text: str, now: datetime, zone: ZoneInfo) -> Understood | Question:
    if len(text) > LONGEST:
        return Question(Doubt.TOO_LONG)
    sentence = Sentence(" ".join(text.split()), now.astimezone(zone))
    phrases = sentence.phrases
    try:
        phrases = time_phrases(sentence)
        parts = [part for each in phrases for part in each.parts]
        schedule = resolve(parts, sentence.text, now, zone)
    except Unsure as unsure:
        return Question(unsure.doubt, sentence.words_of(phrases), errand_of(sentence, phrases))
    words, errand = sentence.words_of(phrases), errand_of(sentence, phrases)
    if isinstance(schedule, Once) and all(isinstance(part, Clock | Period) for part in parts):
        local = (moment.astimezone(zone) for moment in schedule.moments)
        hours = sorted(moment.hour * 60 + moment.minute for moment in local)
        return Understood(schedule, words, errand, tuple(hours))
    return Understood(schedule, words, errand)
