"""The forecast, from Open-Meteo."""

from datetime import date, datetime

from pydantic import BaseModel
from yarl import URL

from xiaoman.features.daily.places import Place
from xiaoman.features.daily.services import fetch_json
from xiaoman.workspace.network.address_guard import AddressGuard

Reading = float | None

WMO_CODES = {
    0: "clear",
    1: "mainly clear",
    2: "partly cloudy",
    3: "overcast",
    45: "fog",
    48: "freezing fog",
    51: "light drizzle",
    53: "drizzle",
    55: "dense drizzle",
    56: "light freezing drizzle",
    57: "freezing drizzle",
    61: "light rain",
    63: "rain",
    65: "heavy rain",
    66: "light freezing rain",
    67: "freezing rain",
    71: "light snow",
    73: "snow",
    75: "heavy snow",
    77: "snow grains",
    80: "light showers",
    81: "showers",
    82: "violent showers",
    85: "light snow showers",
    86: "heavy snow showers",
    95: "thunderstorm",
    96: "thunderstorm with hail",
    99: "thunderstorm with heavy hail",
}


class _Current(BaseModel):
    """The fields are named as the service names them, and are what it is asked for."""

    time: datetime
    weather_code: int | None
    temperature_2m: Reading
    apparent_temperature: Reading
    relative_humidity_2m: Reading
    wind_speed_10m: Reading


class _Daily(BaseModel):
    time: list[date]
    weather_code: list[int | None]
    temperature_2m_min: list[Reading]
    temperature_2m_max: list[Reading]
    precipitation_sum: list[Reading]
    precipitation_probability_max: list[Reading]


class _Forecast(BaseModel):
    current: _Current
    daily: _Daily


async def forecast(guard: AddressGuard, url: URL, place: Place, days: int) -> str:
    query = url.update_query(
        latitude=place.latitude,
        longitude=place.longitude,
        current=_variables(_Current),
        daily=_variables(_Daily),
        forecast_days=days,
        timezone="auto",
    )
    answer = await fetch_json(guard, query, _Forecast)
    now = answer.current
    lines = [
        f"{place} (Open-Meteo.com)",
        f"Now, {now.time:%H:%M} there: {_sky(now.weather_code)}, {_n(now.temperature_2m)} °C, "
        f"feels like {_n(now.apparent_temperature)} °C, humidity {_n(now.relative_humidity_2m)}%, "
        f"wind {_n(now.wind_speed_10m)} km/h",
    ]
    for day, code, low, high, fall, chance in zip(*dict(answer.daily).values(), strict=False):
        lines.append(
            f"{day:%a %Y-%m-%d}: {_sky(code)}, {_n(low)} to {_n(high)} °C, "
            f"precipitation {_n(fall)} mm (chance {_n(chance)}%)"
        )
    return "\n".join(lines)


def _variables(block: type[BaseModel]) -> str:
    return ",".join(name for name in block.model_fields if name != "time")


def _sky(code: int | None) -> str:
    return "?" if code is None else WMO_CODES.get(code, f"WMO code {code}")


def _n(reading: Reading) -> str:
    return "?" if reading is None else f"{reading:g}"
