import re
from datetime import datetime

from xiaoman.dates.calendar.days import Days
from xiaoman.dates.parsing.parts import ClockTime, DateRange, Delay, Unparsed, has
from xiaoman.dates.parsing.scan import Phrase, phrases_of
from xiaoman.dates.parsing.spelling import plain
from xiaoman.i18n import HAN

# No word here may be two others joined, or a long run of them takes for ever to match.
POLITE = (
    r"(?:请|麻烦|帮我|帮忙|给我|记得|别忘了|你|能不能|能|可以|到时候?|再|就|都|要|各|小满"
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
ANOTHER = re.compile(r"(?:[,;。]|\b(?:and|then|again|also)|然后|还有|再|和) *$")


class Sentence:
    """A sentence with its time phrases and its "remind me", and the position of each."""

    def __init__(self, text: str, now: datetime) -> None:
        self.original, self.now = text, now
        self.text = plain(text)
        self.phrases = phrases_of(self.text, now)
        self.requests = list(REQUEST.finditer(self.text))

    def words_of(self, phrases: list[Phrase]) -> str:
        return " ".join(self.original[each.start : each.end].strip() for each in phrases)

    def is_an_order(self) -> bool:
        """Whether it names a time, and nothing else comes before its one "remind me"."""
        if len(self.requests) != 1 or not self.phrases:
            return False
        opening = self.text[: self.requests[0].start()]
        for phrase in reversed(self.phrases):
            opening = opening[: phrase.start] + opening[phrase.end :]
        return bool(NOTHING.fullmatch(opening))

    def beside_request(self, phrase: Phrase) -> bool:
        return any(
            NOTHING.fullmatch(self.text, *sorted(gap))
            for request in self.requests[:1]
            for gap in ((phrase.end, request.start()), (request.end(), phrase.start))
        )

    def describes(self, phrase: Phrase) -> bool:
        """Whether the phrase qualifies a noun: "a table for Friday", "the 3pm train", 周五的票."""
        if self.text.startswith(("的", "'s"), phrase.end):
            return True
        is_all = self.opens(phrase) and self.closes(phrase)
        has_article = self.text.startswith("the ", phrase.start) and not is_all
        if has_article and not has(phrase.parts, Days, DateRange, Unparsed):
            return True
        introduced = DESCRIBES.search(self.text[: phrase.start])
        return bool(introduced) and not self.beside_request(phrase)

    def opens(self, phrase: Phrase) -> bool:
        return bool(NOTHING.fullmatch(self.text, 0, phrase.start))

    def closes(self, phrase: Phrase) -> bool:
        return bool(NOTHING.fullmatch(self.text, phrase.end))

    def at_edge(self, phrase: Phrase) -> bool:
        """Whether it stands where a reminder's time does, and not inside the subject."""
        if self.is_chinese(phrase) and self.opens(phrase) and not self.beside_request(phrase):
            # The 明天 of 明天要出差，九点提醒我 is the journey's.
            return (
                has(phrase.parts, ClockTime, Delay) or not self.requests or self.is_clause(phrase)
            )
        edges = (self.opens, self.closes, self.beside_request, self.is_clause)
        return any(edge(phrase) for edge in edges)

    def is_clause(self, phrase: Phrase) -> bool:
        before, after = self.text[: phrase.start], self.text[phrase.end :]
        begins = re.search(r"(?:^|[,;.。]|[\u3400-\u9fff] ) *$", before)
        return (
            bool(begins and re.match(r" *(?:$|[,;.。!])", after)) or self.text[phrase.start] == "("
        )

    def opens_another_request(self, phrase: Phrase) -> bool:
        return len(self.requests) > 1 or bool(ANOTHER.search(self.text[: phrase.start]))

    def is_chinese(self, phrase: Phrase) -> bool:
        return bool(HAN.search(self.text, max(0, phrase.start - 1), phrase.end + 1))
