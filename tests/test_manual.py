"""The manual's links lead somewhere."""

import re
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "benchmarks/README.md"]


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links_in(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in inline)
    return [unquote(target) for target in targets if target and ":" not in target]


def anchors_in(page):
    """As GitHub makes them."""
    tokens = tokens_of(page)
    titles = (tokens[at + 1].content for at, x in enumerate(tokens) if x.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors_in(target))


def test_every_link_leads_to_a_file_and_a_heading():
    links = [(page, link) for page in PAGES for link in links_in(page)]

    assert len(links) > len(PAGES)
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []


def test_the_index_has_every_page():
    listed = {link.partition("#")[0] for link in links_in(ROOT / "docs/README.md")}

    assert {page.name for page in ROOT.glob("docs/*.md")} - listed == {"README.md"}
