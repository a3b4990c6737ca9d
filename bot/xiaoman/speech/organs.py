"""Ears and mouth together. Making them starts nothing."""

from xiaoman.settings import Settings
from xiaoman.speech.ears import Ears
from xiaoman.speech.mouth import Mouth
from xiaoman.speech.sound import Sound
from xiaoman_harness.clock import Clock
from xiaoman_harness.models.downloads import OnProgress


class Organs:
    def __init__(self, settings: Settings, clock: Clock, on_progress: OnProgress) -> None:
        self.sound = Sound(clock)
        self.ears = Ears(settings.hearing, self.sound, clock, on_progress)
        self.mouth = Mouth(settings.voice, self.sound, clock, on_progress)

    async def aclose(self) -> None:
        for each in (self.ears, self.mouth, self.sound):
            await each.close()
