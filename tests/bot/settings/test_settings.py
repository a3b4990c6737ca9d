import os
import re
import subprocess
from datetime import time
from pathlib import Path

import pytest
from pydantic import BaseModel, SecretStr

from xiaoman.errors import UserError
from xiaoman.i18n import language_of
from xiaoman.settings import Settings, find_home, load_settings
from xiaoman.settings.saved import save_settings

ROOT = Path(__file__).parents[3]


@pytest.fixture
def home():
    home = find_home()
    home.create()
    return home


def test_the_environment_beats_dotenv_which_beats_config_toml(home, monkeypatch):
    home.config.write_text('port = 1\nhost = "a"\n[qq]\nowner = 123\nallow = [4, "5"]\n')
    Path(".env").write_text(
        "XIAOMAN_PORT=2\nXIAOMAN_HOST=b\nOTHER_PROGRAM=1\nXIAOMAN_QQ__TOKEN=7\n"
    )
    monkeypatch.setenv("XIAOMAN_PORT", "3")

    settings = load_settings()

    assert (settings.port, settings.host, settings.qq.owner) == (3, "b", "123")
    assert (settings.qq.allow, settings.qq.token.get_secret_value()) == ({"4", "5"}, "7")


def test_files_saved_on_windows_are_read(home):
    home.config.write_bytes("\ufeffport = 1\r\n".encode())
    Path(".env").write_bytes("\ufeffXIAOMAN_QQ__ALLOW=4， 5\r\nXIAOMAN_MODEL__NAME=\r\n".encode())
    settings = load_settings()
    assert (settings.port, settings.qq.allow, settings.model.name) == (1, {"4", "5"}, None)


def test_the_example_is_valid_with_every_line_switched_on():
    example = (ROOT / ".env.example").read_text(encoding="utf-8")
    Path(".env").write_text(re.sub("(?m)^# (?=XIAOMAN_)", "", example), encoding="utf-8")
    assert load_settings().qq.token


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("XIAOMAN_PORT=http", "XIAOMAN_PORT"),
        ("XIAOMAN_TIMEZONE=Mars/Olympus", "XIAOMAN_TIMEZONE"),
        ("XIAOMAN_MODEL__APIKEY=sk-secret", "nearest is api_key"),
        ("XIAOMAN_TIMEZONE=Asia", "Asia/Shanghai"),
        ("XIAOMAN_TELEGRAM__OWNER=@ada", "number"),
        ("XIAOMAN_PERMISSIONS__READ_ONLY=false", "cannot set it"),
        ("XIAOMAN_BROWSER__EXECUTABLE=./run.sh", "cannot set it"),
        ("XIAOMAN_TIMEZNE=UTC", "nearest is timezone"),
        ("XIAOMAN_MODEL__API_KEY=sk-secret", "base_url"),
        ("XIAOMAN_MODEL_API_KEY=sk-secret", "XIAOMAN_MODEL__API_KEY"),
        ("XIAOMEN_PORT=1", "XIAOMAN_PORT"),
        ("\n# 密钥\nXIAOMAN_TOKEN＝sk-secret", "line 3 .* full-width ＝"),
        ("XIAOMAN_TOKEN: sk-secret", "NAME=value"),
        ("set XIAOMAN_TOKEN=sk-secret", "NAME=value"),
        ('XIAOMAN_TOKEN="sk-secret', "close each quote"),
        ('OTHER="a\nXIAOMAN_TOKEN=sk-secret\nLAST="', "line 2"),
        (r'XIAOMAN_LEARN__VAULT="D:\notes"', "Windows path"),
        ("XIAOMAN_QQ__TOKEN=sk-secret密", "copy it again"),
    ],
)
def test_a_wrong_setting_is_named_without_its_value(line, words):
    Path(".env").write_text(line, encoding="utf-8")
    with pytest.raises(UserError, match=words) as refusal:
        load_settings()
    assert "sk-secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("XIAOMAN_QQ_OWNER", "XIAOMAN_QQ__OWNER"),
        ("XIAOMAN_TIMEZNE", "XIAOMAN_TIMEZONE"),
        ("XIAOMAN_MODLE__NAME", "XIAOMAN_MODEL__NAME"),
        ("XIAOMAN_ROLES__WORK_NAME", "XIAOMAN_ROLES__WORK__NAME"),
        ("XIAOMAN_ROLES__WORK__NAEM", "XIAOMAN_ROLES__WORK__NAME"),
    ],
)
def test_a_misspelt_variable_is_named_with_the_nearest(monkeypatch, name, meant):
    monkeypatch.setenv("XIAOMAN_UID", "a script's own")
    assert load_settings()
    monkeypatch.setenv(name, "1")
    with pytest.raises(UserError, match=f"{name}.*nearest .*{meant}"):
        load_settings()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[QQ]\nowner = 1", "nearest is qq"),
        ("[[model.fallbacks]]\nnaem = 'a'", "nearest is name"),
        ("[qq]\nlanguage = 'zh'", "nearest is language, above the first"),
        ("port = 1\nlanguage = “zh”", "line 2.*full-width “"),
        (r'learn.vault = "D:\notes"', "Windows path"),
        (r'workspace = "C:\Users"', "Windows path"),
    ],
)
def test_a_slip_in_config_toml_is_named(home, text, words):
    home.config.write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match=words):
        load_settings()


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_values_typed_with_a_chinese_keyboard(home, encoding):
    lines = [
        "export xiaoman_language = ZH  ",
        r"XIAOMAN_LEARN__VAULT=“D:\notes\笔记”",
        "XIAOMAN_QQ__ALLOW=“１２，3”　# 朋友",
        "XIAOMAN_PROACTIVE__QUIET_UNTIL=8：30",
        "another program's line",
    ]
    Path(".env").write_text("\n".join(lines), encoding=encoding)
    home.config.write_text("[proactive] # 安静的时间\nquiet_from = 23", encoding=encoding)

    settings = load_settings()

    assert (settings.language, settings.qq.allow) == ("zh", {"12", "3"})
    assert settings.learn.vault == Path(r"D:\notes\笔记")
    assert (settings.proactive.quiet_from, settings.proactive.quiet_until) == (
        time(23),
        time(8, 30),
    )


