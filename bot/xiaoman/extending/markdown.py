"""A Markdown file that begins with a YAML header, as skills and subagent profiles do."""

import re
from pathlib import Path
from typing import Any

import yaml

from xiaoman.text_files import read_text
from xiaoman.typos import as_yaml

LONGEST_HEADER = 16_000
HEADER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


def read_with_header(path: Path) -> tuple[dict[str, Any], str]:
    """The header, with each key as `lower_case` and each value as text, and what follows it."""
    text = read_text(path)
    if (match := HEADER.match(text[:LONGEST_HEADER])) is None:
        raise ValueError(
            f"it must begin with a header between two --- lines, within {LONGEST_HEADER} characters"
        )
    try:
        header = yaml.load(as_yaml(match[1]), yaml.BaseLoader)
    except yaml.reader.ReaderError as error:
        raise ValueError(f"its header holds the hidden character U+{error.character:04X}") from None
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = text.count("\n", 0, match.start(1)) + 1 + (mark.line if mark else 0)
        raise ValueError(
            f'line {line} is not YAML; put a value that holds ": " in quotes'
        ) from None
    if not isinstance(header, dict):
        raise ValueError("its header needs lines such as `description: what it is for`")
    fields = {key.lower().replace("-", "_"): value for key, value in header.items()}
    return fields, text[match.end() :].strip()
