"""Settings come from the environment, then `.env`, then `config.toml` in the home."""

from xiaoman.settings.loading import load_settings
from xiaoman.settings.schema import Settings, find_home
from xiaoman.settings.sections import ChannelSettings, ModelChoice, ModelSettings, OtherRole, Role

__all__ = [
    "ChannelSettings",
    "ModelChoice",
    "ModelSettings",
    "OtherRole",
    "Role",
    "Settings",
    "find_home",
    "load_settings",
]
