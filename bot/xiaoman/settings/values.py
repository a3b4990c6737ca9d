"""The types of the settings' values, which accept them as people type them."""

import locale
import os
import re
import unicodedata
from typing import Annotated
from zoneinfo import ZoneInfo

import tzlocal
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    SecretStr,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_settings import NoDecode

from xiaoman.errors import UserError
from xiaoman.i18n import Language


class Section(BaseModel, extra="forbid", frozen=True, str_strip_whitespace=True):
    """A section of the settings.

    Give a field's `pattern` compiled: for a string, pydantic would load its own, larger engine.
    """


def split_names(value: object) -> list[str]:
    """From a list, or from a text with any separator, quotes or brackets."""
    text = ",".join(map(str, value)) if isinstance(value, list | frozenset) else str(value)
    return re.findall(r"[^\s,;、\[\]\"'“”‘’【】]+", unicodedata.normalize("NFKC", text))


def _url(value: str) -> str:
    if not re.match(r"(https?|wss?)://[^/\s]", value):
        raise ValueError("needs a whole address, such as https://api.example.com/v1")
    return value


def _number(value: str) -> str:
    if not (value.isascii() and value.isdecimal()):
        raise ValueError("needs one account's number; `xiaoman pair` links an account without it")
    return value


def _currency(value: str) -> str:
    if not re.fullmatch("[A-Z]{3}", code := unicodedata.normalize("NFKC", value).upper()):
        raise ValueError("needs a currency's three letters, such as CNY or USD")
    return code


def _header_safe(secret: SecretStr) -> SecretStr:
    value = secret.get_secret_value().strip()
    if not (value.isascii() and value.isprintable()):
        raise ValueError("holds a character that no key or token has; copy it again")
    return SecretStr(value)


def machine_zone() -> ZoneInfo:
    try:
        return tzlocal.get_localzone()
    except (LookupError, ValueError):  # TZ=CST-8, for one
        raise UserError(
            "This machine's time zone has no name. Set XIAOMAN_TIMEZONE, such as Asia/Shanghai."
        ) from None


def _zone(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(value)
    except (OSError, ValidationError):
        raise ValueError("needs the name of a zone, such as Asia/Shanghai") from None


def machine_language() -> Language:
    name = os.environ.get("LC_ALL") or os.environ.get("LANG") or locale.getlocale()[0] or ""
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


Ids = Annotated[frozenset[str], NoDecode, BeforeValidator(split_names)]
Number = Annotated[str, AfterValidator(_number)]
Currency = Annotated[str, AfterValidator(_currency)]
Url = Annotated[str, AfterValidator(_url)]
Secret = Annotated[SecretStr, AfterValidator(_header_safe)]
Zone = Annotated[ZoneInfo, WrapValidator(_zone)]
