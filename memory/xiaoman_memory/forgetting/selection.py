"""From the owner's words, or a memory's id, to the facts and sentences that are meant."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from xiaoman_memory import facts, jobs, spaces, stories
from xiaoman_memory.database import Connection
from xiaoman_memory.forgetting import candidates, derived
from xiaoman_memory.forgetting.patterns import Pattern, plain
from xiaoman_memory.forgetting.replies import (
    HAS_A_NEEDLE,
    MESSAGES,
    TranscriptRow,
    messages_where,
    take_after_lookup,
    take_bare_answers,
    take_sentences,
    take_translation,
    take_with_reply,
)
from xiaoman_memory.forgetting.spellings import patterns_for
from xiaoman_memory.forgetting.traces import Traces
from xiaoman_memory.records import FACTS, Memory
from xiaoman_memory.words import SENTENCE, adds_nothing, bare, distinctive, terms

# A PIN or a password gives itself away, unlike 3000, 50mg or a year.
CODE = re.compile(r"(?!\d*00$|\d{1,3}[a-z]+$)(?=.*\d)[a-z\d]{4,}")
LONGEST_WORDING = 2000
ROWS_AFTER_A_RECALL = 6


@dataclass
class Selection:
    """The facts and sentences that a `/forget` means, and the similar ones that stay."""

    traces: Traces
    facts: list[Memory]
    akin: list[Memory]
    """Facts that touch on it and stay, since they say more."""
    maybe_translations: list[Memory] = field(default_factory=list)
    """Facts in another language than their quote, which says it and more. They stay, since only
    the owner can tell which part of the quote they translate."""
    doubtful: int = 0
    """People's messages that go though they have only some of a chosen memory's words."""
    leaves_words: bool = False
    """Messages that stay have one of a chosen memory's distinctive words."""
    elsewhere: list[str] = field(default_factory=list)
    """Other audiences in which it was said."""

    @property
    def kept(self) -> list[Memory]:
        return [*self.maybe_translations, *self.akin]


def by_words(db: Connection, audience: str, words: str) -> Selection:
    traces = Traces(audience, {audience}, patterns_for(db, audience, words), by_words=True)
    selection = Selection(traces, [], [])
    known = facts.of(db, audience)
    for fact in known:
        if traces.names(_with_subjects(fact)):
            selection.facts.append(fact)
        elif traces.is_in(fact.quote):  # a fact may be worded unlike its quote
            if adds_nothing(fact.quote, words):
                selection.facts.append(fact)
            elif _is_translated(fact):
                selection.maybe_translations.append(fact)
            else:
                selection.akin.append(fact)
    _take_copies_of_translations(selection, known)
    _follow(db, selection, ())
    return selection


def by_id(db: Connection, chosen: Sequence[Memory]) -> Selection:
    """`chosen` are the wordings of one memory. Facts that only repeat it go with it."""
    audience, lines = chosen[0].audience, [each for each in chosen if each.kind not in FACTS]
    known, sources = facts.of(db, audience), {line.message for line in lines} - {None}
    going = [
        fact
        for fact in known
        if fact in chosen or fact.message in sources or any(_same(fact, x) for x in chosen)
    ]
    staying = [fact for fact in known if fact not in going]
    wordings = {each.text[:LONGEST_WORDING] for each in (*chosen, *going)}
    wordings |= {fact.quote for fact in going} - {fact.quote for fact in staying}
    still_known = {term for fact in staying for term in terms(fact.text)}
    patterns = [
        # Where other facts have each of its distinctive words, only the whole wording says it.
        Pattern(wording, loose=not distinctive(wording) <= still_known)
        for wording in sorted(filter(distinctive, wordings))
    ]
    words = {word for each in wordings for word in re.findall(r"[a-z\d]+", each.lower())}
    codes = (
        word for word in sorted(words) if CODE.fullmatch(word) and distinctive(word) - still_known
    )
    patterns += map(Pattern, codes)
    similar = [Pattern(wording, loose=True) for wording in wordings]
    akin = [fact for fact in staying if any(each.matches(fact.text) for each in similar)]
    spared = {bare(text) for fact in akin for text in (fact.text, fact.quote)} - {""}
    quotes = [bare(fact.quote) for fact in going if bare(fact.quote)]
    spared = {each for each in spared if not any(quote in each for quote in quotes)}
    traces = Traces(audience, {audience}, patterns, by_words=False, spared=spared)
    selection = Selection(traces, going, akin)
    _follow(db, selection, lines, exact=[Pattern(wording) for wording in wordings])
    selection.leaves_words = _leaves_words(db, traces)
    return selection


def _take_copies_of_translations(selection: Selection, known: Sequence[Memory]) -> None:
    """Unless other talk may have its words: it is one word, or a fact that stays has them all."""
    for fact in filter(_is_translated, selection.facts):
        if len(distinctive(fact.text)) > 1:
            pattern = Pattern(fact.text)
            alike = (each for each in known if pattern.matches(_with_subjects(each)))
            if staying := [each for each in alike if each not in selection.facts]:
                selection.akin += [each for each in staying if each not in selection.kept]
            else:
                selection.traces.patterns.append(pattern)


