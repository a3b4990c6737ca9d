"""Rendered Markdown, wrapped as rich text or as a card."""

import html
from typing import Any

from xiaoman_adapters.channel import Button, Outgoing

TEXT_ELEMENT = "reply"
PREVIEW_CHARACTERS = 60


def rich_text(text: str) -> dict[str, Any]:
    # Readers of any language are shown the one version that there is.
    return {"zh_cn": {"content": [[{"tag": "md", "text": text}]]}}


def streaming_card(text: str) -> dict[str, Any]:
    return _card({"streaming_mode": True}, text, [])


def finished_card(message: Outgoing) -> dict[str, Any]:
    # Without a preview of its own, a streamed card stays "generating" in the list of chats.
    preview = " ".join(html.unescape(message.text).replace("<", "＜").split())[:PREVIEW_CHARACTERS]
    buttons = [_button(button, message.chat) for button in message.buttons]
    return _card({"streaming_mode": False, "summary": {"content": preview}}, message.text, buttons)


def _card(config: dict[str, Any], text: str, buttons: list[dict[str, Any]]) -> dict[str, Any]:
    elements = [{"tag": "markdown", "element_id": TEXT_ELEMENT, "content": text}, *buttons]
    return {"schema": "2.0", "config": config, "body": {"elements": elements}}


def _button(button: Button, chat: str) -> dict[str, Any]:
    return {
        "tag": "button",
        "text": {"tag": "plain_text", "content": button.label},
        "behaviors": [{"type": "callback", "value": {"says": button.says, "chat": chat}}],
    }
