"""Her tools for saving and finding memories. They are offered in the owner's session only."""

from datetime import datetime, time, timedelta, tzinfo

from xiaoman.component import component
from xiaoman.dates.moments import stamp
from xiaoman.feature import Turn
from xiaoman.features.memory import wording
from xiaoman.features.memory.claims import Claim, store_if_supported
from xiaoman.features.memory.editing import LONGEST_FACT
from xiaoman.features.memory.evidence import Talk
from xiaoman.features.memory.index import MemoryIndex
from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import name_list, one_line
from xiaoman.session.notes import passed_on_in
from xiaoman.session.own_words import OwnWords, receipt, words_of
from xiaoman_harness.messages import UserMessage, well_formed
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import (
    Effect,
    OutsideText,
    ToolFailure,
    WithReceipt,
    exposed_action,
    tool,
)
from xiaoman_memory import facts, recalls, transcript, unread
from xiaoman_memory.database import Connection
from xiaoman_memory.recall.query import Query
from xiaoman_memory.recall.search import search
from xiaoman_memory.records import Kind, Memory, Origin, Section
from xiaoman_memory.unread import TranscriptLine
from xiaoman_memory.words import terms

LINES_IN_VIEW = 40
MOST_FOUND = 8
PAGE_BYTES, PAGE_LINES = 9000, 200
NIGHT_ENDS = time(5)  # a talk that passes midnight belongs to its evening


@component
class MemoryContext:
    """What `remember` and `recall` work with in one turn."""

    index: MemoryIndex
    session: str
    now: datetime
    zone: tzinfo
    turn: Turn


async def _remembers(context: MemoryContext, fact: str, quote: str, replaces: str) -> Intent:
    own, old = OwnWords.of(context.turn), await _replaced(context, replaces)
    is_theirs = bool(words_of(fact)) and own.has_words(fact)
    if old:  # their message must be about that fact, or any true sentence could end it
        ended = words_of(old.text)
        is_theirs &= len(ended & words_of(fact) & words_of(own.text)) * 2 > len(ended)
    shown = _described(one_line(fact, LONGEST_FACT), old, context.turn.language)
    return Intent(Risk.RECORD, shown=shown, requested=is_theirs)


@tool(effect=Effect.IDEMPOTENT, intent=_remembers)
async def remember(context: MemoryContext, fact: str, quote: str, replaces: str = "") -> str:
    """Save a fact when asked to or corrected. quote: the user's exact words. replaces: the
    wrong fact."""
    old, action = await _replaced(context, replaces), exposed_action()
    claim = Claim(quote=quote, text=fact, kind="fact", important=True)
    if old:
        claim.replaces = old.id
        claim.kind = "profile" if old.kind is Kind.PROFILE else "fact"

    def store(db: Connection) -> Memory | None:
        talk = unread.last_lines(db, context.session, LINES_IN_VIEW)
        if action and not action.intent.requested:
            return facts.add(db, _as_approved(db, context, fact, old, talk), old)
        return store_if_supported(db, context.session, claim, Talk(talk), context.zone)

    if (stored := await context.index.database.write(store)) is None:
        raise ToolFailure("not saved: the user must have said it, and quote must be their words")
    result = "Saved; no earlier fact matched." if replaces and not old else "Saved."
    if not action:
        return result
    language = context.turn.language
    change = _described(name_list([stored.text]), old, language)
    return WithReceipt(result, receipt(language, change, f"/memory undo {stored.id}"))


async def _replaced(context: MemoryContext, words: str) -> Memory | None:
    near = await context.index.facts_near(context.session, words, context.now, 5) if words else []
    old = max(near, key=lambda each: _overlap(each, words), default=None)
    return old if old and _overlap(old, words) >= 0.5 else None


def _described(fact: str, old: Memory | None, language: Language) -> str:
    if old is None:
        return say(language, "permissions.fact_add", fact=fact)
    return say(language, "permissions.fact_replace", fact=fact, old=old.text)


def _as_approved(
    db: Connection,
    context: MemoryContext,
    text: str,
    old: Memory | None,
    talk: list[TranscriptLine],
) -> Memory:
    """The fact as the owner was shown it. Words that they never said keep it outside text."""
    said = [line.text for line in talk if not (line.is_hers or line.is_outside)]
    said += [old.text] if old and old.origin is not Origin.OUTSIDE else []
    is_theirs = words_of(text) <= words_of(" ".join(said))
    return Memory(
        facts.new_id(db),
        context.session,
        Kind.PROFILE if old and old.kind is Kind.PROFILE else Kind.FACT,
        one_line(well_formed(text), LONGEST_FACT),
        context.now,
        channel=talk[-1].channel if talk else "",
        important=True,
        origin=Origin.OWNER if is_theirs else Origin.OUTSIDE,
        section=old.section if old else Section.NONE,
    )


@tool(effect=Effect.READ, parallel=True)
async def recall(context: MemoryContext, query: str = "", at: str = "") -> str:
    """Search past talk, or read it word for word from at: YYYY-MM-DD[ HH:MM]."""
    if at.strip():
        return await _read_from(context, at.strip())
    wanted = await context.index.query(context.session, f"{query}?", context.now)
    found = await context.index.database.write(_search, wanted)
    rows = (wording.for_prompt(each, wanted) for each in found)
    text = "\n".join(rows) or "Nothing found."
    return OutsideText(text) if any(each.origin is Origin.OUTSIDE for each in found) else text


async def _read_from(context: MemoryContext, at: str) -> str:
    """A page of what was said from that moment to the end of its day."""
    try:
        start = datetime.fromisoformat(at.lstrip("MonTueWdhFriSat ")).replace(tzinfo=context.zone)
    except ValueError:
        raise ToolFailure("at must be YYYY-MM-DD or YYYY-MM-DD HH:MM") from None
    end = datetime.combine(start.date() + timedelta(days=1), NIGHT_ENDS, context.zone)
    period = (start.timestamp(), end.timestamp(), PAGE_LINES)
    spoken = await context.index.database.read(
        transcript.spoken_in_period, context.session, *period
    )
    rows, size, last_time, is_outside = [], 0, "", False
    for number, line in enumerate(spoken):
        message, when = line.message, stamp(line.at, context.zone)
        if when != last_time and (size > PAGE_BYTES or number > PAGE_LINES / 2):
            rows.append(f'[It goes on: recall(at="{when[4:]}")]')
            break
        rows += [f"[{when}]"] * (when != last_time)
        if isinstance(message, UserMessage):
            rows.append(f"They: {message.text}{' (a picture)' * bool(message.images)}")
            if passed_on := passed_on_in(message.note):
                rows[-1], is_outside = "\n".join([rows[-1], *passed_on]), True
        else:
            rows.append(f"You: {message.text}")
            is_outside |= message.foreign
        size, last_time = size + len(rows[-1].encode()), when
    text = "\n".join(rows) or "Nothing was said then."
    return OutsideText(text) if is_outside else text


def _search(db: Connection, wanted: Query) -> list[Memory]:
    live = transcript.first_live(db, wanted.audience)
    hits = search(db, wanted, MOST_FOUND, before=live, fitting=True)
    found = [hit.memory for hit in hits]
    recalls.record(db, wanted.audience, found, wanted.now)
    return found


def _overlap(fact: Memory, text: str) -> float:
    """The share of the text's terms that the fact holds."""
    wanted = set(terms(text))
    return len(wanted.intersection(terms(f"{fact.text} {fact.quote}"))) / max(len(wanted), 1)
