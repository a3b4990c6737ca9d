import contextlib
import json
import secrets
from dataclasses import dataclass, field

from xiaoman.errors import UserError
from xiaoman.home import Home

SERVICE = "xiaoman"
SENT_TO = {  # for each ending of a secret's name, the setting with the address that it is sent to
    "api_key": "base_url",
    "qq.token": "url",
    "telegram.token": "api_url",
    "wechat.token": "api_url",
    "discord.token": "api_url",
    "satori.token": "url",
    "app_secret": "api_url",
    "tavily_key": "tavily_url",
    "bocha_key": "bocha_url",
    "imap_password": "imap_url",
    "smtp_password": "smtp_url",
    "caldav.password": "url",
}


@dataclass(frozen=True)
class SavedKey:
    """A saved secret, valid for one address only. It is in the system's keyring if possible."""

    address: str | None
    """None stands for the setting's default."""
    secret: str | None = field(default=None, repr=False)
    in_keyring: str | None = None

    def reveal(self) -> str | None:
        if self.in_keyring is None:
            return self.secret
        import keyring.errors

        try:
            return keyring.get_password(SERVICE, self.in_keyring)
        except keyring.errors.KeyringError:
            return None  # as over SSH; the vendor's 401 then suggests `xiaoman setup`

    def moved_to_keyring(self, name: str) -> "SavedKey":
        import keyring.errors

        # A new label each time, or a crash could pair the new key with the old address.
        label = f"{name} {secrets.token_hex(4)}"
        try:
            keyring.set_password(SERVICE, label, self.secret or "")
        except keyring.errors.KeyringError:
            return self
        return SavedKey(self.address, in_keyring=label)

    def discard(self) -> None:
        if self.in_keyring:
            import keyring.errors

            with contextlib.suppress(keyring.errors.KeyringError):
                keyring.delete_password(SERVICE, self.in_keyring)


def read_keys(home: Home) -> dict[str, SavedKey]:
    try:
        entries = json.loads(home.secrets.read_bytes()) if home.secrets.exists() else {}
        return {name: SavedKey(**entry) for name, entry in dict(entries).items()}
    except (ValueError, TypeError):
        raise UserError(f"{home.secrets} is damaged. Delete it and run `xiaoman setup`.") from None


def address_setting(secret: str) -> str | None:
    section = secret.rpartition(".")[0]
    return next((f"{section}.{to}" for end, to in SENT_TO.items() if secret.endswith(end)), None)
