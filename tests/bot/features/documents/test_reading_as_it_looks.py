"""What a page says by position, font or markup is not lost when it is read as text."""

import docx
import pytest
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st
from pptx import Presentation
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate

from support.documents import read
from xiaoman.workspace.documents.layout import Box, page_text


def run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"


def math(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


RAISED = '<w:vertAlign w:val="superscript"/>'
SQUARE = f"<m:sSup><m:e>{math('b')}</m:e><m:sup>{math('2')}</m:sup></m:sSup>"
ROOT = f"<m:rad><m:deg/><m:e>{SQUARE}{math('-4ac')}</m:e></m:rad>"
FRACTION = f"<m:oMath><m:f><m:num>{ROOT}</m:num><m:den>{math('2a')}</m:den></m:f></m:oMath>"


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (run("6.2×10") + run("9", RAISED) + run("/L"), "6.2×10⁹/L"),
        (run("5000") + run("a", RAISED), "5000^(a)"),
        (run("H") + run("2", '<w:vertAlign w:val="subscript"/>') + run("O"), "H₂O"),
        (FRACTION, r"$\frac{\sqrt{b^{2}-4ac}}{2a}$"),
        (run("5") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "5µg"),
        ('<w:r><w:sym w:font="Wingdings 2" w:char="0052"/></w:r>' + run("同意"), "☑同意"),
        (run("Pay") + run("nothing", "<w:vanish/>"), "Pay[hidden: nothing]"),
        (run("30", "<w:dstrike/>") + run("60"), "~~30~~60"),
        ("<w:r><w:object/></w:r>", "[Embedded object, such as an equation or a file: not read]"),
    ],
)
def test_word(tmp_path, runs, text):
    made = docx.Document()
    made.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm')}>{runs}</w:p>"))
    made.save(tmp_path / "a.docx")
    assert read(tmp_path / "a.docx").split("\n\n")[1].replace("μ", "µ") == text


def test_a_slide_keeps_its_powers_list_numbers_and_links(tmp_path):
    deck = Presentation()
    frame = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text_frame
    frame.text = "10\nsite"
    power = frame.paragraphs[0].add_run()
    power.text = "9"
    power.font._element.set("baseline", "30000")
    frame.paragraphs[1].runs[0].hyperlink.address = "https://a.example"
    for each in frame.paragraphs:
        numbered = f'<a:buAutoNum {nsdecls("a")} type="alphaLcPeriod"/>'
        each._p.get_or_add_pPr().append(parse_xml(numbered))
    deck.save(tmp_path / "a.pptx")
    assert read(tmp_path / "a.pptx").endswith("a. 10⁹\nb. [site](https://a.example)")


def test_a_sheet_names_what_is_merged_hidden_struck_or_commented(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_rich_string("A1", "10", book.add_format({"font_script": 1}), "9", "/L")
        sheet.write("B1", 40, book.add_format({"font_strikeout": True}))
        sheet.write("C1", 3.5, book.add_format({"num_format": '0.0"万"'}))
        sheet.merge_range("A2:B2", "both")
        sheet.set_row(2, options={"hidden": True})
        sheet.write_comment("C1", "before tax")
        sheet.insert_textbox("E5", "Draft")
    text = read(tmp_path / "a.xlsx")
    assert "| 1 | 10⁹/L | ~~40~~ | 3.5万 |" in text
    assert "[Merged: A2:B2]\n[Hidden in Excel: row 3]\n[Comments: C1: before tax]" in text
    assert "[Text box: Draft]" in text


def test_a_pdf_keeps_raised_lowered_and_struck_text(tmp_path):
    text = "6.2×10<super>9</super>/L of H<sub>2</sub>O for <strike>300</strike> 200"
    style = getSampleStyleSheet()["Normal"]
    SimpleDocTemplate(str(tmp_path / "a.pdf")).build([Paragraph(text, style)])
    assert read(tmp_path / "a.pdf").endswith("6.2×10⁹/L of H₂O for ~~300~~ 200")


def test_columns_drawn_across_are_read_down_and_a_table_under_them_across(tmp_path):
    pdf = Canvas(str(tmp_path / "a.pdf"))
    pdf.setFontSize(10)
    pdf.drawString(50, 730, "A title that is long enough to reach over both of the first gutters")
    for line in range(5):
        for x, side in ((50, "first"), (200, "second"), (400, "third")):
            pdf.drawString(x, 700 - 12 * line, f"the {side} column, line {line}")
    for y, row in ((500, ("Item", "Paid", "Owed")), (485, ("Tea", "", "12"))):
        for x, cell in zip((50, 200, 400), row, strict=True):
            pdf.drawString(x, y, cell)
    pdf.save()
    text = read(tmp_path / "a.pdf")
    assert "gutters\nthe first column, line 0" in text
    assert "first column, line 4\nthe second column, line 0" in text
    assert "second column, line 4\nthe third column, line 0" in text
    assert text.endswith("| Item | Paid | Owed |\n| - | - | - |\n| Tea |  | 12 |")


def test_a_filled_form_a_comment_and_sideways_text_are_read(tmp_path):
    pdf = Canvas(str(tmp_path / "a.pdf"))
    pdf.drawString(50, 700, "Name:")
    pdf.acroForm.textfield(value="Lena", x=120, y=695, height=18)
    pdf.drawString(50, 650, "Agreed:")
    pdf.acroForm.checkbox(checked=True, x=120, y=645)
    pdf.textAnnotation("Ask first", Rect=(0, 0, 9, 9))
    pdf.rotate(90)
    pdf.drawString(100, -300, "Up the side")
    pdf.save()
    assert read(tmp_path / "a.pdf").endswith(
        "Name: Lena\nAgreed: ☒\nUp the side\n[Comment: Ask first]"
    )


def test_letters_that_are_drawn_later_fill_their_gaps(tmp_path):
    pdf = Canvas(str(tmp_path / "a.pdf"))
    for place in (0, 1, 3, 5, 2, 4):
        pdf.drawString(50 + pdf.stringWidth("permit"[:place]), 700, "permit"[place])
    pdf.save()
    assert read(tmp_path / "a.pdf").endswith("\npermit")


def test_a_table_keeps_its_sideways_headings(tmp_path):
    pdf = Canvas(str(tmp_path / "a.pdf"))
    pdf.grid([50, 150, 180], [700, 640, 620, 600])
    for x, y, text in ((55, 625, "Tea"), (155, 625, "X"), (55, 605, "Milk"), (155, 605, "X")):
        pdf.drawString(x, y, text)
    pdf.rotate(90)
    pdf.drawString(645, -170, "Paid")
    pdf.save()
    assert read(tmp_path / "a.pdf").endswith("|  | Paid |\n| - | - |\n| Tea | X |\n| Milk | X |")


def test_hebrew_is_given_in_the_order_written():
    assert page_text([Box("120 " + "מחיר"[::-1], 0, 0, 50, 10)]) == "מחיר 120"


@given(st.lists(st.tuples(*[st.integers(0, 300)] * 3, st.integers(1, 14)), max_size=30))
def test_no_layout_loses_or_repeats_a_word(places):
    boxes = [Box(f"<w{n}>", x, y, x + w, y + h) for n, (x, y, w, h) in enumerate(places)]
    text = page_text(boxes)
    assert [text.count(f"<w{n}>") for n in range(len(places))] == [1] * len(places)
