"""Small cards and lorebooks, packed as their apps pack them."""

import base64
import io
import json
import zipfile
import zlib
from pathlib import Path


def card(name="Mira", lore=None, version=2, **fields):
    data = {"name": name, "description": "{{char}} keeps a lighthouse.", **fields}
    if lore is not None:
        data["character_book"] = {"entries": lore}
    return {"spec": f"chara_card_v{version}", "spec_version": f"{version}.0", "data": data}


def entry(key, content=None, **fields):
    return {"keys": [key], "content": content or f"About {key}.", **fields}


def world(*entries):
    return {"entries": {str(number): each for number, each in enumerate(entries)}}


def chunk(kind, body):
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def png(**documents):
    """A picture of one pixel, with the documents after its image data."""
    texts = (
        chunk(b"tEXt", keyword.encode() + b"\0" + base64.b64encode(json.dumps(document).encode()))
        for keyword, document in documents.items()
    )
    header = chunk(b"IHDR", (1).to_bytes(4) * 2 + bytes([8, 0, 0, 0, 0]))
    picture = header + chunk(b"IDAT", zlib.compress(b"\0\0"))
    return b"\x89PNG\r\n\x1a\n" + picture + b"".join(texts) + chunk(b"IEND", b"")


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def saved(content, name="card.json"):
    """In the working folder, which is the test's own."""
    path = Path(name).absolute()
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path
