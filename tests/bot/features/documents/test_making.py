import io
import re
import zipfile
from datetime import datetime

import openpyxl
import pdfplumber
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pptx import Presentation

from support.documents import read
from xiaoman.features.documents.writers import blocks, pdf, sheets, workbook
from xiaoman.features.documents.writers.document import WRITERS, make
from xiaoman.features.documents.writers.markdown import parse
from xiaoman_harness.tools import ToolFailure

TABLE = "| 华东 | 585 | 15.2% | 00123 | 续约率高，大客户稳定 |"


@pytest.fixture
def read_back(tmp_path, png):
    def read_back(suffix, markdown):
        path = tmp_path / f"made{suffix}"
        path.write_bytes(make(suffix, parse(markdown), {"图片/展厅.png": png}).data)
        return read(path)

    return read_back


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_report_reads_back_in_its_order(read_back, report, suffix):
    text = read_back(suffix, report)
    marks = [
        "销售报告",
        "结论：收入",
        "各地区月收入",
        TABLE,
        "未经审计",
        "售前",
        "growth",
        "新的展厅",
    ]
    places = [text.index(mark) for mark in marks]
    assert places == sorted(places)
    if suffix != ".pdf":  # a native chart has its data
        assert "| 去年 | 38% |  | 39.5% | 40% |" in text


@pytest.mark.parametrize("suffix", WRITERS)
def test_what_looks_like_markup_stays_text(read_back, suffix):
    odd = '<img src="x.png"/> &amp; </font> {0} %s 3*4*5'
    markdown = f"## a\n{odd}\n\n| h | i |\n|-|-|\n| {odd} | 1 |\n\n```\n{odd}\n```\n"
    text = read_back(suffix, f"{markdown}```chart bar {odd}\nx,y\n{odd},1\n```\x07")
    assert text.count(odd) == 5


@pytest.mark.parametrize("suffix", [".docx", ".pptx"])
def test_a_charts_label_is_no_formula_in_its_data_sheet(suffix):
    made = zipfile.ZipFile(
        io.BytesIO(make(suffix, parse("```chart pie\nx,=A1\n=1+1,2\n```"), {}).data)
    )
    [name] = [name for name in made.namelist() if name.endswith(".xlsx")]
    sheet = openpyxl.load_workbook(io.BytesIO(made.read(name))).active
    assert [(sheet[e].value, sheet[e].data_type) for e in ("B1", "A2")] == [
        ("=A1", "s"),
        ("=1+1", "s"),
    ]


def test_each_numbered_list_in_word_starts_where_it_says(read_back):
    text = read_back(".docx", "1. a\n2. b\n\nthen\n\n1. c\n\nand\n\n7. d")
    assert re.findall(r"\d+\. \w", text) == ["1. a", "2. b", "1. c", "7. d"]


def test_only_web_addresses_become_links():
    [paragraph] = parse("[a](https://example.com) [b](ms-word:open) [c](../secret)")
    assert [span.link for span in paragraph.spans if span.link] == ["https://example.com"]


def test_what_does_not_fit_a_slide_goes_on_to_the_next(read_back, tmp_path):
    items = "".join(f"- item{n}.\n" for n in range(30))
    rows = "".join(f"| row{n}. | x |\n" for n in range(30))
    text = read_back(
        ".pptx", f"## Long\n{items}\n| head | b |\n|-|-|\n{rows}\n{'很长的话。' * 300}"
    )
    assert all(f"item{n}." in text and f"row{n}." in text for n in range(30))
    assert text.count("很长的话。") == 300
    assert text.count("| head |") > 2
    deck = Presentation(tmp_path / "made.pptx")
    assert all(e.top + e.height <= deck.slide_height for slide in deck.slides for e in slide.shapes)


def test_a_pdf_cell_taller_than_a_page_goes_on_to_the_next(read_back):
    assert read_back(".pdf", f"| a | b |\n|-|-|\n| {'word ' * 1500} | 1 |").count("word") == 1500


@pytest.mark.parametrize("word", ["مرحبا", "שלום", "नमस्ते"])
def test_a_pdf_refuses_a_script_that_it_would_garble(word):
    with pytest.raises(ToolFailure, match=r"make a \.docx"):
        pdf.write(parse(f"Hello, {word}"), {})


def test_no_line_of_a_pdf_begins_with_a_chinese_comma(read_back):
    text = read_back(".pdf", "\n\n".join(f"{'字' * length}，完" for length in range(38, 50)))
    assert "\n完" in text
    assert "\n，" not in text


def test_english_needs_no_font_on_the_machine():
    made = pdf.write(parse("# Hello"), {}, folders=[])
    assert (made.remark, b"FontFile2" in made.data) == ("", True)


def test_with_no_font_on_the_machine_the_pdf_names_the_viewers_and_says_so():
    made = pdf.write(parse("# 你好\n\n**世界** `code` 🦄"), {}, folders=[])
    assert "no Chinese font" in made.remark
    assert made.remark.endswith("🦄")
    assert "你好\n世界" in pdfplumber.open(io.BytesIO(made.data)).pages[0].extract_text()


