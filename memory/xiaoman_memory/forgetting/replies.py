"""Finds her replies that may repeat the forgotten thing in other words."""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from xiaoman_memory import spaces
from xiaoman_memory.database import Connection
from xiaoman_memory.forgetting.traces import Traces, second_of
from xiaoman_memory.words import GONE, SENTENCE, bare, distinctive, terms

SHORT_REPLY = 120
SECONDS_TO_ANSWER = 7200  # what she says later than this, she says unasked
MESSAGES = "SELECT id, uid, session, role, text, at, extras ->> 'calls' FROM messages WHERE"
HAS_A_NEEDLE = "EXISTS (SELECT 1 FROM json_each(?2) WHERE instr(lower(text), value))"
# A request, unlike "I translate novels" or 我是做翻译的.
ASKS_TO_TRANSLATE = re.compile(
    r"(?<!\bI )(?<!\bwe )\btranslate\b|\btranslation(?: of|,? please|:)"
    r"|[翻译譯]成|(?:^|[请請]|[帮幫][我忙])翻[译譯]|翻[译譯](?:一?下|[为為这這那:：])",
    re.IGNORECASE,
)
# All that a request has which brings no text of its own: "Translate that note into French, please".
WORDS_OF_A_REQUEST = re.compile(
    r"\b(?:in|into|to) \w+|[成为為]\w{1,4}?[文语語]"
    r"|\b(?:translate|translation|it|that|this|the|your|my|a|of|for|me|you|above|last|whole"
    r"|text|note|letter|e?mail|draft|message|reply|answer|please|can|could|would|now|and|ok|thanks)\b"
    r"|邮件|消息|回复|内容|麻烦|可以|[刚剛]才|上面|[翻译譯把这這那它个個段封信句话話的帮幫我忙请請再一下吧好谢謝能吗嗎]",
    re.IGNORECASE,
)


class TranscriptRow(NamedTuple):
    """A row of the transcript."""

    id: int
    uid: str
    session: str
    role: str
    text: str
    at: float
    calls: str | None


def messages_where(db: Connection, condition: str, *values: str | int) -> list[TranscriptRow]:
    return [TranscriptRow(*row) for row in db.execute(f"{MESSAGES} {condition}", values)]


def take_sentences(traces: Traces, id: str, at: float, sentences: Sequence[str]) -> None:
    for key in (id, second_of(at)) if sentences else ():
        traces.sentences.setdefault(key, set()).update(map(bare, sentences))


def take_with_reply(db: Connection, traces: Traces, said: TranscriptRow) -> bool:
    """Her reply may put it in other words, so it goes too, unless it answers something else.

    False if the message itself stays as it is.
    """
    if traces.without(said.text, traces.going(said.uid)) == said.text:
        return False
    asked, answer = _turn_of(db, said)
    rest = " ".join(traces.without(each.text, traces.going(each.uid)) for each in asked)
    reply = " ".join(each.text for each in answer if each.role == "assistant")
    if not (topics := distinctive(rest)) or not (
        re.search("[?？吗呢]", rest) or len(reply) > SHORT_REPLY or topics & distinctive(reply)
    ):
        _take_whole(traces, answer)
    return True


def take_bare_answers(db: Connection, traces: Traces) -> None:
    """Such as "Peanuts." after "What am I allergic to?": only the two together say it."""
    own = {term for pattern in traces.patterns for term in terms(pattern.wording)}
    parts = [part for each in traces.patterns if each.needed > 1 for part in each.parts]
    if not parts:
        return
    likely = f"""
        +session IN (SELECT value FROM json_each(?1)) AND role = 'assistant'
        AND length(text) < {SHORT_REPLY} AND {HAS_A_NEEDLE}
    """
    needles = json.dumps([part.needle for part in parts])
    for reply in messages_where(db, likely, json.dumps([*traces.sessions]), needles):
        if (topics := distinctive(reply.text)) and topics <= own:
            asked = " ".join(each.text for each in _turn_of(db, reply)[0])
            if traces.names(f"{asked} {reply.text}") and not traces.names(asked):
                _take_whole(traces, [reply])


def _turn_of(
    db: Connection, message: TranscriptRow
) -> tuple[list[TranscriptRow], list[TranscriptRow]]:
    """The messages that were answered together, and her answer with its tools' results."""

    def rows(condition: str) -> Iterable[TranscriptRow]:
        return map(
            TranscriptRow._make, db.execute(f"{MESSAGES} session = ? AND {condition}", around)
        )

    around = message.session, message.id
    asked: list[TranscriptRow] = []
    for each in rows("id <= ? ORDER BY id DESC"):
        if each.role == "user":
            asked.append(each)
        elif asked or (each != message and each.role == "assistant" and not each.calls):
            break
    answer: list[TranscriptRow] = []
    latest = message.at + SECONDS_TO_ANSWER
    for each in takewhile(lambda each: each.at <= latest, rows("id >= ? ORDER BY id")):
        if each.role != "user":
            answer.append(each)
            if each.role == "assistant" and not each.calls:
                break
        elif answer:
            break
        elif each != message:
            asked.append(each)
    return asked, answer


def take_after_lookup(db: Connection, traces: Traces, message: TranscriptRow) -> None:
    """Her answer, if she searched her memory for it on the way."""
    calls = json.loads(message.calls or "[]")
    if any(call["name"] == "recall" and traces.is_in(call["arguments"]) for call in calls):
        _take_whole(traces, _turn_of(db, message)[1])


def take_translation(db: Connection, traces: Traces, message: TranscriptRow) -> None:
    """Her answer, if this message or the next one asks her to translate it."""
    requests = [message] if message.role == "user" else []
    following = "session = ? AND id > ? AND role = 'user' ORDER BY id LIMIT 1"
    for each in messages_where(db, following, message.session, message.id):
        if not bare(WORDS_OF_A_REQUEST.sub("", each.text)):
            requests.append(each)
    for request in requests:
        if ASKS_TO_TRANSLATE.search(request.text):
            _take_whole(traces, _turn_of(db, request)[1])


def _take_whole(traces: Traces, messages: Iterable[TranscriptRow]) -> None:
    """Her calls and their results may reword it too. A job keeps them, since it may go on."""
    for message in messages:
        if (message.calls or message.role == "tool") and not spaces.job_in(message.session):
            traces.whole.add(message.uid)
        if message.role == "assistant" and message.text != GONE:
            take_sentences(traces, message.uid, message.at, SENTENCE.findall(message.text))
