"""Normalizes values as people type them, before the schema validates them."""

import re
import unicodedata
from datetime import time
from enum import Enum
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from xiaoman.errors import UserError
from xiaoman.i18n.typos import BACKSLASH, ESCAPED_PATH
from xiaoman.settings.spelling import variable

IN_QUOTES = re.compile(r"""[“”＂"]([^“”＂"]*)[“”＂"]|[‘’']([^‘’']*)[‘’']""")
CLOCK = re.compile(r"(\d\d?)(:\d\d)?")


def normalize(value: Any, kind: Any, path: tuple[str, ...] = ()) -> Any:
    """`kind` is the type that the schema wants at `path`."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Annotated, Union, UnionType):  # the only union is with None
        return normalize(value, arguments[0], path)
    if isinstance(value, dict):
        return {k: normalize(v, _inside(kind, k), (*path, k)) for k, v in value.items()}
    if isinstance(value, list) and arguments:
        return [normalize(each, arguments[0], path) for each in value]
    if kind is time and type(value) is int:  # or 22 would be that many seconds past midnight
        value = str(value)
    if not isinstance(value, str) or kind is Any:
        return value
    if ESCAPED_PATH.search(value) or (kind is Path and re.search(r"[\a-\r]", value)):
        raise UserError(f"Setting {'.'.join(path)} ({variable(path)}): {BACKSLASH}.")
    if origin is frozenset and get_origin(arguments[0]) is Literal:
        return _plain(value)
    return _text(value.strip(), kind)


def _inside(kind: Any, name: str) -> Any:
    if get_origin(kind) is dict:
        return get_args(kind)[1]
    fields = getattr(kind, "model_fields", {}).items()
    return next((field.annotation for own, field in fields if name in (own, field.alias)), Any)


def _text(value: str, kind: Any) -> str:
    # Quotes in a command or a pattern have a meaning; full-width ones around it all have none.
    if (quoted := IN_QUOTES.fullmatch(value)) and (kind is Path or not value[0].isascii()):
        value = quoted[1] or quoted[2] or ""
    if kind is time and (clock := CLOCK.fullmatch(_plain(value))):
        return f"{clock[1]:0>2}{clock[2] or ':00'}"
    is_choice = get_origin(kind) is Literal or (isinstance(kind, type) and issubclass(kind, Enum))
    return _plain(value) if is_choice or kind in (int, float, bool) else value


def _plain(value: str) -> str:
    return unicodedata.normalize("NFKC", value).lower()
