"""`xiaoman backup` and `xiaoman restore`. Both work although a setting is wrong."""

import os
import signal
from pathlib import Path

from xiaoman.cli.stop import stop_service
from xiaoman.errors import UserError
from xiaoman.features.backups.archive import back_up, partial_of
from xiaoman.features.backups.restore import RestoreReport, file_notes, restore, restore_daily_copy
from xiaoman.home import Home
from xiaoman.settings import find_home
from xiaoman_memory.errors import DamagedError, time_of_daily_copy


def write_backup(file: Path) -> None:
    def terminate(number: int, _: object) -> None:
        # Not by `SystemExit`: Python drops that inside a finalizer, and each import runs one.
        try:
            partial_of(file).unlink(missing_ok=True)
        finally:
            os._exit(128 + number)

    signal.signal(signal.SIGTERM, terminate)
    try:
        manifest = back_up(find_home(), file)
    except DamagedError as error:
        raise UserError(f"Nothing was written to {file}. {error}") from None
    print(f"Saved {file}. It holds your conversations, so keep it private.")
    for note in file_notes(manifest):
        print(note)


def restore_from(file: Path | None, daily: bool) -> None:
    if daily == (file is not None):
        raise UserError("Name a backup file, or use --daily for the daily copy of the database.")
    restored = restore(find_home(), file) if file else _from_daily_copy(find_home())
    aside = restored.aside
    print(f"Restored. What was there before is in {aside}." if aside else "Restored.")
    if aside and file:
        print(f'To take this back, run: xiaoman restore "{aside}"')
    if restored.enter_again:
        print("A backup holds no keys. Enter these again, on her page or in config.toml:")
    for line in (*(f"  {name}" for name in restored.enter_again), *restored.notes):
        print(line)


def _from_daily_copy(home: Home) -> RestoreReport:
    if not (made := time_of_daily_copy(home.database)):
        raise UserError(f"There is no daily copy in {home.backups}. Name a backup file instead.")
    was_running = stop_service(home)
    restored = restore_daily_copy(home)
    restored.notes.append(
        f"She is as she was on {made}. Repeat any message, /forget, pairing or block since."
    )
    if was_running:
        restored.notes.append("She was stopped for this. Start her again.")
    return restored
