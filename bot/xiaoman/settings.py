"""Every setting, read from the environment, then `.env`, then `config.toml` in the home."""

import difflib
import locale
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

import platformdirs
import tzlocal
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from xiaoman.browser.settings import BrowserSettings
from xiaoman.coding.settings import CodeSettings
from xiaoman.config_file import read_saved
from xiaoman.daily.settings import DailySettings
from xiaoman.dotenv_guard import check_dotenv
from xiaoman.errors import UserError
from xiaoman.home import Home
from xiaoman.internet.settings import WebSettings
from xiaoman.permissions.settings import PermissionSettings
from xiaoman.phrases import Language
from xiaoman.proactive.settings import ProactiveSettings
from xiaoman.senses.settings import SensesSettings
from xiaoman.shell.settings import ShellSettings
from xiaoman.speech.settings import HearingSettings, VoiceSettings
from xiaoman.study.settings import LearnSettings

OtherRole = Literal[
    "work", "code", "background", "vision", "local", "planner", "verifier", "challenger"
]
Role = Literal["chat", OtherRole]


def _ids(value: object) -> list[str]:
    text = ",".join(map(str, value)) if isinstance(value, list | frozenset) else str(value)
    return re.findall(r"[^\s,;，；、\[\]\"']+", text)


def _url(value: str) -> str:
    if not re.match(r"(https?|wss?)://[^/\s]", value):
        raise ValueError("needs a whole address, such as https://api.example.com/v1")
    return value


def _number(value: str) -> str:
    if not (value.isascii() and value.isdecimal()):
        raise ValueError("needs one account's number; `xiaoman pair` links an account without it")
    return value


def _header_safe(secret: SecretStr) -> SecretStr:
    value = secret.get_secret_value().strip()
    if not (value.isascii() and value.isprintable()):
        raise ValueError("holds a character that no key or token has; copy it again")
    return SecretStr(value)


Ids = Annotated[frozenset[str], NoDecode, BeforeValidator(_ids)]
Number = Annotated[str, AfterValidator(_number)]
Url = Annotated[str, AfterValidator(_url)]
Secret = Annotated[SecretStr, AfterValidator(_header_safe)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)


class ModelChoice(Section):
    base_url: Url | None = None
    api_key: Secret | None = None
    name: str | None = None
    protocol: Literal["openai", "anthropic"] | None = None
    context_tokens: int | None = Field(None, ge=1024)
    vendor: str | None = None
    quirks: dict[str, Any] = {}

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
    fallbacks: list[ModelChoice] = []


class ChannelSettings(Section):
    owner: str | None = None
    allow: Ids = frozenset()


class QQSettings(ChannelSettings):
    owner: Number | None = None
    token: Secret | None = None
    url: Url | None = None


class TelegramSettings(ChannelSettings):
    owner: Number | None = None
    token: Secret | None = None
    api_url: Url | None = None
    proxy: Secret | None = None  # it may hold a password


class FeishuSettings(ChannelSettings):
    app_id: str | None = None
    app_secret: Secret | None = None
    api_url: Url | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.app_id and not self.app_secret:
            raise ValueError("an app_id needs its app_secret too")
        return self


class WeChatSettings(ChannelSettings):
    token: Secret | None = None
    api_url: Url | None = None


class PluginChannelSettings(ChannelSettings):
    options: dict[str, str] = Field({}, repr=False)


class BudgetSettings(Section):
    daily_tokens: int = Field(2_000_000, ge=0)


class GuestSettings(Section):
    messages_per_minute: int = Field(12, ge=1)
    daily_tokens: int = Field(200_000, ge=0)


class StickerSettings(Section):
    allow: Ids = frozenset()
    minutes_between: float = Field(10, ge=0)


class MemorySettings(Section):
    embedder: str | None = None


def _machine_zone() -> ZoneInfo:
    try:
        return tzlocal.get_localzone()
    except (LookupError, ValueError):  # TZ=CST-8, for one
        raise UserError(
            "This machine's time zone has no name. Set XIAOMAN_TIMEZONE, such as Asia/Shanghai."
        ) from None


def _zone(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(value)
    except (OSError, ValidationError):
        raise ValueError("needs the name of a zone, such as Asia/Shanghai") from None


def _machine_language() -> Language:
    name = os.environ.get("LC_ALL") or os.environ.get("LANG") or locale.getlocale()[0] or ""
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


class _Place(BaseSettings):
    model_config = SettingsConfigDict(
        extra="ignore",
        env_prefix="XIAOMAN_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        env_file=".env",
        env_file_encoding="utf-8-sig",
        dotenv_filtering="match_prefix",
        coerce_numbers_to_str=True,
    )

    home_path: Path = Field(
        default_factory=lambda: platformdirs.user_data_path("xiaoman", appauthor=False),
        alias="XIAOMAN_HOME",
    )

    @property
    def home(self) -> Home:
        return Home(self.home_path.expanduser().absolute())


class Settings(_Place):
    model_config = SettingsConfigDict(extra="forbid")

    host: str = "127.0.0.1"
    port: int = Field(6280, ge=0, le=65535)
    hosts: Ids = frozenset()
    token: Secret | None = None
    timezone: Annotated[ZoneInfo, WrapValidator(_zone)] = Field(default_factory=_machine_zone)
    language: Language = Field(default_factory=_machine_language)
    burst_seconds: float | None = Field(None, ge=0, le=60)
    workspace: Path = Field(default_factory=lambda: platformdirs.user_documents_path() / "Xiaoman")
    outage_minutes: float = Field(10, ge=0)
    model: ModelSettings = ModelSettings()
    roles: dict[OtherRole, ModelSettings] = {}
    budget: BudgetSettings = BudgetSettings()
    guests: GuestSettings = GuestSettings()
    memory: MemorySettings = MemorySettings()
    stickers: StickerSettings = StickerSettings()
    permissions: PermissionSettings = PermissionSettings()
    shell: ShellSettings = ShellSettings()
    web: WebSettings = WebSettings()
    browser: BrowserSettings = BrowserSettings()
    daily: DailySettings = DailySettings()
    code: CodeSettings = CodeSettings()
    hearing: HearingSettings = HearingSettings()
    voice: VoiceSettings = VoiceSettings()
    senses: SensesSettings = SensesSettings()
    learn: LearnSettings = LearnSettings()
    plugins: Ids = frozenset()
    proactive: ProactiveSettings = ProactiveSettings()
    qq: QQSettings = QQSettings()
    telegram: TelegramSettings = TelegramSettings()
    feishu: FeishuSettings = FeishuSettings()
    wechat: WeChatSettings = WeChatSettings()
    channels: dict[str, PluginChannelSettings] = {}

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, dotenv_settings, SavedSettings(settings_cls)


class SavedSettings(PydanticBaseSettingsSource):
    """`config.toml` and its secrets."""

    def get_field_value(self, field: object, field_name: str) -> tuple[None, str, bool]:
        return None, field_name, False

    def __call__(self) -> dict[str, Any]:
        check_dotenv(self.settings_sources_data["DotEnvSettingsSource"])
        saved = read_saved(find_home())
        address = self.current_state.get("model", {}).get("base_url")
        model = saved.get("model")
        if address and isinstance(model, dict) and address != model.get("base_url"):
            del saved["model"]  # one vendor's key must never go to another's address
        return saved


def find_home() -> Home:
    """For the commands that must work although another setting is wrong."""
    return _Place().home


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