@pytest.mark.parametrize(
    ("markdown", "cause"),
    [
        (" \n", "is empty"),
        ("x" * 300_001, "over the limit"),
        ("> " * 200 + "deep", "nested over"),
        ("| a | b |\n|-|-|\n| 1 | 2 | 3 |", "line 3 has more cells"),
        ("| a |\n|-|\n| ![](x.png) |", "image cannot stand"),
        ("```chart radar\na,b\nx,1\n```", "bar, line or pie"),
        ("```chart bar\na,b\nx,1,200\n```", "'x,1,200' is not a label and 1 numbers"),
        ("```chart bar\na,b\nx,nan\n```", "is not a label"),
        ("```chart pie\na,b\nx,-1\n```", "positive numbers"),
        ("```chart line\na,b\nx,1%\ny,2\n```", "all or none"),
    ],
    ids=lambda text: text[:20],
)
def test_markdown_that_could_not_be_shown_whole_is_refused(markdown, cause):
    with pytest.raises(ToolFailure, match=cause):
        parse(markdown)


PIECES = ["# ", "## ", "- ", "1. ", "> ", "\n", "\n\n", "**", "`", "字", "a ", "<b>", "---", "\t"]
PIECES += ["\n|a|b|\n|-|-|\n", "|", "\n```\n", "\n```chart line\nx,y\np,0\n```\n", "[a](http://b)"]


@settings(max_examples=8)
@given(st.lists(st.sampled_from(PIECES), min_size=8, max_size=30))
def test_any_markdown_that_is_accepted_can_be_written(pieces):
    try:
        found = parse("".join(pieces))
    except ToolFailure:
        return
    assert all(make(suffix, found, {}).data for suffix in WRITERS)


def test_bold_works_beside_chinese_punctuation():
    [paragraph] = parse("增长**50%**的**原因：**如下")
    assert [span.text for span in paragraph.spans if span.bold] == ["50%", "原因："]
    assert "*" not in blocks.plain(paragraph.spans)


def column(*cells, **more):
    sheet = sheets.Sheet(name="表", rows=[["头"], *([cell] for cell in cells)], **more)
    sheets.check([sheet])
    return openpyxl.load_workbook(io.BytesIO(workbook.write([sheet]).data)).active["A"][1:]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "=1+1",
            "+1",
            "-A1",
            "@SUM(1)",
            "{=1}",
            "http://a.example",
            "<r><t>x</t></r>",
            "1e5",
            "1-2",
        ),
        *("00123", "13800138000", "110101199003071234", "2026-02-30"),
    ],
)
def test_text_stays_text_in_a_cell(text):
    [cell] = column(text)
    assert (cell.value, cell.data_type, cell.hyperlink) == (text, "s", None)


def test_numbers_are_numbers_and_look_as_they_were_written():
    cells = column(3, "-1,200.50", "12.5%", "¥8", "2026-03-01", 110101199003071234)
    assert [(cell.value, cell.number_format) for cell in cells] == [
        *((3, "General"), (-1200.5, "#,##0.00"), (0.125, "0.0%"), (8, '"¥"0')),
        *((datetime.fromisoformat("2026-03-01"), "yyyy-mm-dd"), ("110101199003071234", "@")),
    ]


def test_a_column_with_one_id_holds_ids():
    assert [cell.value for cell in column("00123", "10234")] == ["00123", "10234"]


def test_a_marked_formula_is_one_and_only_a_total_looks_like_its_column():
    _, total, count = column("5%", {"formula": "=SUM(A2:A2)"}, {"formula": "COUNT(A2:A2)"})
    assert (total.value, total.data_type, total.number_format) == ("=SUM(A2:A2)", "f", "0%")
    assert (count.value, count.number_format) == ("=COUNT(A2:A2)", "General")


@pytest.mark.parametrize(
    ("cell", "more", "cause"),
    [
        ({"formula": "=WEBSERVICE(A1)"}, {}, "reaches outside"),
        ({"formula": "=[other.xlsx]Sheet1!A1"}, {}, "reaches outside"),
        ({"formula": "=SUM(A1"}, {}, "open bracket"),
        ("x" * 40_000, {}, "Excel's limit"),
        (1, {"formats": {"尾": "0"}}, "headers of 表: 头"),
        ("x", {"charts": [{"kind": "bar", "columns": ["头", "头"]}]}, "no numbers"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_workbook_that_would_be_wrong_is_refused(cell, more, cause):
    with pytest.raises(ToolFailure, match=cause):
        column(cell, **more)


@pytest.mark.parametrize(("sign", "limit"), [("", "min"), ("-", "max")])
def test_bars_start_at_zero_and_their_axes_are_named(sign, limit):
    rows = [["月份", "得分"], ["一月", f"{sign}96"], ["二月", f"{sign}100"]]
    blocks = parse("```chart bar 成绩（分）\n{}\n```".format("\n".join(map(",".join, rows))))
    charts = [{"kind": "bar", "title": "成绩（分）", "columns": rows[0]}]
    files = [make(suffix, blocks, {}) for suffix in (".docx", ".pptx")]
    for file in (*files, workbook.write([sheets.Sheet(name="a", rows=rows, charts=charts)])):
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            [name] = [each for each in archive.namelist() if re.search(r"charts/\w+\.xml$", each)]
            xml = archive.read(name).decode()
        assert re.search(f'<c:{limit} val="0(.0)?"/>', xml)
        for wanted in ("<a:t>月份<", "<a:t>得分 (分)<", '<c:showVal val="1"/>'):
            assert wanted in xml
