"""Tells the reminder's own time from the errand, which may name times too.

In 今晚九点提醒我订周五的票, Friday belongs to the ticket. Where it is not as plain, she asks.
"""

import re
from datetime import datetime

from xiaoman.phrases import HAN
from xiaoman.proactive.calendar.days import Days
from xiaoman.proactive.times import parts as kinds
from xiaoman.proactive.times.parts import Doubt, Mark, Part, Unsure, has, only
from xiaoman.proactive.times.scan import Phrase, phrases_of
from xiaoman.proactive.times.spelling import plain

POLITE = (
    r"(?:请你?|麻烦你?|帮我|帮忙|给我|记得|别忘了|你|能不能|能|可以|到时候?|再|就|都|要|各|小满"
    r"|\b(?:please|pls|plz|hey|hi|ok|xiaoman|(?:can|could|would|will) (?:you|u))\b)"
)
ASKING = (
    r"(?:提醒|叫醒?|喊|通知|告诉|催)一?下?(?:我们|我|大家)(?:一下|一声|一次|下(?![午周班楼载单个去课]))?"
    r"|提醒(?:一下)?|[定设订]置?一?个?(?:闹钟|提醒)|[定设订]置?一?个(?=.{1,20}(?:闹钟|提醒|计时))|倒?计时|记一?下"
    r"|\b(?:(?:remind|ping|tell|alert|notify|nudge|wake) (?:me|us)(?: up)?|don'?t let me forget"
    r"|(?:set|add|create) (?:an? |my )?(?:reminder|alarm|timer)(?: for)?|^reminder|^remind"
    r"|^timer(?: for)?|^alarm(?: for)?|^remember)\b"
)
REQUEST = re.compile(rf"(?:{POLITE}[ ,]{{0,2}}){{0,5}}(?:{ASKING})", re.ASCII)
PUNCTUATION = " ,.;:!?。、~-"
NOTHING = re.compile(rf"(?:{POLITE}|[我吧哦啊呀哈]|\bthanks\b|谢谢|[{PUNCTUATION}])*", re.ASCII)
DESCRIBES = re.compile(
    r"\b(?:for|about|by|from|of|to|due|is|are|my|our|an?|his|her|their|(?<!on )(?<!in )the) $"
)
CONDITION = re.compile(r" *(?:on|in|of|when|if|once|during|the day)\b")
A_PLACE = re.compile(r"(?<=[mM\d]) [A-Z]\w+(?: [A-Z]\w+)? to ")  # "at 3pm Berlin to call"
BARE_PERIOD = re.compile("morning|afternoon|evening|night")
ANOTHER = re.compile(r"(?:[,;。]|\b(?:and|then|again|also)|然后|还有|再|和) *$")
TIMED = (kinds.Clock, kinds.Delay)


