"""`xiaoman login`: channels whose token comes from a phone."""

import asyncio

import typer

from xiaoman.errors import UserError

login = typer.Typer(help="Log in to a chat platform.", no_args_is_help=True)


@login.command()
def wechat() -> None:
    """Connect WeChat by scanning a QR code. Whoever scans it becomes the owner."""
    from pydantic import SecretStr

    from xiaoman.settings import load_settings
    from xiaoman.settings.saved import save_settings
    from xiaoman_adapters.channel import ChannelError
    from xiaoman_adapters.wechat.login import log_in

    settings = load_settings()
    try:
        granted = asyncio.run(log_in(settings.wechat.api_url, _show_code, _ask_digits))
    except ChannelError as error:
        raise UserError(f"Not logged in: {error}. Run `xiaoman login wechat` again.") from None

    token = SecretStr(granted.token)
    owner = {"wechat.owner": granted.user} if granted.user else {}
    save_settings(
        settings.home, {"wechat.token": token, "wechat.api_url": granted.api_url, **owner}
    )

    if load_settings().wechat.token != token:
        raise UserError(
            "Logged in, but XIAOMAN_WECHAT__TOKEN hides the new token. "
            "Remove it from the environment or from .env."
        )
    typer.echo("Logged in. Start or restart Xiaoman, then write to her in WeChat.")
    if not owner:
        typer.echo("WeChat did not say who scanned: send her the code from `xiaoman pair`.")


def _show_code(link: str) -> None:
    import segno

    typer.echo("Scan this with WeChat on your phone:")
    try:
        segno.make(link, micro=False).terminal(compact=True)
    except UnicodeEncodeError:  # a terminal without block characters
        segno.make(link, micro=False).terminal()
    typer.echo(f"If it cannot be scanned, open {link}")


def _ask_digits(again: bool) -> str:
    question = "Those did not match. Digits" if again else "Digits shown on your phone"
    return str(typer.prompt(question)).strip()
