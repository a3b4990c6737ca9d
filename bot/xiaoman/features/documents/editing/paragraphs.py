"""Rewrites a Word or PowerPoint paragraph. Words that stay keep their formatting."""

import copy
import itertools
import re
from difflib import SequenceMatcher

from xiaoman.features.documents.editing.package import Node, made, remove, tag
from xiaoman.workspace.documents.symbols import (
    LOWERED,
    PLAIN,
    RAISED,
    SUBSCRIPT,
    SUPERSCRIPT,
    scripted,
)
from xiaoman_harness.tools import ToolFailure

SIGNS = {"tab": "\t", "br": "\n", "noBreakHyphen": "-"}
FLAT = str.maketrans(RAISED + LOWERED, PLAIN.replace("−", "-") * 2)
TOKEN = re.compile(r"[A-Za-z]+|[0-9]+|.", re.S)
MOST_COMPARED = 2000  # tokens; difflib's time grows faster than the text
# What a paragraph may hold beside its words, and must not lose.
ANCHORED = (
    "sectPr", "drawing", "pict", "object", "footnoteReference", "endnoteReference",
    "commentReference", "fldChar", "bookmarkStart", "bookmarkEnd", "oMath", "br", "del",
)  # fmt: skip
SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def text_of(paragraph: Node) -> str:
    return "".join(map(_shown, _pieces(paragraph)))


def replace(paragraph: Node, start: int, end: int, new: str) -> None:
    """A line break in `new` begins another paragraph, unless the old text had one too."""
    text = text_of(paragraph)
    old = text[start:end]
    first, *others = [new] if "\n" in old else new.split("\n")
    if others:  # what follows the passage moves to the last of the new paragraphs
        others[-1] += text[end:]
        for line in reversed([line for line in others if line.strip()]):
            paragraph.addnext(like(paragraph, line))
        _splice(paragraph, end, len(text), "")
    for left, right, words in reversed(_differences(old, first)):
        _splice(paragraph, start + left, start + right, words)
    is_bare = not any(tag(each) in ANCHORED for each in paragraph.iter())
    if not text_of(paragraph) and is_bare and _is_one_of_several(paragraph):
        remove(paragraph)


def like(paragraph: Node, text: str) -> Node:
    """A new paragraph with the style, numbering and main font of this one."""
    new = made(paragraph, "p")
    new.extend(map(copy.deepcopy, paragraph.findall("{*}pPr")))
    for section in new.findall(".//{*}sectPr"):
        remove(section)
    run = made(paragraph, "r")
    if pieces := [each for each in _pieces(paragraph) if tag(each) == "t"]:
        main = max(pieces, key=lambda each: len(each.text or "")).getparent()
        run.extend(map(copy.deepcopy, main.findall("{*}rPr")))
    run.append(words := made(paragraph, "t"))
    _set(words, text)
    new.append(run)
    return new


def _is_one_of_several(paragraph: Node) -> bool:
    """Whether it has a sibling paragraph. A cell or a text box must keep one."""
    neighbours = paragraph.getnext(), paragraph.getprevious()
    return any(each is not None and tag(each) == "p" for each in neighbours)


def _differences(old: str, new: str) -> list[tuple[int, int, str]]:
    before, after = TOKEN.findall(old), TOKEN.findall(new)
    if max(len(before), len(after)) > MOST_COMPARED:
        return [(0, len(old), new)]
    offsets = [0, *itertools.accumulate(map(len, before))]
    steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return [
        (offsets[a], offsets[b], "".join(after[c:d]))
        for kind, a, b, c, d in steps
        if kind != "equal"
    ]


def _splice(paragraph: Node, start: int, end: int, words: str) -> None:
    pieces = _pieces(paragraph)
    offsets = [0, *itertools.accumulate(len(_shown(each)) for each in pieces)]
    spans = list(zip(pieces, offsets, offsets[1:], strict=False))
    # New words take the look of those that they replace, or else of those before them.
    hosts = [
        (not (left <= start < right and start < end), bool(_position(piece)), number)
        for number, (piece, left, right) in enumerate(spans)
        if tag(piece) == "t" and left <= end and start <= right
    ]
    host = pieces[min(hosts)[2]] if hosts else None
    if host is not None and _position(host) and (plain := words.lstrip(RAISED + LOWERED)):
        words = words.removesuffix(plain)
        _beside(host, plain, is_after=bool(words) or start > offsets[min(hosts)[2]])
    elif host is None and words:
        _append(paragraph, words, [piece for piece, _, right in spans if right <= start])
    for piece, left, right in spans:
        if piece is not host and not (left < end and start < right):
            continue
        if tag(piece) != "t":
            remove(piece)
            continue
        text = piece.text or ""
        inserted = "" if piece is not host else words.translate(FLAT) if _position(piece) else words
        _set(piece, text[: max(start - left, 0)] + inserted + text[max(end - left, 0) :])


def _beside(raised: Node, words: str, is_after: bool) -> None:
    """Puts plain words into a run of their own, next to a raised or lowered one."""
    run = made(raised, "r")
    run.extend(map(copy.deepcopy, raised.getparent().findall("{*}rPr")))
    for look in run:
        look.attrib.pop("baseline", None)
        for shift in look.findall("{*}vertAlign"):
            remove(shift)
    run.append(text := made(raised, "t"))
    _set(text, words)
    (raised.getparent().addnext if is_after else raised.getparent().addprevious)(run)


def _append(paragraph: Node, words: str, before: list[Node]) -> None:
    """For a place with no run of text, such as an empty cell or the end of a tab."""
    run = like(paragraph, words)[-1]
    if before:
        last = before[-1]
        (last.getparent() if tag(last.getparent()) == "r" else last).addnext(run)
    else:
        paragraph.insert(len(paragraph.findall("{*}pPr")), run)


def _set(text: Node, words: str) -> None:
    if "\n" in words:
        raise ToolFailure("a passage with a line break cannot get more; change one line at a time")
    text.text = words
    if "wordprocessingml" in text.tag:
        text.set(SPACE, "preserve")


def _pieces(parent: Node) -> list[Node]:
    """Its own text, without that of text boxes, equations and what was deleted."""
    pieces = []
    for child in parent:
        if tag(child) == "t" or tag(child) in SIGNS:
            pieces.append(child)
        elif tag(child) not in ("pPr", "del", "moveFrom", "txbxContent", "oMath", "rt"):
            pieces += _pieces(child)
    return pieces


def _shown(piece: Node) -> str:
    """The piece's text as the reader shows it, unless that would change its length."""
    text = SIGNS.get(tag(piece)) or piece.text or ""
    shown = scripted(text, _position(piece))
    return shown if len(shown) == len(text) else text


def _position(piece: Node) -> str:
    if (look := piece.getparent().find("{*}rPr")) is None:
        return ""
    if shift := float(look.get("baseline", "0").rstrip("%")):
        return SUPERSCRIPT if shift > 0 else SUBSCRIPT
    values = (value for each in look.findall("{*}vertAlign") for value in each.attrib.values())
    return next((str(value) for value in values if value != "baseline"), "")
