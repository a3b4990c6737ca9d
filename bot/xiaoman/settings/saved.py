import copy
import json
import logging
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import SecretStr

from xiaoman.home import Home
from xiaoman.home.private_files import write_private
from xiaoman.settings.config_file import read_config
from xiaoman.settings.dotted import put, value_at
from xiaoman.settings.keys import SavedKey, address_setting, read_keys

log = logging.getLogger(__name__)

Changes = Mapping[str, Any]
"""Values by dotted name, in which a number is an index in a list. None removes one."""


@dataclass(frozen=True)
class SavedSettings:
    """The settings saved in the home: the text of `config.toml`, and the keys kept apart."""

    home: Home
    text: str = field(repr=False)
    keys: dict[str, SavedKey]

    @staticmethod
    def read(home: Home) -> "SavedSettings":
        return SavedSettings(home, read_config(home), read_keys(home))

    def values(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """A key is left out if the file or the `overrides` have moved its address."""
        values = tomllib.loads(self.text)
        for name, key in self.keys.items():
            if key.address != _address_of(name, overrides, values):
                log.warning("The saved %s is for another address, so it is not used.", name)
            elif value_at(values, name) is None:
                put(values, name, key.reveal())
        return values

    def changed(self, changes: Changes, overrides: Mapping[str, Any]) -> "SavedSettings":
        """A changed copy, which `write` saves. The owner's comments stay."""
        import tomlkit

        document, keys = tomlkit.parse(self.text), dict(self.keys)
        for name, value in changes.items():
            put(document, name, None if isinstance(value, SecretStr) else copy.deepcopy(value))
            keys = _without(keys, name, closes_gap=value is None)
        for name, value in changes.items():
            if isinstance(value, SecretStr):
                # An address that comes with a key is the one that the key is for.
                above = {} if address_setting(name) in changes else overrides
                address = _address_of(name, above, document.unwrap())
                keys[name] = SavedKey(address, secret=value.get_secret_value())
        return SavedSettings(self.home, tomlkit.dumps(document), keys)

    def write(self) -> None:
        before = read_keys(self.home)
        keys = {
            name: key if key in before.values() else key.moved_to_keyring(name)
            for name, key in self.keys.items()
        }
        self.home.create()
        write_private(self.home.secrets, json.dumps(keys, indent=2, default=vars))
        write_private(self.home.config.resolve(), self.text)  # it may be a link
        for key in set(before.values()) - set(keys.values()):
            key.discard()


def save_settings(home: Home, changes: Changes, overrides: Mapping[str, Any] | None = None) -> None:
    SavedSettings.read(home).changed(changes, overrides or {}).write()


def _address_of(secret: str, *layers: Mapping[str, Any]) -> str | None:
    setting = address_setting(secret)
    found = (value_at(layer, setting) for layer in layers if setting)
    return next((str(address).strip().rstrip("/") for address in found if address), None)


def _without(keys: dict[str, SavedKey], name: str, closes_gap: bool) -> dict[str, SavedKey]:
    """Drops the keys under `name`. If that closes a gap in a list, later keys are renumbered."""
    *parent, last = gone = name.split(".")

    def moved(path: Sequence[str]) -> str:
        *start, place = path[: len(gone)]
        if closes_gap and last.isdecimal() and start == parent and int(place) > int(last):
            return ".".join([*parent, str(int(place) - 1), *path[len(gone) :]])
        return ".".join(path)

    paths = ((each.split("."), key) for each, key in keys.items())
    return {moved(path): key for path, key in paths if path[: len(gone)] != gone}
