"""Writes an Excel workbook. Each cell is written by its type, so text is never a formula."""

import io
import itertools
import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any

from xlsxwriter import Workbook

from xiaoman.features.documents.writers import theme
from xiaoman.features.documents.writers.blocks import bar_limits, ems, value_title
from xiaoman.features.documents.writers.rendered import UNCOMPUTED, RenderedFile
from xiaoman.features.documents.writers.sheets import Cell, Formula, Sheet, SheetChart
from xiaoman.features.documents.writers.values import (
    EXCEL_DIGITS,
    UNPRINTABLE,
    Value,
    is_identifier,
    value_of,
)
from xiaoman_harness.tools import ToolFailure

WIDEST = 50
CHART_ROWS = 17
FONT = {"font_name": theme.CHINESE_FONT, "font_size": 10}
CELL = {"border": 1, "border_color": f"#{theme.LINE}", "valign": "vcenter", "indent": 1}
HEADER = {"bold": True, "font_color": f"#{theme.WHITE}", "bg_color": f"#{theme.ACCENT}"}
TOTAL = re.compile(r"=?(SUM|AVERAGE|MIN|MAX)\([^()]*\)", re.IGNORECASE)

Typed = Value | Formula | str | bool | None


def write(sheets: list[Sheet]) -> RenderedFile:
    file = io.BytesIO()
    options = {"in_memory": True, "use_future_functions": True, "default_format_properties": FONT}
    with Workbook(file, options) as workbook:
        for sheet in sheets:
            _add_sheet(workbook, sheet)
    cells = (cell for sheet in sheets for row in sheet.rows for cell in row)
    has_formulas = any(isinstance(cell, Formula) for cell in cells)
    return RenderedFile(file.getvalue(), UNCOMPUTED if has_formulas else "")


def _add_sheet(workbook: Any, sheet: Sheet) -> None:
    page = workbook.add_worksheet(sheet.name)
    style = cache(lambda **properties: workbook.add_format(CELL | properties))
    columns = []
    for index, (header, *cells) in enumerate(itertools.zip_longest(*sheet.rows)):
        columns.append(column := _typed(cells))
        side = "right" if any(isinstance(cell, Value | Formula) for cell in column) else "left"
        top = header if isinstance(header, Formula | None) else str(header)
        _put(page, 0, index, top, style(**HEADER, align=side))
        styles = _styles(column, sheet.formats.get(str(header)))
        for row, (cell, properties) in enumerate(zip(column, styles, strict=True), 1):
            _put(page, row, index, cell, style(**properties))
        widest = max(5 if isinstance(e, Formula) else ems(str(e)) for e in (header, *cells))
        page.set_column(index, index, min(max(widest * 2 + 5, 12), WIDEST))
    page.set_row(0, 22)
    page.freeze_panes(1, 0)
    page.repeat_rows(0)
    page.set_paper(9)  # A4
    page.fit_to_pages(1, 0)
    if sheet.charts or len(columns) > 6:
        page.set_landscape()
    for number, chart in enumerate(sheet.charts):
        for name in chart.columns[1:]:
            if not any(isinstance(e, Value | Formula) for e in columns[sheet.headers.index(name)]):
                raise ToolFailure(f"the column {name!r} of {sheet.name} has no numbers to chart")
        page.insert_chart(
            1 + number * CHART_ROWS, len(columns) + 1, _chart(workbook, sheet, chart, columns)
        )


def _typed(cells: list[Cell]) -> list[Typed]:
    """Types a column's cells. If one is an id, such as 00123, all of its strings stay text."""
    holds_ids = any(isinstance(cell, str) and is_identifier(cell) for cell in cells)

    def typed(cell: Cell) -> Typed:
        if isinstance(cell, str):
            return (None if holds_ids else value_of(cell)) or cell or None
        if isinstance(cell, bool | Formula | None):
            return cell
        if isinstance(cell, int) and abs(cell) >= 10**EXCEL_DIGITS:  # Excel would zero the rest
            return str(cell)
        return Value(cell, "0" if cell % 1 == 0 and 10**11 <= abs(cell) < 10**15 else "General")

    return list(map(typed, cells))


def _styles(column: list[Typed], chosen: str | None) -> Iterator[dict[str, Any]]:
    above = "General"
    for cell in column:
        if isinstance(cell, str):  # so that it stays text when edited; old Excels hide a long one
            kind = "@" if len(cell) < 256 else "General"
            yield {"num_format": kind, "align": "left", "text_wrap": True}
            continue
        above = cell.format if isinstance(cell, Value) else above
        is_like_above = not isinstance(cell, Formula) or TOTAL.fullmatch(cell.formula)
        yield {"num_format": chosen or (above if is_like_above else "General"), "align": "right"}


