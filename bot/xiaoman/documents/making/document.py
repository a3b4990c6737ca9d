"""The writer for each kind of file."""

import importlib

from xiaoman.documents.making.blocks import Block
from xiaoman.documents.making.made import Made

WRITERS = {".docx": "word", ".pdf": "pdf", ".pptx": "slides"}


def make(suffix: str, blocks: list[Block], images: dict[str, bytes]) -> Made:
    from xiaoman.documents.making.pictures import Bitmap

    pictures = {name: Bitmap.load(name, data) for name, data in images.items()}
    made: Made = importlib.import_module(f"{__package__}.{WRITERS[suffix]}").write(blocks, pictures)
    return made
