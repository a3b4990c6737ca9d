"""A turn's note about files: where the workspace is, and the text of each file named with `@`."""

import contextlib
import re
from collections.abc import Iterator

from xiaoman.features.files.tools import FileTools
from xiaoman.workspace.permissions.decision import is_denied
from xiaoman_harness.messages import FOREIGN
from xiaoman_harness.tools import ToolFailure

WORKSPACE = "[Your workspace is "
MENTION = re.compile(r'(?<![A-Za-z0-9_.+-])[@＠](?:["“]([^"“”\n]{1,200})["”]|([^\s@＠]{1,200}))')
MOST_MENTIONS, MOST_FILES = 20, 5


def note(tools: FileTools) -> str:
    names = list(dict.fromkeys(_mentioned(tools)))[:MOST_FILES]
    size = 2 * tools.turn.page_bytes // max(2, len(names))
    return "\n".join([*_workspace(tools), *(_quoted(tools, name, size) for name in names)])


def _workspace(tools: FileTools) -> Iterator[str]:
    """Says where it is, unless the prompt already does."""
    line = f"{WORKSPACE}{tools.workspace.real_root}. Paths and commands start there.]"
    notes = reversed(tools.turn.earlier_notes)
    if line not in next((note for note in notes if WORKSPACE in note), ""):
        yield line


def _mentioned(tools: FileTools) -> Iterator[str]:
    for quoted, bare in MENTION.findall(tools.turn.text)[:MOST_MENTIONS]:
        name = _longest_file(tools, quoted or bare)
        if name and not is_denied(tools.permissions, "read_file", "files", name):
            yield name


def _longest_file(tools: FileTools, words: str) -> str | None:
    """The longest file name that `words` start with. Punctuation or Chinese may follow it."""
    ends = [match.start() for match in re.finditer(r"(?a)[^\w/.-]|\.(?!\w)|$", words)]
    for end in reversed(ends):
        with contextlib.suppress(ToolFailure):
            return tools.workspace.name(tools.workspace.readable(words[:end]))
    return None


def _quoted(tools: FileTools, name: str, size: int) -> str:
    try:
        page = tools.page(name, 1, size)
    except ToolFailure as error:
        return f"[They named a file, but {error}.]"
    if len(page.encode()) > size + 100:  # one very long line
        page = page.encode()[:size].decode(errors="ignore") + "\n[Cut here; use read_file.]"
    return f"[The file {name}:]\n{FOREIGN}\n{page}\n[End of {name}]"
