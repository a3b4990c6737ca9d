"""The files and folders that are known to hold secrets, by name and in any letter case."""

import fnmatch
import re
import unicodedata
from collections.abc import Sequence

NAMES = (
    *(".env*", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd"),
    *(".git-credentials", ".vault-token", ".s3cfg", ".boto", ".*_history", ".xauthority"),
    *(".ssh", ".gnupg", ".aws", ".azure", ".aliyun", ".kube", ".password-store", ".pki"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "ssh_host_*_key", "wallet.dat"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx"),
    *("credentials.json", "client_secret*.json", "*.tfstate", "*.tfstate.backup"),
    *(".mozilla", ".thunderbird", "login data", "logins.json", "key4.db", "cookies.sqlite"),
)
PUBLIC = (
    *("cacert.pem", "roots.pem"),  # lists of certificate authorities, which HTTPS clients need
    *(".env.example", ".env.sample", ".env.template"),
)
IN_FOLDER = {
    ".config": (
        *("gcloud", "gh", "rclone", "op", "sops", "mozilla", "google-chrome", "chromium"),
        *("microsoft-edge", "bravesoftware", "vivaldi", "opera"),
    ),
    ".docker": ("config.json",),
    ".cargo": ("credentials", "credentials.toml"),
    "huggingface": ("token", "stored_tokens"),
    "share": ("keyrings", "kwalletd"),
    "library": ("keychains", "cookies", "safari"),
    "application support": ("google", "chromium", "firefox", "microsoft edge", "bravesoftware"),
    "roaming": ("mozilla", "gcloud", "github cli", "opera software"),
    "microsoft": ("credentials", "protect", "vault"),
    **dict.fromkeys(("chrome", "chromium", "edge", "brave-browser"), ("user data",)),
}

_NAME = re.compile("|".join(map(fnmatch.translate, NAMES)))


def fold(name: str) -> str:
    """One spelling for all that macOS or Windows would take as the same name."""
    return unicodedata.normalize("NFKC", name).casefold().partition(":")[0].rstrip(". ")


def is_secret(folder: str, name: str) -> bool:
    """Whether that name in that folder holds secrets. Both must have passed through `fold`."""
    return name in IN_FOLDER.get(folder, ()) or (bool(_NAME.match(name)) and name not in PUBLIC)


def leads_to_secret(parts: Sequence[str]) -> bool:
    names = [fold(part) for part in parts]
    return any(map(is_secret, ["", *names], names))
