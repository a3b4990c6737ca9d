"""Cues: later situations in which a fact would matter. They are searched, and never shown."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from pydantic import BaseModel

from xiaoman.i18n.markup import one_line
from xiaoman_harness.messages import well_formed
from xiaoman_memory import cue_requests
from xiaoman_memory.database import Connection
from xiaoman_memory.records import Memory

CUE_INSTRUCTION = """\
cues: 4 different later situations in which the fact would matter, each as a short line that they \
might say then, in their language: requests that it should shape, and effects or feelings that it \
would explain. For "Allergic to shellfish": "Which restaurant should we try?", "Give me a dinner \
recipe", "What local food should I eat on my trip?", "My lips are swollen and itchy"."""

MOST_ASKED, MOST_CUES = 12, 6
WINDOW_FOR_A_FACT = 2500  # tokens, so that the cues take a small share of the closing's answer
HEADING = 'Earlier facts, not from this chat. In "cues", give each number its cues:'


class WrittenCues(BaseModel):  # part of the answer's schema, so a docstring would be sent
    number: int
    cues: list[str]


class CueRequest(NamedTuple):
    """Facts that have no cues yet, for a closing call to write them."""

    facts: Sequence[Memory] = ()

    @classmethod
    def next(cls, db: Connection, session: str, window: int) -> Self:
        count = min(MOST_ASKED, window // WINDOW_FOR_A_FACT)
        return cls(cue_requests.waiting(db, session, count))

    @property
    def lines(self) -> list[str]:
        numbered = [f"{n}. {one_line(fact.text)}" for n, fact in enumerate(self.facts, 1)]
        return [HEADING, *numbered, ""] if numbered else []

    def settle(self, db: Connection, written: Sequence[WrittenCues]) -> None:
        by_row = {
            self.facts[each.number - 1].row: cleaned(each.cues)
            for each in written
            if 1 <= each.number <= len(self.facts)
        }
        cue_requests.settle(db, self.facts, by_row)


def cleaned(cues: Sequence[str]) -> tuple[str, ...]:
    return tuple(filter(None, (one_line(well_formed(cue)) for cue in cues[:MOST_CUES])))
