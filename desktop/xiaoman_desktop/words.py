"""What the pet says by herself, in both languages. The phrases are in words.toml."""

import tomllib
from functools import cache
from pathlib import Path


class Words:
    def __init__(self, language: str) -> None:
        self.language = language

    def __call__(self, key: str, /, **values: object) -> str:
        return _phrases()[key][self.language].format(**values)


class Trouble(Exception):
    """Something that the user can mend, as a phrase that names the cause and the next step."""

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(Words("en")(key, **values))
        self.key, self.values = key, values

    @staticmethod
    def of_file(error: OSError) -> "Trouble":
        return Trouble("file_trouble", name=error.filename or "", cause=error.strerror or error)

    def told(self, words: Words) -> str:
        return words(self.key, **self.values)


@cache
def _phrases() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
