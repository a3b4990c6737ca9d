"""WeChat, through Tencent's iLink bot API."""

from xiaoman_adapters.wechat.channel import WeChat

__all__ = ["WeChat"]
