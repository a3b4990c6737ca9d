"""Reads CSV, and detects its separator. Values such as 1.234 and 01/02/2024 stay as written."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from xiaoman.workspace.documents.selection import MOST_CHARACTERS, ReadRange
from xiaoman.workspace.documents.table import NumberedRow, grid
from xiaoman.workspace.files.text import decode
from xiaoman_harness.tools import ToolFailure

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}  # ties go to the first
SAMPLE = 100_000


def read(path: Path, part: ReadRange) -> str:
    decoded = decode(path.read_bytes(), path.name)
    text = decoded.content
    if declared := re.match(r'"?sep=([\t;,|])"?\r?\n', text):  # Excel's own hint
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(SEPARATORS, key=lambda each: _equal_width_rows(text[:SAMPLE], each))
    csv.field_size_limit(max(len(text), MOST_CHARACTERS))
    count = sum(1 for _ in _rows(text, separator))
    heading = f"[{count} rows; {decoded.encoding}, separated by {SEPARATORS[separator]}]"
    return f"{heading}\n{grid(_rows(text, separator), part)}"


def _equal_width_rows(sample: str, separator: str) -> int:
    """How many rows it splits into the same number of cells. A title or a total cannot mislead."""
    rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    # Alipay and others put a tab after a long number, to keep Excel from rounding it.
    split = (
        row for row in rows if not any(map(_starts_with_punctuation, row[1:])) or separator != "\t"
    )
    widths = Counter(len(row) for row in split if len(row) > 1)
    return max(widths.values(), default=0)


def _starts_with_punctuation(cell: str) -> bool:
    return cell.startswith((",", ";", '"'))


def _rows(text: str, separator: str) -> Iterator[NumberedRow]:
    # A quote that is never closed would silently swallow the rest, and this last line with it.
    lines = itertools.chain(io.StringIO(text, newline=""), ["\0"])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for number, row in enumerate(reader, 1):
        if row == ["\0"]:
            return
        if row and row[-1].endswith("\0"):
            raise ToolFailure(f'row {number} opens a quote (") that is never closed')
        yield number, row
