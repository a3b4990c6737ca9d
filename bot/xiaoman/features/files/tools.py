"""The file tools."""

from asyncio import to_thread
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from xiaoman.component import component
from xiaoman.feature import Turn
from xiaoman.features.files import reading
from xiaoman.messaging.replies import Replies
from xiaoman.settings.sections.permissions import PermissionSettings
from xiaoman.workspace.documents.reading import PICTURES, DocumentReader
from xiaoman.workspace.files import diff, disk, editing, text
from xiaoman.workspace.files.editor import Editor, OpenFile
from xiaoman.workspace.files.search import FileSearch
from xiaoman.workspace.files.workspace import Workspace
from xiaoman.workspace.permissions.decision import is_denied
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, ToolFailure, tool

MEGABYTES_TO_EDIT = 5
TABLES = (".csv", ".tsv")


@component
class FileTools:
    """What the file tools work with in one turn."""

    editor: Editor
    turn: Turn
    permissions: PermissionSettings
    replies: Replies
    seen: dict[Path, str | None]
    """The digest of each file as the model last read or wrote it."""

    @property
    def workspace(self) -> Workspace:
        return self.editor.workspace

    def search(self, *tool_names: str) -> FileSearch:
        """It leaves out each file that the owner's rules keep from one of these tools."""

        def may_read(name: str) -> bool:
            return not any(is_denied(self.permissions, each, "files", name) for each in tool_names)

        return FileSearch(self.workspace, may_read)

    def page(self, given: str, first: int, size: int) -> str:
        """One page of a file. A CSV's encoding is named, since a script must be told it."""
        data = self.workspace.read(given)
        self.seen[self.workspace.readable(given)] = disk.digest(data)
        _refuse_document(given, data)
        file = text.decode(data, given)
        is_named = given.lower().endswith(TABLES) and file.encoding != "utf-8"
        return f"[Encoding: {file.encoding}]\n" * is_named + reading.page(file.content, first, size)


@dataclass(frozen=True)
class PendingWrite:
    """A file's new bytes, and the diff that the owner approves."""

    file: OpenFile
    data: bytes
    diff: str

    @property
    def intent(self) -> Intent:
        return Intent(Risk.WRITE, self.file.name, self.diff)


def _refuse_document(name: str, data: bytes) -> None:
    if data and name.lower().endswith((".pdf", ".docx", ".xlsx", ".pptx")):
        raise ToolFailure(f"{name} is not a text file; use read_document or edit_document")


async def _prepare(file: OpenFile, change: Callable[[str], str]) -> PendingWrite:
    def work() -> PendingWrite:
        if len(file.data or b"") > MEGABYTES_TO_EDIT * 2**20:
            raise ToolFailure(f"{file.name} is past the limit for edits, {MEGABYTES_TO_EDIT} MB")
        _refuse_document(file.name, file.data or b"")
        old = text.decode(file.data or b"", file.name)
        new = change(old.content)
        shown = diff.unified(file.name, None if file.data is None else old.content, new)
        return PendingWrite(file, old.encode(new), shown)

    return await to_thread(work)


async def _written(tools: FileTools, path: str, content: str) -> PendingWrite:
    file = await tools.editor.open(path)
    now = await to_thread(disk.digest, file.data)
    if now and tools.seen.get(file.path, now) != now:
        raise disk.FileChanged(file.path)
    return await _prepare(file, lambda old: editing.rewrite(old, content))


async def _edited(
    tools: FileTools, path: str, old: str, new: str, everywhere: bool
) -> PendingWrite:
    file = await tools.editor.open(path)
    if file.data is None:
        raise ToolFailure(f"there is no file {path}")
    return await _prepare(file, lambda content: editing.replace(content, old, new, everywhere))


async def _reads(tools: FileTools, path: str, **_: object) -> Intent:
    return Intent(Risk.READ, tools.workspace.name(await to_thread(tools.workspace.readable, path)))


async def _searches(tools: FileTools, pattern: str, files: str | None = None) -> Intent:
    return Intent(Risk.READ, files or pattern)


async def _writes(tools: FileTools, path: str, content: str) -> Intent:
    return (await _written(tools, path, content)).intent


async def _edits(tools: FileTools, path: str, old: str, new: str, everywhere: bool) -> Intent:
    return (await _edited(tools, path, old, new, everywhere)).intent


# Anyone may have written what a file says, so it counts as text from outside.
@tool(effect=Effect.READ, family="files", intent=_reads, foreign=True, parallel=True)
async def read_file(tools: FileTools, path: str, line: Annotated[int, Field(ge=1)] = 1) -> str:
    """Read a page of a text file, from that line on."""
    if path.lower().endswith(PICTURES):  # a model that cannot see gets its text with the request
        file = await to_thread(tools.workspace.readable, path)
        return await DocumentReader(tools.workspace.home.media, sees=True).read(file)
    return await to_thread(tools.page, path, line, tools.turn.page_bytes)


@tool(effect=Effect.IDEMPOTENT, family="files", intent=_writes)
async def write_file(tools: FileTools, path: str, content: str) -> str:
    """Make a text file, or replace all of one."""
    write = await _written(tools, path, content)
    await tools.editor.save(write.file, write.data)
    tools.seen[write.file.path] = disk.digest(write.data)
    return f"Wrote {write.file.name}, {len(write.data):,} bytes."


@tool(effect=Effect.ONCE, family="files", intent=_edits)
async def edit_file(
    tools: FileTools, path: str, old: str, new: str, everywhere: bool = False
) -> str:
    """Replace exact text in a file. `old` must occur once, unless `everywhere`."""
    write = await _edited(tools, path, old, new, everywhere)
    await tools.editor.save(write.file, write.data)
    if tools.seen.get(write.file.path) == disk.digest(write.file.data):
        tools.seen[write.file.path] = disk.digest(write.data)
    return f"Edited {write.file.name}."


@tool(effect=Effect.READ, family="files", intent=_searches, foreign=True, parallel=True)
async def glob(tools: FileTools, pattern: str) -> str:
    """List the files in a folder, or those that match a pattern: `*.md`, `src/**/*.{js,ts}`."""
    return await to_thread(tools.search("glob").names, pattern)


@tool(effect=Effect.READ, family="files", intent=_searches, foreign=True, parallel=True)
async def grep(tools: FileTools, pattern: str, files: str = ".") -> str:
    """Find lines by regex; `(?i)` ignores case. `files` is a file, a folder or a glob."""
    return await to_thread(tools.search("grep", "read_file").lines, pattern, files)


@tool(effect=Effect.ONCE, family="files", intent=_reads)
async def send_file(tools: FileTools, path: str) -> str:
    """Send a file to the user, in the chat where they asked."""
    file = await to_thread(tools.workspace.readable, path)
    try:
        if (await to_thread(file.stat)).st_size > disk.MEGABYTES * 2**20:
            raise ToolFailure(f"{path} is larger than the limit of {disk.MEGABYTES} MB")
        if await tools.replies.send_file(tools.turn.asker, file):
            return f"{file.name} is on its way."
    except OSError as error:
        raise ToolFailure(f"cannot send {path}: {error.strerror}") from None
    return f"The user is at this machine, so nothing is sent. Give them the path: {file}"


TOOLS = (read_file, write_file, edit_file, glob, grep, send_file)
