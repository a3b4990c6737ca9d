import contextlib
import hashlib
import json
import os
import re
from itertools import pairwise
from typing import Annotated, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    Field,
    model_validator,
)

from xiaoman.settings.credentials import PASSWORD_IN_URL
from xiaoman.settings.mcp.errors import ConfigError

# A bare PWD is the current folder.
SOUNDS_SECRET = re.compile(
    "key|token|secret|passw|passphrase|(?<![a-z])pass(?![a-z])|_pwd|auth(?!or_)|credential|cookie",
    re.IGNORECASE,
)


def _as_text(value: object) -> object:
    return json.dumps(value).removesuffix(".0") if isinstance(value, bool | int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]
Trimmed = Annotated[Text, AfterValidator(str.strip)]
Scopes = Annotated[list[str], BeforeValidator(lambda v: v.split() if isinstance(v, str) else v)]


class OAuthClientConfig(BaseModel, frozen=True):
    """An app that the owner has registered with a server, with VS Code's or Cursor's keys."""

    client_id: Trimmed = Field("", validation_alias=AliasChoices("clientId", "CLIENT_ID"))
    client_secret: Trimmed = Field(
        "", validation_alias=AliasChoices("clientSecret", "CLIENT_SECRET"), repr=False
    )
    scopes: Scopes | None = None


class McpServerConfig(BaseModel, frozen=True):
    """One server in `mcp.json`. Other clients' own keys, such as `autoApprove`, are ignored."""

    command: Trimmed = ""
    args: list[Text] = Field([], repr=False)
    env: dict[str, Text] = Field({}, repr=False)
    cwd: Trimmed = "~"
    url: Trimmed = Field(
        "", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"), repr=False
    )
    headers: dict[str, Trimmed] = Field({}, repr=False)
    type: str = ""
    timeout: float = Field(60, gt=0)
    trust: bool = False
    """Whether to trust the server's hint that a tool is read-only."""
    left_out: tuple[str, ...] = Field(
        (), validation_alias=AliasChoices("disabledTools", "excludeTools"), exclude=True
    )
    only: tuple[str, ...] | None = Field(None, validation_alias="includeTools", exclude=True)
    oauth: Annotated[
        OAuthClientConfig, BeforeValidator(lambda v: v if isinstance(v, dict) else {})
    ] = Field(OAuthClientConfig(), validation_alias=AliasChoices("oauth", "auth"), exclude=True)
    values: dict[str, Text] = Field({}, repr=False, exclude=True)
    """What the owner has filled in for its variables."""
    is_sandboxed: bool = Field(False, validation_alias="sandboxEnabled", exclude=True)

    @property
    def is_sse(self) -> bool:
        return self.type.lower() == "sse"

    @property
    def may_log_in(self) -> bool:
        return bool(self.url) and "authorization" not in map(str.lower, self.headers)

    def offers(self, tool: str) -> bool:
        """False for a tool that the entry's lists switch off."""
        return tool not in self.left_out and (self.only is None or tool in self.only)

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ConfigError("command_or_url")
        if self.url and not _is_http(self.url):
            raise ConfigError("bad_url")
        if self.is_sandboxed:
            raise ConfigError("no_sandbox")
        if self.timeout > 3600:
            raise ConfigError("bad_timeout")
        for name, value in self.headers.items():
            if not ((name + value).isascii() and (name + value).isprintable()):
                raise ConfigError("bad_header", name=name)
        return self

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(ascii(self.model_dump()).encode()).hexdigest()

    def without_secrets(self, text: str, shortest: int = 6) -> str:
        """Masks this entry's secrets in a text, since servers repeat a key in their errors."""
        address = urlsplit(self.url)
        words = [word for argument in self.args for word in argument.split("=", 1)]
        flags = [(flag, value) for flag, value in pairwise(words) if flag.startswith("-")]
        named = [*self.env.items(), *self.headers.items(), *parse_qsl(address.query), *flags]
        named += [*self.values.items(), ("secret", self.oauth.client_secret)]
        given = " ".join([self.url, *self.args, *self.env.values(), *self.headers.values()])
        named += [(name, value) for name, value in os.environ.items() if value in given]
        secrets = [value.rpartition(" ")[2] for name, value in named if SOUNDS_SECRET.search(name)]
        secrets += PASSWORD_IN_URL.findall(given)
        for secret in sorted(secrets, key=len, reverse=True):
            text = text.replace(secret, "[secret]") if len(secret) >= shortest else text
        return text


def _is_http(url: str) -> bool:
    with contextlib.suppress(ValueError):
        address = urlsplit(url)
        return address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
    return False
