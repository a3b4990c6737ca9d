"""Removes the stored results that an edit has made wrong, and asks Excel to compute them."""

import re
from collections import defaultdict

from openpyxl.formula import Tokenizer
from openpyxl.formula.translate import Translator
from openpyxl.utils import column_index_from_string, range_boundaries

from xiaoman.features.documents.editing.package import Node, Package, made, remove, tag
from xiaoman.workspace.documents.ooxml import XmlPart

Column = tuple[str, int]
"""A sheet's folded name, and a column's number. Rows are not told apart."""

RANGE = re.compile(r"([A-Z]{1,3})\d*(?::([A-Z]{1,3})\d*)?")
AFTER_CALCULATION = (
    "oleSize", "customWorkbookViews", "pivotCaches", "smartTagPr", "smartTagTypes",
    "webPublishing", "fileRecoveryPr", "webPublishObjects", "extLst",
)  # fmt: skip


def drop_stale_results(
    package: Package, book: XmlPart, sheets: dict[str, str], changed: set[Column]
) -> bool:
    """Whether the workbook has a formula that is now without a result."""
    groups: dict[tuple[str, str, str], list[Node]] = defaultdict(list)
    for name, path in sheets.items():
        shared = {}
        for formula in package.root(path).iter("{*}f"):
            if tag(cell := formula.getparent()) != "c":
                continue
            text, place = formula.text or "", cell.get("r", "A1")
            if formula.get("t") == "shared" and text:
                shared[formula.get("si")] = Translator(f"={text}", place)
            elif formula.get("si") in shared:
                text = shared[formula.get("si")].translate_formula(place)[1:]
            # The formulas of a column mostly differ only in their rows.
            pattern = re.sub(r"(?<=[A-Z$])\d+\b(?![^'!(),]*'?!)", "1", text)
            groups[name, place.rstrip("0123456789"), pattern].append(cell)
    sources = {key: _sources(key[0], key[2]) for key in groups}
    stale = set(changed)
    while due := [key for key, used in sources.items() if used is None or used & stale]:
        for key in due:
            del sources[key]
            stale.add((key[0], column_index_from_string(key[1])))
            for cell in groups[key]:
                stale |= _spilled(key[0], cell)
                cell.attrib.pop("t", None)
                cell[:] = cell.findall("{*}f")
    has_any = any(cell.find("{*}v") is None for cells in groups.values() for cell in cells)
    _drop_calculation_order(package, book)
    if has_any:
        _calculate_on_opening(package.root(book.path))
    return has_any


def _sources(sheet: str, formula: str) -> set[Column] | None:
    """The columns that it reads. None if they cannot be told, as with a name or INDIRECT."""
    if not formula or re.search(r"INDIRECT|OFFSET", formula, re.IGNORECASE):
        return None
    columns: set[Column] = set()
    for token in Tokenizer(f"={formula}").items:
        if token.subtype != "RANGE":
            continue
        name, _, cells = token.value.replace("$", "").rpartition("!")
        found = RANGE.fullmatch(cells)
        if not found or cells.isalpha() or ":" in name:
            return None
        first, last = (column_index_from_string(each or found[1]) for each in found.groups())
        name = name.strip("'").replace("''", "'").casefold() or sheet
        columns.update((name, column) for column in range(first, last + 1))
    return columns


def _spilled(sheet: str, cell: Node) -> set[Column]:
    array = cell.find("{*}f[@t='array']")
    first, _, last, _ = (0, 0, -1, 0) if array is None else range_boundaries(array.get("ref"))
    return {(sheet, column) for column in range(first or 0, (last or 0) + 1)}


def _drop_calculation_order(package: Package, book: XmlPart) -> None:
    """Removes the calcChain. Excel rebuilds a missing one, but reports a stale one as damage."""
    for chain in book.related("calcChain"):
        package.removed.add(chain.path)
        for path in ("[Content_Types].xml", "xl/_rels/workbook.xml.rels"):
            for entry in list(package.root(path)):
                if "calcChain" in entry.get("PartName", entry.get("Type", "")):
                    remove(entry)


def _calculate_on_opening(book: Node) -> None:
    if (settings := book.find("{*}calcPr")) is None:
        later = (number for number, each in enumerate(book) if tag(each) in AFTER_CALCULATION)
        book.insert(next(later, len(book)), settings := made(book, "calcPr"))
    settings.set("fullCalcOnLoad", "1")
