"""Puts the pieces of text on a page into reading order: columns, lines and unruled tables."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bidi import get_display

from xiaoman.workspace.documents.symbols import SUBSCRIPT, SUPERSCRIPT, scripted
from xiaoman.workspace.documents.table import table

# In heights of the text.
WORD_GAP = 0.15  # TeX draws no spaces, and sets words close
CELL_GAP = 0.9
PROSE_WIDTH = 9

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
LIGATURES = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]+")  # and radicals: ⼈ for 人
LIST_MARK = re.compile(r"\W|\(?\w{1,2}[.)]|(\d\.)+\d")


@dataclass(slots=True)
class Box:
    """A piece of text and its place. Its characters are in the order seen, from the left."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    is_block: bool = False
    """It is finished text of several lines, such as a table."""
    origin: tuple[float, float] | None = None
    """Its middle on the page, if it was turned upright."""

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def is_prose(self) -> bool:
        return self.is_block or self.right - self.left >= PROSE_WIDTH * self.height


Line = list[Box]


def page_text(boxes: Sequence[Box]) -> str:
    flows = ([_cells(line) for line in flow] for flow in _flows(_lines(boxes)))
    return "\n".join(text for flow in flows for text in _paragraphs_and_tables(flow)).strip()


def plain_text(boxes: Sequence[Box]) -> str:
    """Line by line, as in a table's cell."""
    return "\n".join(_line_text(_cells(line)) for line in _lines(boxes))


def _lines(boxes: Sequence[Box]) -> list[Line]:
    lines: list[Line] = []
    longest = None
    for box in sorted(boxes, key=lambda each: each.top + (0 if each.is_block else each.height / 2)):
        if longest and _is_level(longest, box) and not _is_under(box, lines[-1]):
            lines[-1].append(box)
            longest = max(longest, box, key=lambda each: each.right - each.left)
        else:
            lines.append([longest := box])
    return [sorted(line, key=lambda each: each.left) for line in lines]


def _is_level(one: Box, other: Box) -> bool:
    shared = min(one.bottom, other.bottom) - max(one.top, other.top)
    return shared > 0.4 * min(one.height, other.height) and not (one.is_block or other.is_block)


def _is_under(box: Box, line: Line) -> bool:
    """Text beside two lines, at half their height, must not make one line of them."""
    above = (each for each in line if box.top - each.top > 0.7 * each.height)
    return any(each.left < box.right and box.left < each.right for each in above)


def _cells(line: Line) -> Line:
    """Joins the boxes that have no wide gap between them."""
    cells: Line = []
    base = line[0]
    for box, following in zip(line, [*line[1:], None], strict=True):
        gap = box.left - cells[-1].right if cells else 0
        size = max(base.height, box.height)
        if not cells or gap > CELL_GAP * size:
            # A mark may also stand before its text, as a footnote's number does.
            leads = following and following.left - box.right < WORD_GAP * following.height
            position = _position(box, following) if following and leads else ""
            cells.append(replace(box, text=scripted(box.text, position)))
            base = box
            continue
        position = _position(box, base)
        space = " " if gap > WORD_GAP * size else ""
        cells[-1].text += space + scripted(box.text, position)
        cells[-1].right = max(cells[-1].right, box.right)
        if not position:
            base = box
            cells[-1].top, cells[-1].bottom = box.top, box.bottom
    return cells


def _position(box: Box, base: Box) -> str:
    rise = (base.bottom - box.bottom) / (base.height or 1)
    is_smaller = 0.4 * base.height < box.height < 0.9 * base.height
    if rise > (0.2 if is_smaller else 0.3) and (is_smaller or box.text.isdigit()):
        return SUPERSCRIPT
    return SUBSCRIPT if is_smaller and rise < -0.02 else ""


def _flows(lines: list[Line]) -> Iterator[list[Line]]:
    """The page's parts in reading order. Where prose stands in columns, each is a part."""
    cells = [_cells(line) for line in lines]
    prose = [cell for line in cells for cell in line if cell.is_prose and not cell.is_block]
    edges = Counter(round(cell.left - 0.4 * cell.height) for cell in prose)
    edges.update(round(cell.right + 0.4 * cell.height) for cell in prose)
    bands = [(band, x) for x, _ in edges.most_common(12) for band in _bands(cells, x)]
    if not bands:
        yield lines
        return
    band, x = max(bands, key=lambda each: len(each[0]))
    boxes = [box for number in band for box in lines[number]]
    sides = [[box for box in boxes if (box.left < x) == is_left] for is_left in (True, False)]
    if _reads_leftwards("".join(box.text for box in boxes)):
        sides.reverse()
    for part in (lines[: band.start], *map(_lines, sides), lines[band.stop :]):
        yield from _flows(part)


