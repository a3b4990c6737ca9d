"""A Feishu message's `content`, as plain text and attachments."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from xiaoman_adapters.channel import Attachment, MediaKind

Node = dict[str, Any]

PLACEHOLDER = re.compile(r"(@_user_\d+|@_all(?![A-Za-z0-9_]))( ?)")

# By a message's type, or by the tag of a node in rich text.
MEDIA = {
    "image": MediaKind.IMAGE,
    "img": MediaKind.IMAGE,
    "audio": MediaKind.VOICE,
    "file": MediaKind.FILE,
    "media": MediaKind.FILE,
}


def read_content(
    message_id: str, kind: str, content: str | None, names: Mapping[str, str]
) -> tuple[str, tuple[Attachment, ...]]:
    """`names` has a name for each mention's placeholder; an empty one removes the mention."""
    body = _decoded(content)
    nodes = [body | {"tag": kind}]
    if kind == "text":
        text = body.get("text") or ""
    elif kind == "post":
        post = body if "content" in body else next(iter(body.values()), {})  # one per language
        rows = post.get("content") or []
        nodes = [node for row in rows for node in row]
        lines = ["".join(_node_text(node, names) for node in row) for row in rows]
        text = "\n".join([post.get("title") or "", *lines])
    elif kind == "interactive":
        text = "\n".join(_card_texts(body)) or "[card]"
    elif kind in MEDIA:
        text = ""
    else:
        text = f"[{kind}] {body.get('name') or ''}"  # a sticker, a place, a contact...
    attachments = (_attachment(message_id, node) for node in nodes if node.get("tag") in MEDIA)
    return _with_names(text, names).strip(), tuple(attachments)


def _decoded(content: str | None) -> Node:
    try:
        body = json.loads(content or "")
    except ValueError:
        return {}  # forwarded and recalled messages have a sentence here
    return body if isinstance(body, dict) else {}


def _node_text(node: Node, names: Mapping[str, str]) -> str:
    text: str = node.get("text") or ""
    match node.get("tag"):
        case "a" if node.get("href") not in (text, None):
            return f"{text} ({node['href']})"
        case "at":
            key = node.get("user_id") or ""
            name = "all" if key in ("all", "@_all") else names.get(key, node.get("user_name"))
            return f"@{name}" if name else ""
        case "emotion":
            return f"[{node.get('emoji_type')}]"
        case "code_block":
            return f"```{(node.get('language') or '').lower()}\n{text.rstrip()}\n```"
        case "hr":
            return "---"
    return text


def _card_texts(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _card_texts(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in ("title", "text", "content") and isinstance(item, str):
                yield item
            elif key not in ("config", "behaviors", "value"):
                yield from _card_texts(item)


def _with_names(text: str, names: Mapping[str, str]) -> str:
    def named(found: re.Match[str]) -> str:
        name = "all" if found[1] == "@_all" else names.get(found[1], found[1][1:])
        return f"@{name}{found[2]}" if name else ""

    return PLACEHOLDER.sub(named, text)


def _attachment(message_id: str, node: Node) -> Attachment:
    kind = MEDIA[node["tag"]]
    resource = "image" if kind == MediaKind.IMAGE else "file"
    return Attachment(
        kind,
        source=f"{message_id}/{resource}/{node.get(f'{resource}_key')}",
        name=node.get("file_name") or ("video.mp4" if node["tag"] == "media" else ""),
        transcript=node.get("speech_to_text") or "",
    )
