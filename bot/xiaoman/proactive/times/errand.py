"""What is left of the sentence once the time and the "remind me" are taken out."""

import re

from xiaoman.phrases import HAN
from xiaoman.proactive.times.scan import Phrase
from xiaoman.proactive.times.sentence import NOTHING, Sentence
from xiaoman.proactive.times.spelling import plain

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


def errand_of(sentence: Sentence, time_phrases: list[Phrase]) -> str:
    # 下午三点的会 would be left as 的会, so it keeps its time.
    cuts = [
        (each.start, each.end)
        for each in time_phrases
        if not re.match("的(?!提醒|闹钟|计时)", sentence.text[each.end :])
    ]
    cuts += [request.span() for request in sentence.requests[:1]]
    pieces, position = [], 0
    for start, end in [*sorted(cuts), (len(sentence.text), 0)]:
        piece = sentence.original[position:start]
        if not NOTHING.fullmatch(plain(piece)):
            pieces.append(piece.strip(EDGES))
        position = max(position, end)
    errand = _tidy(_joined(pieces))
    asked = sentence.requests[0][0] if sentence.requests else ""
    return errand or next((text for word, text in WAKING.items() if word in asked), "")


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
