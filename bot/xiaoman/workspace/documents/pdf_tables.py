"""Finds a PDF page's ruled tables."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pdfplumber.page import Page
from pdfplumber.table import Table

from xiaoman.workspace.documents.layout import Box, plain_text
from xiaoman.workspace.documents.pdf_text import joined
from xiaoman.workspace.documents.table import AS_ABOVE, table

Area = tuple[float, float, float, float]


def with_tables(page: Page, characters: list[Box], turned: list[Box]) -> list[Box]:
    """The page's upright text, in which each table is one box.

    A table takes its sideways headings out of `turned`.
    """
    tables = []
    finder = page.debug_tablefinder()
    sides = [side for found in finder.tables for side in _open_sides(found, finder.edges)]
    for found in page.find_tables({"explicit_vertical_lines": sides}) if sides else finder.tables:
        inside = [each for each in characters if _holds(found.bbox, each)]
        cells: dict[Area, list[Box]] = defaultdict(list)
        strays: list[Box] = []
        cell: Area | None = None
        for each in inside:
            if not (cell and _holds(cell, each)):
                cell = next((area for area in found.cells if _holds(area, each)), None)
            (cells[cell] if cell else strays).append(each)
        # A frame or a chart's grid has lines too.
        filled = [[area in cells for area in row.cells] for row in found.rows]
        if sum(sum(row) > 1 for row in filled) > 1 and len(strays) <= len(inside) / 10:
            texts = {area: plain_text(joined(held)) for area, held in cells.items()}
            for area in found.cells if turned else ():
                if area not in texts and (heading := [e for e in turned if _holds(area, e)]):
                    turned[:] = [each for each in turned if not _holds(area, each)]
                    texts[area] = plain_text(joined(heading))
            tables.append(Box(table(_rows(found, texts)), *found.bbox, is_block=True))
            taken = {id(each) for held in cells.values() for each in held}
            characters = [each for each in characters if id(each) not in taken]
    return [*tables, *joined(characters)]


def _open_sides(found: Table, edges: list[Any]) -> Iterator[dict[str, Any]]:
    """Many tables have no line at their left and right, but their rules reach that far."""
    left, top, right, bottom = found.bbox
    rules = [
        edge
        for edge in edges
        if edge["orientation"] == "h" and edge["x0"] < right and edge["x1"] > left
    ]
    upper, lower = ([e for e in rules if abs(e["top"] - y) < 2] for y in (top, bottom))
    if upper and lower:
        for x in (max(upper[0]["x0"], lower[0]["x0"]), min(upper[0]["x1"], lower[0]["x1"])):
            if not left - 5 < x < right + 5:
                place = {"x0": x, "x1": x, "top": top, "bottom": bottom, "height": bottom - top}
                yield place | {"object_type": "line", "width": 0}


def _rows(found: Table, texts: dict[Area, str]) -> list[list[str]]:
    rows = []
    above: dict[int, Area] = {}
    for row in found.rows:
        cells = []
        for column, area in enumerate(row.cells):
            if area:
                above[column] = area
            spans = column in above and above[column][3] > row.bbox[1] + 1
            text = texts.get(above[column], "") if spans else ""
            cells.append(text if area else text and AS_ABOVE)
        if set(cells) - {"", AS_ABOVE}:
            rows.append(cells)
    columns = filter(any, zip(*rows, strict=True))  # shading makes empty ones
    return [list(row) for row in zip(*columns, strict=True)]


def _holds(area: Area, box: Box) -> bool:
    left, top, right, bottom = area
    x, y = box.origin or ((box.left + box.right) / 2, (box.top + box.bottom) / 2)
    return left <= x < right and top <= y < bottom
