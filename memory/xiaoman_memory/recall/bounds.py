"""How much of the word index a search may read, and how many rows it ranks."""

from typing import NamedTuple

from xiaoman_memory.recall.query import Query

CANDIDATES = 24
MOST_ROWS, FEWEST_ROWS, ROWS_OF_ALL_TERMS = 1000, 200, 6000
TERMS_FOR_A_LINE, CANDIDATES_FOR_A_LINE, ROWS_UNASKED = 12, 6, 50


class Bounds(NamedTuple):
    """The terms that a search looks up, and how far it follows them in each partition."""

    terms: list[str]
    rows_of_a_term: int
    candidates: int
    is_narrow: bool = False
    """The lines beside a candidate are not read."""


def wide(query: Query) -> Bounds:
    """A question may have only common words. Other messages need rare ones, and share a limit."""
    share = max(ROWS_OF_ALL_TERMS // (len(set(query.terms)) or 1), FEWEST_ROWS)
    return Bounds(query.terms, MOST_ROWS if query.asks else min(share, MOST_ROWS), CANDIDATES)


def narrow(query: Query) -> Bounds:
    """For old lines that nobody asked about. Most turns pay for this, and few are shown any.

    Only a close match on distinctive terms would be shown, so the last of those are enough. With
    an embedder it is not used: the other terms help to rank what is found by meaning.
    """
    lines, terms = len(query.lines), list(filter(query.distinctive.__contains__, query.terms))
    last = set(list(dict.fromkeys(reversed(terms)))[: TERMS_FOR_A_LINE * lines])
    candidates = min(CANDIDATES_FOR_A_LINE * lines, CANDIDATES)
    return Bounds([term for term in terms if term in last], ROWS_UNASKED, candidates, True)
