"""Token counts without a tokenizer: close enough to budget with, and cheap on every turn."""

from xiaoman_harness.messages import AssistantMessage, Message, UserMessage

MESSAGE_OVERHEAD = 4
IMAGE_TOKENS = 1000


def text_tokens(text: str) -> int:
    """Three bytes a token: about right for Chinese and code, a little high for English."""
    return len(text.encode(errors="replace")) // 3 + 1


def message_tokens(message: Message) -> int:
    if isinstance(message, AssistantMessage):
        calls = "".join(call.name + call.arguments for call in message.calls)
        thought = message.reasoning.text if message.reasoning and calls else ""
        return MESSAGE_OVERHEAD + text_tokens(message.text + calls + thought)
    images = len(message.images) if isinstance(message, UserMessage) else 0
    return MESSAGE_OVERHEAD + text_tokens(message.content) + images * IMAGE_TOKENS
