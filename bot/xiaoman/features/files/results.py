"""The documents that an unattended job has made, which go with its report."""

import asyncio
import contextlib
from pathlib import Path

from xiaoman.features.files.tools import FileTools
from xiaoman.workspace.files import disk
from xiaoman.workspace.permissions.decision import is_denied
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory import file_changes, transcript

MOST_FILES = 5
DOCUMENTS = (
    *(".xlsx", ".docx", ".pptx", ".pdf", ".csv", ".md", ".txt", ".html"),
    *(".png", ".jpg", ".jpeg", ".svg", ".zip"),
)


async def made_by(tools: FileTools) -> list[str]:
    """Copies of them, unless the job has chosen for itself what to send."""
    turn, database, kept = tools.turn, tools.editor.database, list[str]()
    if await database.read(transcript.has_used, turn.space, "send_file", turn.asker.at):
        return kept
    changes = await database.read(file_changes.of_task, str(turn.asker.id))
    for path in dict.fromkeys(change.path for change in reversed(changes)):
        if len(kept) < MOST_FILES and (file := await asyncio.to_thread(_sendable, tools, path)):
            with contextlib.suppress(OSError):
                kept.append(await tools.replies.keep_copy(file))
    return kept[::-1]


def _sendable(tools: FileTools, path: str) -> Path | None:
    with contextlib.suppress(ToolFailure, OSError):
        file = tools.workspace.readable(path)
        is_closed = is_denied(tools.permissions, "send_file", "files", tools.workspace.name(file))
        is_small = file.stat().st_size <= disk.MEGABYTES * 2**20
        if file.suffix.lower() in DOCUMENTS and is_small and not is_closed:
            return file
    return None
