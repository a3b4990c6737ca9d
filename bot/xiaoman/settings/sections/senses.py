from pathlib import Path

from xiaoman.settings.values import Ids, Section


class SensesSettings(Section):
    """What the pet may sense and control. A service on another machine cannot switch these on."""

    sensors: Ids = frozenset()
    screen: bool = False
    hands: bool = False
    repositories: tuple[Path, ...] = ()
    diagnostics_file: Path | None = None
