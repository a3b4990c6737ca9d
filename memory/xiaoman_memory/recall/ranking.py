"""The second stage: how well each candidate answers the query."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from heapq import nlargest
from operator import mul
from statistics import fmean

from xiaoman_memory import words
from xiaoman_memory.recall.candidates import Candidate
from xiaoman_memory.recall.postings import Term
from xiaoman_memory.recall.query import Query
from xiaoman_memory.records import LINES, Kind, MemoryState

# An answer seldom repeats the words of its question, so a line borrows from those around it.
NEIGHBOURS = {-1: 0.7, 1: 0.5, -2: 0.5, 2: 0.3}
MEANING_OF_NEIGHBOURS = {-1: 0.27, 1: 0.2}
SAME_CONVERSATION = 30 * 60  # seconds

WORDS = 1.0
MEANING = 3.0
NAMED = 0.6
DATED = 1.0
ANSWER = 0.15  # for a line that follows a question, and against one that ends in one
SUBSTANCE = 0.16  # for each e-fold of its length
FRESH = 0.1
HALF_LIFE = 60 * 24 * 3600  # seconds
FULL_LENGTH = 30  # terms
KINDS: dict[str, float] = {Kind.SAID: 0, Kind.REPLY: -0.3, Kind.EPISODE: 0}
FACT = 0.3
PAST = -0.3

# The more memories there are, the likelier it is that an unrelated one is close or shares a word.
NEAREST, SHARE_OF_NEAREST = 20, 0.5
UNRELATED = [0.15] * 5  # cosines, so that in a young store a match is not compared with itself
CHANCE_WORDS = 1.3  # the weight of words that is shared by chance, for each e-fold of the rows
MOST_DISTINCTIVE = 5
UNKNOWN_PAIR = 0.5  # pairs of Chinese characters overlap, so every other one is no word at all


@dataclass(slots=True)
class Match:
    """A candidate, and how well it answers the query."""

    memory: Candidate
    score: float
    """Its rank within one search."""
    by_meaning: float
    """Its cosine, less a share of that of the nearest memories."""
    by_words: float
    """The share that it holds of the weight of the query's most distinctive terms."""
    is_named: bool
    """The query names its speaker, or someone or something that it is about."""
    is_echo: bool
    """A line that adds nothing to the query: the same question asked before, or a bare "ok"."""


def rank(
    query: Query, terms: dict[str, Term], found: list[Candidate], rows: int, *, in_context: bool
) -> list[Match]:
    """Best first. They were found among so many `rows`. Only `in_context` do lines borrow."""
    if not found:
        return []
    candidates = {each.row: each for each in found}
    mean_length = sum(len(each.terms) for each in found) / len(found) or 1
    own = {each.row: _strengths(each, terms, mean_length) for each in found}
    around = {x.row: _neighbours(x, candidates) for x in found} if in_context else {}
    borrowed = own | {row: _with_borrowed(own, row, near) for row, near in around.items() if near}

    named = _named(query, found)
    weights = _weights(terms, named.intersection(each.speaker for each in found))
    by_words = {row: _weighed(strengths, weights) for row, strengths in borrowed.items()}
    asked = _asked(query, terms)
    best = max(*by_words.values(), asked / 2) or 1
    telling = {
        name: term.weight if name in query.distinctive and not term.is_everywhere else 0
        for name, term in terms.items()
    }
    enough = asked + CHANCE_WORDS * math.log(rows)

    known = {each.row: each.closeness for each in found if each.closeness is not None}
    usual = fmean(known.values()) if known else 0  # stands in for a vector that is not made yet
    others = [x for row, x in known.items() if candidates[row].kind != Kind.EPISODE]
    by_chance = SHARE_OF_NEAREST * fmean(sorted(others)[-NEAREST:] + UNRELATED)

    said = set(query.terms)
    matches, now, counted = [], query.now.timestamp(), borrowed if query.asks else own
    for row, each in candidates.items():
        if not borrowed[row] and row not in known and query.period is None:
            continue  # it merely lies beside a match
        near = around.get(row, {})
        meaning = _with_borrowed_meaning(known, row, near) if row in known else usual
        follows_question = row - 1 in near and _has_question(candidates[row - 1].text)
        is_named = each.speaker in named or not named.isdisjoint(each.about.splitlines())
        score = WORDS * by_words[row] / best + MEANING * meaning + ANSWER * follows_question
        score += NAMED * is_named + _bonus(query, each, now)
        by_meaning = max(known.get(row, 0) - by_chance, 0)
        held = _weighed(counted[row], telling)
        is_echo = _is_echo(each, said)
        matches.append(Match(each, score, by_meaning, held and held / enough, is_named, is_echo))
    return sorted(matches, key=lambda match: (match.score, match.memory.at), reverse=True)


