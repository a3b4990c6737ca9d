"""The tool that reads a file which a member has posted. The file is not kept."""

import asyncio
import contextlib
import tempfile
from collections.abc import Mapping
from pathlib import Path

from xiaoman.component import component
from xiaoman.features.groups.recap import MOST_LINES
from xiaoman.home.text_files import decode
from xiaoman.messaging.connection import ChannelConnection
from xiaoman.session import media
from xiaoman_adapters.channel import ChannelError, MediaKind
from xiaoman_harness.clock import Clock
from xiaoman_harness.tools import Effect, ToolFailure, tool
from xiaoman_memory import inbox
from xiaoman_memory.database import Database
from xiaoman_memory.inbox import InboxMessage, StoredAttachment
from xiaoman_memory.words import bare

DOCUMENTS = (".pdf", ".docx", ".xlsx", ".pptx")
LONGEST_TEXT = 2**20


@component
class PostedFiles:
    """The files of the last day in the group of one message."""

    database: Database
    clock: Clock
    connections: Mapping[str, ChannelConnection]
    asker: InboxMessage

    async def find(self, name: str) -> StoredAttachment:
        since = self.asker.at - inbox.TALK_KEPT_SECONDS
        said = await self.database.read(inbox.said_since, self.asker.session, since, MOST_LINES)
        files = [x for each in said for x in each.attachments if x.kind == MediaKind.FILE][::-1]
        exact = (x for x in files if bare(x.name) == bare(name))
        if found := next(exact, None) or next(
            (x for x in files if bare(name) in bare(x.name)), None
        ):
            return found
        raise ToolFailure("nobody has posted a file of that name here in the last day")


@tool(effect=Effect.READ, family="documents", foreign=True, timeout=240)
async def read_posted_file(posted: PostedFiles, name: str) -> str:
    """Read a document or a text file that was posted here."""
    file = await posted.find(name)
    try:
        channel = await posted.connections[posted.asker.channel].channel()
        data = await media.download(channel, file, posted.clock)
    except ChannelError as error:
        raise ToolFailure(f"it could not be fetched: {error}") from None
    if (suffix := Path(file.name).suffix.lower()) in DOCUMENTS:
        return await _document_text(data, suffix)
    with contextlib.suppress(ValueError):
        if len(data) <= LONGEST_TEXT:
            return (await asyncio.to_thread(decode, data)).content
    raise ToolFailure("only PDF, Word, Excel, PowerPoint, and text of up to 1 MB can be read")


async def _document_text(data: bytes, suffix: str) -> str:
    from xiaoman.workspace.documents.reading import DocumentReader

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, f"posted{suffix}")
        await asyncio.to_thread(path.write_bytes, data)
        return str(await DocumentReader(Path(folder), sees=False).read(path))
