"""The tools that read, edit and make documents."""

import asyncio
from typing import Any

from xiaoman.features.documents.editing.edit import Edit
from xiaoman.features.documents.files import DocumentFiles
from xiaoman.features.documents.writers import sheets as workbooks
from xiaoman.features.documents.writers.document import WRITERS
from xiaoman.features.documents.writers.markdown import parse
from xiaoman.features.documents.writers.rendered import RenderedFile
from xiaoman.features.documents.writers.sheets import Sheet
from xiaoman.process.parsers import run_parser
from xiaoman.workspace.documents.reading import SECONDS, View
from xiaoman.workspace.files.editor import OpenFile
from xiaoman.workspace.files.workspace import ATTACHMENT
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, ToolFailure, tool

TIMEOUT = SECONDS + 30  # the child is stopped first, and says so in better words
MOST_EDITS = 500
EDITABLE = (".docx", ".xlsx", ".pptx", ".docm", ".xlsm", ".pptm")


async def _in_child_process(function: str, *arguments: object) -> Any:
    return await run_parser(f"{__package__}.{function}", *arguments, seconds=SECONDS)


async def _reading(files: DocumentFiles, path: str, **_: str) -> Intent:
    name = await asyncio.to_thread(files.name, path)
    return Intent(Risk.READ, name, warning=files.warning([name]))


@tool(effect=Effect.READ, family="documents", intent=_reading, foreign=True, timeout=TIMEOUT)
async def read_document(
    files: DocumentFiles, path: str, sheet: str = "", part: str = "", view: View = "text"
) -> str:
    """Read a PDF, Word, Excel, PowerPoint, CSV or picture file. part: pages, slides, paragraphs or
    rows, as 3-10, or cells, as A1:F200. view=picture shows pages as printed."""
    file = await asyncio.to_thread(files.editor.workspace.readable, path)
    return await files.reader.read(file, sheet, part, view)


async def _making_document(files: DocumentFiles, path: str, markdown: str) -> Intent:
    file = await files.open(path, WRITERS)
    names = await asyncio.to_thread(lambda: [*map(files.name, files.images(parse(markdown)))])
    return files.writing(file, markdown, files.warning(names))


@tool(effect=Effect.IDEMPOTENT, family="documents", intent=_making_document, timeout=TIMEOUT)
async def make_document(files: DocumentFiles, path: str, markdown: str) -> str:
    """Make a .docx, .pdf or .pptx from Markdown (# title; each ## is a slide). Images:
    ![caption](workspace path). A chart is a block fenced as ```chart bar|line|pie Title, of CSV:
    a header, then a label and numbers on each row. End Title with the (unit)."""
    file = await files.open(path, WRITERS)
    blocks = await asyncio.to_thread(parse, markdown)
    images = await asyncio.to_thread(files.images, blocks)
    rendered = await _in_child_process(
        "writers.document:make", file.path.suffix.lower(), blocks, images
    )
    return await files.save(file, RenderedFile(*rendered))


async def _making_workbook(files: DocumentFiles, path: str, sheets: list[Sheet]) -> Intent:
    file = await files.open(path, [".xlsx"])
    await asyncio.to_thread(workbooks.check, sheets)
    return files.writing(file, await asyncio.to_thread(workbooks.source, sheets, files.language))


@tool(effect=Effect.IDEMPOTENT, family="documents", intent=_making_workbook, timeout=TIMEOUT)
async def make_workbook(files: DocumentFiles, path: str, sheets: list[Sheet]) -> str:
    """Make an .xlsx. A sheet's first row is its header. Give ids as strings, dates as 2026-03-01.
    Only {"formula":"=SUM(B2:B9)"} is a formula."""
    file = await files.open(path, [".xlsx"])
    return await files.save(
        file, RenderedFile(*await _in_child_process("writers.workbook:write", sheets))
    )


async def _edited(
    files: DocumentFiles, path: str, edits: list[Edit], save_as: str
) -> tuple[OpenFile, RenderedFile, str]:
    """The file to write, its new content, and the changes."""
    if not 0 < len(edits) <= MOST_EDITS:
        raise ToolFailure(f"give 1 to {MOST_EDITS} edits")
    if path.startswith(ATTACHMENT) and not save_as:
        raise ToolFailure("an attachment is read-only; give save_as, a path in the workspace")
    source = await asyncio.to_thread(files.editor.workspace.readable, path)
    if source.suffix.lower() not in EDITABLE:
        raise ToolFailure(f"only {', '.join(EDITABLE)} files can be edited")
    file = await files.open(save_as or path, [source.suffix.lower()])
    data, changes, remark = await _in_child_process("editing.document:edited", source, edits)
    return file, RenderedFile(data, remark), changes


async def _editing(files: DocumentFiles, path: str, edits: list[Edit], save_as: str = "") -> Intent:
    file, _, changes = await _edited(files, path, edits, save_as)
    source = await asyncio.to_thread(files.name, path)
    if source == file.name:
        return Intent(Risk.WRITE, file.name, changes, files.warning([source]))
    return files.writing(file, f"{source} → {file.name}\n{changes}", files.warning([source]))


@tool(effect=Effect.ONCE, family="documents", intent=_editing, timeout=TIMEOUT)
async def edit_document(
    files: DocumentFiles, path: str, edits: list[Edit], save_as: str = ""
) -> str:
    """Edit a .docx, .pptx or .xlsx and keep the rest. Word, slides: old is exact text within one
    paragraph, or a table row as | a | b |; more lines in new add paragraphs or rows. Excel: set the
    cell `at` to new. An attachment needs save_as."""
    file, rendered, _ = await _edited(files, path, edits, save_as)
    await files.editor.save(file, rendered.data)
    return f"Saved {file.name} with every edit. {rendered.remark}".strip()


TOOLS = (read_document, edit_document, make_document, make_workbook)
