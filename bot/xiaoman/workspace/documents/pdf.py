"""Reads a PDF's text, tables, form fields and comments, and names what else a page holds."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pdfplumber
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdftypes import resolve1
from pdfminer.utils import decode_text
from pdfplumber.page import Page
from pdfplumber.pdf import PDF
from pdfplumber.utils.exceptions import PdfminerException

from xiaoman.workspace.documents.layout import Box, page_text
from xiaoman.workspace.documents.pdf_tables import with_tables
from xiaoman.workspace.documents.pdf_text import characters_by_angle, joined
from xiaoman.workspace.documents.selection import ReadRange, excerpt
from xiaoman.workspace.documents.symbols import UNKNOWN
from xiaoman_harness.tools import ToolFailure

MOST_PAGES = 40
STAMP = 200  # characters that a scanner or a signature may add to a scan
MATH_FONT = re.compile(r"CMMI|CMEX|Math|MT-?Extra|MTMI")
STRUCK = re.compile("(?:.\u0336 ?)*.\u0336")
MARKS = {"StrikeOut": "Text is struck out", "Stamp": "Stamp", "Ink": "Handwriting"}


def opened(path: Path) -> PDF:
    try:
        return pdfplumber.open(path)
    except PdfminerException as error:
        if isinstance(error.args[0], PDFEncryptionError):
            raise ToolFailure("the PDF is encrypted; save a copy without the password") from error
        raise


def read(
    path: Path, part: ReadRange, read_scan: Callable[[int], str], is_full: Callable[[], bool]
) -> str:
    """`read_scan` is given the number of each page whose text is only a picture."""
    pdf = opened(path)

    def text_of(number: int) -> str:
        page = pdf.pages[number - 1]
        text = _text(page)
        if _is_scan(page, text):
            lines = [text if UNKNOWN not in text else "", read_scan(number)]
        else:
            lines = [text or "[No text.]", *_unread(page, text)]
        lines += _comments(page)
        page.close()
        return "\n".join([f"## Page {number}", *filter(None, lines)])

    with pdf:
        part = replace(part, last=min(part.last, part.first + MOST_PAGES - 1))
        return excerpt("pages", len(pdf.pages), part, text_of, is_full)


def _text(page: Page) -> str:
    by_angle = characters_by_angle(page)
    texts = [
        page_text([*with_tables(page, by_angle.pop(0, []), by_angle.get(90, [])), *_fields(page)])
    ]
    texts += [page_text(joined(characters)) for characters in by_angle.values()]
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(filter(None, texts)))
    text = re.sub(r"(?: ?\.){8,}", " ...", text)  # the leaders in a table of contents
    return STRUCK.sub(lambda found: "~~{}~~".format(found[0].replace("\u0336", "")), text)


def _is_scan(page: Page, text: str) -> bool:
    """Whether it needs OCR: a scan, letters drawn as outlines, or a font with no Unicode map."""
    if not text:
        return bool(page.images or page.curves)
    covered = sum(image["width"] * image["height"] for image in page.images)
    is_stamped = len(text) < STAMP and covered > 0.7 * page.width * page.height
    return is_stamped or text.count(UNKNOWN) > len(page.chars) / 2


def _unread(page: Page, text: str) -> Iterator[str]:
    has_boxes = any(5 < e["width"] < 14 and abs(e["width"] - e["height"]) < 1 for e in page.rects)
    bars = sum(each["fill"] and 5 < each["width"] < each["height"] for each in page.rects)
    found = {
        f"pictures ({len(page.images)})": page.images,
        "drawings, charts or tick boxes": len(page.curves) > 10 or has_boxes or bars > 2,
        "the layout of formulas": any(map(MATH_FONT.search, {e["fontname"] for e in page.chars})),
        f"the characters shown as {UNKNOWN}": UNKNOWN in text,
    }
    if names := [name for name, is_there in found.items() if is_there]:
        yield f"[Not read on this page: {'; '.join(names)}]"


def _fields(page: Page) -> Iterator[Box]:
    """What was filled into a form, at its place beside its label."""
    for each in _annotations(page):
        field = (resolve1(each.get("Parent")) or {}) | each
        if _string(each.get("Subtype")) != "Widget":
            continue
        text = _string(field.get("V"))
        if _string(field.get("FT")) == "Btn":
            text = "☐" if _string(each.get("AS")) in ("", "Off") else "☒"
        x0, y0, x1, y1 = map(resolve1, resolve1(each["Rect"]))
        middle = page.height - (y0 + y1) / 2
        if text:
            yield Box(" ".join(text.split()), min(x0, x1), middle - 5, max(x0, x1), middle + 5)


def _comments(page: Page) -> Iterator[str]:
    for each in _annotations(page):
        kind, text = _string(each.get("Subtype")), _string(each.get("Contents"))
        if kind in MARKS or (text and kind not in ("Link", "Widget", "Popup")):
            yield f"[{MARKS.get(kind, 'Comment')}: {text or 'not read'}]"


def _annotations(page: Page) -> list[dict[str, Any]]:
    listed = map(resolve1, resolve1(page.page_obj.annots) or ())
    return [each for each in listed if isinstance(each, dict)]


def _string(value: object) -> str:
    value = resolve1(value)
    return decode_text(value) if isinstance(value, bytes) else str(getattr(value, "name", ""))
