"""A moment as other programs and people write it."""

import contextlib
import re
import unicodedata
from datetime import UTC, datetime, tzinfo
from functools import partial

TAVERN = re.compile(r" ?@ ?(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?\d+ms)?")
CHINESE = re.compile(r"(\d{4})\s*年\s*(\d\d?)\s*月\s*(\d\d?)\s*日")
# dateutil would take GMT+8 as POSIX does, for eight hours west. JavaScript adds the zone's name.
OFFSET = re.compile(r"(?:GMT|UTC) ?([+-][\d:]+)(?: \(.*\))?")
# SillyTavern's, which dateutil takes twenty times as long to read
USUAL_FORMATS = ("%B %d, %Y %I:%M%p", "%Y-%m-%d %H:%M:%S")
YEAR_FIRST = re.compile(r"\d{4}\D")
EARLIEST_STAMP = 100_000_000  # 1973: a smaller number is a date such as 20260301
MILLISECONDS_FROM = 100_000_000_000
YEARS = range(1900, 2200)


def read_time(value: object, zone: tzinfo) -> datetime:
    """A time without an offset is in `zone`. A ValueError says what is wrong."""
    text = unicodedata.normalize("NFKC", str(value)).strip()
    try:
        moments = _readings(text, zone)
    except (ValueError, OverflowError, OSError):
        moments = set()
    if len(moments) > 1:
        raise ValueError(f'"{text[:40]}" can be read as more than one date')
    if not moments or (moment := moments.pop()).year not in YEARS:
        raise ValueError(f'"{text[:40]}" is not a time')
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def _readings(text: str, zone: tzinfo) -> set[datetime]:
    if re.fullmatch(r"\d+(\.\d+)?", text) and (stamp := float(text)) >= EARLIEST_STAMP:
        return {datetime.fromtimestamp(stamp / 1000 if stamp >= MILLISECONDS_FROM else stamp, UTC)}
    try:
        return {datetime.fromisoformat(text)}
    except ValueError:
        text = CHINESE.sub(r"\1-\2-\3 ", TAVERN.sub(r" \1:\2:\3", OFFSET.sub(r"\1", text[:100])))
    for usual in USUAL_FORMATS:
        with contextlib.suppress(ValueError):
            return {datetime.strptime(text, usual)}  # noqa: DTZ007 (the caller adds the zone)
    from dateutil import parser

    parse = partial(parser.parse, text, tzinfos=partial(_offset, zone))
    # Read twice, with other defaults and day first, to see whether anything had to be guessed.
    one, other = (datetime.fromisoformat(day) for day in ("2000-01-01", "2004-03-03"))
    return {parse(default=one), parse(default=other, dayfirst=not YEAR_FIRST.match(text))}


def _offset(zone: tzinfo, name: str | None, seconds: int | None) -> int | None:
    """CST is in China and in Chicago, so only the owner's own abbreviations are understood."""
    own = {datetime(2020, month, 1, tzinfo=zone).tzname() for month in (1, 7)}
    if name and seconds is None and name not in own:
        raise ValueError(name)
    return seconds
