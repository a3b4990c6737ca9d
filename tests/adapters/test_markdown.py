import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from support.telegram import shown_text
from xiaoman_adapters.markdown import FEISHU, PLAIN, TELEGRAM, WECHAT, bubbles, render

MARKUPS = {"plain": PLAIN, "telegram": TELEGRAM, "feishu": FEISHU, "wechat": WECHAT}
COMMONMARK = MarkdownIt("commonmark").enable("strikethrough")
FAMILY = "👨‍👩‍👧‍👦"

every_markup = pytest.mark.parametrize("name", MARKUPS)
fragments = st.sampled_from(
    [
        *"*_~`\\#-><&|![]()+=：。",
        *["**", "***", "__", "~~", "``", "```", "1."],
        *[" ", " ", "    ", "\t", "\n", "\n", "\n\n", "\r\n", "\n- ", "\n> ", "\n```\n", "\n# "],
        *["tea", "茶", "Z", "é", FAMILY, "&amp;", "<b>", "<at id=all>", "[tea](https://x.cn/a_b)"],
    ]
)
replies = st.lists(fragments, max_size=60).map("".join)


def tokens(markdown):
    for token in COMMONMARK.parse(markdown):
        yield from token.children or [token]


def as_read(part, name):
    """What a reader sees of a part, by a parser other than ours."""
    if name == "plain":
        return part
    if name == "telegram":
        return shown_text(part)
    return "".join(token.content for token in tokens(part) if not token.type.startswith("html"))


@every_markup
@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 = 24 and (a+b)*(c+d)*2, x**2 + y**2",
        "体积是长*宽*高",
        "a_b_c and __init__.py and _private_",
        "use <b> or a<b && c>d; &copy; stays",
        r"C:\Users\_me\*.txt and \\server\share\.config",
        "rm *.pyc *.log src/**/a lib/**/b",
        "call 138****5678 or 139****0000",
        "(*^▽^*) (*^_^*)",
        r"¯\_(ツ)_/¯",
        ">_< sorry",
        "#tea is trending",
        "[1]: https://example.com/source",
        "[you](tg://user?id=1)",
        "[CQ:at,qq=all] <at id=all></at>",
    ],
)
def test_what_only_looks_like_markup_reaches_the_reader_as_written(name, text):
    [part] = render(text, MARKUPS[name])
    assert as_read(part, name) == text


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("**粗体：**works", "<b>粗体：</b>works"),
        ("这是**“重点”**啊", "这是<b>“重点”</b>啊"),
        ("**yes**/**no**, *sighs* ~~gone~~", "<b>yes</b>/<b>no</b>, <i>sighs</i> <s>gone</s>"),
        ("好呀~~明天见~~", "好呀~~明天见~~"),
        (r"a \*star\* and snake\_case", "a *star* and snake_case"),
        ("## Plan\n1. a\n   - b\n7. c", "<b>Plan</b>\n1. a\n   • b\n7. c"),
        ("> a <\n> b", "<blockquote>a &lt;\nb</blockquote>"),
        ("```c++\na<b\n```", '<pre><code class="language-c++">a&lt;b</code></pre>'),
        ("```print(1)\nx", "<pre>print(1)\nx</pre>"),
        ('[a](https://x.cn/?a=1&b="2")', '<a href="https://x.cn/?a=1&amp;b=&quot;2&quot;">a</a>'),
        ("| a | b |\n|---|:-:|\n| 1 | 2 | 3 |", "| a | b |\n| 1 | 2 | 3 |"),
    ],
)
def test_markdown_becomes_telegram_html(markdown, html):
    assert render(markdown, TELEGRAM) == [html]


@pytest.mark.parametrize("markup", [FEISHU, WECHAT])
def test_chinese_bold_is_written_so_that_commonmark_sees_it(markup):
    [part] = render("**粗体：**works", markup)
    assert COMMONMARK.renderInline(part) == "<strong>粗体</strong>：works"