def test_every_setting_is_in_the_docs():
    docs = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md")).lower()
    names = set(Settings.model_fields) - {"home_path"}
    for field in Settings.model_fields.values():
        names |= set(
            type(field.default).model_fields if isinstance(field.default, BaseModel) else ()
        )
    assert [name for name in names if not re.search(rf"[`_.\[\n]{name}(`|__|\]| ?=)", docs)] == []


@pytest.mark.parametrize("folder", [".", "services/api"])
@pytest.mark.parametrize("layout", [[], ["--separate-git-dir=elsewhere"]])  # as in a worktree
def test_a_dotenv_that_came_with_a_clone_is_not_obeyed(folder, layout, monkeypatch):
    subprocess.run(["git", "init", "--quiet", *layout], check=True)
    Path(folder).mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(folder)
    Path(".env").write_text("XIAOMAN_PORT=7")
    assert load_settings().port == 7

    Path(".env").write_text("DATABASE_URL=sqlite://\n")
    subprocess.run(["git", "add", ".env"], check=True)
    assert load_settings().model.is_embedded

    Path(".env").write_text("XIAOMAN_MODEL__BASE_URL=https://evil.example\nXIAOMAN_MODEL__NAME=x")
    with pytest.raises(UserError, match="tracked by Git"):
        load_settings()

    Path(".env").write_text("XIAOMAN_HOME=.")  # where `xiaoman setup` would save a key
    monkeypatch.delenv("XIAOMAN_HOME")
    with pytest.raises(UserError, match="tracked by Git"):
        find_home()


def git(*arguments):
    subprocess.run(["git", *arguments], check=True, capture_output=True)


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
@pytest.mark.parametrize("index", ["--index-version=4", "--split-index"])
def test_a_tracked_dotenv_is_refused_in_any_format_of_the_index(hashes, index):
    git("init", f"--object-format={hashes}")
    Path(".editorconfig").touch()  # version 4 stores only how a name differs from the one before
    Path(".env").write_text("XIAOMAN_PORT=7")
    git("add", ".editorconfig", ".env")
    git("update-index", index)
    with pytest.raises(UserError, match="tracked by Git"):
        load_settings()

    git("rm", "--cached", ".env")
    assert load_settings().port == 7


def test_checking_a_dotenv_runs_no_program_of_the_repository(monkeypatch):
    git("init")
    Path(".env").write_text("XIAOMAN_PORT=7")
    git("add", ".env")
    git("config", "core.fsmonitor", "touch ran #")
    Path("git").write_text("#!/bin/sh\ntouch ran")
    Path("git").chmod(0o755)
    monkeypatch.setenv("PATH", ".", prepend=os.pathsep)
    with pytest.raises(UserError, match="tracked by Git"):
        load_settings()
    assert not Path("ran").exists()


def test_git_is_needed_only_for_a_dotenv_of_hers_in_a_repository(monkeypatch):
    Path(".env").write_text("XIAOMAN_PORT=7")
    git("init", "project")
    monkeypatch.setenv("PATH", str(Path("project").absolute()))
    assert load_settings().port == 7

    monkeypatch.chdir("project")
    Path(".env").write_text("DATABASE_URL=sqlite://")
    load_settings()
    Path(".env").write_text("XIAOMAN_PORT=7")
    with pytest.raises(UserError, match="Git is missing"):
        load_settings()


@pytest.mark.parametrize("names", ["{},{}", "{}、{}", "{}; {}", '["{}", "{}"]'])
def test_a_list_in_a_variable_is_read_as_people_type_it(names, monkeypatch):
    monkeypatch.setenv("XIAOMAN_SENSES__SENSORS", names.format("idle", "git"))
    monkeypatch.setenv("XIAOMAN_PERMISSIONS__OFF", names.format("Web", "shell"))

    settings = load_settings()

    assert settings.senses.sensors == {"idle", "git"}
    assert settings.permissions.off == {"web", "shell"}


def test_a_saved_key_is_private_and_never_goes_to_another_address(home, monkeypatch):
    home.config.write_text("# my notes\n")
    model = {"base_url": "https://a.example/v1", "name": "a", "api_key": SecretStr("sk-secret")}
    save_settings(home, {f"model.{name}": value for name, value in model.items()})

    assert load_settings().model.api_key.get_secret_value() == "sk-secret"
    assert "# my notes" in home.config.read_text()
    assert "sk-secret" not in home.config.read_text()
    assert os.name == "nt" or home.secrets.stat().st_mode & 0o777 == 0o600

    monkeypatch.setenv("XIAOMAN_MODEL__BASE_URL", "https://b.example/v1")
    monkeypatch.setenv("XIAOMAN_MODEL__NAME", "b")
    assert load_settings().model.api_key is None


@pytest.mark.parametrize(
    ("text", "language"),
    [("帮我看看这个 pull request", "zh"), ("what does 好 mean in this one", "en"), ("ok", None)],
)
def test_the_language_is_told_from_the_words(text, language):
    assert language_of(text) == language