def _bands(lines: list[Line], x: float) -> Iterator[range]:
    """The runs of lines that leave a gutter at `x`, with prose on both of its sides."""

    def is_crossed(number: int) -> bool:
        return any(cell.left < x < cell.right for cell in lines[number])

    def is_table_row(number: int) -> bool:
        line = lines[number]
        return len(line) > 2 and line[0].left < x < line[-1].left and not _has_prose(line)

    for crossed, run in itertools.groupby(range(len(lines)), is_crossed):
        numbers = list(run)
        if crossed or not (prose := [number for number in numbers if _has_prose(lines[number])]):
            continue
        # A table above or below the columns may happen to leave the same gap.
        rows = list(filter(is_table_row, numbers))
        first = prose[0] if rows and rows[0] < prose[0] else numbers[0]
        end = next((row for row in rows if row > prose[-1]), numbers[-1] + 1)
        numbers = list(range(first, end))
        left = [[cell for cell in lines[number] if cell.left < x] for number in numbers]
        right = [[cell for cell in lines[number] if cell.left >= x] for number in numbers]
        if _is_column(left) and _is_column(right):
            yield range(first, end)


def _has_prose(line: Line) -> bool:
    return any(cell.is_prose for cell in line)


def _is_column(lines: list[Line]) -> bool:
    """Whether half of the lines are only prose. Short cells are a sign of a table instead."""
    prose = sum(
        _has_prose(line) and all(cell.is_prose or LIST_MARK.fullmatch(cell.text) for cell in line)
        for line in lines
    )
    return prose >= max(3, sum(map(bool, lines)) / 2)


def _paragraphs_and_tables(lines: list[Line]) -> Iterator[str]:
    """Lines whose cells stand under each other are a table, so an empty cell keeps its place."""
    start = 0
    while start < len(lines):
        columns, end = [(cell.left, cell.right) for cell in lines[start]], start + 1
        while len(columns) > 1 and end < len(lines) and (wider := _widened(columns, lines[end])):
            columns, end = wider, end + 1
        while end > start + 1 and len(lines[end - 1]) == 1:  # a heading under it is no row
            end -= 1
        if len(columns) > 2 and sum(len(line) > 1 for line in lines[start:end]) > 1:
            rows = [
                [_line_text([cell for cell in line if a <= cell.left <= b]) for a, b in columns]
                for line in lines[start:end]
            ]
            yield f"\n{table(rows)}\n"
        else:
            yield from map(_line_text, lines[start:end])
        start = end


def _widened(columns: list[tuple[float, float]], line: Line) -> list[tuple[float, float]]:
    """The columns, widened for this line. Empty if it would join two, or put two cells in one."""
    merged: list[tuple[float, float]] = []
    for left, right in sorted([*columns, *((cell.left, cell.right) for cell in line)]):
        if merged and left < merged[-1][1]:
            merged[-1] = merged[-1][0], max(right, merged[-1][1])
        else:
            merged.append((left, right))
    for starts in ([left for left, _ in columns], [cell.left for cell in line]):
        if any(sum(left <= start < right for start in starts) > 1 for left, right in merged):
            return []
    return [] if line[0].is_block else merged


def _line_text(cells: Line) -> str:
    if cells and cells[0].is_block:
        return f"\n{cells[0].text}\n"
    text = "".join(
        (" | " if before.is_prose and cell.is_prose else " ") + cell.text
        for before, cell in itertools.pairwise(cells)
    )
    text = cells[0].text + text if cells else ""
    if RIGHT_TO_LEFT.search(text):  # reordering the order seen gives the order written
        text = str(get_display(text, base_dir="R" if _reads_leftwards(text) else "L"))
    return LIGATURES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)


def _reads_leftwards(text: str) -> bool:
    return len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text)) / 2
