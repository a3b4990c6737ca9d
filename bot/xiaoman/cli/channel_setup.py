"""`xiaoman setup CHANNEL`: ask for its settings, try them, and only then save them."""

import asyncio
import sys

import typer
from pydantic import SecretStr, ValidationError

from xiaoman.cli.restart import apply_saved
from xiaoman.errors import UserError
from xiaoman.messaging.catalogue import built_in_entry
from xiaoman.messaging.trial import try_channel
from xiaoman.settings import ChannelSettings, find_home, load_settings, overrides
from xiaoman.settings.saved import SavedSettings, save_settings
from xiaoman_adapters.channel import ChannelError

GUIDES = {  # what to do on the platform, and the question for each setting
    "discord": (
        "Create an application at https://discord.com/developers/applications. Under Bot, turn on "
        "Message Content Intent and press Reset Token. Under OAuth2, make a link with the scope "
        "bot and the permissions View Channels, Send Messages, Attach Files and Read Message "
        "History, and use it to add her to a server of yours. Only then can you write to her.",
        {"token": "Bot token", "proxy": "Proxy, if Discord is blocked here"},
    ),
    "qqbot": (
        "Create a bot at https://q.qq.com, and allow this machine's public IP address there.",
        {"app_id": "AppID", "app_secret": "AppSecret"},
    ),
    "satori": (
        "Start a Satori server, such as Koishi with its server-satori plugin.",
        {
            "url": "Its address, such as http://127.0.0.1:5140/satori",
            "token": "Its token, if it has one",
            "account": "Her account as platform:id, if it has several",
        },
    ),
}
SECRETS = ("token", "app_secret", "proxy")


def set_up_channel(name: str) -> None:
    if name not in GUIDES:
        known = ", ".join(GUIDES)
        raise UserError(f"This sets up {known}. For other channels, run `xiaoman open`.")
    guide, questions = GUIDES[name]
    try:
        settings = load_settings()
    except UserError:  # the fault may be in what the answers replace, such as a lost secret
        cleared = dict.fromkeys(f"{name}.{key}" for key in questions)
        settings = load_settings(SavedSettings.read(find_home()).changed(cleared, {}))
    typer.echo(guide)
    answers = {  # an empty one clears the setting: an old token must not go to a new server
        key: _ask(question, is_secret=key in SECRETS, is_needed=number == 0) or None
        for number, (key, question) in enumerate(questions.items())
    }
    saved: ChannelSettings = getattr(settings, name)
    try:
        entry = built_in_entry(name, saved.model_validate(dict(saved) | answers))
        asyncio.run(try_channel(entry))
    except ValidationError as error:
        raise UserError(f"Nothing was saved: {error.errors()[0]['msg']}.") from None
    except ChannelError as error:
        raise UserError(f"Nothing was saved: {error}.") from None
    changes = {
        f"{name}.{key}": SecretStr(answer) if answer and key in SECRETS else answer
        for key, answer in answers.items()
    }
    save_settings(settings.home, changes, overrides())
    typer.echo(f"{entry.title} is connected. Run `xiaoman pair`, and send her the code there.")
    apply_saved(settings.home, changes)


def _ask(question: str, *, is_secret: bool, is_needed: bool) -> str:
    hidden = is_secret and sys.stdin.isatty()
    while True:
        answer = str(typer.prompt(question, "", show_default=False, hide_input=hidden)).strip()
        if answer or not is_needed:
            return answer
