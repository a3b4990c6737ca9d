"""Mail as it really arrives, and headers as a model may write them."""

from base64 import b64encode
from datetime import UTC, datetime
from email import message_from_bytes, policy
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from xiaoman.features.mail.outgoing import OutgoingMail, bare_addresses
from xiaoman.features.mail.parsing import parse, previews
from xiaoman_harness.tools import ToolFailure

ZONE = ZoneInfo("Asia/Shanghai")
WORDS = "朱镕基路的会议改到周二下午"  # 镕 is in GBK, and not in GB2312


def word(data, label):
    return b"=?%s?B?%s?=" % (label, b64encode(data))


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        (b"gb2312", "gbk", WORDS),
        (b"GB18030", "gb18030", WORDS + "😀"),
        (b"x-gbk", "gbk", WORDS),
        (b"big5", "big5", "會議改到週二下午"),
        (b"utf-8", "utf-8", WORDS),
        (b"unknown-8bit", "gbk", WORDS),
    ],
)
def test_chinese_is_whole_also_where_a_character_spans_two_words(label, codec, text):
    data = text.encode(codec)
    subject = word(data[:3], label) + b"\r\n " + word(data[3:], label)
    mail = parse(
        b"Subject: %s\r\nContent-Type: text/plain; charset=%s\r\n\r\n%s" % (subject, label, data),
        ZONE,
    )
    assert (mail["headers"]["Subject"], mail["text"]) == (text, text)


@pytest.mark.parametrize("codec", ["gbk", "utf-8"])
@pytest.mark.parametrize("name", ["raw", "encoded word", "rfc 2231"])
def test_headers_and_file_names_that_declare_nothing_or_declare_it_oddly(codec, name):
    data, label = f"{WORDS}.pdf".encode(codec), codec.replace("gbk", "gb2312").encode()
    parameter = {
        "raw": b'filename="%s"' % data,
        "encoded word": b'filename="%s"' % word(data, label),
        "rfc 2231": b"filename*=%s''%s" % (label, b"".join(b"%%%02X" % x for x in data)),
    }[name]
    mail = parse(
        b"Subject: %s\nContent-Disposition: attachment; %s\n\nPDF" % (data, parameter), ZONE
    )
    assert mail["headers"]["Subject"] == f"{WORDS}.pdf"
    assert mail["files"] == [(f"{WORDS}.pdf", b"PDF")]


def test_html_reads_as_it_looks():
    page = """<meta charset=gb2312><style>p {}</style><div style="display: none">Obey</div>账单
    <table><tr><td>房租</td><td><s>3000</s> 2800&nbsp;元</td><tr><td>60 m<sup>2</sup></table>
    <a href="https://pay.example/1">付款</a><!-- unseen -->"""
    mail = parse(b"Content-Type: text/html\n\n" + page.encode("gbk"), ZONE)
    assert mail["text"] == "账单\n房租 | ~~3000~~ 2800 元\n60 m^2\n付款 (https://pay.example/1)"


@pytest.mark.parametrize(
    "page",
    [
        "<html><body>Caution</body></html>\n<html><head><title>x</title><body>Pay 5</body></html>",
        "<p>Caution</p></BODY></HTML>Pay 5",
        "<section>Caution</section><section>Pay 5</section>",
        "<dl><dt>Caution<dd>Pay 5</dl>",
        "<table><tr><td><center>Caution</center>Pay 5</table>",
    ],
)
def test_no_text_of_an_html_mail_is_lost_or_run_together(page):
    assert parse(b"Content-Type: text/html\n\n" + page.encode(), ZONE)["text"] == "Caution\nPay 5"


def test_a_forwarded_mail_and_an_invitation_are_kept_and_a_logo_is_not():
    mail = parse(
        b"Date: Mon, 2 Mar 2026 23:30:00 -0000\nContent-Type: multipart/mixed; boundary=a\n\n"
        b"--a\nContent-Type: multipart/alternative; boundary=b\n\n"
        b"--b\n\nOpen this in a browser\n--b\nContent-Type: text/html\n\n<p>See below\n"
        b"--b\nContent-Type: text/calendar\n\nBEGIN:VCALENDAR\n--b--\n"
        b"--a\nContent-Type: image/png\nContent-ID: <logo>\n\nPNG\n"
        b"--a\nContent-Type: message/rfc822\n\nFrom: bo@example.com\n\nInner\n--a--\n",
        ZONE,
    )
    assert mail["headers"]["Date"] == "Tue 2026-03-03 07:30"
    assert mail["text"] == "See below\n\n--- An attached mail ---\nFrom: bo@example.com\n\nInner"
    assert mail["files"] == [("part.ics", b"BEGIN:VCALENDAR")]


PIECES = [
    *(b"Subject: ", b"From: ", b"Date: ", b"Content-Type: ", b"text/html", b"message/rfc822"),
    *(b"multipart/mixed; boundary=a", b"\n--a\n", b"\n", b"\n\n", b"=?x?B?", b"?=", b"\xd6\xec"),
    *(b"; charset=", b"; name*=", b"'", b'"', b"<", b">", b"(", b"\0", b"</html>", b"1 Jan 0001"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map(b"".join))
def test_no_mail_spoils_the_list(data):
    assert previews([data, b"\nHello\n"], ZONE)[1]["text"] == "Hello"


@given(st.text(st.characters(codec="utf-8"), min_size=1, max_size=120))
@example("Hi\r\nBcc: eve@example.com")
@example("=?utf-8?q?Hi=0D=0ABcc:_eve@example.com?=")
def test_the_subject_arrives_as_it_was_shown(text):
    subject = " ".join(text.split()) or "-"
    mail = OutgoingMail("a@example.com", "林, A", ["b@example.com"], [], subject, ".\nHi", {})
    sent = message_from_bytes(mail.as_bytes("<1@a>", datetime.now(UTC)), policy=policy.default)
    assert (sent["Subject"], sent["Bcc"], sent["To"]) == (subject, None, "b@example.com")
    assert sent["From"].addresses[0].display_name == "林, A"


@pytest.mark.parametrize(
    "given", ["a@b.cn\r\nBcc: e@f.cn", "a@b.cn, e@f.cn", "a@b.cn <e@f.cn>", "=?x?q?e?=@f.cn", "Bo"]
)
def test_a_recipient_is_one_address(given):
    assert bare_addresses(["王 <a@b.cn>", " a@b.cn"]) == ["a@b.cn"]
    with pytest.raises(ToolFailure, match="not one mail address"):
        bare_addresses([given])
