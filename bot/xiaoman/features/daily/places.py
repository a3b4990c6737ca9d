"""Finds a place's position from its name, with Open-Meteo's geocoder."""

import asyncio
import re

from pydantic import BaseModel
from yarl import URL

from xiaoman.features.daily.services import fetch_json
from xiaoman.i18n import HAN
from xiaoman.workspace.network.address_guard import AddressGuard
from xiaoman_harness.tools import ToolFailure

DIVISION = re.compile(r"(?<=..)(特别行政区|自治区|自治州|新区|省|市|区|县)$")
AFTER_DIVISION = re.compile(r"(?<=..[省市])(?=..)|(?<=自治[区州])(?=..)|\s+")
COUNTRY_CODES = {"usa": "us", "uk": "gb"}


class Place(BaseModel):
    """A place as the geocoder describes it."""

    name: str
    latitude: float
    longitude: float
    population: int = 0
    admin1: str = ""
    admin2: str = ""
    country: str = ""
    country_code: str = ""

    def __str__(self) -> str:
        names = (self.name, self.admin2, self.admin1, self.country)
        return ", ".join(dict.fromkeys(filter(None, names)))

    def lies_in(self, region: str) -> bool:
        region = DIVISION.sub("", region).casefold()
        names = (self.admin1, self.admin2, self.country)
        is_named = any(name.casefold().startswith(region) for name in names)
        return is_named or COUNTRY_CODES.get(region, region) == self.country_code.casefold()


class _Found(BaseModel):
    results: list[Place] = []


async def find_places(guard: AddressGuard, url: URL, text: str) -> list[Place]:
    """The likeliest first. `Paris, Texas` and `辽宁省朝阳市` narrow it to a region."""
    name, *regions = _smallest_first(text)
    is_chinese, bare = bool(HAN.search(name)), DIVISION.sub("", name)
    # Two characters must match whole, so 北京 alone finds two villages and not 北京市.
    spellings = [name, bare, f"{bare}市"] if is_chinese else [name]
    fields: dict[str, str | int] = {"count": 30, "language": "zh" if is_chinese else "en"}
    answers = await asyncio.gather(
        *(
            fetch_json(guard, url.update_query({**fields, "name": x}), _Found)
            for x in dict.fromkeys(spellings)
        )
    )
    found = {str(place): place for answer in answers for place in reversed(answer.results)}
    places = [place for place in found.values() if all(map(place.lies_in, regions))]
    if not places:
        raise ToolFailure(
            "no such place was found; try the nearest city, its English name, or `City, Region`"
        )

    def rank(place: Place) -> tuple[bool, bool, int]:
        is_same = DIVISION.sub("", place.name).casefold() == bare.casefold()
        is_asked_for = name != bare and place.name == name  # 朝阳市 is not 朝阳区
        return is_asked_for, is_same and place.population > 0, place.population

    return sorted(places, key=rank, reverse=True)


def _smallest_first(text: str) -> list[str]:
    parts = [part.strip() for part in re.split(r"[,，]", text) if part.strip()] or [""]
    if len(parts) == 1 and HAN.search(text):
        return AFTER_DIVISION.split(parts[0])[::-1]
    return parts
