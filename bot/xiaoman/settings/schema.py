"""Every setting, and where it is read from."""

from pathlib import Path
from typing import Any

import platformdirs
from pydantic import (
    Field,
)
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from xiaoman.browser.settings import BrowserSettings
from xiaoman.coding.settings import CodeSettings
from xiaoman.daily.settings import DailySettings
from xiaoman.home import Home
from xiaoman.internet.settings import WebSettings
from xiaoman.permissions.settings import PermissionSettings
from xiaoman.phrases import Language
from xiaoman.proactive.settings import ProactiveSettings
from xiaoman.senses.settings import SensesSettings
from xiaoman.settings.dotenv import check_dotenv
from xiaoman.settings.saved import read_saved
from xiaoman.settings.sections import (
    BudgetSettings,
    FeishuSettings,
    GuestSettings,
    MemorySettings,
    ModelSettings,
    OtherRole,
    PluginChannelSettings,
    QQSettings,
    StickerSettings,
    TelegramSettings,
    WeChatSettings,
)
from xiaoman.settings.values import Ids, Secret, Zone, machine_language, machine_zone
from xiaoman.shell.settings import ShellSettings
from xiaoman.speech.settings import HearingSettings, VoiceSettings
from xiaoman.study.settings import LearnSettings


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
    timezone: Zone = Field(default_factory=machine_zone)
    language: Language = Field(default_factory=machine_language)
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
