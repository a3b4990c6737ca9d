"""Reading the settings. A mistake is named in plain words, and its value is never shown."""

import difflib

from pydantic import (
    ValidationError,
)
from pydantic_settings import (
    SettingsError,
)

from xiaoman.errors import UserError
from xiaoman.settings.schema import Settings


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        path = [str(part) for part in problem["loc"]]
        unknown = problem["type"] == "extra_forbidden"
        cause = _unknown(path) if unknown else problem["msg"].removeprefix("Value error, ")
        variable = "XIAOMAN_" + "__".join(path).upper()
        # Not chained: pydantic's own text shows the value, which may be a secret.
        raise UserError(f"Setting {'.'.join(path)} ({variable}): {cause}.") from None
    except SettingsError as error:
        raise UserError(f"Cannot read the settings: {error}.") from None
    except UnicodeDecodeError:
        raise UserError(".env is not UTF-8 text. Save it again as UTF-8.") from None


def _unknown(path: list[str]) -> str:
    section = getattr(Settings.model_fields.get(path[0]), "annotation", None)
    names = getattr(section if len(path) > 1 else Settings, "model_fields", {})
    near = difflib.get_close_matches(path[-1].lower(), names, 1)
    return f"there is no such setting; the nearest is {near[0]}" if near else "no such setting"
