"""Reading the settings. A mistake is named in plain words, and its value is never shown."""

from typing import Any

from pydantic import ValidationError
from pydantic_settings import EnvSettingsSource, SettingsError

from xiaoman.errors import UserError
from xiaoman.home import Home
from xiaoman.settings.dotenv import DotenvSource, check_rights
from xiaoman.settings.dotted import value_at
from xiaoman.settings.saved import SavedSettings
from xiaoman.settings.schema import HomeSetting, Settings
from xiaoman.settings.spelling import check_sections, check_variables, no_such_setting, variable


def load_settings(saved: SavedSettings | None = None) -> Settings:
    """With `saved`, that is used instead of the home's files."""
    overriding = overrides()
    base = (saved or SavedSettings.read(find_home())).values(overriding)
    check_sections(Settings, base)
    address = value_at(overriding, "model.base_url")
    if address and address != value_at(base, "model.base_url"):
        base.pop("model", None)  # one vendor's key must never go to another's address
    try:
        return Settings(**_merged(base, overriding))
    except ValidationError as error:
        # Not chained: pydantic's own text shows the value, which may be a secret.
        raise UserError(_error_message(error)) from None


def overrides() -> dict[str, Any]:
    """What the environment and `.env` set, nested as in `config.toml` and not yet validated."""
    dotenv = DotenvSource(Settings)
    check_variables(Settings, dotenv.env_vars)
    try:
        in_file, in_environment = dotenv(), EnvSettingsSource(Settings)()
    except SettingsError as error:
        raise UserError(
            f"Cannot read the settings: {error}. A section or a list in a variable is JSON."
        ) from None
    check_rights(in_file)
    return _merged(in_file, in_environment)


def find_home() -> Home:
    """Reads only the home setting, for commands that must work although another is wrong."""
    return HomeSetting(**(EnvSettingsSource(HomeSetting)() or DotenvSource(HomeSetting)())).home


def _merged(base: dict[str, Any], overriding: dict[str, Any]) -> dict[str, Any]:
    merged = base | overriding
    for name in base.keys() & overriding.keys():
        if isinstance(base[name], dict) and isinstance(overriding[name], dict):
            merged[name] = _merged(base[name], overriding[name])
    return merged


def _error_message(error: ValidationError) -> str:
    # A misspelt name comes first: it may be why another setting is incomplete.
    problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    path = [str(part) for part in problem["loc"] if part != "[key]"]
    cause = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden" or "[key]" in problem["loc"]:
        cause = no_such_setting(Settings, path)
    return f"Setting {'.'.join(path)} ({variable(path)}): {cause}."