def _named(query: Query, found: list[Candidate]) -> set[str]:
    """The speakers and subjects that the query names."""
    names = {each.speaker for each in found}
    names.update(*(each.about.splitlines() for each in found if each.about))
    return {name for name in names if name and query.names(name)}


def _weights(terms: dict[str, Term], speakers: set[str]) -> dict[str, float]:
    """A speaker's name mostly asks for their own lines, not for those that greet them."""
    names = set(words.terms(" ".join(speakers)))
    return {name: term.weight * (0.2 if name in names else 1) for name, term in terms.items()}


def _weighed(strengths: dict[str, float], weights: dict[str, float]) -> float:
    return sum(map(mul, map(weights.__getitem__, strengths), strengths.values()), 0.0)


def _asked(query: Query, terms: dict[str, Term]) -> float:
    weights = (
        term.weight * (1 if name.isascii() or any(term.rows) else UNKNOWN_PAIR)
        for name, term in terms.items()
        if name in query.distinctive
    )
    return sum(nlargest(MOST_DISTINCTIVE, weights))


def _strengths(memory: Candidate, terms: dict[str, Term], mean_length: float) -> dict[str, float]:
    """BM25's measure of how strongly it holds each of the query's terms: about 1 for once."""
    held = list(filter(terms.__contains__, memory.terms))
    damping = 1.2 * (0.6 + 0.4 * len(memory.terms) / mean_length)
    if len(once := dict.fromkeys(held, 2.2 / (1 + damping))) == len(held):
        return once
    return {term: 2.2 * count / (count + damping) for term, count in Counter(held).items()}


def _neighbours(line: Candidate, candidates: dict[int, Candidate]) -> dict[int, float]:
    return {
        other.row: share
        for offset, share in NEIGHBOURS.items()
        if (other := candidates.get(line.row + offset))
        and other.thread == line.thread
        and abs(other.at - line.at) < SAME_CONVERSATION
    }


def _with_borrowed(
    own: dict[int, dict[str, float]], row: int, neighbours: dict[int, float]
) -> dict[str, float]:
    found = dict(own[row])
    for other, share in neighbours.items():
        for term, strength in own[other].items():
            if (borrowed := share * strength) > found.get(term, 0):
                found[term] = borrowed
    return found


def _with_borrowed_meaning(
    known: dict[int, float], row: int, neighbours: dict[int, float]
) -> float:
    return known[row] + sum(
        share * (known[row + offset] - known[row])
        for offset, share in MEANING_OF_NEIGHBOURS.items()
        if row + offset in neighbours and row + offset in known
    )


def _bonus(query: Query, memory: Candidate, now: float) -> float:
    """What its kind, length and date count."""
    length = min(len(memory.terms), FULL_LENGTH) if memory.kind in KINDS else FULL_LENGTH
    unused_for = max(now - (memory.used_at or memory.at), 0)
    period = query.period
    return (
        KINDS.get(memory.kind, FACT)
        + PAST * (memory.state == MemoryState.PAST)
        - ANSWER * (memory.kind in LINES and _has_question(memory.text[-1:]))
        + SUBSTANCE * math.log(1 + length)
        + DATED * (period.nearness(datetime.fromtimestamp(memory.at, UTC)) if period else 0)
        + FRESH * (1 if memory.important else math.pow(0.5, unused_for / HALF_LIFE))
    )


def _is_echo(line: Candidate, said: set[str]) -> bool:
    return line.kind in LINES and (
        said.issuperset(line.terms) or (len(line.terms) < 4 and words.is_reaction(line.text))
    )


def _has_question(text: str) -> bool:
    return "?" in text or "？" in text
