"""Breaks a reply into messages."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from xiaoman_adapters.markdown.blocks import Block, TextRun, parse
from xiaoman_adapters.markdown.markups import Markup
from xiaoman_adapters.markdown.writing import adapt, write

LONGEST_BUBBLE = 200

_BREAKS = [
    re.compile(pattern)
    for pattern in (r"\n", r"[。！？…]+[”’」）]*|[.!?][\"')]* ", r"[，；、：]|[,;:] ", r"\s")
]
"""Where a cut reads well, best first."""


def render(markdown: str, markup: Markup) -> list[str]:
    """The reply as messages that each fit and have valid markup. Only a blank one gives none."""
    markdown = markdown.encode(errors="replace").decode()  # half an emoji cannot be sent
    blocks = [adapt(block, markup) for block in parse(markdown)]
    return _pack(blocks, markup) or _pack([adapt(Block([TextRun(markdown)]), markup)], markup)


def bubbles(markdown: str, most: int) -> list[str]:
    """Up to `most` short, plain paragraphs as one piece each; any other reply as a whole."""
    if most < 2 or "\n" not in markdown or len(markdown) > most * LONGEST_BUBBLE:
        return [markdown]
    from xiaoman_adapters.markdown.syntax import block_tokens

    tokens = block_tokens(markdown)
    pieces = [token.content for token in tokens if token.type == "inline"]
    is_chatty = all(token.tag in ("p", "") for token in tokens) and all(
        len(piece) <= LONGEST_BUBBLE and not piece.startswith("|") for piece in pieces
    )
    return pieces if is_chatty and 1 < len(pieces) <= most else [markdown]


def _pack(blocks: list[Block], markup: Markup) -> list[str]:
    parts: list[list[str]] = []
    room = 0
    for block in blocks:
        for number, piece in enumerate(_pieces(block, markup)):
            size = markup.size(block.gap + piece)
            if number or size > room:
                parts.append([piece if block.language is not None else piece.lstrip(" ")])
                room = markup.limit - markup.size(piece)
            else:
                parts[-1] += block.gap, piece
                room -= size
    return ["".join(part) for part in parts]


def _pieces(block: Block, markup: Markup) -> Iterator[str]:
    """The block, written: whole if it fits a message."""
    whole = write(block, markup)
    return filter(None, [whole] if markup.size(whole) <= markup.limit else _cut(block, markup))


def _cut(block: Block, markup: Markup) -> Iterator[str]:
    text = "".join(run.text for run in block.runs)
    edges = [0, *accumulate(len(run.text) for run in block.runs)]

    def written(start: int, end: int) -> str:
        end -= text[end - 1] == "\n"
        runs = [
            block.runs[at]._replace(text=text[max(start, edges[at]) : min(end, edges[at + 1])])
            for at in range(bisect_right(edges, start) - 1, bisect_left(edges, end))
        ]
        rest = block._replace(indent="", marker="") if start else block
        return write(rest._replace(runs=runs), markup)

    start = 0
    while start < len(text):
        span = markup.limit
        while True:  # marks and escapes take room too, so shorten it until it fits
            end = start + _best_break(text[start : start + span + 1], span)
            size = markup.size(piece := written(start, end))
            if size <= markup.limit or span == 1:
                break
            span = max(1, (end - start) * markup.limit // size)
        yield piece
        start = end


def _best_break(text: str, most: int) -> int:
    """The best place to cut `text`, no later than `most`."""
    if len(text) <= most:
        return len(text)
    import regex  # only long replies need it

    whole_characters = set(accumulate(map(len, regex.findall(r"\X", text))))
    for pattern in _BREAKS:
        ends = {found.end() for found in pattern.finditer(text, most // 3, most)} & whole_characters
        if ends:
            return max(ends)
    return max(whole_characters - {len(text)}, default=most)
