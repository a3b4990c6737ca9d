"""Editing text. The model writes LF line ends, and the file keeps the ones that it has."""

from itertools import chain, repeat

from xiaoman.workspace.files.diff import changes
from xiaoman.workspace.files.text import lines, with_lf
from xiaoman_harness.tools import ToolFailure

MOST_REPLACEMENTS = 10_000
MOST_CHARACTERS = 30_000_000


def replace(content: str, old: str, new: str, everywhere: bool) -> str:
    old, new = with_lf(old), with_lf(new)
    if not old or old == new:
        raise ToolFailure("old must not be empty, nor the same as new")
    count = with_lf(content).count(old)
    if not count:
        raise ToolFailure("old is not in the file; read it, and copy the text exactly")
    if count > 1 and not everywhere:
        raise ToolFailure(f"old is there {count} times; add text around it, or set everywhere")
    if count > MOST_REPLACEMENTS or count * len(new) > MOST_CHARACTERS:
        raise ToolFailure(f"{count:,} such replacements are too much for one edit")

    pieces, position, usual = [], 0, _usual_end(content)
    *befores, _ = with_lf(content).split(old)
    for before in befores:
        start = _skip(content, position, before)
        end = _skip(content, start, old)
        here = _end_of_line(content, start) if "\n" in new else usual
        pieces += [content[position:start], _with_ends(new, content[start:end], here or usual)]
        position = end
    return "".join(pieces) + content[position:]


def rewrite(content: str, new: str) -> str:
    """Replaces the whole text. New text that contains a CRLF is used unchanged."""
    return new if "\r\n" in new else _with_ends(new, content, _usual_end(content))


def _with_ends(new: str, old: str, end: str) -> str:
    """Gives each line of `new` the line end that it had in `old`, or else `end`."""
    if "\n" not in new or ("\r\n" not in old and end == "\n"):
        return new
    olds, news = lines(old), lines(new)
    pieces = []
    for _, old_start, old_stop, start, stop in changes([*map(with_lf, olds)], news):
        replaced = (line for line in olds[old_start:old_stop] if line.endswith("\n"))
        ends = chain(("\r\n" if line.endswith("\r\n") else "\n" for line in replaced), repeat(end))
        pieces += [line.replace("\n", next(ends)) for line in news[start:stop]]
    return "".join(pieces)


def _skip(content: str, position: int, seen: str) -> int:
    """Where the text that the model sees as `seen`, from `position` on, really ends."""
    for line in lines(seen):
        position += len(line)
        position += line[-1] == "\n" and content[position - 1] == "\r"
    return position


def _end_of_line(content: str, position: int) -> str | None:
    at = content.find("\n", position)
    return None if at < 0 else "\r\n" if content[at - 1 : at] == "\r" else "\n"


def _usual_end(content: str) -> str:
    return "\r\n" if content.count("\r\n") * 2 > content.count("\n") else "\n"
