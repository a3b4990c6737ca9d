"""Telegram's Bot API. Importing this takes seconds, for aiogram: do it in a thread."""

from xiaoman_adapters.telegram.channel import Telegram

__all__ = ["Telegram"]
