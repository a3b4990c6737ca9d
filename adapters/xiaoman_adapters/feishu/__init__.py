"""Feishu and Lark. Importing this takes seconds, because of lark-oapi: do it in a thread."""

from xiaoman_adapters.feishu.channel import Feishu

__all__ = ["Feishu"]
