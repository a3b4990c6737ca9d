"""Reads and writes the text chunks of a PNG, which hold a card."""

import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from xiaoman.errors import UserError

SIGNATURE = b"\x89PNG\r\n\x1a\n"
CARD_KEYWORDS = (b"ccv3", b"chara")  # the first wins
TEXT_KINDS = (b"tEXt", b"zTXt", b"iTXt")
MAX_CHUNKS = 100_000


class Chunk(NamedTuple):
    """One chunk of a PNG, as it is stored."""

    kind: bytes
    body: bytes
    checksum: bytes

    @property
    def keyword(self) -> bytes:
        return self.body[:80].partition(b"\0")[0].lower() if self.kind in TEXT_KINDS else b""

    @property
    def is_intact(self) -> bool:
        return self.checksum == zlib.crc32(self.kind + self.body).to_bytes(4)

    def text(self, limit: int) -> bytes:
        """Unpacked, up to `limit` bytes. Raises `zlib.error`."""
        text = self.body.partition(b"\0")[2]
        is_packed = self.kind == b"zTXt"
        if is_packed:
            text = text[1:]  # the method
        elif self.kind == b"iTXt":  # a flag, the method, a language and a translated keyword
            is_packed, text = text[:1] == b"\1", text[2:].split(b"\0", 2)[-1]
        return zlib.decompressobj().decompress(text, limit) if is_packed else text[:limit]


def text_chunk(keyword: bytes, text: bytes) -> Chunk:
    body = keyword + b"\0" + text
    return Chunk(b"tEXt", body, zlib.crc32(b"tEXt" + body).to_bytes(4))


def chunks(file: BinaryIO) -> Iterator[Chunk]:
    """The chunks before IEND. Pillow would decode the whole picture to reach a later text."""
    size = file.seek(0, os.SEEK_END)
    file.seek(len(SIGNATURE))
    for _ in range(MAX_CHUNKS):
        length, kind = struct.unpack(">I4s", file.read(8).ljust(8, b"\xff"))
        if kind == b"IEND":
            return
        if length > size - file.tell():
            raise UserError("the PNG is cut short. Download or export it again.")
        yield Chunk(kind, file.read(length), file.read(4))
    raise UserError(f"the PNG has more than {MAX_CHUNKS:,} chunks. Save it again.")


def joined(parts: Iterable[Chunk]) -> bytes:
    end = Chunk(b"IEND", b"", zlib.crc32(b"IEND").to_bytes(4))
    stored = (len(c.body).to_bytes(4) + c.kind + c.body + c.checksum for c in (*parts, end))
    return SIGNATURE + b"".join(stored)
