"""Detects a file's real format, whatever its name, and calls that format's reader."""

import importlib
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xiaoman.workspace.documents.selection import ReadRange
from xiaoman_harness.tools import ToolFailure

LARGEST_FILE = 200 * 2**20
LARGEST_UNPACKED = 500 * 2**20
MOST_MEMBERS = 20_000

OLD_OFFICE = b"\xd0\xcf\x11\xe0"
FOLDERS = {"word/": "word", "xl/": "excel", "ppt/": "slides"}
NAMES = {
    "pdf": "PDF",
    "word": "Word",
    "excel": "Excel",
    "slides": "PowerPoint",
    "csv": "CSV",
    "picture": "picture",
}
PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8|BM....\0\0|II\*\0|MM\0\*|RIFF....WEBP|....ftypavif", re.S
)
RESAVE = "save it as .docx, .xlsx, .pptx or PDF"


def read(path: Path, sheet: str = "", part: str = "") -> str:
    """For Word, Excel, PowerPoint and CSV. `viewing` reads PDFs and pictures."""
    wanted, kind = ReadRange.parse(sheet, part), kind_of(path)
    if wanted.columns and kind not in ("excel", "csv"):
        raise ToolFailure(f"a {NAMES[kind]} file has no cells; give part as numbers, like 3-5")
    reader = importlib.import_module(f"{__package__}.{kind}")
    with explained(kind):
        return str(reader.read(path, wanted))


@contextmanager
def explained(kind: str) -> Iterator[None]:
    try:
        yield
    except (ToolFailure, MemoryError):
        raise
    except Exception as error:  # on a broken file, these libraries raise every kind there is
        cause = f"{type(error).__name__}: {error}"[:200]
        raise ToolFailure(f"this {NAMES[kind]} file is damaged ({cause})") from error


def kind_of(path: Path) -> str:
    """One of the keys of `NAMES`."""
    try:
        return _kind(path)
    except OSError as error:
        raise ToolFailure(f"the file cannot be opened: {error.strerror}") from error


def _kind(path: Path) -> str:
    size, suffix = path.stat().st_size, path.suffix.lower()
    if size > LARGEST_FILE:
        raise ToolFailure(f"the file has {size >> 20} MB; the limit is {LARGEST_FILE >> 20} MB")
    if not size:
        raise ToolFailure("the file is empty")
    with path.open("rb") as file:
        start = file.read(1024)
    if start.startswith(b"PK\x03\x04"):
        return _zipped_kind(path)
    if start.startswith(OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in path.read_bytes():
            raise ToolFailure("the file is encrypted; save a copy without the password")
        raise ToolFailure(f"this is an old Office or WPS format (.doc, .xls, .ppt); {RESAVE}")
    if suffix in (".csv", ".tsv", ".txt"):
        return "csv"
    return _unzipped_kind(start, suffix)


def _unzipped_kind(start: bytes, suffix: str) -> str:
    if PICTURE.match(start):
        return "picture"
    if b"%PDF-" in start:
        return "pdf"
    if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"<", b"{\\rtf")):
        raise ToolFailure(f"this is really HTML, XML or RTF; read it as text, or {RESAVE}")
    if suffix in (".pdf", ".docx", ".xlsx", ".pptx"):
        raise ToolFailure(f"the file is damaged, or is not really a {suffix} file")
    raise ToolFailure("this is not a PDF, Word, Excel, PowerPoint or CSV file, or a known picture")


def _zipped_kind(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile as error:
        raise ToolFailure("the file is damaged, perhaps cut short by a download") from error
    # zipfile never unpacks more than a member declares, so the declared sizes are a true bound.
    if len(members) > MOST_MEMBERS or sum(each.file_size for each in members) > LARGEST_UNPACKED:
        limits = f"{LARGEST_UNPACKED >> 20} MB or {MOST_MEMBERS} parts"
        raise ToolFailure(f"the file unpacks to more than the limit of {limits}")
    names = [member.filename for member in members]
    if "xl/workbook.bin" in names:
        raise ToolFailure("this is a binary workbook (.xlsb); save it as .xlsx")
    for folder, kind in FOLDERS.items():
        if any(name.startswith(folder) for name in names):
            return kind
    raise ToolFailure(f"this is OpenDocument, iWork or another zip archive; {RESAVE}")
