"""The emotions and gestures that she can show, and her mood."""

import json
from dataclasses import asdict, dataclass, field, replace

from xiaoman_memory import values
from xiaoman_memory.database import Connection

NEUTRAL = "neutral"
EMOTIONS = (NEUTRAL, "happy", "sad", "angry", "surprised", "shy", "worried", "smug", "sleepy")
GESTURES = ("nod", "shake", "wave", "tilt", "bow", "bounce")

HALF_LIFE_SECONDS = 30 * 60
FELT_HALF_LIFE_SECONDS = 8 * 3600  # her face relaxes long before she stops minding
SHORT_LIVED = ("surprised", "sleepy")
STEP = 0.55  # over a half, so that her face never contradicts her latest words
FAINTEST = 0.1
SCOPE, NAME = "mood", "owner"


@dataclass(frozen=True)
class Mood:
    """Her mood: it builds up over replies, and returns to neutral with time."""

    strengths: dict[str, float] = field(default_factory=dict)
    """By emotion, as they were `at` that time. Together they are less than 1."""
    at: float = 0
    replies: dict[str, str] = field(default_factory=dict)
    """By emotion, the id of her last reply that showed it. Words would be beyond `/forget`."""

    def after(self, emotion: str, now: float) -> "Mood":
        kept = self._left(now) * (1 - STEP)
        strengths = {name: strength * kept for name, strength in self.strengths.items()}
        if emotion != NEUTRAL:
            strengths[emotion] = strengths.get(emotion, 0) + STEP
        return Mood(strengths, now, self.replies)

    def shown_in(self, reply: str, emotions: list[str]) -> "Mood":
        return replace(self, replies=self.replies | dict.fromkeys(emotions, reply))

    def felt(self, now: float) -> str:
        """The emotion that her prompt names."""
        emotion, left = self._strongest(now, FELT_HALF_LIFE_SECONDS)
        return emotion if left >= FAINTEST and emotion not in SHORT_LIVED else NEUTRAL

    def shown(self, now: float) -> tuple[str, float]:
        """The strongest emotion, and its intensity."""
        emotion, intensity = self._strongest(now, HALF_LIFE_SECONDS)
        return (emotion, round(intensity, 2)) if intensity >= FAINTEST else (NEUTRAL, 0)

    def _strongest(self, now: float, half_life: float) -> tuple[str, float]:
        emotion = max(self.strengths, key=self.strengths.__getitem__, default=NEUTRAL)
        return emotion, self.strengths.get(emotion, 0) * self._left(now, half_life)

    def _left(self, now: float, half_life: float = HALF_LIFE_SECONDS) -> float:
        return float(0.5 ** (abs(now - self.at) / half_life))


def load(db: Connection) -> Mood:
    return Mood(**json.loads(values.get(db, SCOPE, NAME) or "{}"))


def save(db: Connection, mood: Mood) -> None:
    values.put(db, SCOPE, NAME, json.dumps(asdict(mood)))
