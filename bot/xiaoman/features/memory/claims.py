"""Checks the facts and the episode that a model proposes, and stores what the messages support."""

import logging
import re
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from typing import Literal

from pydantic import BaseModel

from xiaoman.features.memory.cues import cleaned
from xiaoman.features.memory.evidence import Evidence, Talk, supported_sentences
from xiaoman.features.memory.relative_dates import with_dates
from xiaoman.i18n.markup import one_line
from xiaoman_harness.messages import well_formed
from xiaoman_memory import episodes, facts, lines, memories, transcript, unread
from xiaoman_memory.database import Connection
from xiaoman_memory.records import FACTS, Kind, Memory, MemoryState, Origin, Section, Yearly
from xiaoman_memory.sessions import OWNER
from xiaoman_memory.unread import TranscriptLine
from xiaoman_memory.words import adds_nothing, bare, distinctive, terms

log = logging.getLogger(__name__)

USUAL_DAYS, PROMISE_DAYS, MOST_DAYS = 14, 30, 90
AFTER_THE_EVENT = timedelta(days=3)
MOST_SUBJECTS = 5
HERS = ("promise", "herself")
YEARLY = re.compile(r"(lunar )?(0?[1-9]|1[0-2])-(0?[1-9]|[12]\d|3[01])")
OWN_NAME = re.compile(
    r"(?:叫我?|名字是)(\w{2,4})|(?i:name is|called|call me|\bI['’]m|\bI am) ([A-Z]\w+)"
)


class Claim(BaseModel):  # part of the answer's schema, so a docstring would be sent to the model
    quote: str
    text: str
    kind: Literal[
        "profile", "people", "turning_point", "current", "style", "fact", "guess", "promise",
        "herself", "ended",
    ]  # fmt: skip
    about: list[str] | None = None
    replaces: str | None = None
    important: bool | None = None
    days: int | None = None
    event_at: str | None = None
    yearly: str | None = None
    cues: list[str] | None = None


def store_if_supported(
    db: Connection, session: str, claim: Claim, talk: Talk, zone: tzinfo
) -> Memory | None:
    """The fact that was stored or ended, or None if the messages do not support the claim."""
    text = one_line(well_formed(claim.text), 400)
    quote = well_formed(claim.quote)
    evidence = Evidence.find(quote, text, talk, hers=claim.kind in HERS)
    if claim.kind == "ended":  # she may have kept a promise
        evidence = evidence or Evidence.find(quote, text, talk, hers=True)
    if evidence is None:
        return None
    line = evidence.line
    old = _replaced(db, session, claim, line)
    if claim.kind == "ended":
        if old:
            facts.end(db, old, line.at)
        return old
    if claim.kind == "guess":
        accepted = text if session == OWNER and not evidence.borrowed(text) else None
    else:
        known = f"{_known_names(db, session, line.at)} {old.text if old else ''}"
        accepted = evidence.wording(text, known)
        if accepted == evidence.quote != text:
            accepted = _with_subject(evidence.quote, claim, known, old)
    if not accepted:
        return None
    fact = Memory(
        facts.new_id(db),
        session,
        _kind(claim, session),
        _as_known(db, session, line, with_dates(accepted, line.at.astimezone(zone))),
        line.at,
        MemoryState.PROPOSED if claim.kind == "guess" else MemoryState.ACTIVE,
        speaker=line.speaker,
        channel=line.channel,
        quote=evidence.quote,
        about=tuple(filter(evidence.mentions, claim.about or ()))[:MOST_SUBJECTS],
        important=bool(claim.important),
        origin=lines.origin_of(session, line.is_hers),
        section=_section(claim, session, old),
        cues=cleaned(claim.cues or ()),
        message=line.row,
    )
    return facts.add(db, _timed(fact, claim, zone), old)


def store_episode(db: Connection, session: str, text: str, talk: list[TranscriptLine]) -> None:
    """It is dated by its sitting's start, from where `recall` can read the sitting again."""
    said = " ".join(f"{line.speaker} {line.text}" for line in talk if not line.is_outside)
    said += f" {_known_names(db, session, talk[-1].at)}"
    outside = transcript.outside_text(db, session, talk[0].row, talk[-1].row)
    if kept := supported_sentences(one_line(well_formed(text), 800), said, outside):
        first = next((line for line in talk if not line.is_hers), talk[0])
        episode = Memory(facts.new_id(db), session, Kind.EPISODE, kept, first.at)
        episode = replace(episode, channel=first.channel, origin=Origin.HER)
        episodes.add(db, episode, talk[0].row, talk[-1].row)
    elif text.strip():
        log.warning("A diary entry is left out: it is not in the chat's words or language.")


