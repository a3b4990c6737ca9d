"""QQ, through a OneBot 11 peer such as NapCat or Lagrange."""

from xiaoman_adapters.onebot.channel import OneBot

__all__ = ["OneBot"]
