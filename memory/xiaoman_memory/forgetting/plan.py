"""What would go if something were forgotten."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from xiaoman_memory import facts, lines, memories
from xiaoman_memory.database import Connection
from xiaoman_memory.forgetting.traces import GONE, Traces, without_sentences
from xiaoman_memory.records import FACTS, Kind, Memory
from xiaoman_memory.words import SENTENCE, adds_nothing, bare, telling, terms


@dataclass(frozen=True)
class Plan:
    traces: Traces
    facts: list[Memory]
    lines: dict[Memory, str]
    """Each line or episode that says it, and what will be left of its text."""
    akin: list[Memory]
    """Facts that touch on it and stay, since they say more."""


def plan(db: Connection, audience: str, chosen: Sequence[Memory] = (), words: str = "") -> Plan:
    """For the `chosen` memories, and for everything that holds all of `words`."""
    while lines.index(db, audience):
        pass
    # Not pairs such as 我吃, which depend on how the owner happens to put it this time.
    asked = telling(words) | {term for term in terms(words) if len(term) == 1 or term.isascii()}
    traces = Traces(audience, asked=asked)
    known = facts.of(db, audience)
    doomed = _doomed(known, chosen, traces)
    staying = [fact for fact in known if fact not in doomed]
    for memory in {*chosen, *doomed}:
        traces.add_wording(memory.text)
        if memory.quote not in (fact.quote for fact in staying):
            traces.add_wording(memory.quote)
    for sentence in _sentences_asked(db, traces):
        traces.add_phrase(sentence)
        traces.clues |= telling(sentence)
    still_known = {term for fact in staying for term in terms(fact.text)}
    traces.clues = traces.clues.union(*traces.keys) - still_known

    changed = {memory: GONE for memory in chosen if memory.kind not in FACTS}
    for line in {*_stating(db, traces), *_sources(db, audience, doomed)} - changed.keys():
        if line.kind not in FACTS and (left := _left(line, traces, doomed, staying)) != line.text:
            changed[line] = left
    traces.since = min((memory.at.timestamp() for memory in (*doomed, *changed)), default=0)
    return Plan(traces, doomed, changed, [fact for fact in staying if traces.states(fact.text)])


def _stating(db: Connection, traces: Traces) -> list[Memory]:
    """The memories in which a sentence may state it. The index alone rules out all others."""
    held: dict[int, set[str]] = defaultdict(set)
    for term in traces.asked.union(*traces.keys):
        for (row,) in db.execute("SELECT rowid FROM memory_words(?)", (f'"{term}"',)):
            held[row].add(term)
    rows = [row for row, its_terms in held.items() if traces.is_stated_by(its_terms)]
    condition = "row IN (SELECT value FROM json_each(?)) AND +audience = ? ORDER BY row"
    return memories.where(db, condition, json.dumps(rows), traces.audience)


def _doomed(known: list[Memory], chosen: Sequence[Memory], traces: Traces) -> list[Memory]:
    """The facts that were named or drawn from a named line, and those that only repeat them."""
    named_lines = {memory.message for memory in chosen if memory.kind not in FACTS} - {None}
    named = [
        fact
        for fact in known
        if fact in chosen
        or fact.message in named_lines
        or traces.is_asked(" ".join([fact.text, *fact.about]))
    ]
    return [
        fact
        for fact in known
        if fact in named or any(_say_the_same(fact, other) for other in chosen)
    ]


def _say_the_same(one: Memory, other: Memory) -> bool:
    return adds_nothing(one.text, other.text) and adds_nothing(other.text, one.text)


def _sentences_asked(db: Connection, traces: Traces) -> list[str]:
    """What was said with the owner's words. Her reply may have picked up any part of it."""
    said = (line.text for line in _stating(db, traces) if line.kind is Kind.SAID)
    return [each for text in said for each in SENTENCE.findall(text) if traces.is_asked(each)]


def _sources(db: Connection, audience: str, doomed: list[Memory]) -> list[Memory]:
    condition = "audience = ? AND kind = 'said' AND message IN (SELECT value FROM json_each(?))"
    return memories.where(db, condition, audience, json.dumps([fact.message for fact in doomed]))


def _left(line: Memory, traces: Traces, doomed: list[Memory], staying: list[Memory]) -> str:
    def is_quoted(sentence: str, by: list[Memory]) -> bool:
        letters = bare(sentence)
        quotes = (bare(fact.quote) for fact in by if line.message and fact.message == line.message)
        return any(quote and letters and (letters in quote or quote in letters) for quote in quotes)

    def says_it(sentence: str) -> bool:
        if is_quoted(sentence, doomed) or traces.is_asked(sentence):
            return True
        return traces.states(sentence) and not is_quoted(sentence, staying)

    return without_sentences(line.text, says_it)
