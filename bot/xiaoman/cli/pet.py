"""`xiaoman pet`"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xiaoman.cli.crash_restart import keep_running, restart_if_crashed
from xiaoman.cli.detached import serve_unless_running
from xiaoman.cli.shared import load
from xiaoman.errors import UserError
from xiaoman.home.address import ServiceAddress

if TYPE_CHECKING:
    from xiaoman.settings import Settings


def pet(
    model: Annotated[
        Path | None, typer.Option(help="A Live2D .model3.json, folder or zip to appear as.")
    ] = None,
    snapshot: Annotated[
        Path | None, typer.Option(help="Save a picture of her as this PNG, and exit.")
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="A service elsewhere, such as http://localhost:6280.")
    ] = None,
    token: Annotated[
        str | None, typer.Option(help="That service's token. XIAOMAN_TOKEN keeps it out of `ps`.")
    ] = None,
) -> None:
    """Put her on the desktop. The service is started unless it runs, and outlives the pet."""
    settings = load()
    remote = _remote(settings, url, token)
    try:
        from xiaoman_desktop import launch
    except ImportError as error:
        raise UserError(_advice(error)) from None
    from xiaoman.i18n import say
    from xiaoman.process.environment import DESKTOP_APP, child_environment
    from xiaoman_desktop.connection import Address, ConnectionHooks
    from xiaoman_desktop.i18n import DesktopError, Translator
    from xiaoman_desktop.senses import Choices, serve_senses

    environment = partial(child_environment, DESKTOP_APP)

    def locate() -> Address | None:
        address = remote or ServiceAddress.read(settings.home)
        return Address(address.url, address.token) if address else None

    async def sense(url: str, token: str) -> None:
        await serve_senses(
            url, token, Choices(**settings.senses.model_dump(), environment=environment)
        )

    def start_service() -> None:
        if not remote:
            serve_unless_running(settings.home)
            keep_running(settings.home, True)

    def restart_service() -> None:
        if not remote:
            restart_if_crashed(settings.home)

    settings.home.create()
    folder, translate = settings.home.path / "pet", Translator(say, settings.language)
    try:
        if snapshot:
            launch.snapshot(folder, model, snapshot, environment)
        else:
            hooks = ConnectionHooks(locate, sense, restart_service)
            launch.run(folder, model, translate, hooks, start_service, environment)
    except DesktopError as error:
        raise UserError(error.message(translate)) from None


def _remote(settings: "Settings", url: str | None, token: str | None) -> ServiceAddress | None:
    if url is None:
        if token:
            raise UserError("--token goes with --url. The service on this machine needs neither.")
        return None
    if not url.lower().startswith(("http://", "https://")):
        raise UserError("--url must begin with http:// or https://.")
    token = (token or (settings.token.get_secret_value() if settings.token else "")).strip()
    if not token:
        raise UserError("--url needs --token or XIAOMAN_TOKEN: the file `token` in her home there.")
    return ServiceAddress(url.rstrip("/"), token)


def _advice(error: ImportError) -> str:
    if isinstance(error, ModuleNotFoundError):
        from xiaoman_desktop.extras import install_command

        return f"The pet needs the desktop extra. Run: {install_command('desktop')}"
    return f"Qt cannot load ({error}). Install the system libraries listed in docs/pet.md."
