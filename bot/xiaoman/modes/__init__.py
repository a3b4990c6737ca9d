import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from xiaoman.i18n import Language
from xiaoman.settings import Role


class Mode(NamedTuple):
    """A prompt, a model role, a tool set and limits, as modes.toml defines them."""

    name: str
    title: dict[Language, str]
    prompt: dict[Language, str]
    role: Role
    tools: list[str]
    minutes: float
    rounds: int
    history_tokens: int
    page_bytes: int = 12_000
    """How much of a page, a file or a search one tool result shows."""
    has_sittings: bool = False
    """The prompt holds one sitting. In any other mode it holds the task, which is compacted."""
    bubbles: bool = False
    needs_tools: bool = True

    @property
    def task_tools(self) -> tuple[str, ...]:
        """For a task that runs unattended: it can ask nobody, and must not schedule more tasks."""
        return tuple(x for x in self.tools if x not in ("ask_user", "remind", "reminders", "quiet"))


@cache
def modes() -> dict[str, Mode]:
    tables = tomllib.loads(Path(__file__).with_name("modes.toml").read_text(encoding="utf-8"))
    return {name: Mode(name, **table) for name, table in tables.items()}


def find_mode(word: str) -> Mode | None:
    """By its name, or by its title in either language."""
    word = word.strip().lower()
    return next((m for m in modes().values() if word in (m.name, *m.title.values())), None)
