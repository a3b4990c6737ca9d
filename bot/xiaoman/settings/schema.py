from functools import cached_property
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import Field, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from xiaoman.home import Home
from xiaoman.i18n import Language
from xiaoman.settings.normalizing import normalize
from xiaoman.settings.sections.browser import BrowserSettings
from xiaoman.settings.sections.code import CodeSettings
from xiaoman.settings.sections.core import (
    AppSettings,
    BotSettings,
    BudgetSettings,
    GuestSettings,
    MemorySettings,
    ModelSettings,
    OtherRole,
    PluginChannelSettings,
    QQSettings,
    SatoriSettings,
    StickerSettings,
    WeChatSettings,
)
from xiaoman.settings.sections.daily import DailySettings
from xiaoman.settings.sections.learn import LearnSettings
from xiaoman.settings.sections.mail import CalDavSettings, MailSettings
from xiaoman.settings.sections.permissions import PermissionSettings
from xiaoman.settings.sections.proactive import ProactiveSettings
from xiaoman.settings.sections.senses import SensesSettings
from xiaoman.settings.sections.shell import ShellSettings
from xiaoman.settings.sections.speech import HearingSettings, VoiceSettings
from xiaoman.settings.sections.web import WebSettings
from xiaoman.settings.spelling import PREFIX
from xiaoman.settings.values import Ids, Secret, Zone, machine_language, machine_zone


class HomeSetting(BaseSettings):
    """The one setting that says where the others are saved."""

    model_config = SettingsConfigDict(
        extra="ignore",
        env_prefix=PREFIX,
        env_nested_delimiter="__",
        env_ignore_empty=True,
        coerce_numbers_to_str=True,
    )

    home_path: Path = Field(
        default_factory=lambda: platformdirs.user_data_path("xiaoman", appauthor=False),
        alias="XIAOMAN_HOME",
    )

    @cached_property
    def home(self) -> Home:
        return Home(self.home_path.expanduser().absolute())

    @model_validator(mode="before")
    @classmethod
    def _normalize(cls, given: Any) -> Any:
        return normalize(given, cls)

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        return (sources["init_settings"],)  # `load_settings` merges the other sources


class Settings(HomeSetting):
    """Every setting."""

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
    mail: MailSettings = MailSettings()
    caldav: CalDavSettings = CalDavSettings()
    code: CodeSettings = CodeSettings()
    hearing: HearingSettings = HearingSettings()
    voice: VoiceSettings = VoiceSettings()
    senses: SensesSettings = SensesSettings()
    learn: LearnSettings = LearnSettings()
    plugins: Ids = frozenset()
    proactive: ProactiveSettings = ProactiveSettings()
    qq: QQSettings = QQSettings()
    telegram: BotSettings = BotSettings()
    feishu: AppSettings = AppSettings()
    wechat: WeChatSettings = WeChatSettings()
    discord: BotSettings = BotSettings()
    qqbot: AppSettings = AppSettings()
    satori: SatoriSettings = SatoriSettings()
    channels: dict[str, PluginChannelSettings] = {}