def _known_names(db: Connection, session: str, now: datetime) -> str:
    """The owner's name, and those of their people and pets."""
    names: list[str] = []
    for fact in facts.for_brief(db, session, now) if session == OWNER else ():
        if fact.kind is Kind.PROFILE:
            names += map("".join, OWN_NAME.findall(f"{fact.text}. {fact.quote}"))
        elif fact.section in (Section.PEOPLE, Section.TURNING_POINT):
            names += fact.about
    return " ".join(names)


def _with_subject(quote: str, claim: Claim, known: str, old: Memory | None) -> str:
    """Months later, a bare "I passed" or "she is gone" does not say what or who."""
    is_a_plan = old and old.kind is Kind.CURRENT and old.origin is Origin.OWNER
    if old and is_a_plan and distinctive(quote).isdisjoint(terms(old.text)):
        return f"{old.text} → {quote}"
    subjects = [one_line(name) for name in claim.about or () if bare(name)]
    if any(bare(name) in bare(quote) for name in subjects):
        return quote
    return next((f"{name}: {quote}" for name in subjects if name in known), quote)


def _kind(claim: Claim, session: str) -> Kind:
    if claim.kind in ("profile", "guess"):
        return Kind.PROFILE if session == OWNER else Kind.FACT
    return Kind.CURRENT if claim.kind in ("current", "promise") else Kind.FACT


def _section(claim: Claim, session: str, old: Memory | None) -> Section:
    """Only the owner has people, turning points and a say in how she talks."""
    if claim.kind in HERS or (session == OWNER and claim.kind in tuple(Section)):
        return Section(claim.kind)
    return old.section if old and claim.kind == "fact" else Section.NONE  # a correction


def _replaced(db: Connection, session: str, claim: Claim, line: TranscriptLine) -> Memory | None:
    """Only an earlier fact of the same audience and, in a group, of the same person."""
    for old in memories.named(db, well_formed(claim.replaces or "")):
        source = unread.between(db, session, old.message or 0, old.message or 0)
        if old.origin is Origin.HER:
            is_theirs = line.is_hers or claim.kind == "ended"
        else:
            same_sender = session == OWNER or any(each.sender == line.sender for each in source)
            is_theirs = same_sender and not line.is_hers
        holds = old.kind in FACTS and old.state is MemoryState.ACTIVE and old.at <= line.at
        if old.audience == session and is_theirs and holds and old.message != line.row:
            return old
    return None


def _as_known(db: Connection, session: str, line: TranscriptLine, text: str) -> str:
    """The wording already stored, if the `remember` tool drew the same from this line."""
    known = (fact.text for fact in facts.from_message(db, session, line.row))
    return next((each for each in known if adds_nothing(text, each)), text)


def _timed(fact: Memory, claim: Claim, zone: tzinfo) -> Memory:
    if found := YEARLY.fullmatch((claim.yearly or "").strip().lower()):
        fact = replace(fact, yearly=Yearly(int(found[2]), int(found[3]), bool(found[1])))
    event = _moment(claim.event_at or "", zone)
    if event and fact.at < event < fact.at + timedelta(days=730):
        fact = replace(fact, follow_up_at=event)
    if fact.kind is not Kind.CURRENT:
        return fact
    usual = PROMISE_DAYS if claim.kind == "promise" else USUAL_DAYS
    expiry = fact.at + timedelta(days=min(max(claim.days or usual, 1), MOST_DAYS))
    if fact.follow_up_at:
        soon_after = fact.follow_up_at + AFTER_THE_EVENT
        expiry = soon_after if claim.kind == "promise" else max(expiry, soon_after)
    return replace(fact, expires_at=expiry)


def _moment(text: str, zone: tzinfo) -> datetime | None:
    """By the owner's clock, whatever offset the model adds. A bare day means its evening."""
    try:
        moment = datetime.fromisoformat(text if len(text) > 10 else f"{text}T18:00")
    except ValueError:
        return None
    return moment.replace(tzinfo=zone)
