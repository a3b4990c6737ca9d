"""The service's side of reading a document: it starts the child process, and keeps the pictures."""

import asyncio
import hashlib
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from xiaoman.process.parsers import run_parser
from xiaoman.workspace.scratch import scratch_folder
from xiaoman_harness.tools import WithImages

SECONDS = 90
PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif")

View = Literal["text", "picture", "ocr"]


def has_ocr() -> bool:
    return find_spec("rapidocr") is not None


class DocumentReader(NamedTuple):
    """Reads files for a model. A scan is shown to one that can see, and else read by OCR."""

    media: Path
    sees: bool

    async def read(
        self, file: Path, sheet: str = "", part: str = "", view: View = "text"
    ) -> WithImages:
        async with scratch_folder() as scratch:
            arguments = file, sheet, part, view, self.sees, scratch
            text, pictures = await run_parser(
                f"{__package__}.viewing:view", *arguments, seconds=SECONDS
            )
        names = [await asyncio.to_thread(self._keep, file, each) for each in pictures]
        return WithImages(text, tuple(names))

    def _keep(self, source: Path, picture: bytes) -> str:
        """Saves a picture under a name that includes its source's, so `/forget` finds it."""
        title = re.sub(r"\W+", "_", source.stem)[-50:]
        path = self.media / f"{hashlib.sha256(picture).hexdigest()[:16]}-{title}.jpg"
        self.media.mkdir(parents=True, exist_ok=True)
        path.write_bytes(picture)
        return path.name
