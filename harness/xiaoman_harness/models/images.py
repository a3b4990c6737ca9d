"""Converts images to what every vendor accepts: JPEG or PNG, upright, and not too large."""

import asyncio
import base64
import io
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from xiaoman_harness.messages import AssistantMessage
from xiaoman_harness.models.model import Request

MAX_SIDE = 1568
MAX_BYTES = 2**20
MAX_PIXELS = 80_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")


class EncodedImage(NamedTuple):
    """An image that is ready to be sent."""

    media_type: str
    base64: str

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


class ImageCache:
    """Loads a request's images. The latest are cached, since every turn sends them again."""

    def __init__(self) -> None:
        self._load = lru_cache(maxsize=16)(_load)
        self.refused: set[str] = set()
        """Pictures that the vendor would not take."""

    async def images_of(self, request: Request, limit: int) -> dict[str, EncodedImage]:
        """The newest that can be read."""
        said = (
            message for message in request.messages if not isinstance(message, AssistantMessage)
        )
        names = [name for message in said for name in message.images if name not in self.refused]
        if not names:
            return {}
        return await asyncio.to_thread(self._load_all, request.media, names[-limit:])

    def _load_all(self, folder: Path, names: list[str]) -> dict[str, EncodedImage]:
        from PIL.Image import DecompressionBombError

        images = {}
        for name in names:
            # All of these are Pillow's ways to say that a file is not a picture.
            with suppress(OSError, ValueError, SyntaxError, EOFError, DecompressionBombError):
                images[name] = self._load(folder / name)
        return images


def _load(path: Path) -> EncodedImage:
    import PIL.Image
    from PIL import ExifTags, ImageOps

    with PIL.Image.open(path, formats=_FORMATS) as picture:
        if picture.width * picture.height > MAX_PIXELS:
            raise ValueError("too many pixels")
        fits = max(picture.size) <= MAX_SIDE and path.stat().st_size <= MAX_BYTES
        upright = picture.getexif().get(ExifTags.Base.Orientation, 1) == 1
        if picture.format in ("JPEG", "PNG") and fits and upright:
            picture.load()  # a file that was cut short fails here, not at the vendor
            return _encoded(f"image/{picture.format.lower()}", path.read_bytes())
        picture.draft("RGB", (MAX_SIDE, MAX_SIDE))
        # Roughly at first: each of the next steps makes a copy, at four bytes a pixel.
        picture.thumbnail((2 * MAX_SIDE, 2 * MAX_SIDE), PIL.Image.Resampling.NEAREST)
        small = ImageOps.exif_transpose(picture).convert("RGBA")
    small.thumbnail((MAX_SIDE, MAX_SIDE))
    on_white = PIL.Image.new("RGB", small.size, "white")
    on_white.paste(small, mask=small)
    on_white.save(saved := io.BytesIO(), "JPEG", quality=85)
    return _encoded("image/jpeg", saved.getvalue())


def _encoded(media_type: str, data: bytes) -> EncodedImage:
    return EncodedImage(media_type, base64.b64encode(data).decode())
