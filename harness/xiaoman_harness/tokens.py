"""Token counts without a tokenizer: close enough to budget with, and cheap on every turn."""

MESSAGE_OVERHEAD = 4
IMAGE_TOKENS = 1000


def text_tokens(text: str) -> int:
    """Three bytes a token: about right for Chinese and code, a little high for English."""
    return len(text.encode(errors="replace")) // 3 + 1
