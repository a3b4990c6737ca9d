"""The settings saved in the home: `config.toml`, with its secrets kept apart."""

import json
import re
import tomllib
from collections.abc import Mapping, MutableMapping
from typing import Any

from pydantic import SecretStr

from xiaoman.errors import UserError
from xiaoman.home import Home, write_private

SECRET_NAME = re.compile(r"\w+_key|token|app_secret|proxy|options|calendar_url", re.IGNORECASE)
IN_KEYRING = None  # what secrets.json holds in place of such a secret


def read_saved(home: Home) -> dict[str, Any]:
    saved = _config(home)
    for name, secret in _secrets(home).items():
        table, key = _locate(saved, name)
        if key not in table:
            table[key] = _from_keyring(home, name) if secret is IN_KEYRING else secret
    return saved


def save_settings(home: Home, values: Mapping[str, str | int | SecretStr | None]) -> None:
    """Set values by dotted name; None removes one. The user's comments stay."""
    import tomlkit

    home.create()
    _config(home)  # a file with a mistake is named, and not written over
    document, secrets = tomlkit.parse(_config_text(home)), _secrets(home)
    for name, value in values.items():
        table, key = _locate(document, name)
        if isinstance(value, str | int):
            table[key] = value
            continue
        table.pop(key, None)
        secrets.pop(name, None)
        if value is not None:
            secret = value.get_secret_value()
            secrets[name] = IN_KEYRING if _to_keyring(home, name, secret) else secret
    write_private(home.secrets, json.dumps(secrets, indent=2))
    write_private(home.config, tomlkit.dumps(document))


def without_secrets(home: Home) -> str:
    """The values of `config.toml`, less any key or token that the owner has typed into it."""
    import tomlkit

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {k: cleaned(v) for k, v in value.items() if not SECRET_NAME.fullmatch(k)}
        return [cleaned(item) for item in value] if isinstance(value, list) else value

    return tomlkit.dumps(cleaned(_config(home)))


def _config(home: Home) -> dict[str, Any]:
    try:
        return tomllib.loads(_config_text(home))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{home.config} is not valid UTF-8 TOML: {error}.") from None


def _config_text(home: Home) -> str:
    return home.config.read_text(encoding="utf-8-sig") if home.config.exists() else ""


def _secrets(home: Home) -> dict[str, str | None]:
    try:
        return dict(json.loads(home.secrets.read_bytes())) if home.secrets.exists() else {}
    except (ValueError, TypeError):
        raise UserError(f"{home.secrets} is damaged. Delete it and run `xiaoman setup`.") from None


def _locate(table: MutableMapping[str, Any], name: str) -> tuple[MutableMapping[str, Any], str]:
    section, key = name.split(".")
    table.setdefault(section, {})
    if not isinstance(table[section], MutableMapping):
        raise UserError(f"In config.toml, {section} must be a section: [{section}].")
    return table[section], key


def _to_keyring(home: Home, name: str, secret: str) -> bool:
    import keyring.errors

    try:
        keyring.set_password("xiaoman", f"{name} of {home.path.resolve()}", secret)
    except keyring.errors.KeyringError:
        return False
    return True


def _from_keyring(home: Home, name: str) -> str | None:
    import keyring.errors

    try:
        return keyring.get_password("xiaoman", f"{name} of {home.path.resolve()}")
    except keyring.errors.KeyringError:
        return None  # as over SSH; the vendor's refusal then leads to `xiaoman setup`
