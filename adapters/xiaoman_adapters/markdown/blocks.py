"""Parses Markdown into a flat list of blocks, which can be cut anywhere and stay valid.

Most chat replies are one plain line, so the parser is imported when a reply first needs it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it.token import Token

RULE = "———"

_LANGUAGE = re.compile(r"[\w+#.-]{0,20}", re.ASCII)
_INLINE_MARKS = re.compile(r"[*`\[<\\]|~~")
_ONE_PLAIN_LINE = re.compile(r"(?!\d+[.)]\s)[^\W_][^\r\n\0]*")


class Style(Enum):
    """An inline text style."""

    PLAIN = auto()
    BOLD = auto()
    ITALIC = auto()
    STRUCK = auto()
    CODE = auto()
    LINK = auto()


_EMPHASIS = {"s": Style.STRUCK, "strong": Style.BOLD, "em": Style.ITALIC}
"""By tag. Text has one style, the first of these: not every platform can nest them."""


class TextRun(NamedTuple):
    """A stretch of text in one style."""

    text: str
    style: Style = Style.PLAIN
    url: str = ""


class Block(NamedTuple):
    """A paragraph, heading, list item or code block."""

    runs: list[TextRun]
    gap: str = "\n"
    """The line breaks between it and the block before."""
    indent: str = ""
    marker: str = ""
    """The bullets or numbers of the list items that it begins."""
    quoted: bool = False
    language: str | None = None
    """None unless it is a code block."""


def parse(markdown: str) -> Iterator[Block]:
    if _ONE_PLAIN_LINE.fullmatch(markdown):
        yield Block(list(_runs(markdown.rstrip())))
        return
    from xiaoman_adapters.markdown.syntax import block_tokens

    items: list[str] = []  # the marker of each open list item
    begun = quotes = last_line = 0  # `begun` of those items have shown their marker
    heading = False
    for token in block_tokens(markdown):
        if token.type == "list_item_open":
            items.append(f"{token.info}{token.markup} " if token.info else "- ")
        elif token.type == "list_item_close":
            items.pop()
            begun = min(begun, len(items))
        elif token.tag == "blockquote":
            quotes += token.nesting
        elif token.type.startswith("heading"):
            heading = token.nesting > 0
        elif token.map and not token.nesting:
            gap = "\n\n" if token.map[0] > last_line else "\n"
            indent, marker = " " * len("".join(items[:begun])), "".join(items[begun:])
            begun, last_line = len(items), token.map[1]
            if token.tag == "code":
                if marker:
                    yield Block([], gap, indent, marker)
                yield _code(token, gap)
            else:
                runs = [TextRun(RULE)] if token.tag == "hr" else list(_runs(token.content, heading))
                yield Block(runs, gap, indent, marker, quoted=quotes > 0)


def _code(token: "Token", gap: str) -> Block:
    language, code = token.info.strip(), token.content.strip("\n")
    if not (code and _LANGUAGE.fullmatch(language)):  # the text began on the fence's own line
        language, code = "", f"{language}\n{code}".strip("\n")
    return Block([TextRun(code)], gap, language=language)


def _runs(text: str, bold: bool = False) -> Iterator[TextRun]:
    if not _INLINE_MARKS.search(text):
        yield TextRun(text, Style.BOLD if bold else Style.PLAIN)
        return
    from xiaoman_adapters.markdown.syntax import inline_tokens

    depth = Counter(strong=int(bold))
    tokens = iter(inline_tokens(text))
    for token in tokens:
        if token.type == "link_open":
            yield from _link(token, _label(tokens))
        elif token.type == "image":
            yield from _link(token, token.content)
        elif token.type == "code_inline":
            yield TextRun(token.content, Style.CODE)
        elif token.nesting:
            depth[token.tag] += token.nesting
        elif token.content:
            styles = (style for tag, style in _EMPHASIS.items() if depth[tag])
            yield TextRun(token.content, next(styles, Style.PLAIN))


def _label(tokens: Iterator["Token"]) -> str:
    """The text up to the end of the open link."""
    words, depth = [], 1
    for token in tokens:
        if token.tag == "a" and not (depth := depth + token.nesting):
            break
        words.append(
            f"{token.content} {token.attrs['src']}" if token.tag == "img" else token.content
        )
    return "".join(words)


def _link(token: "Token", label: str) -> Iterator[TextRun]:
    url = str(token.attrs.get("href") or token.attrs.get("src") or "")
    if url and label.strip() and label not in (url, url.removeprefix("mailto:")):
        yield TextRun(label, Style.LINK, url)
    else:
        yield TextRun(label.strip() or url)
    if title := token.attrs.get("title"):
        yield TextRun(f" ({title})")