class Sentence:
    def __init__(self, text: str, now: datetime) -> None:
        self.original = text
        self.text = plain(text)
        self.phrases = phrases_of(self.text, now)
        self.requests = list(REQUEST.finditer(self.text))

    def time_phrases(self) -> list[Phrase]:
        """Those that say when to remind, in the order of the sentence."""
        if not self.phrases:
            raise Unsure(Doubt.MISSING)
        main = max(self.phrases, key=self._rank)
        chosen = [each for each in self.phrases if each is main or self._adds_to(main, each)]
        parts = [part for each in chosen for part in each.parts]
        if not only(kinds.Early, parts) and self._is_doubtful(main, parts):
            raise Unsure
        return chosen

    def words_of(self, phrases: list[Phrase]) -> str:
        return " ".join(self.original[each.start : each.end].strip() for each in phrases)

    def _rank(self, phrase: Phrase) -> tuple[bool, ...]:
        timed = has(phrase.parts, *TIMED) or any(
            repeat.unit == "second" for repeat in only(kinds.Repeat, phrase.parts)
        )
        return (
            timed,
            self._beside_request(phrase),
            not self._describes(phrase),
            self._at_edge(phrase),
        )

    def _adds_to(self, main: Phrase, other: Phrase) -> bool:
        """Whether `other` is more of the time, or else a part of the errand."""
        if has(other.parts, kinds.Early, kinds.Except, kinds.Zone) or any(
            unread.binding for unread in only(kinds.Unread, other.parts)
        ):
            return True
        if has(other.parts, *TIMED) and other.start > main.start and self._opens_another(other):
            raise Unsure(Doubt.SEVERAL)
        if self._is_errand(main, other):
            return False
        if self._at_edge(other) and not self._describes(other):
            return True
        raise Unsure

    def _is_errand(self, main: Phrase, other: Phrase) -> bool:
        repeats = has(main.parts, kinds.Repeat)
        if repeats and (Mark.UNTIL in other.parts or Mark.FROM in other.parts[:1]):
            return False
        if all(isinstance(part, kinds.Length) for part in other.parts):
            hours_only = all(length.seconds for length in only(kinds.Length, other.parts))
            return not repeats or (hours_only and not self._is_clause(other))
        if self._is_clause(other):
            return False
        if other.start > main.end and BARE_PERIOD.fullmatch(self.text, other.start, other.end):
            return True  # "movie night"
        loose = all(isinstance(part, kinds.Unread | kinds.Period) for part in other.parts)
        number = re.fullmatch(r"(?:\w+ )?\d+", self.words_of([other]))
        if loose and (number or not self._at_edge(other)):
            return has(other.parts, kinds.Period) or self._is_mere_word(main, other)
        if not (self._beside_request(main) or self._opens(main)):
            return _names_its_day(main) and self._describes(other)
        if self._describes(other):
            return True
        if has(other.parts, kinds.Repeat):
            return repeats and not self._at_edge(other)
        # Chinese names the day before the hour, so a day that comes later is not this hour's.
        hour_first = self._is_chinese(main) and has(main.parts, *TIMED) and other.start > main.start
        return hour_first or (_names_its_day(main) and not self._continues(main, other))

    def _is_mere_word(self, main: Phrase, other: Phrase) -> bool:
        """A count or an "or" in the errand, as against a misspelt day."""
        words = self.text[other.start : other.end]
        return other.start > main.start or not re.search("day|week|month|[天日周月年]", words)

    def _continues(self, main: Phrase, other: Phrase) -> bool:
        return not has(main.parts, *TIMED) or (
            other.start < main.start and self._beside_request(other)
        )

    def _is_doubtful(self, main: Phrase, parts: list[Part]) -> bool:
        """The one time may be the errand's, or hang on words that no rule knows."""
        before, after = self.text[: main.start], self.text[main.end :]
        if not self._beside_request(main) and self._describes(main):
            return True
        clocks = only(kinds.Clock, main.parts)
        if main.parts == clocks and clocks[0].style == "spoken" and not self._at_edge(main):
            return True  # "look at 3 flats", 买一点水果
        if self._beside_request(main) and A_PLACE.match(self.original, main.end):
            return True
        if has(parts, kinds.Within, kinds.Delay):
            return False
        request = self.requests[0] if self.requests else None
        since = request.end() if request and request.end() <= main.start else 0
        lead_in = re.split(r"[,.;:!?。]", before[since:])[-1]
        if self._is_chinese(main):
            return not NOTHING.fullmatch(lead_in.split(" ")[-1]) and not self._closes(main)
        if CONDITION.match(after) or CONDITION.match(lead_in):
            return True
        wedged = request and (request.start() >= main.end or re.match(" *to ", after))
        return bool(wedged) and not (NOTHING.fullmatch(lead_in) or re.match(" *to ", lead_in))

    def _beside_request(self, phrase: Phrase) -> bool:
        return any(
            NOTHING.fullmatch(self.text, *sorted(gap))
            for request in self.requests[:1]
            for gap in ((phrase.end, request.start()), (request.end(), phrase.start))
        )

    def _describes(self, phrase: Phrase) -> bool:
        """As in "a table for Friday", "the 3pm train" and 周五的票."""
        if self.text.startswith(("的", "'s"), phrase.end):
            return True
        article = len("the ") if self.text.startswith("the ", phrase.start) else 0
        if article and not has(phrase.parts, Days, kinds.Within, kinds.Unread):
            return True
        return bool(DESCRIBES.search(self.text[: phrase.start])) and not self._beside_request(
            phrase
        )

    def _opens(self, phrase: Phrase) -> bool:
        return bool(NOTHING.fullmatch(self.text, 0, phrase.start))

    def _closes(self, phrase: Phrase) -> bool:
        return bool(NOTHING.fullmatch(self.text, phrase.end))

    def _at_edge(self, phrase: Phrase) -> bool:
        if self._is_chinese(phrase) and self._opens(phrase) and not self._beside_request(phrase):
            return has(phrase.parts, *TIMED) or not self.requests or self._is_clause(phrase)
        edges = (self._opens, self._closes, self._beside_request, self._is_clause)
        return any(edge(phrase) for edge in edges)

    def _is_clause(self, phrase: Phrase) -> bool:
        return bool(
            re.search(r"(?:^|[,;.。]) *$", self.text[: phrase.start])
            and re.match(r" *(?:$|[,;.。!])", self.text[phrase.end :])
        ) or self.text.startswith("(", phrase.start)

    def _opens_another(self, phrase: Phrase) -> bool:
        return len(self.requests) > 1 or bool(ANOTHER.search(self.text[: phrase.start]))

    def _is_chinese(self, phrase: Phrase) -> bool:
        return bool(HAN.search(self.text, max(0, phrase.start - 1), phrase.end + 1))


def _names_its_day(phrase: Phrase) -> bool:
    dated = any(days.monthdays and days.months for days in only(Days, phrase.parts))
    return dated or has(phrase.parts, kinds.Within, kinds.Delay)
