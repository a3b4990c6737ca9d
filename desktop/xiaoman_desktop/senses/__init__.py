"""Sensors and hands. They run where the desktop is, and only this side can switch them on."""

from xiaoman_desktop.senses.choices import Choices

__all__ = ["Choices", "attend"]


async def attend(url: str, token: str, choices: Choices) -> None:
    """Serve until cancelled. With nothing switched on, it returns at once."""
    if choices.sensors or choices.screen or choices.hands:
        from xiaoman_desktop.senses.line import stay_attached
        from xiaoman_desktop.senses.watching import Clock

        await stay_attached(url, token, choices, Clock())
