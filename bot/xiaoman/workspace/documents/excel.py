"""Reads an Excel workbook, one row at a time."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

from openpyxl import load_workbook

from xiaoman.workspace.documents.cells import shown
from xiaoman.workspace.documents.ooxml import XmlPart
from xiaoman.workspace.documents.selection import MOST_CHARACTERS, ReadRange
from xiaoman.workspace.documents.sheet_remarks import remarks_on, sheet_parts
from xiaoman.workspace.documents.table import NumberedRow, grid
from xiaoman_harness.tools import ToolFailure

_NUMBERED_ROW = re.compile(rb'<(?:\w+:)?row (?:[^>]*? )?r="(\d{1,9})"')


def read(path: Path, part: ReadRange) -> str:
    with zipfile.ZipFile(path) as archive:
        parts = sheet_parts(archive)
        wanted = wanted_sheets(list(parts), part.sheet)
        is_whole = part.first == 1
        data = path.read_bytes() if is_whole else _trimmed(archive, parts, wanted, part.first)
        # openpyxl gives either the formulas or their stored results, so the file is opened twice.
        load = partial(load_workbook, read_only=True, keep_links=False)
        results = load(io.BytesIO(data), data_only=True, rich_text=True)
        formulas = load(io.BytesIO(data))
        uncomputed = _awaits_calculation(archive)
        texts = [f"[Sheets: {', '.join(parts)}]"]
        for name in wanted:
            sheet = results[name]
            remarks = list(remarks_on(archive, parts[name]))
            if sheet in results.chartsheets:
                texts.append("\n".join([f"## {name}", *remarks]))
                continue
            hidden = "" if sheet.sheet_state == "visible" else " (hidden)"
            count = sheet.max_row or 0  # exporters that do not count declare one row, or none
            title = f"## {name}{hidden}" + f": {count} rows" * (count > 1)
            rows = _rows(sheet, formulas[name], part, results.epoch, uncomputed)
            cells = grid(rows, part, MOST_CHARACTERS // len(wanted))
            texts.append("\n".join([title, *remarks, cells]))
    return "\n\n".join(texts)


def wanted_sheets(names: list[str], sheet: str) -> list[str]:
    if not sheet:
        return names
    if found := [name for name in names if name.strip().casefold() == sheet.strip().casefold()]:
        return found
    raise ToolFailure(f"no sheet is called {sheet[:40]!r}; there are: {', '.join(names)}")


def _awaits_calculation(archive: zipfile.ZipFile) -> bool:
    """Programs that cannot calculate store 0 as each result, and ask Excel to do it on opening."""
    return bool(re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")))


def _trimmed(
    archive: zipfile.ZipFile, parts: dict[str, XmlPart], wanted: list[str], first: int
) -> bytes:
    """A copy of the workbook without the rows before `first`, which openpyxl would all parse."""
    sheets = {part.path: name for name, part in parts.items()}
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as copy:
        for path in set(archive.namelist()):
            with copy.open(path, "w") as member:
                if path not in sheets:
                    member.write(archive.read(path))
                elif sheets[path] in wanted:
                    member.writelines(_from_row(archive.read(path), first))
                else:
                    member.write(b"<worksheet/>")
    return saved.getvalue()


def _from_row(xml: bytes, first: int) -> list[bytes | memoryview]:
    rows = takewhile(lambda row: int(row[1]) <= first, _NUMBERED_ROW.finditer(xml))
    starts = [row.start() for row in rows] or [0]
    # A formula that was filled down is stored once, with the range that shares it.
    kept = (row for start, end in pairwise(starts) if b" ref=" in (row := xml[start:end]))
    return [xml[: starts[0]], *kept, memoryview(xml)[starts[-1] :]]


def _rows(
    results: Any, formulas: Any, part: ReadRange, epoch: datetime, uncomputed: bool
) -> Iterator[NumberedRow]:
    for sheet in (results, formulas):
        sheet.reset_dimensions()  # exporters often declare too few rows
    pairs = zip(results.iter_rows(part.first), formulas.iter_rows(part.first), strict=True)
    for number, row in enumerate(pairs, part.first):
        yield number, [_cell(*cell, epoch, uncomputed) for cell in zip(*row, strict=True)]


def _cell(result: Any, source: Any, epoch: datetime, uncomputed: bool) -> str:
    if source.data_type != "f":
        text = shown(result, epoch)
        if text and result.font and result.font.strike:
            return f"~~{text}~~"
        return f"'{text}" if text.startswith("=") else text
    formula = getattr(source.value, "text", None) or source.value  # an array formula is an object
    formula = formula if isinstance(formula, str) else "a data table"
    is_missing = result.value is None and result.data_type != "str"
    if is_missing or (uncomputed and not result.value):
        return f"[not computed: {formula}]"
    return f"{shown(result, epoch)} [{formula}]"
