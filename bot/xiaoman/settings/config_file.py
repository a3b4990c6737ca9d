"""Reading `config.toml`, which people also edit by hand."""

import re
import tomllib

from xiaoman.errors import UserError
from xiaoman.home import Home
from xiaoman.home.text_files import read_text
from xiaoman.i18n.typos import typo_in


def read_config(home: Home) -> str:
    """Returns its text. Raises UserError unless that is valid TOML."""
    try:
        text = read_text(home.config) if home.config.exists() else ""
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read {home.config}: {error}.") from None
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))  # it has no attribute for it before 3.14
        typo = typo_in(text, int(line[1]) if line else text.rstrip().count("\n") + 1)
        cause = f"{error}; {typo}" if typo else error
        raise UserError(f"{home.config} is not valid TOML: {cause}.") from None
    return text
