"""Reads a file as text, as pictures or by OCR, whichever the model needs."""

import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from xiaoman.workspace.documents import document
from xiaoman.workspace.documents.pictures import Pages, jpeg, office_as_pdf
from xiaoman.workspace.documents.reading import View, has_ocr
from xiaoman.workspace.documents.selection import ReadRange, excerpt
from xiaoman_desktop.extras import install_command
from xiaoman_harness.models.images import MAX_SIDE
from xiaoman_harness.tools import ToolFailure

OFFICE = {"word": ".docx", "excel": ".xlsx", "slides": ".pptx"}
MOST_PICTURES = 4
ENOUGH_SECONDS = 40  # no further page is begun, so that a slow machine still answers in time
BY_OCR = "[Read by OCR, which can mistake characters and skips all that is not text.]"


def view(
    path: Path, sheet: str, part: str, wanted: View, sees: bool, scratch: Path
) -> tuple[str, list[bytes]]:
    """The text, and the JPEG of each page that it says is shown."""
    kind = document.kind_of(path)
    if kind == "csv" or (kind in OFFICE and wanted == "text"):
        return document.read(path, sheet, part), []
    from xiaoman.workspace.documents import pdf

    pages = ReadRange.parse("", part)
    if pages.columns:
        raise ToolFailure("here part counts pages; give it as numbers, like 3-5")
    if kind in OFFICE:
        path = office_as_pdf(path, OFFICE[kind], scratch)
    viewer = PageViewer(path, is_pdf=kind != "picture", shows=sees and wanted != "ocr")
    with document.explained(kind):
        if kind == "pdf" and wanted == "text":
            return pdf.read(path, pages, viewer.read_page, viewer.is_full), viewer.shown
        if kind == "pdf":
            pdf.opened(path).close()  # it names the cause if the file is encrypted
        return viewer.read_pages(pages), viewer.shown


@dataclass
class PageViewer:
    """Shows the pages of one answer as pictures, or reads them by OCR."""

    path: Path
    is_pdf: bool
    shows: bool
    shown: list[bytes] = field(default_factory=list)
    start: float = field(default_factory=time.monotonic)

    @cached_property
    def pages(self) -> Pages:
        return Pages(self.path, self.is_pdf)

    def is_full(self) -> bool:
        return len(self.shown) >= MOST_PICTURES or time.monotonic() - self.start > ENOUGH_SECONDS

    def read_pages(self, part: ReadRange) -> str:
        if (count := self.pages.count) == part.first == 1:
            return self.read_page(1)
        return excerpt(
            "pages", count, part, lambda n: f"## Page {n}\n{self.read_page(n)}", self.is_full
        )

    def read_page(self, number: int) -> str:
        if self.shows:
            self.shown.append(jpeg(self.pages.draw(number, MAX_SIDE)))
            return f"[Shown as picture {len(self.shown)}.]"
        if not has_ocr():
            return f"[Only a picture. OCR needs the ocr extra: {install_command('ocr')}]"
        from xiaoman.workspace.documents import ocr

        text = ocr.recognise(self.pages.draw(number, ocr.SIDE))
        return f"{BY_OCR}\n{text}" if text else "[Only a picture, in which OCR found no text.]"


def words_in(paths: list[Path]) -> list[str]:
    """The text in each picture, by OCR. It is empty for a file that is no picture."""
    from xiaoman.workspace.documents import ocr

    def words(path: Path) -> str:
        try:
            picture = Pages(path, is_pdf=False).draw(1, ocr.SIDE)
        except (OSError, ToolFailure):
            return ""
        return ocr.recognise(picture)

    return list(map(words, paths))
