"""From a sentence to a schedule and an errand, or to a question."""

from datetime import datetime
from zoneinfo import ZoneInfo

from xiaoman.proactive.times.choosing import time_phrases
from xiaoman.proactive.times.errand import errand_of
from xiaoman.proactive.times.parts import Doubt, Unsure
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
        schedule = resolve(
            [part for each in phrases for part in each.parts], sentence.text, now, zone
        )
    except Unsure as unsure:
        return Question(unsure.doubt, sentence.words_of(phrases), errand_of(sentence, phrases))
    return Understood(schedule, sentence.words_of(phrases), errand_of(sentence, phrases))