def _put(page: Any, row: int, column: int, cell: Typed, style: Any) -> None:
    match cell:
        case Formula():  # with no stored result: the usual 0 would be shown as if it were one
            page.write_formula(row, column, UNPRINTABLE.sub("", cell.formula).strip(), style, "")
        case Value(datetime() as moment):
            page.write_datetime(row, column, moment, style)
        case Value(number):
            page.write_number(row, column, number, style)
        case bool():
            page.write_boolean(row, column, cell, style)
        case str() if cell.startswith("<r>") and cell.endswith("</r>"):
            # XlsxWriter would take this for its own rich text, and write it out as XML.
            page.write_rich_string(row, column, cell[:1], cell[1:2], cell[2:], style)
        case str():
            page.write_string(row, column, cell, style)
        case None:
            page.write_blank(row, column, None, style)


def _chart(workbook: Any, sheet: Sheet, wanted: SheetChart, cells: list[list[Typed]]) -> Any:
    chart = workbook.add_chart({"type": "column" if wanted.kind == "bar" else wanted.kind})
    last = wanted.rows or len(sheet.rows) - 1
    labels, *columns = map(sheet.headers.index, wanted.columns)
    shown = [cell for column in columns for cell in cells[column][:last]]
    is_computed = any(isinstance(cell, Formula) for cell in shown)
    for index, column in enumerate(columns):
        series: dict[str, Any] = {
            "name": [sheet.name, 0, column],
            "categories": [sheet.name, 1, labels, last, labels],
            "values": [sheet.name, 1, column, last, column],
        }
        if wanted.kind == "bar" and len(shown) <= theme.MOST_LABELLED:
            series["data_labels"] = {"value": True}
        chart.add_series(series | _series_style(wanted.kind, index, last))
    font = {"name": theme.CHINESE_FONT, "size": 9, "color": f"#{theme.TEXT}"}
    chart.set_title(_title(wanted.title, font | {"size": 12}) or {"none": True})
    has_legend = wanted.kind == "pie" or len(columns) > 1
    legend = {"position": "bottom", "font": font, "none": not has_legend}
    if wanted.kind == "bar" and is_computed:
        # A formula's result may be negative, which an axis fixed at zero would hide. An unseen
        # line through an empty cell makes the automatic axis reach zero.
        zero, empty = workbook.add_chart({"type": "line"}), [0, len(cells)]
        zero.add_series({"values": [sheet.name, *empty, *empty], "line": {"none": True}})
        chart.combine(zero)
        chart.show_blanks_as("zero")
        legend["delete_series"] = [len(columns)]
    chart.set_legend(legend)
    chart.set_size({"width": 560, "height": 320})
    chart.set_chartarea({"border": {"color": f"#{theme.LINE}"}})
    if wanted.kind != "pie":
        grid = {"visible": True, "line": {"color": f"#{theme.LINE}"}}
        plain = font | {"bold": False}
        across = {"num_font": font, "label_position": "low"}
        chart.set_x_axis(across | _title(wanted.columns[0], plain))
        up: dict[str, Any] = {"num_font": font, "line": {"none": True}, "major_gridlines": grid}
        if wanted.kind == "bar" and not is_computed:
            values = (cell.value for cell in shown if isinstance(cell, Value))
            up["min"], up["max"] = bar_limits([v for v in values if not isinstance(v, datetime)])
        chart.set_y_axis(up | _title(value_title(wanted.title, wanted.columns[1:]), plain))
    return chart


def _title(text: str, font: dict[str, Any]) -> dict[str, Any]:
    # XlsxWriter takes a title like Sheet1!A1 for a reference.
    text = UNPRINTABLE.sub("", text).replace("!", "!\u200b")
    return {"name": text, "name_font": font} if text else {}


def _series_style(kind: str, index: int, points: int) -> dict[str, Any]:
    shade = {"color": f"#{theme.series_colour(index)}"}
    if kind == "pie":
        slices = [{"fill": {"color": f"#{theme.series_colour(each)}"}} for each in range(points)]
        return {"points": slices, "data_labels": {"percentage": True, "position": "outside_end"}}
    return {"fill": shade, "gap": 80} if kind == "bar" else {"line": shade | {"width": 2}}
