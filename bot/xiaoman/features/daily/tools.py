"""The tools for weather, exchange rates and arithmetic.

Every Chat turn offers `weather`, so each tool imports what it needs when it is called.
"""

from decimal import Decimal
from typing import Annotated

from pydantic import Field
from yarl import URL

from xiaoman.component import component
from xiaoman.process.parsers import run_parser
from xiaoman.settings.sections.daily import DailySettings
from xiaoman.workspace.network.address_guard import AddressGuard
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, ToolFailure, tool

LONGEST_NAME = 100


@component
class DailyTools:
    """What the daily tools work with."""

    settings: DailySettings
    guard: AddressGuard


async def _looking_up(daily: DailyTools, place: str, days: int = 3) -> Intent:
    if not 0 < len(place.strip()) <= LONGEST_NAME:
        raise ToolFailure(f"a place's name has 1 to {LONGEST_NAME} characters")
    return Intent(
        Risk.FETCH, place, f"{daily.settings.geocoding_url.host}: {place}", chosen_service=True
    )


# The weather and the rates are figures that code has formatted, and so no text from outside.
@tool(effect=Effect.READ, family="daily", intent=_looking_up, parallel=True)
async def weather(
    daily: DailyTools, place: str, days: Annotated[int, Field(ge=1, le=16)] = 3
) -> str:
    """The weather now and by the day. `place`: a city, or `City, Region`."""
    from xiaoman.features.daily.places import find_places
    from xiaoman.features.daily.weather import forecast

    best, *others = await find_places(daily.guard, URL(str(daily.settings.geocoding_url)), place)
    report = await forecast(daily.guard, URL(str(daily.settings.weather_url)), best, days)
    return report + (f"\nOther matches: {'; '.join(map(str, others[:3]))}" if others else "")


# A plain read to the policy: no argument is sent anywhere.
@tool(effect=Effect.READ, family="daily", parallel=True)
async def exchange_rate(
    daily: DailyTools,
    currency: str,
    to: str,
    amount: Annotated[float, Field(allow_inf_nan=False)] = 1,
) -> str:
    """Convert money at today's rate, by ISO codes."""
    from xiaoman.features.daily.rates import exchange

    url, exact = URL(str(daily.settings.rates_url)), Decimal(repr(amount)).normalize()
    return await exchange(daily.guard, url, exact, currency, to)


@tool(effect=Effect.READ, family="daily", parallel=True)
async def calculate(_: DailyTools, expression: str, unit: str = "", to: str = "") -> str:
    """Exact arithmetic. With `unit` and `to`, convert the result: km/h, °F, 斤."""
    from xiaoman.features.daily import arithmetic

    try:
        value = arithmetic.evaluate(expression)
    except ValueError as error:
        raise ToolFailure(str(error)) from None
    if not (unit or to):
        return arithmetic.written(value)
    if not all(0 < len(name.strip()) <= LONGEST_NAME for name in (unit, to)):
        raise ToolFailure(f"give both unit and to, in {LONGEST_NAME} characters at most")
    return str(await run_parser("xiaoman.features.daily.units:convert", value, unit, to))


ALWAYS_OFFERED = (weather, exchange_rate, calculate)
