from datetime import date, datetime
from functools import partial
from pathlib import Path

from xiaoman.component import component
from xiaoman.feature import Turn
from xiaoman.features.learn.search import VaultSearch
from xiaoman.features.learn.vault import Vault
from xiaoman.settings import Settings
from xiaoman.workspace.files.editor import Editor
from xiaoman.workspace.files.workspace import Workspace
from xiaoman.workspace.permissions.decision import is_denied
from xiaoman_harness.clock import Clock
from xiaoman_memory.database import Database


@component
class LearnContext:
    """What Learn's tools work with in one turn."""

    settings: Settings
    database: Database
    clock: Clock
    turn: Turn
    root: Path
    can_undo: bool = True

    @property
    def editor(self) -> Editor:
        workspace = Workspace.of(self.settings, self.root, is_vault=True)
        task = str(self.turn.asker.id) if self.can_undo else ""
        return Editor(workspace, self.database, self.clock, task)

    @property
    def vault(self) -> Vault:
        return Vault(self.editor.workspace)

    @property
    def search(self) -> VaultSearch:
        is_hidden = partial(is_denied, self.settings.permissions, "read_note", "vault")
        return VaultSearch(self.vault, self.database, is_hidden)

    @property
    def today(self) -> date:
        """When the task began, so that a diff approved after midnight is still the same."""
        return self.day_of(self.turn.asker.at)

    def day_of(self, at: float) -> date:
        return datetime.fromtimestamp(at, self.settings.timezone).date()