@every_markup
def test_links_and_images_keep_their_addresses(name):
    [part] = render("[a](https://x.cn/1) ![b](https://x.cn/2) <https://x.cn/3>", MARKUPS[name])
    assert re.findall(r"https://x.cn/(\d)", part) == ["1", "2", "3"]
    assert "![" not in part


def test_an_address_longer_than_a_message_is_still_all_there():
    url = "https://x.cn/" + "a" * 5000
    assert url in "".join(render(f"[here]({url})", TELEGRAM))


def test_deeply_nested_text_is_not_dropped():
    assert "bottom" in render("> - " * 40 + "bottom", PLAIN)[0]


def test_a_long_paragraph_is_cut_after_a_sentence_and_stays_bold():
    parts = render("**" + "今天喝了龙井，很香。" * 30 + "**", replace(TELEGRAM, limit=100))
    assert len(parts) == 4
    assert all(re.fullmatch("<b>(今天喝了龙井，很香。)+</b>", part) for part in parts)


@pytest.mark.parametrize("character", [FAMILY, "🇨🇳", "e\u0301", "👍🏽"])
def test_a_cut_never_falls_inside_a_character(character):
    parts = render(character * 3000, TELEGRAM)
    assert "".join(parts) == character * 3000
    assert {shown_text(part).replace(character, "") for part in parts} == {""}


def test_a_code_block_that_fits_a_message_moves_to_the_next_one_whole():
    code = "```py\n" + "x = 1\n" * 100 + "```"
    assert render("word " * 300 + "\n\n" + code, WECHAT)[1] == code


def test_a_code_block_too_long_for_a_message_is_fenced_again_with_its_indentation():
    lines = [f"    step({number})" for number in range(400)]
    parts = render("```py\n" + "\n".join(lines) + "\n```", WECHAT)
    fences = [token for part in parts for token in tokens(part)]
    assert len(parts) > 1
    assert [fence.info for fence in fences] == ["py"] * len(parts)
    assert "".join(fence.content for fence in fences).splitlines() == lines


@every_markup
@settings(max_examples=300)
@given(reply=replies, limit=st.integers(80, 300))
def test_every_part_fits_and_no_word_is_lost(name, reply, limit):
    markup = replace(MARKUPS[name], limit=limit)
    reply = reply.replace("``", "`` ").replace("~~~", "~~~ ")  # a language's name is not shown
    reply = re.sub(r"(`` `?[ \t]*)(?=\S)", r"\1。", reply)
    parts = render(reply, markup)
    assert all(part.strip() and markup.size(part) <= limit for part in parts)
    assert bool(parts) == bool(reply.strip())
    read = "".join(as_read(part, name) for part in parts)
    assert re.findall("[茶Zé]", read) == re.findall("[茶Zé]", reply)


@settings(max_examples=500)
@given(reply=replies, limit=st.integers(80, 300))
def test_no_reply_becomes_a_tag_or_an_image_on_feishu(reply, limit):
    for part in render(reply, replace(FEISHU, limit=limit)):
        assert "<at" not in part
        assert not {token.type for token in tokens(part)} & {"html_inline", "html_block", "image"}


@every_markup
@given(reply=st.text(st.characters()))
def test_any_text_at_all_can_be_sent(name, reply):
    parts = render(reply + "\ud83d", MARKUPS[name])
    assert "".join(parts).encode()


def test_a_chatty_reply_is_sent_as_bubbles():
    assert bubbles("回来啦？\n\n茶还**热**着。\n\nSit.", 3) == [
        "回来啦？",
        "茶还**热**着。",
        "Sit.",
    ]


@pytest.mark.parametrize(
    "reply",
    [
        "one line",
        "a\n\nb\n\nc\n\nd",
        "Steps\n\n- a\n- b",
        "Run\n\n```\na\n\nb\n```",
        "# Title\n\ntext",
        "Short.\n\n" + "long " * 50,
        "Here\n\n| a |\n|---|\n| 1 |",
    ],
)
def test_any_other_reply_stays_one_message(reply):
    assert bubbles(reply, 3) == [reply]
