"""Finds a reminder's subject: the sentence without the time and the "remind me"."""

import re

from xiaoman.dates.parsing.parts import Length
from xiaoman.dates.parsing.scan import Phrase
from xiaoman.dates.parsing.sentence import DESCRIBES, NOTHING, Sentence
from xiaoman.dates.parsing.spelling import plain
from xiaoman.i18n import HAN

EDGES = " \t\r\n\u3000,.;:!?，。；：！？、~～-—"
OPENING = re.compile(
    r"(?:(?:to|that|about|of|for|please)\b|一下|记得|的(?=提醒|闹钟|计时))\s*", re.I
)
CLOSING = re.compile(
    r"(?:\b(?:please|pls|thanks|thank you|thx)"
    r"|谢谢你?|謝謝|好[吗嗎不]好?|可以[吗嗎]|[吗嗎哦呀]|(?<![酒网贴])吧)$",
    re.I | re.ASCII,
)
WAKING = {"wake": "wake up", "叫醒": "起床"}


def subject_of(sentence: Sentence, time_phrases: list[Phrase]) -> str:
    cuts = [(each.start, each.end) for each in time_phrases if _can_be_cut(each, sentence)]
    cuts += [request.span() for request in sentence.requests[:1] if not _is_a_noun(request, cuts)]
    pieces, position = [], 0
    for start, end in [*sorted(cuts), (len(sentence.text), 0)]:
        piece = sentence.original[position:start]
        if not NOTHING.fullmatch(plain(piece)):
            pieces.append(piece.strip(EDGES))
        position = max(position, end)
    subject = _tidy(_joined(pieces))
    asked = sentence.requests[0][0] if sentence.requests else ""
    return subject or next((text for word, text in WAKING.items() if word in asked), "")


def without_time(subject: str, words: str) -> str:
    """The subject without the time words, if a model has repeated them at its start or end."""
    time = re.escape(words.strip())
    rest = re.sub(rf"^{time}(?![的a-z'’\d点:])|(?<![a-z\d]){time}$", "", subject, flags=re.I)
    is_described = DESCRIBES.search(rest) and subject.startswith(rest)
    return subject if is_described else rest.strip(EDGES) or subject


def _is_a_noun(request: re.Match[str], times: list[tuple[int, int]]) -> bool:
    """Whether the "remind" is part of a longer noun, as in 秘密提醒 and 统计时间."""
    start = request.start()
    if request[0] not in ("提醒", "计时", "记下") or any(end == start for _, end in times):
        return False
    before = request.string[start - 1 : start]
    return before.isalnum() and not any(request.string[end:start] == "的" for _, end in times)


def _can_be_cut(phrase: Phrase, sentence: Sentence) -> bool:
    """False if cutting it would leave half a phrase, as with 下午三点的会 and 吃七天."""
    if re.match("的(?!提醒|闹钟|计时)", sentence.text[phrase.end :]):
        return False
    is_length = all(isinstance(part, Length) for part in phrase.parts)
    follows_a_verb = HAN.match(sentence.text[phrase.start - 1 : phrase.start])
    return not (is_length and follows_a_verb and phrase.end == len(sentence.text))


def _joined(pieces: list[str]) -> str:
    text = ""
    for piece in pieces:
        chinese = HAN.match(text[-1:]) and HAN.match(piece)
        text += piece if not text else f"，{piece}" if chinese else f" {piece}"
    return text


def _tidy(text: str) -> str:
    if opening := OPENING.match(text):
        text = text[opening.end() :]
    return CLOSING.sub("", text).strip(EDGES)
