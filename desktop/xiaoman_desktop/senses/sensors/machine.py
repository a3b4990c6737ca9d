"""The battery and the disk."""

from datetime import timedelta
from pathlib import Path

import psutil

from xiaoman_desktop.senses.choices import Choices
from xiaoman_desktop.senses.reading import Reading

LOW_PERCENT = 20
LOW_GIGABYTES, LOW_SHARE = 5, 0.1


def battery(_: Choices) -> Reading:
    state = psutil.sensors_battery()
    if state is None:
        return Reading(again=timedelta(days=1))
    return charge(state.percent, state.power_plugged is not False)


def charge(percent: float, is_plugged_in: bool) -> Reading:
    is_low = percent < LOW_PERCENT and not is_plugged_in
    news = f"Their computer's battery is under {LOW_PERCENT}%, and it is not plugged in."
    return Reading(news=news if is_low else "", warning=True, again=timedelta(minutes=1))


def disk(_: Choices) -> Reading:
    usage = psutil.disk_usage(str(Path.home()))
    return room(usage.free, usage.total)


def room(free: int, total: int) -> Reading:
    is_low = free < min(LOW_GIGABYTES * 10**9, LOW_SHARE * total)
    news = f"The disk of their home folder is nearly full: under {LOW_GIGABYTES} GB are free."
    again = timedelta(minutes=10)
    return Reading(news=news if is_low else "", warning=True, rest_days=7, again=again)