def _follow(
    db: Connection, selection: Selection, lines: Sequence[Memory], exact: Sequence[Pattern] = ()
) -> None:
    """Add the sentences that go although they may not have the words."""
    traces = selection.traces
    traces.facts = {(fact.id, fact.text) for fact in selection.facts}
    for line in lines:
        take_sentences(traces, line.id, line.at.timestamp(), SENTENCE.findall(line.text))
    sql = "SELECT session FROM recalls WHERE row IN (SELECT value FROM json_each(?))"
    rows = json.dumps([fact.row for fact in selection.facts])
    traces.sessions.update(session for (session,) in db.execute(sql, (rows,)))

    if traces.audience == spaces.OWNER:
        traces.sessions.update(jobs.all_spaces(db))
        # Only words reach a story: a chosen memory of real life has no copy there.
        told = {story.key for story in stories.listing(db)} | stories.importing(db)
        traces.sessions.update(told if traces.by_words else ())

    sources = _sources(db, selection, lines)
    likely = candidates.condition(db, traces.patterns, "messages", "text, extras")
    for message in {*sources, *messages_where(db, f"role != 'tool' AND {likely}")}:
        if message.session in traces.sessions and traces.is_in(message.text):
            traces.messages.add(message.id)
            take_translation(db, traces, message)
        if message.session not in traces.sessions:
            if message.session not in selection.elsewhere and traces.is_in(message.text):
                selection.elsewhere.append(message.session)
        elif message.role == "assistant":
            take_after_lookup(db, traces, message)
        elif spaces.job_in(message.session) or spaces.is_story(message.session):
            take_with_reply(db, traces, message)
        elif message.session == traces.audience and take_with_reply(db, traces, message):
            is_exact = message in sources or any(each.matches(message.text) for each in exact)
            selection.doubtful += bool(exact) and not is_exact
    take_bare_answers(db, traces)
    _take_her_facts(db, selection)
    _take_from_notes(db, selection)


def _take_her_facts(db: Connection, selection: Selection) -> None:
    traces = selection.traces
    taken = "uid IN (SELECT value FROM json_each(?))"
    traces.messages.update(x.id for x in messages_where(db, taken, json.dumps([*traces.sentences])))
    hers = [fact for fact in derived.facts_of_hers(db, traces) if fact not in selection.facts]
    selection.facts += hers
    for kept in (selection.akin, selection.maybe_translations):
        kept[:] = [fact for fact in kept if fact not in hers]
    traces.facts.update((fact.id, fact.text) for fact in hers)


def _sources(db: Connection, selection: Selection, lines: Sequence[Memory]) -> set[TranscriptRow]:
    """The messages that were chosen, and those that the facts were drawn from."""
    found = set()
    for memory in (*selection.facts, *lines):
        quote = bare(memory.quote)
        for message in messages_where(db, "id = ?", memory.message or 0):
            sentences = (each for each in SENTENCE.findall(message.text) if bare(each) and quote)
            quoted = [each for each in sentences if bare(each) in quote or quote in bare(each)]
            # A quote may span several sentences, of which the owner has named one.
            named = selection.traces.by_words and list(filter(selection.traces.names, quoted))
            take_sentences(selection.traces, message.uid, message.at, named or quoted)
            found.add(message)
    return found


def _take_from_notes(db: Connection, selection: Selection) -> None:
    """A recalled memory was copied into a later message's note, or into a tool's result."""
    traces = selection.traces
    copied = {fact.id: {bare(fact.text)} for fact in selection.facts} | traces.sentences
    sql = """
        SELECT id, session, after FROM memories JOIN recalls USING (row)
        WHERE id IN (SELECT value FROM json_each(?))
    """
    following = f"session = ? AND id > ? ORDER BY id LIMIT {ROWS_AFTER_A_RECALL}"
    for id, session, after in list(db.execute(sql, (json.dumps([*copied]),))):
        for message in messages_where(db, following, session, after):
            if message.role != "assistant":
                traces.sentences.setdefault(f"note {message.uid}", set()).update(copied[id])


def _leaves_words(db: Connection, traces: Traces) -> bool:
    parts = [part for each in traces.patterns if each.loose for part in each.parts]
    sql = f"{MESSAGES} session = ?1 AND role != 'tool' AND {HAS_A_NEEDLE}"
    rows = db.execute(sql, (traces.audience, json.dumps([part.needle for part in parts])))
    left = (
        traces.without(each.text, traces.going(each.uid)) for each in map(TranscriptRow._make, rows)
    )
    return any(part.regex.search(text) for text in map(plain, left) for part in parts)


def _with_subjects(fact: Memory) -> str:
    return " ".join([fact.text, *fact.about])


def _is_translated(fact: Memory) -> bool:
    return bool(quoted := terms(fact.quote)) and set(terms(fact.text)).isdisjoint(quoted)


def _same(one: Memory, other: Memory) -> bool:
    return adds_nothing(one.text, other.text) and adds_nothing(other.text, one.text)
