"""Brings back a draft or a picture from an earlier sitting when a message refers to it."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from xiaoman.dates.moments import stamp
from xiaoman_harness.messages import FOREIGN, Message, UserMessage, is_foreign
from xiaoman_harness.tokens import text_tokens
from xiaoman_memory import sittings, transcript
from xiaoman_memory.database import Connection
from xiaoman_memory.recall.dates import period_in
from xiaoman_memory.words import distinctive, terms

EDITS_A_TEXT = re.compile(
    r"\b(?:paragraph|stanza|verse|draft|wording|re(?:write|word|phrase)|shorten|proofread)s?\b"
    r"|\bmake\b.{1,40}\b(?:shorter|longer|(?:more|less) \w+|warmer|friendlier|simpler)\b"
    r"|\b(?:first|second|third|last|final|opening|closing) (?:line|sentence|point|step|part|item)\b"
    r"|\b(?:the|that|my|your) (?:letter|e-?mail|essay|poem|speech|recipe|outline|translation)\b"
    r"|第[\d一二三四五六七八九十]+[段句条点步节]|最后[一那][段句条]|草稿|初稿|稿子|润色|重写|改写"
    r"|[那这][篇封首份版]|(?:改|写|缩|弄)得?(?:再|更)?(?:短|长|正式|委婉|简)|(?:开头|结尾).{0,8}[改换删加]",
    re.IGNORECASE,
)
NAMES_A_PICTURE = re.compile(
    r"\b(?:that|the|those|my)\b(?: \w+){0,2} (?:photo|picture|pic|image|screenshot|selfie)s?\b"
    r"|那[几两]?张|(?:发|拍|给你看|那个|那些).{0,8}(?:照片|图片?|自拍)",
    re.IGNORECASE,
)
LINES_SEARCHED, PICTURES_SEARCHED = 300, 200
DRAFTS_LAST = timedelta(days=7)
SHORTEST_DRAFT, SHORTEST_WITH_LINES = 120, 40  # tokens


class Reference(NamedTuple):
    """An earlier text or picture, to be added to the message that refers to it."""

    note: str = ""
    images: tuple[str, ...] = ()


def is_possible(text: str) -> bool:
    return bool(EDITS_A_TEXT.search(text) or NAMES_A_PICTURE.search(text))


def find(
    db: Connection, session: str, text: str, now: datetime, in_view: Sequence[Message], room: int
) -> Reference:
    """Nothing if the prompt has it already. A text may take `room` tokens."""
    if NAMES_A_PICTURE.search(text) and (found := _picture(db, session, text, now)):
        seen = {name for each in in_view if isinstance(each, UserMessage) for name in each.images}
        return Reference() if seen.issuperset(found.images) else found
    if EDITS_A_TEXT.search(text) and (draft := _draft(db, session, text, now)):
        whole = draft.message.text
        contents = (m.content if isinstance(m, UserMessage) else m.text for m in in_view)
        if text_tokens(whole) <= room and not any(whole in each for each in contents):
            who = "they" if isinstance(draft.message, UserMessage) else "you"
            heading = f"[They may mean this, which {who} wrote on {stamp(draft.at, now.tzinfo)}:]"
            warning = [FOREIGN] * (who == "you" and is_foreign(draft.message))
            return Reference("\n".join([heading, *warning, whole, "[End of that text.]"]))
    return Reference()


def _draft(
    db: Connection, session: str, text: str, now: datetime
) -> transcript.StoredMessage | None:
    """The newest long text since `/new`, or the one that the message clearly names."""
    first = sittings.started_over_at(db, session)
    spoken = islice(
        transcript.spoken_back_from(db, session, transcript.NO_END, first), LINES_SEARCHED
    )
    drafts = [
        line
        for line in spoken
        if line.at > (now - DRAFTS_LAST).timestamp()
        and line.message.tokens >= SHORTEST_WITH_LINES
        and (text_tokens(said := line.message.text) >= SHORTEST_DRAFT or said.count("\n") > 1)
    ]
    wanted = distinctive(EDITS_A_TEXT.sub(" ", text))
    return max(drafts, key=lambda line: _shared(wanted, line.message.text) // 2, default=None)


def _picture(db: Connection, session: str, text: str, now: datetime) -> Reference | None:
    """The one from the time that is named, and then the one whose talk has most of the words."""
    period = period_in(text, now, relative=True)
    wanted = distinctive(text)

    def fit(sent: transcript.SentPicture) -> tuple[bool, int]:
        at = datetime.fromtimestamp(sent.at, now.tzinfo)
        return bool(period and period.start <= at < period.end), _shared(wanted, sent.talk)

    best = max(transcript.pictures(db, session, PICTURES_SEARCHED), key=fit, default=None)
    if best is None:
        return None
    note = f"[They may mean the attached picture, which was sent on {stamp(best.at, now.tzinfo)}.]"
    return Reference(note, best.images)


def _shared(wanted: set[str], text: str) -> int:
    return len(wanted.intersection(terms(text)))
