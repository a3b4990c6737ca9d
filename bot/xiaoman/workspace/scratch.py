import asyncio
import contextlib
import os
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path


@contextlib.asynccontextmanager
async def scratch_folder() -> AsyncIterator[Path]:
    """A temporary folder's real path. It is removed in a thread, since it may hold many files."""
    folder = tempfile.TemporaryDirectory(prefix="xiaoman-", ignore_cleanup_errors=True)
    try:
        yield Path(await asyncio.to_thread(os.path.realpath, folder.name))
    finally:
        await asyncio.to_thread(folder.cleanup)
