"""Writes one block in a platform's markup."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from xiaoman_adapters.markdown.blocks import Block, Style, TextRun
from xiaoman_adapters.markdown.markups import Markup

_TABLE_RULE = re.compile(r"\n(?=[^\n]*\|)(?=[^\n]*--)[-:| ]+(?=\n)")
_WORD = re.compile(r"([^\s\u3000-\u9fff\uff00-\uffef]+)")


def adapt(block: Block, markup: Markup) -> Block:
    """The block with only what this markup can show. Do this before cutting it."""
    if block.language is not None:
        return block
    runs = (adapted for run in block.runs for adapted in _adapt(run, markup))
    return block._replace(runs=_merged(runs), marker=block.marker.replace("-", markup.bullet))


def write(block: Block, markup: Markup) -> str:
    if block.language is not None:
        code = "".join(run.text for run in block.runs)
        return markup.code_block(code, block.language) if code.strip() else ""
    text = "".join(_write(run, markup) for run in block.runs).strip()
    if not (text or block.marker):
        return ""
    margin = " " * len(block.indent + block.marker)
    text = block.indent + block.marker + text.replace("\n", "\n" + margin)
    return markup.quote(text) if block.quoted else text


def _adapt(run: TextRun, markup: Markup) -> Iterator[TextRun]:
    if run.url and (not markup.link or markup.size(markup.link("", run.url)) > markup.limit // 2):
        run = TextRun(f"{run.text} ({run.url})")
    if run.style is Style.CODE:
        yield run
        return
    if not markup.has_tables and "|" in run.text:
        run = run._replace(text=_TABLE_RULE.sub("", run.text))
    if markup.unescapable and markup.unescapable.search(run.text):
        for word in _WORD.split(run.text):
            is_risky = markup.unescapable.search(word)
            yield TextRun(word, Style.CODE) if is_risky else run._replace(text=word)
    else:
        yield run


def _merged(runs: Iterable[TextRun]) -> list[TextRun]:
    """Neighbours of one style as one run, or their marks would run together."""
    alike = groupby((run for run in runs if run.text), lambda run: (run.style, run.url))
    return [TextRun("".join(run.text for run in group), *look) for look, group in alike]


def _write(run: TextRun, markup: Markup) -> str:
    if run.url and markup.link:
        return markup.link(run.text, run.url)
    if run.text.isspace():
        return run.text
    return markup.styles.get(run.style, markup.escape)(run.text)
