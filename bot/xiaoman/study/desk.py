"""What the tools of one turn work with."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from pathlib import Path

from xiaoman.feature import Parts, Turn
from xiaoman.files.editor import Editor
from xiaoman.permissions.decision import is_denied
from xiaoman.study.finding import Finder
from xiaoman.study.vault import Vault


@dataclass(frozen=True)
class Desk:
    parts: Parts
    turn: Turn
    root: Path

    @property
    def editor(self) -> Editor:
        return Editor.of(self.parts, self.turn, self.root)

    @property
    def vault(self) -> Vault:
        return Vault(self.editor.workspace)

    @property
    def finder(self) -> Finder:
        is_guarded = partial(is_denied, self.parts.settings.permissions, "read_note", "vault")
        return Finder(self.vault, self.parts.database, is_guarded)

    @property
    def today(self) -> date:
        """When the task began, so that a diff approved after midnight is still the same."""
        return self.day_of(self.turn.asker.at)

    def day_of(self, at: float) -> date:
        return datetime.fromtimestamp(at, self.parts.settings.timezone).date()
