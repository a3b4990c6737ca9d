"""Keeps a picture that the owner sent as a sticker. The tool is offered only when they ask."""

import asyncio
import hashlib
import re
from pathlib import Path

from xiaoman.component import component
from xiaoman.features.mood.stickers import MAX_BYTES
from xiaoman_harness.tools import Effect, ToolFailure, tool
from xiaoman_memory import transcript
from xiaoman_memory.database import Database
from xiaoman_memory.sessions import OWNER

STICKER = re.compile(r"sticker|meme|emote|表情|贴纸|貼圖|贴图", re.IGNORECASE)
KEEP = re.compile(r"\b(?:keep|save|add|steal|take|use)\b|[存收留加偷记記当當]", re.IGNORECASE)
LABEL = re.compile(r"\[sticker\b[^\]]*\]")  # a channel's name for a sticker that was sent
SUFFIXES = {"PNG": ".png", "JPEG": ".jpg", "MPO": ".jpg", "GIF": ".gif", "WEBP": ".webp"}
MOST_PHRASES, LONGEST_PHRASE = 4, 16  # a file's name has 255 bytes


def asks_to_keep(text: str) -> bool:
    words = LABEL.sub("", text)
    return bool(STICKER.search(text) and KEEP.search(words))


@component
class StickerStore:
    """Where the owner's pictures are, and where stickers go."""

    database: Database
    media: Path
    folder: Path


@tool(effect=Effect.IDEMPOTENT)
async def keep_sticker(store: StickerStore, phrases: list[str]) -> str:
    """Keep the last picture they sent as a sticker. Give 1-4 short phrases for what it says."""
    words = (re.sub(r"[\W_]+", " ", phrase)[:LONGEST_PHRASE].strip() for phrase in phrases)
    name = ", ".join([each for each in words if each.strip("0123456789 ")][:MOST_PHRASES])
    if not name:
        raise ToolFailure("give a phrase in words, such as: good night")
    if not (sent := await store.database.read(transcript.pictures, OWNER, 1)):
        raise ToolFailure("they have sent no picture; ask them to send it as an ordinary picture")
    kept = await asyncio.to_thread(_copy, store.media / sent[0].images[-1], store.folder, name)
    return f"Kept as stickers/{kept}. It is sent after a reply that it suits."


def _copy(picture: Path, folder: Path, name: str) -> str:
    from PIL import Image

    try:
        if picture.stat().st_size > MAX_BYTES:
            raise ToolFailure(f"it is over {MAX_BYTES // 2**20} MB, too large for a sticker")
        with Image.open(picture, formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
            suffix = SUFFIXES[image.format or ""]
        data = picture.read_bytes()
        # The number keeps two pictures of one name apart, and is no part of a phrase.
        file = folder / f"{name} ({int(hashlib.sha256(data).hexdigest()[:8], 16)}){suffix}"
        folder.mkdir(exist_ok=True)
        file.write_bytes(data)
    except (OSError, Image.DecompressionBombError) as error:
        raise ToolFailure("the picture is gone, or is no PNG, JPEG, GIF or WebP") from error
    return file.name
