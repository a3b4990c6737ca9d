"""`xiaoman setup`: choose a vendor and one of its real models, try it, and only then save it."""

import asyncio
import difflib
import sys
import tomllib
from dataclasses import replace

import typer

from xiaoman.cli.restart import apply_saved
from xiaoman.errors import UserError
from xiaoman.llm.connecting import as_tuned, embedded_changes, model_changes, models_at
from xiaoman.llm.trial import try_model
from xiaoman.settings import ModelChoice, ModelSettings, find_home
from xiaoman.settings.config_file import read_config
from xiaoman.settings.normalizing import normalize
from xiaoman.settings.saved import Changes, save_settings
from xiaoman_harness.models.model import ModelError
from xiaoman_harness.models.profiles import vendors
from xiaoman_harness.models.remote import Endpoint, RemoteModel

MODELS_SHOWN = 30
OTHER, EMBEDDED = "Another server, by its address", "The embedded model (no key, runs here)"


def run_wizard() -> None:
    by_title = {vendor.title: vendor for vendor in vendors()}
    saved = _saved_model()
    typer.echo("Where should her model run?")
    title = _choose([*by_title, OTHER, EMBEDDED])
    if title == EMBEDDED:
        _save(embedded_changes(saved) if saved else model_changes(None))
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
        name = _choose_model(as_tuned(endpoint, saved))
        endpoint = as_tuned(replace(endpoint, name=name), saved)
        typer.echo(f"Trying {endpoint.name}...")
        trial = asyncio.run(try_model(RemoteModel(endpoint)))
    except (ValueError, ModelError) as error:
        raise UserError(f"Nothing was saved. {str(error).rstrip('.')}. Run setup again.") from None
    typer.echo("\n".join(["It answers.", *trial.in_words("en")]))
    _save(model_changes(endpoint))


def _saved_model() -> ModelChoice | None:
    """The saved model. None if it has a mistake, which this command must be able to fix."""
    try:
        table = tomllib.loads(read_config(find_home())).get("model", {})
        return ModelSettings.model_validate(normalize(table, ModelSettings))
    except (UserError, ValueError):
        return None


def _choose_model(endpoint: Endpoint) -> str:
    if not (names := asyncio.run(models_at(endpoint))):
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


def _save(changes: Changes) -> None:
    home = find_home()
    save_settings(home, changes)
    typer.echo(f"Saved in {home.config}.")
    apply_saved(home, model_changes(None))
