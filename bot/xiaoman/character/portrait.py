"""Finds a card's picture, and scales it down to an avatar."""

import base64
import io
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

from xiaoman.character.files import ZIP_ERRORS, read_member
from xiaoman.errors import UserError
from xiaoman_harness.messages import Json
from xiaoman_harness.models.images import MAX_PIXELS

if TYPE_CHECKING:
    from PIL.Image import Image

SIDE = 256
MEDIA_TYPE = "image/webp"
EMBEDDED = "embeded://"  # as the V3 specification spells it
AVATAR = Path(__file__).with_name("avatar.png")


def picture_of(original: bytes | None, document: Json) -> bytes | None:
    """A card's main icon, or else its own file. One that is only an address is never fetched."""
    uri = str(main_icon(document).get("uri"))
    try:
        if original and uri.startswith(EMBEDDED) and zipfile.is_zipfile(io.BytesIO(original)):
            with zipfile.ZipFile(io.BytesIO(original)) as archive:
                return read_member(archive, uri.removeprefix(EMBEDDED))
        if uri.startswith("data:") and not original:
            return base64.b64decode(uri.partition(",")[2])
    except (KeyError, UserError, *ZIP_ERRORS):
        return None
    return original


def assets_of(document: Json) -> list[Json]:
    match document:
        case {"data": {"assets": list(assets)}}:
            return [each for each in assets if isinstance(each, dict)]
    return []


def main_icon(document: Json) -> Json:
    icons = (each for each in assets_of(document) if each.get("type") == "icon")
    return min(icons, key=lambda icon: icon.get("name") != "main", default={})


def decoded(picture: bytes | None) -> "Image | None":
    """None if it cannot be read, since a card works without its picture."""
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(picture or b""), formats=("PNG", "JPEG", "WEBP")) as image:
            if image.width * image.height > MAX_PIXELS:
                return None
            return ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None


def portrait_of(picture: bytes | None) -> bytes | None:
    from PIL import ImageOps

    if not (image := decoded(picture)):
        return None
    ImageOps.fit(image, (SIDE, SIDE), centering=(0.5, 0)).save(saved := io.BytesIO(), "WEBP")
    return saved.getvalue()
