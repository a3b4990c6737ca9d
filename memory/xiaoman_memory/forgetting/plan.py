"""What would go if something were forgotten."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xiaoman_memory import facts, lines, memories
from xiaoman_memory.database import Connection
from xiaoman_memory.forgetting.traces import GONE, Traces, without_sentences
from xiaoman_memory.records import FACTS, Kind, Memory
from xiaoman_memory.words import SENTENCE, bare, telling, terms


@dataclass(frozen=True)
class Plan:
    traces: Traces
    facts: list[Memory]
    lines: list[tuple[Memory, str]]
    """Each line or episode that says it, and what will be left of its text."""


def plan(db: Connection, audience: str, chosen: Sequence[Memory] = (), words: str = "") -> Plan:
    """For the `chosen` memories, and for everything that holds all of `words`."""
    while lines.index(db, audience):
        pass
    traces = Traces(audience, asked=set(terms(words)))
    known = facts.of(db, audience)
    doomed = [fact for fact in known if fact in chosen or traces.is_asked(_in_full(fact))]
    for memory in {*chosen, *doomed}:
        traces.add_wording(memory.text)
        if memory.kind in FACTS and not _also_supports(memory, known, doomed):
            traces.add_wording(memory.quote)
    whole = [memory for memory in chosen if memory.kind not in FACTS]
    sources = {memory.message for memory in whole} - {None}
    doomed += [
        fact
        for fact in known
        if fact not in doomed and (fact.message in sources or traces.restates(fact.text))
    ]
    still_known = {term for fact in known if fact not in doomed for term in terms(fact.text)}
    told = [memory.text for memory in doomed] + _sentences_asked(db, traces)
    traces.clues = set().union(*traces.keys, *map(telling, told)) - still_known
    for text in told:
        traces.add_phrase(text)

    changed = dict.fromkeys(whole, GONE)
    quoted = memories.where(
        db,
        "audience = ? AND kind = 'said' AND message IN (SELECT value FROM json_each(?))",
        audience,
        json.dumps([fact.message for fact in doomed if fact.message]),
    )
    for line in {*mentions(db, audience, traces), *quoted} - changed.keys():
        if line.kind not in FACTS:
            quotes = [bare(f.quote) for f in doomed if f.message and f.message == line.message]
            left = without_sentences(line.text, _says_it(traces, quotes))
            if left != line.text:
                changed[line] = left
    traces.since = min((memory.at.timestamp() for memory in (*doomed, *changed)), default=0)
    return Plan(traces, doomed, list(changed.items()))


def mentions(db: Connection, audience: str, traces: Traces) -> list[Memory]:
    """The memories that hold any term of the traces."""
    if not traces.terms:
        return []
    query = " OR ".join(f'"{term}"' for term in traces.terms)
    condition = "row IN (SELECT rowid FROM memory_words(?)) AND +audience = ? ORDER BY row"
    return memories.where(db, condition, query, audience)


def _sentences_asked(db: Connection, traces: Traces) -> list[str]:
    """What was said with the owner's words. Her reply may have picked up any part of it."""
    found = mentions(db, traces.audience, Traces(traces.audience, asked=traces.asked))
    said = (line.text for line in found if line.kind is Kind.SAID)
    return [each for text in said for each in SENTENCE.findall(text) if traces.is_asked(each)]


def _says_it(traces: Traces, quotes: list[str]) -> Callable[[str], bool]:
    def test(sentence: str) -> bool:
        letters = bare(sentence)
        is_quoted = any(
            letters and quote and (letters in quote or quote in letters) for quote in quotes
        )
        return is_quoted or traces.states(sentence)

    return test


def _also_supports(fact: Memory, known: list[Memory], doomed: list[Memory]) -> bool:
    """Whether its quote is also that of a fact that stays."""
    return any(other.quote == fact.quote for other in known if other not in doomed)


def _in_full(fact: Memory) -> str:
    return " ".join([fact.text, *fact.about])
