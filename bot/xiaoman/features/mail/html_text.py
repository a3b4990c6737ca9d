"""The text of an HTML mail. An article extractor would drop its tables and short lines."""

import re

from lxml import etree, html

UNSEEN = ("head", "script", "style", "title")
HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
BLOCKS = (
    *("p", "div", "br", "tr", "li", "blockquote", "pre", "hr", "h1", "h2", "h3", "h4", "h5", "h6"),
    *("table", "ul", "ol", "dt", "dd", "center", "section", "article", "header", "footer"),
)
# lxml stops reading at these. A mail app goes on, and gateways add their banners as whole pages.
PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)


def text_of_html(markup: str) -> str:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = etree.fromstring(f"<html>{PAGE_END.sub('<br>', markup)}".encode(), parser)
    pieces: list[str] = []
    walk, in_pre = etree.iterwalk(root, events=("start", "end")), 0
    for event, element in walk:
        in_pre += (element.tag == "pre") * (1 if event == "start" else -1)
        if event == "start" and (element.tag in UNSEEN or HIDDEN.search(element.get("style", ""))):
            walk.skip_subtree()
            continue
        if element.tag in BLOCKS:
            pieces.append("\n")
        elif event == "end" and element.tag in ("td", "th") and element.getnext() is not None:
            pieces.append(" | ")
        elif event == "end" and (href := element.get("href", "")).startswith("http"):
            pieces.append("" if href == element.text else f" ({href}) ")
        elif event == "start" and element.tag in ("sup", "s", "del", "strike"):
            pieces.append("^" if element.tag == "sup" else "~~")
        elif element.tag in ("s", "del", "strike"):
            pieces.append("~~")
        text = (element.text if event == "start" else element.tail) or ""
        pieces.append(text if in_pre else text.replace("\n", " "))
    lines = (" ".join(line.split()) for line in "".join(pieces).split("\n"))
    return "\n".join(line for line in lines if line.strip("| "))
