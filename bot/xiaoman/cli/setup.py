"""`xiaoman setup`: choose a vendor and one of its real models, try it, and only then save it."""

import asyncio
import difflib
import sys
from dataclasses import replace

import typer
from pydantic import SecretStr

from xiaoman.cli.doctor import try_model
from xiaoman.errors import UserError
from xiaoman.settings import ModelChoice, find_home, load_settings
from xiaoman.settings.saved import save_settings
from xiaoman_harness.models.model import Fault, ModelError
from xiaoman_harness.models.profiles import vendors
from xiaoman_harness.models.remote import Endpoint, connect, list_models

MODELS_SHOWN = 30
OTHER, EMBEDDED = "Another server, by its address", "The embedded model (no key, runs here)"


def run_wizard() -> None:
    by_title = {vendor.title: vendor for vendor in vendors()}
    typer.echo("Where should her model run?")
    title = _choose([*by_title, OTHER, EMBEDDED])
    if title == EMBEDDED:
        _save({})
        return
    vendor = by_title.get(title)
    if vendor and vendor.needs_key:
        address = vendor.base_url
    else:
        address = typer.prompt("Base URL", default=vendor.base_url if vendor else None)
    key = ""
    if not vendor or vendor.needs_key:
        key = typer.prompt("API key", default="", show_default=False, hide_input=sys.stdin.isatty())
    try:
        endpoint = Endpoint(address, "", key, vendor=vendor.key if vendor else None)
        endpoint = replace(endpoint, name=_choose_model(endpoint))
        typer.echo(f"Trying {endpoint.name}...")
        asyncio.run(try_model(connect(endpoint)))
    except (ValueError, ModelError) as error:
        raise UserError(f"Nothing was saved. {str(error).rstrip('.')}. Run setup again.") from None
    typer.echo("It answers.")
    _save(
        {
            "base_url": endpoint.address.geturl(),
            "name": endpoint.name,
            "vendor": endpoint.vendor,
            "api_key": SecretStr(endpoint.api_key) if endpoint.api_key else None,
        }
    )


def _choose_model(endpoint: Endpoint) -> str:
    try:
        names = asyncio.run(list_models(endpoint))
    except ModelError as error:
        if error.fault in (Fault.AUTH, Fault.TRANSIENT):
            raise
        names = []
    if not names:
        return str(typer.prompt("This server lists no models. The model's name")).strip()
    typer.echo("Which model?")
    return _choose(names)


def _choose(options: list[str]) -> str:
    """By number, by name, or by a part of the name that narrows the list."""
    shown = options
    while True:
        for number, option in enumerate(shown[:MODELS_SHOWN], 1):
            typer.echo(f"{number:>3}. {option}")
        if len(shown) > MODELS_SHOWN:
            typer.echo(f"     and {len(shown) - MODELS_SHOWN} more: type a part of the name")
        answer = str(typer.prompt("Number or name")).strip()
        if answer.isdecimal() and 1 <= int(answer) <= min(len(shown), MODELS_SHOWN):
            return shown[int(answer) - 1]
        matches = [option for option in options if answer.lower() in option.lower()]
        exact = [option for option in matches if answer.lower() == option.lower()]
        if len(exact or matches) == 1:
            return (exact or matches)[0]
        shown = matches or difflib.get_close_matches(answer, options) or options


def _save(values: dict[str, str | SecretStr | None]) -> None:
    """Each field that described the last model goes. Its fallbacks stay."""
    home = find_home()
    save_settings(home, {f"model.{name}": values.get(name) for name in ModelChoice.model_fields})
    typer.echo(f"Saved in {home.config}. If she is running, restart her.")
    in_force = load_settings().model
    if (in_force.base_url, in_force.name) != (values.get("base_url"), values.get("name")):
        typer.echo(
            "XIAOMAN_MODEL__* in the environment or in .env overrides this. Remove it there."
        )
