"""The microphone and the speaker of a call. The service does the listening and the speaking."""

from xiaoman_desktop.call.devices import CallError
from xiaoman_desktop.call.holding import hold_call

__all__ = ["CallError", "hold_call"]
