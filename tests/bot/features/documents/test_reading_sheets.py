import csv
import io
import re
import zipfile
from datetime import datetime, time, timedelta

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from xiaoman.workspace.documents.document import read
from xiaoman_harness.tools import ToolFailure

CLEAN = '姓名,编号,金额\n张三,00123,"1,200.50"\n李四,00456,8\n'
ROWS = [["姓名", "编号", "金额"], ["张三", "00123", "1,200.50"], ["李四", "00456", "8"]]


def cells(text):
    """Without the column letters and the row numbers."""
    return [line[2:-2].split(" | ")[1:] for line in text.split("\n") if re.match(r"\| \d", line)]


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "a.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        return tmp_path / "a.csv"

    return save


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("gbk"),
        CLEAN.replace("\n", "\r"),
        "姓名\t编号\t金额\n张三\t00123\t1,200.50\n李四\t00456\t8".encode("utf-16"),
        "姓名;编号;金额\n张三;00123;1,200.50\n;;\n\n李四;00456;8\n",
        "sep=|\n姓名|编号|金额\n张三|00123|1,200.50\n李四|00456|8\n",
        '姓名 , 编号 , 金额\n张三 , 00123 , "1,200.50" \n李四 , 00456 , 8\n',
        '姓名,编号\t,金额\n张三,00123\t,"1,200.50"\n李四,00456\t,8\n',
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(saved, data):
    assert cells(read(saved(data))) == ROWS


def test_a_title_above_the_header_is_a_row_like_any_other(saved):
    text = "Sales, March, final\n\nName;Sum\nMüller;1,5\nJosé;2,5 €\n"
    rows = cells(read(saved(text.encode("cp1252"))))
    assert rows == [
        ["Sales, March, final", ""],
        ["Name", "Sum"],
        ["Müller", "1,5"],
        ["José", "2,5 €"],
    ]


def test_a_quote_left_open_is_named_and_swallows_nothing(saved):
    with pytest.raises(ToolFailure, match="row 2 opens a quote"):
        read(saved('a,b\n"one,1\ntwo,2\n'))


@given(st.lists(st.lists(st.text('ab1张,;"é', min_size=1), min_size=3, max_size=3), min_size=1))
def test_what_a_program_saves_as_utf8_comes_back_whole(tmp_path_factory, rows):
    rows, text = [["x", "y", "z"], *rows], io.StringIO()
    csv.writer(text).writerows(rows)
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(text.getvalue().encode())
    assert cells(read(path)) == rows


def test_a_long_table_is_read_to_its_end_by_following_the_hint(saved):
    path = saved("".join(f"{number},{'x' * 90}\n" for number in range(2000)))
    seen, onward = [], ["1-"]
    while onward:
        text = read(path, part=onward[0])
        assert len(text) < 70_000
        seen += [int(row[0]) for row in cells(text)]
        onward = re.findall(r'part="(.*?)"', text[:200])
    assert seen == list(range(2000))


def test_a_wide_table_says_where_its_other_columns_are(saved):
    path = saved(",".join(map(str, range(1, 251))))
    assert 'part="GS:"' in read(path)
    assert cells(read(path, part="GS:"))[0] == list(map(str, range(201, 251)))


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (datetime.fromisoformat("2026-03-01"), "d/m/yy", "2026-03-01"),
        (datetime.fromisoformat("2026-03-01 09:30"), "m/d/yy h:mm", "2026-03-01 09:30:00"),
        (46082, 31, "2026-03-01"),  # 2026年3月1日, as Chinese Excel saves it
        (46082, 'yyyy"年"m"月"d"日"', "2026-03-01"),
        (time(9, 30), "h:mm", "09:30:00"),
        (timedelta(hours=26, minutes=5), "[h]:mm", "26:05:00"),
        (0.07, "0%", "7%"),
        (0.12345, "0%", "12.345%"),
        (12, '0"%"', "12%"),
        (0.1 + 0.2, "General", "0.3"),
        (123, "00000", "00123"),
        (1234.5, '"¥"#,##0.00', "¥1234.5"),
        (1234.5, "[$€-407]#,##0.00", "€1234.5"),
        (138001380001234, "General", "138001380001234"),
        (True, "General", "TRUE"),
    ],
)
def test_a_cell_is_what_excel_shows_but_unrounded(tmp_path, value, number_format, expected):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write(0, 0, value, book.add_format({"num_format": number_format}))
    assert cells(read(tmp_path / "a.xlsx")) == [[expected]]


def test_a_formula_that_was_never_computed_is_not_shown_as_zero(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_formula("A1", "=1+1")
        sheet.write_formula("B1", "=2+2", None, 4)
        sheet.write_string("C1", "=3+3")
    assert cells(read(tmp_path / "a.xlsx")) == [["[not computed: =1+1]", "4 [=2+2]", "'=3+3"]]


@pytest.mark.parametrize("unnumbered", ["none", "[4-6]", r"\d"])
def test_later_rows_read_as_in_the_whole_sheet(tmp_path, unnumbered):
    with xlsxwriter.Workbook(plain := tmp_path / "plain.xlsx") as book:
        sheet = book.add_worksheet()
        for row in (0, 1, 2, 3, 4, 5, 7, 8):
            sheet.write_row(row, 0, [row, f"=A{row + 1}*2"])
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(path := tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():  # as Excel stores a formula that was filled down from B2
            xml = old.read(name).decode().replace("<f>A2", '<f t="shared" ref="B2:B9" si="0">A2')
            xml = re.sub(r"<f>A[3-9]\*2</f>", '<f t="shared" si="0"/>', xml)
            new.writestr(name, re.sub(f'<row r="{unnumbered}"', "<row", xml))

    def rows(part):
        return re.findall(r"^\| (\d+) (.*)", read(path, part=part), re.MULTILINE)

    whole = rows("")
    assert "=A9*2" in whole[-1][1]
    for first in range(2, 12):
        assert rows(f"{first}-") == [row for row in whole if int(row[0]) >= first]


def test_sheets_and_cells_can_be_chosen(tmp_path):
    path = tmp_path / "a.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("总表").write("A1", "first")
        chart = book.add_chart({"type": "pie"})
        chart.add_series({"values": "=总表!A1:A1"})
        book.add_chartsheet("Pie").set_chart(chart)
        detail = book.add_worksheet("Detail")
        detail.hide()
        for row in range(5):
            detail.write_row(row, 0, [f"{letter}{row + 1}" for letter in "abc"])
    assert "first" in read(path)
    assert "Detail (hidden): 5 rows" in read(path)
    assert cells(read(path, part="5-")) == [["a5", "b5", "c5"]]
    assert cells(read(path, "detail", "b2:c3")) == [["b2", "c2"], ["b3", "c3"]]
    with pytest.raises(ToolFailure, match="there are: 总表, Pie, Detail"):
        read(path, "Other")
    with pytest.raises(ToolFailure, match="is not like"):
        read(path, part="9-2")
