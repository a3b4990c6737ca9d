"""Splits the rows of `memories` into ranges, by audience and contents.

The table that lists the ranges is named `shelves`.
"""

from enum import StrEnum
from typing import NamedTuple

from xiaoman_memory.database import Connection
from xiaoman_memory.records import LINES, Memory
from xiaoman_memory.spaces import OWNER, is_story

SIZE = 1 << 32


class Contents(StrEnum):
    """What a partition holds."""

    TRANSCRIPT = "transcript"
    IMPORTS = "imports"
    FACTS = "facts"
    SHARED = "shared"


WITH_FACTS = (Contents.FACTS, Contents.SHARED)


class Partition(NamedTuple):
    """A range of rows with one audience and one kind of contents."""

    holds: Contents
    first: int
    last: int
    with_cues: bool
    """Whether its cues are searched. They may tell more than a shared fact does."""

    @property
    def length(self) -> int:
        return self.last - self.first + 1

    @property
    def holds_facts(self) -> bool:
        return self.holds in WITH_FACTS


def readable(db: Connection, audience: str) -> list[Partition]:
    """The audience's own partitions and that of the owner's shared facts, if not empty.

    A story reads nothing real, not even what is shared.
    """
    sql = """
        SELECT holds, audience, number << 32,
            (SELECT max(row) FROM memories WHERE row >= number << 32 AND row < (number + 1) << 32)
        FROM shelves WHERE audience = ? OR (audience = ? AND holds = 'shared')
    """
    return [
        Partition(Contents(holds), first, last, whose == audience and holds in WITH_FACTS)
        for holds, whose, first, last in db.execute(
            sql, (audience, "" if is_story(audience) else OWNER)
        )
        if last
    ]


def free_row(db: Connection, memory: Memory) -> int:
    partition = (memory.audience, _contents_of(memory))
    number = db.execute(
        "SELECT number FROM shelves WHERE audience = ? AND holds = ?", partition
    ).get
    if number is None:
        sql = "INSERT INTO shelves (audience, holds) VALUES (?, ?) RETURNING number"
        number = db.execute(sql, partition).get
    sql = "SELECT coalesce(max(row) + 1, :first) FROM memories WHERE row >= :first AND row < :end"
    row: int = db.execute(sql, {"first": number * SIZE, "end": (number + 1) * SIZE}).get
    return row


def _contents_of(memory: Memory) -> Contents:
    if memory.kind in LINES:
        return Contents.IMPORTS if memory.message is None else Contents.TRANSCRIPT
    return Contents.SHARED if memory.shared else Contents.FACTS
