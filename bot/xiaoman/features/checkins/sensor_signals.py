import json
from collections.abc import Iterator, Mapping
from datetime import datetime

from xiaoman.features.checkins.sources import DAY, HOUR
from xiaoman.messaging.events import ServiceEvent
from xiaoman.messaging.sensor_readings import ReadingsChanged, SensorReading
from xiaoman.messaging.signals import Signal, SignalKind
from xiaoman_memory import check_ins
from xiaoman_memory.database import Connection

LONGEST_HOLD = 3 * HOUR
TRUSTED_SENSORS = ("idle", "battery", "disk", "git")  # any other sensor's news may be a stranger's


class SensorSignals:
    """Turns the desktop's sensor readings into signals, and says if the owner is busy or away."""

    def __init__(self) -> None:
        self._readings: Mapping[str, SensorReading] = {}

    def on_event(self, event: ServiceEvent) -> None:
        if isinstance(event, ReadingsChanged):
            self._readings = event.readings

    def signals(self, db: Connection, now: datetime, last_wrote: datetime) -> Iterator[Signal]:
        for name, reading in self._readings.items():
            if not reading.news:
                continue
            # A key is stored, so it holds nothing that was read.
            sensor = f"sensor:{name}:"
            key = f"{sensor}{reading.since.timestamp()}"
            recent = check_ins.last(db, reading.rest_days * DAY.total_seconds(), now.timestamp())
            if not any(x.tries and x.key.startswith(sensor) and x.key != key for x in recent):
                kind = SignalKind.MACHINE if reading.warning else SignalKind.ACTIVITY
                about = json.dumps(reading.news, ensure_ascii=False)
                yield Signal(kind, key, about, now + HOUR, foreign=name not in TRUSTED_SENSORS)

    def is_busy(self, signal: Signal, now: datetime) -> bool:
        return any(x.busy and _holds_back(x, signal, now) for x in self._readings.values())

    def is_away(self, signal: Signal, now: datetime) -> bool:
        if signal.kind is SignalKind.MACHINE:  # a battery runs down all the same
            return False
        return any(x.away and _holds_back(x, signal, now) for x in self._readings.values())


def _holds_back(reading: SensorReading, signal: Signal, now: datetime) -> bool:
    """A computer that was left on over a holiday must not cost a birthday wish."""
    return signal.kind is SignalKind.ACTIVITY or abs(now - reading.since) < LONGEST_HOLD
