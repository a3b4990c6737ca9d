"""Packs a card as a V3 file, with the picture and the assets that it came with. This blocks."""

import base64
import io
import json
import mimetypes
import zipfile
from typing import NamedTuple

from xiaoman.character import png
from xiaoman.character.files import MAX_FILE_BYTES, MAX_JSON_BYTES, ZIP_ERRORS, read_member
from xiaoman.character.portrait import EMBEDDED, assets_of, decoded, main_icon, picture_of
from xiaoman.character.v3 import as_v3
from xiaoman.errors import UserError
from xiaoman_harness.messages import Json
from xiaoman_memory.characters import CardFiles, LibraryItem

FORMATS = ("png", "json", "charx")
BLANK_SIZE, BLANK_COLOUR = (400, 600), "#e6f0d5"
ICON_MEMBER = "assets/icon/images/xiaoman-main.png"


class StoredCard(NamedTuple):
    """All that the library holds of a card or a lorebook."""

    item: LibraryItem
    document: Json
    files: CardFiles


def packed(stored: StoredCard, file_format: str) -> bytes:
    if file_format not in FORMATS:
        raise UserError("The file's name must end in .png, .json or .charx.")
    if stored.item.kind == "lorebook":
        if file_format != "json":
            raise UserError("A lorebook can only be exported as .json.")
        return _json(stored.document)
    document, files = as_v3(stored.document, stored.item.name), stored.files
    try:
        members = _members(files.original)
    except ZIP_ERRORS as error:
        raise UserError(f"The card's assets cannot be unpacked ({error}).") from error
    picture = _as_png(files.picture or picture_of(files.original, document))
    picture = picture or _as_png(files.portrait)  # a card from before originals were kept
    if file_format == "charx":
        return _charx(document, members, picture, is_replaced=bool(files.picture))
    if files.picture and picture and (icon := main_icon(document)):
        inline = "ccdefault:" if file_format == "png" else _data_uri("icon.png", picture)
        icon |= {"uri": inline, "ext": "png"}
    for asset in assets_of(document):
        if (name := str(asset.get("uri")).removeprefix(EMBEDDED)) in members:
            asset["uri"] = _data_uri(name, members[name])
    if len(text := _json(document)) > MAX_JSON_BYTES and members:
        raise UserError("The card's assets are too large for that format. Export it as .charx.")
    return text if file_format == "json" else _png(document, picture, files.original)


def _json(document: Json) -> bytes:
    # A lone surrogate, which UTF-8 cannot hold, becomes its JSON escape again.
    return json.dumps(document, ensure_ascii=False).encode(errors="backslashreplace")


def _data_uri(name: str, data: bytes) -> str:
    media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _members(original: bytes | None) -> dict[str, bytes]:
    if not original or original.startswith(png.SIGNATURE):
        return {}
    with zipfile.ZipFile(io.BytesIO(original)) as archive:
        if sum(member.file_size for member in archive.infolist()) > 2 * MAX_FILE_BYTES:
            raise zipfile.BadZipFile("they are too large")
        return {name: read_member(archive, name) for name in archive.namelist()}


def _as_png(picture: bytes | None) -> bytes | None:
    """The picture as a PNG with no card in it. None if it cannot be read."""
    if not (picture and (image := decoded(picture))):
        return None
    if picture.startswith(png.SIGNATURE):
        parts = png.chunks(io.BytesIO(picture))
        return png.joined(each for each in parts if each.keyword not in png.CARD_KEYWORDS)
    image.save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


def _png(document: Json, picture: bytes | None, original: bytes | None) -> bytes:
    from PIL import Image

    if not picture:
        Image.new("RGB", BLANK_SIZE, BLANK_COLOUR).save(blank := io.BytesIO(), "PNG")
        picture = blank.getvalue()
    parts = list(png.chunks(io.BytesIO(picture)))
    if original and original.startswith(png.SIGNATURE):  # RisuAI keeps assets in text chunks
        present = {b"", *png.CARD_KEYWORDS, *(each.keyword for each in parts)}
        parts += [each for each in png.chunks(io.BytesIO(original)) if each.keyword not in present]
    for_older_apps = document | {"spec": "chara_card_v2", "spec_version": "2.0"}
    for keyword, version in ((b"chara", for_older_apps), (b"ccv3", document)):
        parts.append(png.text_chunk(keyword, base64.b64encode(_json(version))))
    return png.joined(parts)


def _charx(
    document: Json, members: dict[str, bytes], picture: bytes | None, is_replaced: bool
) -> bytes:
    icon = main_icon(document)
    if picture and (is_replaced or str(icon.get("uri")).removeprefix(EMBEDDED) not in members):
        if not icon:
            document["data"]["assets"] = [*assets_of(document), icon]
        icon |= {"type": "icon", "name": "main", "uri": EMBEDDED + ICON_MEMBER, "ext": "png"}
        members[ICON_MEMBER] = picture
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        for name, data in (members | {"card.json": _json(document)}).items():
            archive.writestr(name, data)
    return saved.getvalue()
