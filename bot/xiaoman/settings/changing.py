"""Validates a change of the settings before anything is saved."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import SecretStr

from xiaoman.errors import UserError
from xiaoman.settings import Settings, load_settings, overrides
from xiaoman.settings.dotted import leaves, value_at
from xiaoman.settings.keys import address_setting
from xiaoman.settings.saved import Changes, SavedSettings, save_settings

if TYPE_CHECKING:
    from xiaoman_adapters.wechat.login import Login

Check = Callable[[Settings], None]
"""Takes the saved settings, and raises `UserError` if the change no longer fits."""


@dataclass(frozen=True)
class PendingChange:
    """A validated change that is not saved yet, and the settings that it gives."""

    settings: Settings
    _changes: Changes
    _check: Check

    def save(self) -> None:
        """Applies it to the file as it is now, which may have been edited since `propose`."""
        if self._changes:
            self._check(load_settings())
            save_settings(self.settings.home, self._changes, overrides())


def propose(in_force: Settings, changes: Changes, check: Check = lambda _: None) -> PendingChange:
    fixed = overrides()
    for name in changes:
        if variable := fixed_by(name, fixed):
            raise UserError(f"{variable} in the environment or in .env fixes {name}.")
    before = SavedSettings.read(in_force.home)
    if changes:
        check(saved := load_settings(before))
        _check_keys_keep_their_address(saved, changes)
    return PendingChange(load_settings(before.changed(changes, fixed)), changes, check)


def fixed_by(name: str, fixed: Mapping[str, Any]) -> str | None:
    """The environment variable that overrides this setting, if there is one."""
    if name.partition(".")[0] == "model" and value_at(fixed, "model.base_url"):
        name = name if value_at(fixed, name) is not None else "model.base_url"  # it overrides all
    steps = name.split(".")
    for length in range(1, len(steps) + 1):
        value = value_at(fixed, ".".join(steps[:length]))
        if value is not None and (length == len(steps) or not isinstance(value, Mapping)):
            return "XIAOMAN_" + "__".join(steps[:length]).upper()
    return None


def wechat_changes(login: "Login") -> dict[str, Any]:
    """Whoever scanned the code becomes the owner, unless the environment names one."""
    given = {"wechat.api_url": login.api_url, "wechat.owner": login.user}
    fixed = overrides()
    changes = {name: value for name, value in given.items() if value and not fixed_by(name, fixed)}
    return {"wechat.token": SecretStr(login.token), **changes}


def _check_keys_keep_their_address(settings: Settings, changes: Changes) -> None:
    """No key may go to a new address, even one from the environment or from config.toml."""
    values = settings.model_dump()
    for secret in (".".join(path) for path, v in leaves(values) if isinstance(v, SecretStr)):
        address = address_setting(secret)
        if address and address in changes and secret not in changes:
            old, new = value_at(values, address), changes[address]
            if str(old or "").rstrip("/") != str(new or "").rstrip("/"):
                raise UserError(
                    f"{secret} was given for another address, and is not sent to a new one. "
                    f"Enter it again along with {address}."
                )
