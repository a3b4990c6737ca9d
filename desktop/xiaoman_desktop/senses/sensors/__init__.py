"""The sensors by name. One is imported when it is first read, and never if it is off."""

from functools import cache
from pkgutil import resolve_name
from typing import cast

from xiaoman_desktop.senses.reading import Sensor, Unable

ENTRY_POINTS = "xiaoman.sensors"
BUILT_IN = {
    "idle": "presence:idle",
    "fullscreen": "presence:fullscreen",
    "window": "presence:window",
    "battery": "machine:battery",
    "disk": "machine:disk",
    "git": "git:uncommitted",
    "diagnostics": "diagnostics:errors",
    "clipboard": "clipboard:copied_error",
}


@cache
def find_sensor(name: str) -> Sensor:
    if name in BUILT_IN:
        return cast(Sensor, resolve_name(f"{__name__}.{BUILT_IN[name]}"))
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        raise Unable("no_sensor", ", ".join([*BUILT_IN, *sorted(installed.names)]))
    return cast(Sensor, installed[name].load())
