import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx import Presentation
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from support.documents import read
from xiaoman.workspace.documents import document
from xiaoman_harness.tools import ToolFailure


def word_file(path, body, numbering=""):
    made = docx.Document()
    made.element.body[:0] = list(parse_xml(f"<w:body {nsdecls('w')}>{body}</w:body>"))
    made.part.numbering_part.element.extend(parse_xml(f"<w:x {nsdecls('w')}>{numbering}</w:x>"))
    made.save(path)
    return path


def test_a_contract_keeps_its_clause_numbers_and_its_tracked_changes(tmp_path):
    def clause(level, runs):
        numbered = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="70"/></w:numPr>'
        return f"<w:p><w:pPr>{numbered}</w:pPr>{runs}</w:p>"

    def run(text):
        return f"<w:r><w:t>{text}</w:t></w:r>"

    numbering = """<w:abstractNum w:abstractNumId="70">
        <w:lvl w:ilvl="0"><w:numFmt w:val="chineseCounting"/><w:lvlText w:val="第%1条"/></w:lvl>
        <w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="(%2)"/></w:lvl>
        </w:abstractNum><w:num w:numId="70"><w:abstractNumId w:val="70"/></w:num>"""
    change = f"<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>{run('60')}</w:ins>"
    body = clause(0, run("付款")) + clause(1, change + run("天")) + clause(0, run("交付"))
    body += f"<w:sdt><w:sdtContent>{clause(1, run('上海'))}</w:sdtContent></w:sdt>"
    text = read(word_file(tmp_path / "a.docx", body, numbering))
    assert text.split("\n\n")[1:] == ["第一条 付款", "  (a) 60天", "第二条 交付", "  (a) 上海"]


def test_merged_cells_keep_the_other_columns_in_place(tmp_path):
    made = docx.Document()
    table = made.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "both"
    table.cell(0, 2).text, table.cell(1, 2).text = "last", "a|b\nc"
    made.add_comment(made.add_paragraph("Agreed").runs, "Really?")
    made.save(tmp_path / "a.docx")
    text = read(tmp_path / "a.docx")
    assert "| both |  | last |\n| - | - | - |\n|  |  | a\\|b<br>c |" in text
    assert text.endswith("Agreed[comment 0]\n\n[comment 0]: Really?")


def test_slides_come_in_the_order_of_the_show_with_their_notes(tmp_path):
    deck = Presentation()
    for title in ("Made first", "Moved up"):
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = title
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "In a group"
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    deck.element.sldIdLst.insert(0, deck.element.sldIdLst[1])
    deck.save(tmp_path / "a.pptx")
    assert read(tmp_path / "a.pptx", part="1").split("\n\n") == [
        '[slides 1-1 of 2; go on with part="2-"]',
        *("## Slide 1", "### Moved up", "In a group", "[Notes]: Speak slowly"),
    ]


def test_a_long_pdf_is_read_in_parts_and_a_scanned_page_is_shown(tmp_path, png):
    pdf = Canvas(str(tmp_path / "a.pdf"))
    for number in range(1, 45):
        pdf.drawString(72, 700, f"This is page {number}.")
        pdf.showPage()
    pdf.drawImage(ImageReader(io.BytesIO(png)), 0, 0, 590, 840)
    pdf.save()
    assert read(tmp_path / "a.pdf").startswith('[pages 1-40 of 45; go on with part="41-"]')
    assert "page 44.\n\n## Page 45\n[Shown as picture 1.]" in read(tmp_path / "a.pdf", part="41-")
    with pytest.raises(ToolFailure, match="only 45 pages"):
        read(tmp_path / "a.pdf", part="46")


def test_columns_are_read_down_and_a_form_is_read_across(tmp_path):
    pdf = Canvas(str(tmp_path / "a.pdf"))
    for x, side in ((50, "left"), (320, "right")):
        for line in range(20):
            pdf.drawString(x, 700 - 15 * line, f"{side} column of the paper, line {line}")
    pdf.showPage()
    for x, y, text in ((50, 700, "Name:"), (50, 680, "Sum:"), (200, 680, "12"), (200, 700, "Lena")):
        pdf.drawString(x, y, text)
    pdf.drawString(50.3, 700, "Name:")  # again, to look bold
    pdf.save()
    text = read(tmp_path / "a.pdf")
    assert "left column of the paper, line 19\nright column of the paper, line 0" in text
    assert "Name: Lena\nSum: 12" in text


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in members.items():
            archive.writestr(name.replace("_", "/"), text)
    return file.getvalue()


def locked_pdf():
    pdf = Canvas(io.BytesIO(), encrypt="secret")
    pdf.drawString(72, 700, "private")
    return pdf.getpdfdata()


COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600)
UNREADABLE = {
    "locked.pdf": (locked_pdf(), "PDF is encrypted"),
    "locked.xlsx": (COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
    "old.doc": (COMPOUND_FILE, "old Office or WPS format"),
    "export.xls": (b"<html><table>", "really HTML"),
    "cut.docx": (zipped(word_document="x")[:60], "cut short"),
    "hollow.docx": (zipped(word_document="x"), "Word file is damaged"),
    "broken.pdf": (b"%PDF-1.7 and no more", "PDF file is damaged"),
    "notes.odt": (zipped(mimetype="x"), "OpenDocument"),
    "empty.csv": (b"", "is empty"),
    "noise.csv": (bytes(range(256)) * 3 + b"\x81", "not text"),
    "photo.jpg": (b"\xff\xd8\xff", "picture file is damaged"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_file_that_cannot_be_read_gets_its_cause(tmp_path, name):
    data, cause = UNREADABLE[name]
    (tmp_path / name).write_bytes(data)
    with pytest.raises(ToolFailure, match=cause):
        read(tmp_path / name)


def test_a_file_that_would_unpack_past_the_limit_is_not_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "x")
        archive.infolist()[0].file_size = document.LARGEST_UNPACKED + 1
    with pytest.raises(ToolFailure, match="unpacks to more than the limit"):
        read(tmp_path / "a.xlsx")
