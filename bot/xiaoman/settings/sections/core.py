"""The sections that belong to no one feature: models, channels and caps."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from xiaoman.settings.values import Currency, Ids, Number, Secret, Section, Url

OtherRole = Literal[
    "work", "code", "background", "vision", "local", "planner", "verifier", "challenger"
]
Role = Literal["chat", OtherRole]


class ModelChoice(Section, coerce_numbers_to_str=True):
    """One model: a vendor's or, with no `base_url`, the embedded one."""

    base_url: Url | None = None
    api_key: Secret | None = None
    name: str | None = None
    protocol: Literal["openai", "responses", "anthropic"] | None = None
    context_tokens: int | None = Field(None, ge=1024)
    vendor: str | None = None
    quirks: dict[str, Any] = Field({})

    @property
    def is_embedded(self) -> bool:
        return self.base_url is None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.is_embedded and not self.name:
            raise ValueError("a base_url needs the model's name too; `xiaoman setup` lists them")
        for name in ("api_key", "vendor", "quirks"):
            if self.is_embedded and getattr(self, name):
                raise ValueError(f"{name} needs the vendor's base_url too")
        return self


class ModelSettings(ModelChoice):
    """A model and its fallbacks."""

    fallbacks: list[ModelChoice] = Field([])


class ChannelSettings(Section, frozen=False, coerce_numbers_to_str=True):
    """A channel's owner, and who else she answers there."""

    owner: str | None = None
    allow: Ids = frozenset()


class QQSettings(ChannelSettings):
    """QQ, through OneBot."""

    owner: Number | None = None
    token: Secret | None = None
    url: Url | None = None


class BotSettings(ChannelSettings):
    """A Telegram or Discord bot."""

    owner: Number | None = None
    token: Secret | None = None
    api_url: Url | None = None
    proxy: Secret | None = None  # it may hold a password


class AppSettings(ChannelSettings):
    """A Feishu app, or a bot of QQ's official API."""

    app_id: str | None = None
    app_secret: Secret | None = None
    api_url: Url | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.app_id and not self.app_secret:
            raise ValueError("an app_id needs its app_secret too")
        return self


class WeChatSettings(ChannelSettings):
    """A WeChat login."""

    token: Secret | None = None
    api_url: Url | None = None


class SatoriSettings(ChannelSettings):
    """An account on a Satori server."""

    url: Url | None = None
    token: Secret | None = None
    account: str | None = None


class PluginChannelSettings(ChannelSettings):
    """A channel that a plugin or a NoneBot2 adapter provides."""

    nonebot: str | None = None
    """The adapter's module, after `nonebot.adapters.`."""
    options: dict[str, str] = Field({}, repr=False)


class ModelPrice(Section, coerce_numbers_to_str=True, allow_inf_nan=False):
    """What a million tokens of one model cost."""

    model: str = Field(min_length=1)
    input: float = Field(ge=0)
    cached: float | None = Field(None, ge=0)
    """Without it, cached input costs as much as other input."""
    output: float = Field(ge=0)


class BudgetSettings(Section):
    """The daily cap on all tokens, and their prices."""

    daily_tokens: int = Field(2_000_000, ge=0)
    job_tokens: int = Field(300_000, ge=1)
    currency: Currency | None = None
    prices: tuple[ModelPrice, ...] = ()

    @model_validator(mode="after")
    def _prices_each_model_once(self) -> Self:
        names = [price.model.lower() for price in self.prices]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"prices names {twice} twice; keep one")
        return self


class GuestSettings(Section):
    """The limits for each guest and group."""

    messages_per_minute: int = Field(12, ge=1)
    daily_tokens: int = Field(200_000, ge=0)


class StickerSettings(Section):
    """Where and how often she may send stickers."""

    allow: Ids = frozenset()
    minutes_between: float = Field(10, ge=0)
    built_in: bool = True


class MemorySettings(Section, coerce_numbers_to_str=True):
    """The embedding model for memory search."""

    embedder: str | None = None
