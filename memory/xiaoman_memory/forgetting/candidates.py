"""Finds the few rows of a table that may hold the words, without a Python step for each row.

SQLite joins the rows into blocks of bytes, and regular expressions search each block.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from xiaoman_memory.database import Connection
from xiaoman_memory.forgetting.patterns import MOST_LOOSE_PARTS, Pattern

ROWS_IN_A_BLOCK = 500
# Each row's text is followed by a byte that UTF-8 does not have, and then by its rowid.
REST_OF_THE_ROW = rb"[^\xff]*+\xff(\d+)"
# `plain` may turn other text into the words, so a row with such text is always a candidate.
ALPHABETS = bytes(range(0xC2, 0xE2))  # the first bytes of U+0080 to U+1FFF, which have accents
FOLDED = bytes.maketrans(ALPHABETS, b"%" * len(ALPHABETS)).lower()
DISGUISES = {
    b"%": b"",
    b"\\": b"u",
    b"\xe2": rb"[\x81-\x93\xb0-\xbf]",  # ², ℡, ①, and the radicals that PDFs use for characters
    b"\xe3": rb"(?:\x80[\xaa-\xbf]|\x82[\x99-\x9f]|\x83\xbf|[\x84-\x8f])",  # ㈱, ㎏
    b"\xea": rb"[\x99-\x9f\xad\xae]",  # rare letters
    b"\xef": rb"(?!\xbc[\x80-\x8f\x9a-\xa0]|\xb8\x8f)",  # full width and ligatures, but not ，or ！
    b"\xf0": rb"(?![\xa0-\xae]|\x9f[\x8c-\xab])",  # styled letters, but not emoji
}
"""By the first byte, what must follow it."""


def condition(db: Connection, patterns: Sequence[Pattern], table: str, columns: str) -> str:
    """SQL that is true of each row in whose `columns` a pattern matches, and of few others."""
    sql = f"""
        SELECT max(rowid), CAST(group_concat(line, ' ') AS BLOB) FROM (
            SELECT rowid, concat_ws(' ', {columns}, x'ff' || rowid) AS line FROM {table}
            WHERE rowid > ? ORDER BY rowid LIMIT {ROWS_IN_A_BLOCK})
    """
    found: set[int] = set()
    last = -1
    while patterns:
        last, block = db.execute(sql, (last,)).get
        if last is None:
            break
        found.update(map(int, _in_block(block.translate(FOLDED), patterns)))
    return f"rowid IN ({', '.join(map(str, sorted(found)))})"


def _in_block(block: bytes, patterns: Sequence[Pattern]) -> Iterator[bytes]:
    @cache
    def having(start: bytes, then: bytes = b"") -> list[bytes]:
        if start[:1] not in block:  # this test is many times quicker
            return []
        return re.findall(re.escape(start) + then + REST_OF_THE_ROW, block)

    for start, then in DISGUISES.items():
        yield from having(start, then)
    for pattern in patterns:
        parts = pattern.parts[:MOST_LOOSE_PARTS]
        needed = pattern.needed - (len(pattern.parts) - len(parts))
        counts = Counter(row for part in parts for row in having(part.needle.encode()))
        yield from (row for row, count in counts.items() if count >= needed)
